"""Reads the source or the target of a row as references to datasets."""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import lru_cache, partial
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct

from airflow_lineage_provider.ingest.csv.read import cells, remarks
from airflow_lineage_provider.ingest.csv.read.cells import (
    AbsentError,
    CellError,
    UnclearError,
    is_placeholder,
    is_plain,
)
from airflow_lineage_provider.ingest.csv.read.header import NAMING, SIDES, Header
from airflow_lineage_provider.ingest.csv.resolve.connections import Endpoint, Endpoints, type_of
from airflow_lineage_provider.ingest.result import IngestResult
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.naming import object_name
from airflow_lineage_provider.naming.names import completed, split_parts

_PREFIX_FIELDS = ("TYPE", "CONN", "DB", "SCHEMA", "BUCKET", "BUCKET_ARN")
_MAX_PREFIXES = 50_000
_URL = re.compile(r"\w+://")


class Creation(IntEnum):
    """Whether a row may create a dataset that does not exist."""

    NO = 0
    BY_DEFAULT = 1
    ASKED = 2


_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "on"), Creation.ASKED),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "off"), Creation.NO),
}


class ReferenceOptions(NamedTuple):
    endpoint: Endpoint
    creation: Creation


Reference = tuple[DatasetId, ReferenceOptions]
Side = list[Reference] | UnclearError
"""The datasets of a row's source or target, or why they are not known."""


class _Prefix(Struct, frozen=True):
    """What a reference's cells say, but for the table or key. Many rows share one."""

    options: ReferenceOptions
    namespace: str
    database: str
    schema: str
    name_table: Callable[[str], str] | None
    """Names a plain table, if the database and schema are all that its store wants."""


class ReferenceReader:
    """Adds what is wrong to the result's errors and warnings."""

    def __init__(self, side: str, header: Header, endpoints: Endpoints, result: IngestResult) -> None:
        self.side, self._endpoints, self._result = side, endpoints, result
        self._flag = f"CREATE_{side}_IF_NOT_EXISTS"
        self._table, self._key, self._object_arn, self._column = (header.index(f"{side}_{f}") for f in NAMING)
        self._columns = itemgetter(*(header.index(f"{each}_COLUMN") for each in SIDES))
        self._default_type = header.layout.defaults.get(f"{side}_TYPE")
        prefix_columns = (*(f"{side}_{field}" for field in _PREFIX_FIELDS), self._flag)
        self._prefix_cells = itemgetter(*map(header.index, prefix_columns))
        self._defaults = [header.layout.defaults.get(f"{side}_{field}") for field in ("DB", "SCHEMA")]
        self._prefixes: dict[tuple[str, ...], _Prefix] = {}
        self._endpoint = lru_cache(maxsize=_MAX_PREFIXES)(self._find_endpoint)
        self._options = lru_cache(maxsize=_MAX_PREFIXES)(ReferenceOptions)

    def read(self, line: int, record: Sequence[str]) -> Side | None:
        """None after an error."""
        said, table = self._prefix_cells(record), record[self._table]
        prefix = self._prefixes.get(said)
        if prefix and prefix.name_table and is_plain(table):
            return [(DatasetId(prefix.namespace, prefix.name_table(table)), prefix.options)]
        errors = len(self._result.errors)
        try:
            self._check_is_named(record, said[0])
            references = self._references(line, said, table, record[self._key], record[self._object_arn])
        except UnclearError as unclear:
            return unclear
        except CellError as error:
            self._result.error(line, f"{self.side}_{error.field}", error.message)
        return references if len(self._result.errors) == errors else None

    def expanded(self, record: list[str]) -> list[list[str]]:
        """A record for each `table.column` in the column's cell, with the table in its own cell."""
        if "." not in record[self._column] or record[self._key] or record[self._object_arn]:
            return [record]
        pairs = cells.qualified(record[self._table], record[self._column])
        records = [record.copy() for _ in pairs]
        for each, pair in zip(records, pairs, strict=True):
            each[self._table], each[self._column] = pair
        return records

    def _check_is_named(self, record: Sequence[str], kind: str) -> None:
        name = record[self._table] or record[self._key] or record[self._object_arn]
        column, columns = record[self._column], [cell for cell in self._columns(record) if cell]
        is_about_columns = not all(map(is_placeholder, columns))
        if name and not remarks.stands_in(
            name, is_about_columns=is_about_columns, has_placeholder=bool(columns)
        ):
            return
        is_column = column and not (column.isdigit() or is_placeholder(column) or remarks.is_constant(column))
        if is_column and (name or not remarks.stands_in(column, is_about_columns=True)):
            # This raises if the column's cell is a formula or a remark.
            listed = cells.names_in("COLUMN", cells.checked("COLUMN", column))
            if not name and len(listed) > 1 and "." in column:
                raise cells.unclear("COLUMN", column, cells.UNPAIRED)
            return
        if name:
            raise cells.unclear("TABLE" if record[self._table] else "KEY", name, cells.PLACEHOLDER)
        # A side that has a type of its own was begun, and its empty name is an error.
        if columns or kind == self._default_type or not type_of(kind):
            raise AbsentError("TABLE", f"The row has no {self.side.lower()}, so it gives no lineage.")

    def _references(
        self, line: int, said: tuple[str, ...], table: str, key: str, arn: str
    ) -> list[Reference]:
        table, key = table and cells.checked("TABLE", table), key and cells.checked("KEY", key)
        if arn and not is_placeholder(arn := cells.checked("OBJECT_ARN", arn)):
            bucket_arn, _, arn_key = arn.partition("/")
            said, key = (*said[:5], bucket_arn, said[6]), key or arn_key
        # The type and the connection of what is not there may well be N/A too.
        if (table or key) and all(not name or is_placeholder(name) for name in (table, key)):
            raise cells.unclear("TABLE" if table else "KEY", table or key, cells.PLACEHOLDER)
        prefix = self._prefixes.get(said) or self._find_prefix(line, said)
        if name_table := prefix.options.endpoint.name_table:
            tables = cells.names_in("TABLE", table, in_sql=prefix.options.endpoint.is_database)
            names = [self._table_name(line, prefix, name_table, each) for each in tables]
        else:
            names = [_object_name(prefix.namespace, key)]
        return [(DatasetId(prefix.namespace, name), prefix.options) for name in names]

    def _table_name(
        self, line: int, prefix: _Prefix, name_table: Callable[[str, str, str], str], cell: str
    ) -> str:
        endpoint, parts = prefix.options.endpoint, [prefix.database, prefix.schema, cell]
        if endpoint.has_schemas and 1 < len(written := split_parts(cell)) <= 3 and all(written):
            if vacant := [part for part in written if is_placeholder(part, in_schema=part != written[-1])]:
                raise cells.unclear("TABLE", vacant[0], cells.PLACEHOLDER)
            start = 3 - len(written)
            # Where the cell contradicts the row's own database or schema, its dots are part of a name.
            if all(
                cells.bare(parts[index]) in ("", cells.bare(part), cells.bare(self._defaults[index] or ""))
                for index, part in enumerate(written[:-1], start)
            ):
                parts[start:] = written
        if endpoint.full_names and endpoint.connection:
            parts = completed(parts, endpoint.connection.default_database, endpoint.connection.default_schema)
        needed = list(zip(("DB", "SCHEMA", "TABLE"), parts, strict=True))[0 if endpoint.full_names else 2 :]
        if empty := [field for field, part in needed if not cells.unquoted(part).strip()]:
            for field in empty:
                self._result.error(line, f"{self.side}_{field}", _empty(endpoint.namespace))
            return ""
        name = name_table(*parts)
        for part in parts:
            # Only a store that the naming table knows takes quotes off by itself.
            if "." not in part and cells.is_doubtful(bare := cells.unquoted(part)):
                name = name.replace(part, bare)
        unusual = "." in parts[2] or not (parts[0] or parts[1])
        if unusual and (problem := self._endpoints.odd_parts(DatasetId(endpoint.namespace, name))):
            self._result.warn(line, f"{self.side}_TABLE", problem)
        return name

    def _find_prefix(self, line: int, said: tuple[str, ...]) -> _Prefix:
        *named, flag = said
        if is_bad_flag := (flag and flag.lower() not in _FLAGS):
            self._result.error(line, self._flag, f"{cells.shown(flag)} is neither TRUE nor FALSE.")
        kind, conn, *rest = map(cells.checked, _PREFIX_FIELDS, named)
        database, schema, bucket, arn = (
            "" if is_placeholder(cell, in_schema=True) else cell for cell in rest
        )
        endpoint = self._endpoint(kind, conn, bucket or arn.partition(":::")[2].partition("/")[0])
        if isinstance(endpoint, CellError):
            raise CellError(endpoint.field, endpoint.message)
        for field, cell in (("DB", database), ("SCHEMA", schema)):
            if endpoint.name_table and cells.is_several(cell):
                raise cells.unclear(field, cell, cells.SEVERAL)
            has_stray_dot = endpoint.is_database and cell != cell.strip(".")
            if endpoint.name_table and (has_stray_dot or remarks.is_remark(cell)):
                raise cells.unclear(field, cell, cells.REMARK)
        if remark := self._endpoints.new_remark(endpoint):
            self._result.warn(line, f"{self.side}_CONN", remark)

        usual = Creation.NO if endpoint.connection and endpoint.connection.crawled else Creation.BY_DEFAULT
        creation = _FLAGS.get(flag.lower(), usual)
        is_whole = (database and schema) if endpoint.full_names else (database or schema)
        is_usual = is_whole and all(cells.unquoted(part) == part for part in (database, schema))
        name_table = (
            partial(endpoint.name_table, database, schema) if endpoint.name_table and is_usual else None
        )
        prefix = _Prefix(self._options(endpoint, creation), endpoint.namespace, database, schema, name_table)
        if not is_bad_flag and len(self._prefixes) < _MAX_PREFIXES:
            self._prefixes[said] = prefix
        return prefix

    def _find_endpoint(self, kind: str, conn: str, bucket: str) -> Endpoint | CellError:
        try:
            return self._endpoints.find(kind, conn, bucket)
        except CellError as error:
            return error.with_traceback(None)


def _object_name(namespace: str, key: str) -> str:
    bare = cells.unquoted(key)
    is_odd = is_placeholder(bare) or cells.is_several_keys(bare) or remarks.is_remark_in_key(bare)
    if bare != key and (is_odd or bare.lower() in remarks.STAND_INS) and "\n" not in bare:
        key = bare
    elif is_placeholder(key):
        raise cells.unclear("KEY", key, cells.PLACEHOLDER)
    elif cells.is_several_keys(key):
        raise cells.unclear("KEY", key, cells.SEVERAL)
    elif remarks.is_remark_in_key(key):
        raise cells.unclear("KEY", key, cells.REMARK)
    if "://" in key and _URL.match(key := key.removeprefix(f"{namespace}/")):
        raise CellError("KEY", f"This is a URL. Give the key within {namespace}.")
    if not key or not (name := object_name(key)).strip():
        raise CellError("KEY", _empty(namespace))
    return name


def _empty(namespace: str) -> str:
    return f"This is empty, and a name in {namespace} needs it."
