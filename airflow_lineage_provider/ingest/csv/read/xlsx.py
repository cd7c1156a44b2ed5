"""Reads an .xlsx workbook."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import islice
from typing import IO, Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.escape import unescape

from airflow_lineage_provider.ingest.csv.read import records
from airflow_lineage_provider.ingest.csv.read.header import Layout
from airflow_lineage_provider.ingest.csv.read.records import (
    MAX_COLUMNS,
    NoHeaderError,
    Record,
    UnreadableError,
)

_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})([0-9]{1,7}):([A-Z]{1,3})([0-9]{1,7})["']\s*/?>""")


def read_workbook(stream: IO[bytes], layout: Layout) -> Iterator[Record]:
    """The records of the mapping sheet. A formula gives its saved value, and a merged cell fills down."""
    with opened(stream) as workbook:
        sheet, number = mapping_sheet(workbook, layout)
        yield from _filled_down(islice(_rows(sheet), number - 1, None), merges(sheet), number)


@contextmanager
def opened(stream: IO[bytes]) -> Iterator[Any]:
    """The workbook, to be read a row at a time."""
    try:
        records.check_size(unpacked_size(stream))
        with warnings.catch_warnings(action="ignore"):
            workbook = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            yield workbook
    except UnreadableError:
        raise
    except Exception:  # noqa: BLE001 (openpyxl passes on whatever its zip and XML parsers raise)
        raise UnreadableError("it is a damaged workbook, or a zip file that is no .xlsx") from None


def unpacked_size(stream: IO[bytes]) -> int:
    return sum(member.file_size for member in ZipFile(stream).infolist())


def mapping_sheet(workbook: Any, layout: Layout) -> tuple[Any, int]:
    """The sheet that was named, or else the one visible sheet with a header; and its header's row."""
    sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    if layout.sheet:
        wanted, titles = layout.sheet.strip().casefold(), ", ".join(repr(sheet.title) for sheet in sheets)
        sheets = [sheet for sheet in workbook.worksheets if sheet.title.strip().casefold() == wanted]
        if not sheets:
            raise UnreadableError(f"it has no sheet {layout.sheet!r}. It has {titles}")
    headers, seen = [], []
    for sheet in sheets:
        for number, cells in islice(_rows(sheet), records.MAX_TITLE_ROWS):
            if layout.is_header(cells):
                headers.append((sheet, number))
                break
            seen.append(cells)
    if not headers:
        raise NoHeaderError(seen)
    if len(headers) > 1:
        titles = " and ".join(repr(sheet.title) for sheet, _ in headers[:2])
        raise UnreadableError(
            f"its sheets {titles} both hold mappings. Choose one with --sheet, or merge them"
        )
    return headers[0]


def merges(sheet: Any) -> set[tuple[int, int, int, int]]:
    """The left, top, right and bottom of each merged range, counted from 1."""
    # openpyxl gives these only if it holds the whole sheet in memory, and they come after the last row.
    found, tail = set(), b""
    with sheet._get_source() as xml:
        while block := xml.read(1 << 20):
            found.update(_MERGE.findall(tail + block))
            tail = block[-100:]
    column = column_index_from_string
    return {(column(a.decode()), int(top), column(z.decode()), int(bottom)) for a, top, z, bottom in found}


def _filled_down(
    rows: Iterator[Record], ranges: set[tuple[int, int, int, int]], header: int
) -> Iterator[Record]:
    starts = defaultdict(list)
    for left, top, _, bottom in ranges:
        if header < top < bottom and left <= MAX_COLUMNS:
            starts[top].append((left - 1, bottom))
    filling: dict[int, tuple[int, str]] = {}
    for number, cells in rows:
        for index, bottom in starts.get(number, ()):
            filling[index] = bottom, cells[index] if index < len(cells) else ""
        if filling and any(cells):
            filling = {index: merged for index, merged in filling.items() if number <= merged[0]}
            cells += [""] * (max(filling, default=0) + 1 - len(cells))
            for index, (_, text) in filling.items():
                cells[index] = text
        yield number, cells


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    # Some writers record too small a size, and openpyxl would stop there.
    sheet.reset_dimensions()
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        # One formatted cell at the sheet's edge makes a row of 16,384, which would be slow to convert.
        cells, far = [_text(value) for value in values[:MAX_COLUMNS]], values[MAX_COLUMNS:]
        if far.count(None) < len(far):
            raise records.too_wide(number)
        if number > records.MAX_ROWS:
            raise records.too_many_rows()
        if max(map(len, cells), default=0) > records.MAX_CELL_CHARACTERS:
            raise records.cell_too_long(number)
        yield number, cells


def _text(value: object) -> str:
    """What the user typed, as far as the value tells."""
    match value:
        case None:
            return ""
        case str():
            return unescape(value).replace("\r\n", "\n").replace("\r", "\n")
        case float() if value.is_integer():
            return str(int(value))
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value)
