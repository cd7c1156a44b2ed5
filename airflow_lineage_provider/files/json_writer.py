"""Writes JSON whose long parts are never whole in memory."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import msgspec


@dataclass(frozen=True)
class Members:
    """An object whose keys and values are made as they are written."""

    pairs: Iterable[tuple[str, object]]


def json_pieces(value: object, margin: str = "\n") -> Iterator[str]:
    """What `json.dumps(value, indent=2)` gives. An iterator is an array, and may hold `Members` in turn."""
    if isinstance(value, Members):
        yield from _container("{}", ((f"{json.dumps(key)}: ", item) for key, item in value.pairs), margin)
    elif isinstance(value, Iterator):
        yield from _container("[]", (("", item) for item in value), margin)
    else:
        # The standard library indents in Python, at a tenth of this speed.
        yield msgspec.json.format(json.dumps(value), indent=2).replace("\n", margin)


def _container(brackets: str, items: Iterable[tuple[str, object]], margin: str) -> Iterator[str]:
    inner, before = margin + "  ", brackets[0]
    for label, item in items:
        yield before + inner + label
        yield from json_pieces(item, inner)
        before = ","
    yield margin + brackets[1] if before == "," else brackets
