"""Hides Jinja from code that splits, trims or changes the case of a name."""

import re
from collections.abc import Iterator

# Private-use characters have no case, and are neither spaces nor separators.
_FIRST, _LAST = 0xF0000, 0x10FFFD
_HOLE = re.compile(f"[{chr(_FIRST)}-{chr(_LAST)}]")
_OPENER = re.compile(r"\{[{%#]")
_CLOSERS = {"{{": "}}", "{%": "%}", "{#": "#}"}

UNKNOWN = "__unknown_until_run__"
"""Stands in SQL for text that only a run can know. A name that holds it gives a warning and no lineage."""

STAND_IN = re.compile(r"standin[0-9a-f]{8}", re.IGNORECASE)
"""The text of a stand-in. It is valid in any ID or name, and survives a change of case or of punctuation."""


def has_jinja(text: str) -> bool:
    return "{" in text and next(_spans(text), None) is not None


def has_hole(text: str) -> bool:
    """Whether masked text has a place where Jinja stood."""
    return not text.isascii() and _HOLE.search(text) is not None


def fill_holes(text: str, filler: str) -> str:
    return text if text.isascii() else _HOLE.sub(filler, text)


class Mask:
    """Swaps each Jinja expression for one character, a hole, and back."""

    def __init__(self) -> None:
        self._holes: dict[str, str] = {}

    def hide(self, text: str) -> str:
        if "{" not in text and text.isascii():
            return text
        pieces, position = [], 0
        for start, end in _spans(text):
            pieces += [self._escape(text[position:start]), self._hole(text[start:end])]
            position = end
        return "".join([*pieces, self._escape(text[position:])])

    def show(self, text: str) -> str:
        if not self._holes:
            return text
        return text.translate({ord(hole): hidden for hidden, hole in self._holes.items()})

    def _escape(self, text: str) -> str:
        return _HOLE.sub(lambda match: self._hole(match[0]), text)

    def _hole(self, hidden: str) -> str:
        if hidden not in self._holes:
            if _FIRST + len(self._holes) > _LAST:
                return hidden
            self._holes[hidden] = chr(_FIRST + len(self._holes))
        return self._holes[hidden]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    last = {opener: text.rfind(closer) for opener, closer in _CLOSERS.items()}
    position = 0
    while match := _OPENER.search(text, position):
        opener, position = match[0], match.end()
        if last[opener] < position:
            continue
        if opener == "{%":
            # What stands between two statements may never be rendered, so it is hidden with them.
            position = last[opener] + 2
        else:
            position = text.index(_CLOSERS[opener], position) + 2
            # A nested dictionary closes with the same two braces as the expression.
            following = _OPENER.search(text, position)
            nested = text.rfind("}}", position - 1, following.start() if following else len(text))
            position = max(position, nested + 2)
        yield match.start(), position
