"""Recognises the columns of a mapping file, however they are spelt."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from operator import itemgetter

from airflow_lineage_provider.ingest.csv.records import MAX_COLUMNS, UnreadableError, too_wide
from airflow_lineage_provider.ingest.result import input_error, input_warning
from airflow_lineage_provider.model import Finding

SIDES = ("SOURCE", "TARGET")
SIDE_FIELDS = ("TYPE", "CONN", "DB", "SCHEMA", "TABLE", "BUCKET", "KEY", "BUCKET_ARN", "OBJECT_ARN", "COLUMN")
COLUMNS = (
    *(f"{side}_{field}" for side in SIDES for field in SIDE_FIELDS),
    *(f"CREATE_{side}_IF_NOT_EXISTS" for side in SIDES),
    "DESCRIPTION",
    "EXPRESSION",
    "PROCESS",
)

_REQUIRED = [f"{side}_{field}" for side in SIDES for field in ("TYPE", "CONN")]
_OTHER_SPELLINGS = {"OBJECT": "KEY", "DATABASE": "DB", "CONNECTION": "CONN"}
_BY_LETTERS = {column.replace("_", ""): column for column in COLUMNS} | {
    side + other: f"{side}_{field}" for side in SIDES for other, field in _OTHER_SPELLINGS.items()
}


def is_header(cells: Sequence[str]) -> bool:
    return sum(_letters(cell) in _BY_LETTERS for cell in cells) >= 3


class Header:
    """Where each column is in one file."""

    def __init__(self, line: int, cells: Sequence[str] | None) -> None:
        if not cells or not is_header(cells):
            raise UnreadableError(f"the header on line {line} has misplaced quotes")
        self._line = line
        self.titles = [cell.strip() for cell in cells]
        while not self.titles[-1]:
            self.titles.pop()
        if len(self.titles) > MAX_COLUMNS:
            raise too_wide(line)
        self.columns = [_BY_LETTERS.get(_letters(title)) for title in self.titles]
        self.width = len(self.titles)
        self._later_titles = self.titles[1:]
        self.pick = itemgetter(
            *(self.columns.index(column) if column in self.columns else self.width for column in COLUMNS)
        )
        """A record's cells in the order of `COLUMNS`. An absent column is read just past the last one."""

    def is_repeated(self, cells: list[str]) -> bool:
        """Files joined end to end repeat their header, perhaps after a byte order mark."""
        return cells[1 : self.width] == self._later_titles

    def errors(self) -> Iterator[Finding]:
        for column in COLUMNS:
            if self.columns.count(column) > 1:
                yield input_error(
                    self._line, column, "The header has this column twice. Keep one.", "bad-header"
                )
            elif column in _REQUIRED and column not in self.columns:
                yield input_error(self._line, column, "The header lacks this column.", "bad-header")

    def warnings(self) -> Iterator[Finding]:
        absent = [letters for letters, column in _BY_LETTERS.items() if column not in self.columns]
        for title, column in zip(self.titles, self.columns, strict=True):
            if title and not column:
                nearest = get_close_matches(_letters(title), absent, 1)
                advice = f" Did you mean {_BY_LETTERS[nearest[0]]}?" if nearest else ""
                yield input_warning(
                    self._line, title[:100], f"This column is unknown, so it is ignored.{advice}"
                )


def _letters(title: str) -> str:
    return re.sub(r"[\W_]+", "", title[:100]).upper()
