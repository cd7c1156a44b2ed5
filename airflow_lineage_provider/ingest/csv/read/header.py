"""Recognises the columns of a mapping file, however they are spelt and whatever a team calls them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import filterfalse
from typing import Self

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.ingest.csv.read.cells import NOT_TEXT, is_text, shown
from airflow_lineage_provider.ingest.csv.read.records import MAX_COLUMNS, Misquoted, UnreadableError, too_wide
from airflow_lineage_provider.ingest.result import input_error, input_warning
from airflow_lineage_provider.model import Finding
from airflow_lineage_provider.redaction import redact

SIDES = ("SOURCE", "TARGET")
SIDE_FIELDS = ("TYPE", "CONN", "DB", "SCHEMA", "TABLE", "BUCKET", "KEY", "BUCKET_ARN", "OBJECT_ARN", "COLUMN")
COLUMNS = (
    *(f"{side}_{field}" for side in SIDES for field in SIDE_FIELDS),
    *(f"CREATE_{side}_IF_NOT_EXISTS" for side in SIDES),
    "DESCRIPTION",
    "EXPRESSION",
    "PROCESS",
    "OWNER",
)
PROSE = ("DESCRIPTION", "EXPRESSION")
PROBLEMS = "LOAD_PROBLEMS"
"""The column that `annotate` adds. A load passes over it."""
REQUIRED = [f"{side}_{field}" for side in SIDES for field in ("TYPE", "CONN")]

_OTHER_SPELLINGS = {"OBJECT": "KEY", "DATABASE": "DB", "CONNECTION": "CONN"}
_BY_LETTERS = {
    **{column.replace("_", ""): column for column in COLUMNS},
    **{side + other: f"{side}_{field}" for side in SIDES for other, field in _OTHER_SPELLINGS.items()},
    "OWNERS": "OWNER",
}


@dataclass(frozen=True)
class Layout:
    """How to read one team's files."""

    renamed: dict[str, tuple[str, str]]
    """By a title's letters: the title as it was given, and its column, which is empty to ignore it."""
    defaults: dict[str, str]
    sheet: str | None
    encoding: str | None

    @classmethod
    def of(
        cls, rename: Mapping[str, str], default: Mapping[str, str], sheet: str | None, encoding: str | None
    ) -> Self:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise LineageError(f"{encoding!r} is no encoding. Give one such as utf-8 or cp1251.") from None
        renamed = {
            _letters(title): (title, column and _column(column, "rename")) for title, column in rename.items()
        }
        both = {
            _column(f"{side}_{name}", "default"): value.strip()
            for name, value in default.items()
            for side in SIDES
            if _is_for_both_sides(name)
        }
        own = {
            _column(n, "default"): value.strip() for n, value in default.items() if not _is_for_both_sides(n)
        }
        return cls(renamed, both | own, sheet, encoding)

    def column(self, title: str) -> str | None:
        letters = _letters(title)
        return self.renamed[letters][1] or None if letters in self.renamed else _BY_LETTERS.get(letters)

    def is_header(self, cells: Sequence[str]) -> bool:
        # With defaults, a file needs only a source and a target.
        return len({*map(self.column, cells)} - {None}) >= (2 if self.defaults else 3)


class Header:
    """Where each column is in one file."""

    def __init__(self, line: int, cells: Sequence[str], layout: Layout) -> None:
        if isinstance(cells, Misquoted) or not layout.is_header(cells):
            raise UnreadableError(f"the header on line {line} has misplaced quotes")
        self.line, self.layout = line, layout
        self.titles = [cell.strip() for cell in cells]
        while not self.titles[-1]:
            self.titles.pop()
        if len(self.titles) > MAX_COLUMNS:
            raise too_wide(line)
        self.columns = [layout.column(title) for title in self.titles]
        self.width = len(self.titles)
        self.problems = self.titles.index(PROBLEMS) if PROBLEMS in self.titles else None
        absent = {column: value for column, value in layout.defaults.items() if column not in self.columns}
        self.tail = [*absent.values(), ""]
        """What to put after a record's cells: the defaults of absent columns, then an empty cell."""
        self._order = [*self.columns, *absent]
        self.lacks_columns = not set(REQUIRED) <= set(self._order)

    def index(self, column: str) -> int:
        """The column's place in a record with its tail."""
        return self._order.index(column) if column in self._order else len(self._order)

    def errors(self) -> Iterator[Finding]:
        for title in filterfalse(is_text, self.titles):
            yield self._error(None, f"{shown(title)}: {NOT_TEXT}")
        present = set(map(_letters, self.titles))
        for letters, (title, _) in self.layout.renamed.items():
            if letters not in present:
                titles = ", ".join(map(shown, self.titles[:30]))
                yield self._error(None, f"The header has no {shown(title)} to rename. It has {titles}.")
        for column in COLUMNS:
            if self.columns.count(column) > 1:
                yield self._error(column, "The header has this column twice. Keep one.")
            elif column in REQUIRED and column not in self._order:
                yield self._error(column, "The header lacks this column.")

    def warnings(self) -> Iterator[Finding]:
        absent = [letters for letters, column in _BY_LETTERS.items() if column not in self.columns]
        for title, column in zip(self.titles, self.columns, strict=True):
            is_ignored = title in ("", PROBLEMS) or _letters(title) in self.layout.renamed
            if not column and not is_ignored and is_text(title):
                nearest = get_close_matches(_letters(title), absent, 1)
                advice = f" Did you mean {_BY_LETTERS[nearest[0]]}?" if nearest else ""
                yield input_warning(
                    self.line, redact(title)[:100], f"This column is unknown, so it is ignored.{advice}"
                )

    def _error(self, column: str | None, message: str) -> Finding:
        return input_error(self.line, column, message, "bad-header")


def _letters(title: str) -> str:
    return re.sub(r"[\W_]+", "", title[:100]).upper() or title.strip()[:100]


def _is_for_both_sides(name: str) -> bool:
    return f"SOURCE{_letters(name)}" in _BY_LETTERS


def _column(name: str, option: str) -> str:
    if column := _BY_LETTERS.get(_letters(name)):
        return column
    nearest = get_close_matches(_letters(name), _BY_LETTERS, 1)
    advice = f"Did you mean {_BY_LETTERS[nearest[0]]}?" if nearest else f"They are {', '.join(COLUMNS)}."
    raise LineageError(f"{option} names {shown(name)}, which is not one of the loader's columns. {advice}")
