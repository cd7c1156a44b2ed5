"""Reads CSV text, whatever its delimiter and line ends."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, TextIO

from airflow_lineage_provider.files.text import bad_byte, open_text
from airflow_lineage_provider.ingest.csv.read import records
from airflow_lineage_provider.ingest.csv.read.header import Layout
from airflow_lineage_provider.ingest.csv.read.records import Misquoted, NoHeaderError, Record, UnreadableError

_DELIMITERS = ",;\t|"
_OPENS_A_CELL = re.compile(rf'(?:^|[{_DELIMITERS}])"\w[\w ]*+\n')
_EXCEL_HINT = re.compile(r'"?sep=([^\w\s"]|\t)', re.IGNORECASE)
_ENCODING_ADVICE = (
    "Save the file as UTF-8, or name its encoding, as in --encoding cp1252 (encoding= in a DAG)"
)


def read_delimited(stream: IO[bytes], layout: Layout) -> Iterator[Record]:
    text = open_text(stream, layout.encoding)
    old_limit = csv.field_size_limit(records.MAX_CELL_CHARACTERS)
    try:
        lines = _lines(text)
        if found := _find_header(lines, layout):
            number, header, delimiter = found
            yield from _records(chain(header, lines), number, delimiter)
    except UnicodeError:
        raise UnreadableError(f"it is truncated, or is not {_name(text)} text. {_ENCODING_ADVICE}") from None
    finally:
        csv.field_size_limit(old_limit)
        if not stream.closed:
            text.detach()


def _name(text: TextIO) -> str:
    return text.encoding.removesuffix("-sig").upper()


def _lines(text: TextIO) -> Iterator[str]:
    longest = 2 * records.MAX_CELL_CHARACTERS
    number = 0
    while line := text.readline(longest):
        number += 1
        if len(line) == longest:
            raise records.cell_too_long(number)
        if bad_byte(line):
            raise UnreadableError(f"line {number} is not {_name(text)} text. {_ENCODING_ADVICE}")
        yield line


def _find_header(lines: Iterator[str], layout: Layout) -> tuple[int, list[str], str] | None:
    """The header's number, first lines and delimiter. The delimiter is the one that makes it a header."""
    delimiters, has_text = _DELIMITERS, False
    header: list[str] = []
    seen: list[list[str]] = []
    for number, line in enumerate(lines, 1):
        if number > records.MAX_TITLE_ROWS:
            break
        if hint := _EXCEL_HINT.match(line):
            delimiters = hint[1] + _DELIMITERS
            continue
        # A title that is wrapped within its cell goes on from the line before.
        is_wrapped = header and '"' in line and _OPENS_A_CELL.search(header[-1])
        header = [*header, line] if is_wrapped else [line]
        text = "".join(part[:10_000] for part in header)
        for delimiter in delimiters:
            cells = next(csv.reader([text.replace("\n", " ")], delimiter=delimiter), [])
            if layout.is_header(cells) or layout.is_header(text.split(delimiter)):
                return number + 1 - len(header), header, delimiter
            seen.append(cells[: records.MAX_COLUMNS])
        has_text = has_text or bool(line.strip(_DELIMITERS + " \n"))
    if has_text or len(seen) >= records.MAX_TITLE_ROWS * len(_DELIMITERS):
        raise NoHeaderError(seen)
    return None


def _records(lines: Iterator[str], number: int, delimiter: str) -> Iterator[Record]:
    # Python's strict mode refuses padding after a quote. Its lenient mode lets an open quote swallow the rows
    # below, which would deprecate them. So this reads leniently, and checks the text of each record.
    mark = re.escape(delimiter)
    cell = rf'(?: *+"[^"]*+(?:""[^"]*+)*+"[^\S{mark}\n]*+| *+(?!")[^{mark}\n]*+)'
    well_quoted = re.compile(rf"{cell}(?:{mark}{cell})*+\n?").fullmatch
    waiting: list[str] = []
    taken: list[str] = []

    def taking() -> Iterator[str]:
        """The line that was just read, and as many more as its record has."""
        while True:
            if waiting:
                yield waiting.pop()
            elif more := next(lines, None):
                taken.append(more)
                yield more
            else:
                return

    quoted, longest = csv.reader(taking(), delimiter=delimiter, skipinitialspace=True), csv.field_size_limit()
    for count, line in enumerate(lines):
        if count > records.MAX_ROWS:
            raise records.too_many_rows()
        if '"' not in line and len(line) <= longest:
            yield number, line.removesuffix("\n").split(delimiter)
            number += 1
            continue
        waiting[:] = taken[:] = [line]
        try:
            cells = next(quoted)
        except csv.Error:
            raise records.cell_too_long(number) from None
        yield number, cells if well_quoted("".join(taken)) else Misquoted(cells)
        number += len(taken)
