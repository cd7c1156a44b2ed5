"""Reads an .xlsx workbook."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from typing import IO, Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from airflow_lineage_provider.ingest.csv import records
from airflow_lineage_provider.ingest.csv.header import is_header
from airflow_lineage_provider.ingest.csv.records import MAX_COLUMNS, Record, UnreadableError


def read_workbook(stream: IO[bytes]) -> Iterator[Record]:
    """The records of the one visible sheet that has a header. A formula gives its saved value."""
    try:
        records.check_size(sum(member.file_size for member in ZipFile(stream).infolist()))
        with warnings.catch_warnings(action="ignore"):
            workbook = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            yield from _mapping_sheet(
                [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            )
    except UnreadableError:
        raise
    except Exception:  # noqa: BLE001 (openpyxl passes on whatever its zip and XML parsers raise)
        raise UnreadableError("it is a damaged workbook, or a zip file that is no .xlsx") from None


def _mapping_sheet(sheets: list[Any]) -> Iterator[Record]:
    headers = [(sheet, number) for sheet in sheets if (number := _header_row(sheet))]
    if not headers:
        raise records.no_header()
    if len(headers) > 1:
        titles = " and ".join(repr(sheet.title) for sheet, _ in headers[:2])
        raise UnreadableError(f"its sheets {titles} both hold mappings. Merge them, or hide one")
    sheet, number = headers[0]
    return islice(_rows(sheet), number - 1, None)


def _header_row(sheet: Any) -> int | None:
    return next(
        (number for number, cells in islice(_rows(sheet), records.MAX_TITLE_ROWS) if is_header(cells)), None
    )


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
