"""The stored columns that one value comes from, and how."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

# Along a chain of steps, the strongest names the whole.
_STRENGTH = {"IDENTITY": 0, "TRANSFORMATION": 1, "AGGREGATION": 2, "CONDITIONAL": 3, "WINDOW": 4}
_OF_ROWS = len(_STRENGTH)


class SourceColumn(NamedTuple):
    table: str
    column: str
    subtype: str = "IDENTITY"
    path: tuple[str, ...] = ()
    """The field that it fills, if the value is a struct that the SQL builds, or an array of them."""


class UnknownSource(NamedTuple):
    """Takes the place of a source that is not known. It becomes a warning if it reaches an output."""

    code: str
    message: str
    absent_column: str = ""


Sources = frozenset[SourceColumn | UnknownSource]
NOTHING: Sources = frozenset()


def stored_name(table: str) -> str:
    """A table that the script has made is read as it is at that moment, under its name and a number."""
    return table.partition("\0")[0]


def gap(code: str, message: str) -> Sources:
    return frozenset([UnknownSource(code, message)])


def columns_in(sources: Sources) -> list[SourceColumn]:
    return [each for each in sources if isinstance(each, SourceColumn)]


def gaps_in(sources: Sources) -> frozenset[UnknownSource]:
    return frozenset(each for each in sources if isinstance(each, UnknownSource))


def changed(sources: Sources, change: Callable[[SourceColumn], SourceColumn | None]) -> Sources:
    """With each column changed, or else left out. What is unknown stays so."""
    found = (each if isinstance(each, UnknownSource) else change(each) for each in sources)
    return frozenset(filter(None, found))


def through(sources: Sources, subtype: str) -> Sources:
    """The sources after one more step."""
    if subtype == "IDENTITY":
        return sources
    return changed(sources, lambda each: SourceColumn(*each[:2], stronger(each.subtype, subtype), each.path))


def stronger(first: str, second: str) -> str:
    return second if _STRENGTH.get(second, _OF_ROWS) > _STRENGTH.get(first, _OF_ROWS) else first


def joined(many: Iterable[Sources]) -> Sources:
    return NOTHING.union(*many)


def field_of(struct: Sources, name: str) -> Sources:
    """A stored struct is one column, so any field of it comes from that column."""

    def inner(each: SourceColumn) -> SourceColumn | None:
        if not each.path:
            return each
        is_own = each.path[0].lower() in (name.lower(), "") and (each.table or each.path[1:])
        return each._replace(path=each.path[1:]) if is_own else None

    return through(changed(struct, inner), "TRANSFORMATION")


def whole(value: Sources) -> Sources:
    """The sources of a value whose fields are no longer told apart."""
    if not any(each.path for each in columns_in(value)):
        return value
    return changed(value, lambda each: each._replace(path=()) if each.table else None)
