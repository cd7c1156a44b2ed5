"""Reads CSV text, whatever its delimiter and line ends."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import IO, TextIO

from more_itertools import side_effect

from airflow_lineage_provider.files.text import bad_byte, open_text
from airflow_lineage_provider.ingest.csv.read import records
from airflow_lineage_provider.ingest.csv.read.header import Header, Layout, Sheet
from airflow_lineage_provider.ingest.csv.read.records import Misquoted, Record, Unended, UnreadableError

_DELIMITERS = ",;\t|"
_OPENS_A_CELL = re.compile(rf'(?:^|[{_DELIMITERS}])"\w[\w ]*+\n')
_EXCEL_HINT = re.compile(r'"?sep=([^\w\s"]|\t)', re.IGNORECASE)
_ENCODING_ADVICE = (
    "Save the file as UTF-8, or name its encoding, as in --encoding cp1252 (encoding= in a DAG)"
)


@contextmanager
def read_delimited(stream: IO[bytes], layout: Layout) -> Iterator[list[Sheet]]:
    text = open_text(stream, layout.encoding)
    old_limit = csv.field_size_limit(records.MAX_CELL_CHARACTERS)
    try:
        yield _sheets(_lines(text), layout)
    finally:
        csv.field_size_limit(old_limit)
        text.detach()


def _lines(text: TextIO) -> Iterator[str]:
    longest = 2 * records.MAX_CELL_CHARACTERS
    fault = f"is not {text.encoding.removesuffix('-sig').upper()} text. {_ENCODING_ADVICE}"
    try:
        for number, line in enumerate(iter(partial(text.readline, longest), ""), 1):
            if len(line) == longest:
                raise records.cell_too_long(number)
            if bad_byte(line):
                raise UnreadableError(f"line {number} {fault}")
            yield line
    except UnicodeError:
        raise UnreadableError(f"it is truncated, or {fault}") from None


def _sheets(lines: Iterator[str], layout: Layout) -> list[Sheet]:
    """One, or none if the file is empty. The delimiter is the one that makes a line a header."""
    delimiters = _DELIMITERS
    header: list[str] = []
    seen: list[list[str]] = []
    for number, line in enumerate(islice(lines, records.MAX_TITLE_ROWS), 1):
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
                rest = _records(chain(header, lines), number + 1 - len(header), delimiter)
                first = next(rest)
                return [Sheet("", [first[1]], Header(*first, layout), rest)]
            if line.strip(_DELIMITERS + " \n"):
                seen.append(cells[: records.MAX_COLUMNS])
    return [Sheet("", seen)] if seen or any(lines) else []


def _records(lines: Iterator[str], number: int, delimiter: str) -> Iterator[Record]:
    # Python's strict mode refuses padding after a quote. Its lenient mode lets an open quote swallow the rows
    # below, which would deprecate them. So this reads leniently, and checks the text of each record.
    mark = re.escape(delimiter)
    cell = rf'(?: *+"[^"]*+(?:""[^"]*+)*+"[^\S{mark}\n]*+| *+(?!")[^{mark}\n]*+)'
    well_quoted = re.compile(rf"{cell}(?:{mark}{cell})*+\n?").fullmatch
    read, longest = partial(csv.reader, delimiter=delimiter, skipinitialspace=True), csv.field_size_limit()
    # This one sees a line alone. What it accepts needs no check, which takes longer than the reading.
    waiting: list[str] = []
    strict = read(iter(waiting.pop, None), strict=True)
    for count, line in enumerate(lines):
        if count > records.MAX_ROWS:
            raise records.too_many_rows()
        waiting[:] = taken = [line]
        try:
            cells = next(strict) if '"' in line or len(line) > longest else line.rstrip("\n").split(delimiter)
        except (csv.Error, IndexError):
            try:
                cells = next(read(chain([line], side_effect(taken.append, lines))))
            except csv.Error:
                raise records.cell_too_long(number) from None
            cells = cells if well_quoted("".join(taken)) else Misquoted(cells)
        yield number, cells if taken[-1][-1] == "\n" or type(cells) is Misquoted else Unended(cells)
        number += len(taken)
