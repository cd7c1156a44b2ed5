"""Turns each record of a mapping file into a row, or into the reasons why it is none."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from airflow_lineage_provider.ingest.csv.header import COLUMNS, SIDE_FIELDS, Header
from airflow_lineage_provider.ingest.csv.places import CellError, Place, Places
from airflow_lineage_provider.ingest.csv.records import Record
from airflow_lineage_provider.ingest.result import IngestResult, input_error, input_warning
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.naming import object_name
from airflow_lineage_provider.redaction import mask_secrets, redact

MAX_NAME_CHARACTERS = 2048

_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "on"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "off"), False),
}
_PROSE = {"DESCRIPTION", "EXPRESSION"}
_SPREADSHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NULL!", "#NUM!", "#SPILL!"}
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # a workbook can escape either
_NOT_IN_A_NAME = re.compile("[\0-\x1f\x7f]")
# Text that is pasted from a web page or a chat brings these along: zero-width spaces and direction marks.
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_URL = re.compile(r"\w+://")
_SIDE = len(SIDE_FIELDS)


class Row(Struct, frozen=True, gc=False, array_like=True):
    line: int
    source: DatasetId
    target: DatasetId
    source_column: str
    target_column: str
    description: str
    expression: str
    process: str


End = tuple[DatasetId, Place, bool]
"""A row's source or target, and whether the row may create it."""


class RowReader:
    """Adds what is wrong to the result's errors and warnings."""

    def __init__(self, header: Header, places: Places, result: IngestResult) -> None:
        self._header, self._places, self._result = header, places, result
        self._place = lru_cache(maxsize=100_000)(self._find_place)
        self._remarked: set[str] = set()

    def read(self, records: Iterator[Record]) -> Iterator[tuple[Row, End, End]]:
        header, result = self._header, self._result
        width, pick = header.width, header.pick
        for line, record in records:
            cells = [cell.strip() for cell in record] if record is not None else None
            if cells is not None and (not any(cells) or header.is_repeated(cells)):
                continue
            result.rows += 1
            if cells is None:
                self._error(
                    line, None, 'A quote is left open, or one inside a quoted cell is not doubled as "".'
                )
            elif any(cells[width:]):
                self._error(
                    line,
                    None,
                    "The row has more cells than the header. Quote each cell that holds the delimiter.",
                )
            else:
                cells += [""] * (width + 1 - len(cells))
                if found := self._row(line, pick(cells)):
                    yield found

    def _row(self, line: int, cells: Sequence[str]) -> tuple[Row, End, End] | None:
        create_source, create_target, description, expression, process = cells[2 * _SIDE :]
        names = "".join(cells[: 2 * _SIDE]) + process
        # One look at the whole row spares nearly every row a look at each cell.
        plain = names.isprintable() and "#" not in names and len(names) <= MAX_NAME_CHARACTERS
        if not plain and _INVISIBLE.search(names):
            visible = [
                cell if column in _PROSE else _INVISIBLE.sub("", cell).strip()
                for column, cell in zip(COLUMNS, cells, strict=True)
            ]
            return self._row(line, visible)
        prose = description + expression
        if not (plain and prose.isascii() and "\0" not in prose) and self._has_bad_cell(line, cells):
            return None

        source = self._end(line, "SOURCE", cells[:_SIDE], create_source)
        target = self._end(line, "TARGET", cells[_SIDE : 2 * _SIDE], create_target)
        source_column, target_column = cells[_SIDE - 1], cells[2 * _SIDE - 1]
        if bool(source_column) != bool(target_column):
            self._error(
                line,
                "TARGET_COLUMN" if source_column else "SOURCE_COLUMN",
                "Column lineage needs both columns.",
            )
            return None
        if not source or not target:
            return None
        if "=" in (others := process + source_column + target_column) or "@" in others:
            named = {"PROCESS": process, "SOURCE_COLUMN": source_column, "TARGET_COLUMN": target_column}
            if leaking := next((column for column, name in named.items() if redact(name) != name), None):
                self._error(line, leaking, "This holds a credential. Remove it.")
                return None
        if prose and mask_secrets(prose) != prose:
            description, expression = mask_secrets(description), mask_secrets(expression)
            self._warn(line, None, "A credential in the row's text is replaced by ***.")
        return (
            Row(line, source[0], target[0], source_column, target_column, description, expression, process),
            source,
            target,
        )

    def _end(self, line: int, side: str, cells: Sequence[str], flag: str) -> End | None:
        kind, conn, database, schema, table, bucket, key, bucket_arn, object_arn, _ = cells
        if bucket_arn or object_arn:
            arn_bucket, _, arn_key = (object_arn or bucket_arn).partition(":::")[2].partition("/")
            bucket, key = bucket or arn_bucket, key or arn_key
        create = _FLAGS.get(flag.lower()) if flag else None
        if bad_flag := (flag and create is None):
            self._error(
                line, f"CREATE_{side}_IF_NOT_EXISTS", f"{redact(flag)[:50]!r} is neither TRUE nor FALSE."
            )

        place = self._place(kind, conn, bucket)
        if isinstance(place, CellError):
            self._error(line, f"{side}_{place.field}", place.message)
            return None
        if place.remark and place.remark not in self._remarked:
            self._remarked.add(place.remark)
            self._warn(line, f"{side}_CONN", place.remark)

        empty: tuple[str, ...]
        if place.name_table is None:
            if "://" in key and _URL.match(key := key.removeprefix(f"{place.namespace}/")):
                self._error(line, f"{side}_KEY", f"This is a URL. Give the key within {place.namespace}.")
                return None
            name, empty = object_name(key), () if key else ("KEY",)
        elif table and ((database and schema) or not place.full_names):
            name, empty = place.name_table(database, schema, table), ()
        else:
            parts = {"DB": database, "SCHEMA": schema} if place.full_names else {}
            name, empty = "", tuple(field for field, part in (parts | {"TABLE": table}).items() if not part)
        if not (empty or name.strip()):
            empty = ("TABLE" if place.name_table else "KEY",)
        for field in empty:
            self._error(line, f"{side}_{field}", f"This is empty, and a name in {place.namespace} needs it.")
        if empty or bad_flag:
            return None
        if ("=" in name or "@" in name) and (clean := redact(name)) != name:
            column = f"{side}_TABLE" if place.name_table else f"{side}_KEY"
            self._error(line, column, f"This holds a credential. Without it, the name is {clean[:200]!r}.")
            return None
        ref = DatasetId(place.namespace, name)
        unusual = place.name_table and ("." in table or not (database or schema))
        if unusual and (doubt := self._places.odd_parts(ref)):
            self._warn(line, f"{side}_TABLE", doubt)
        return ref, place, place.creates_by_default if create is None else create

    def _find_place(self, kind: str, conn: str, bucket: str) -> Place | CellError:
        try:
            return self._places.find(kind, conn, bucket)
        except CellError as error:
            return error

    def _has_bad_cell(self, line: int, cells: Sequence[str]) -> bool:
        faults = {column: _fault(column, cell) for column, cell in zip(COLUMNS, cells, strict=True) if cell}
        for column, fault in faults.items():
            if fault:
                self._error(line, column, fault)
        return any(faults.values())

    def _error(self, line: int, column: str | None, message: str) -> None:
        self._result.errors.append(input_error(line, column, message))

    def _warn(self, line: int, column: str | None, message: str) -> None:
        self._result.warnings.append(input_warning(line, column, message))


def _fault(column: str, cell: str) -> str | None:
    if _NOT_TEXT.search(cell):
        return "This holds a byte that is not text. Save the file as UTF-8."
    if column in _PROSE:
        return None
    if cell in _SPREADSHEET_ERRORS:
        return f"{cell} is a spreadsheet's error, not a name."
    if len(cell) > MAX_NAME_CHARACTERS:
        return f"This is longer than the limit of {MAX_NAME_CHARACTERS:,} characters for a name."
    return (
        "A name cannot hold a line break, a tab or another control character."
        if _NOT_IN_A_NAME.search(cell)
        else None
    )
