"""Reads one end of a row, its source or its target, as datasets."""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import lru_cache, partial
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct

from airflow_lineage_provider.ingest.csv.read import cells
from airflow_lineage_provider.ingest.csv.read.cells import CellError, UnclearError, is_placeholder, is_plain
from airflow_lineage_provider.ingest.csv.read.header import Header
from airflow_lineage_provider.ingest.csv.resolve.connections import Place, Places
from airflow_lineage_provider.ingest.result import IngestResult, input_error, input_warning
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.naming import object_name
from airflow_lineage_provider.naming.names import split_parts

_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "on"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "off"), False),
}
_HOME_FIELDS = ("TYPE", "CONN", "DB", "SCHEMA", "BUCKET", "BUCKET_ARN")
_MAX_HOMES = 50_000
_URL = re.compile(r"\w+://")


class Creation(IntEnum):
    """Whether a row may create a dataset that does not exist."""

    NO = 0
    BY_DEFAULT = 1
    ASKED = 2


class Use(NamedTuple):
    place: Place
    creation: Creation


End = tuple[DatasetId, Use]


class _Home(Struct, frozen=True):
    """What an end's cells say, but for the table or key. Many rows share one."""

    use: Use
    namespace: str
    database: str
    schema: str
    name_table: Callable[[str], str] | None
    """Names a plain table, if the database and schema are all that its store wants."""


class EndReader:
    """Adds what is wrong to the result's errors and warnings."""

    def __init__(self, side: str, header: Header, places: Places, result: IngestResult) -> None:
        self.side, self._places, self._result = side, places, result
        self._flag = f"CREATE_{side}_IF_NOT_EXISTS"
        self._table, self._key, self._object_arn = (
            header.index(f"{side}_{field}") for field in ("TABLE", "KEY", "OBJECT_ARN")
        )
        self._home_cells = itemgetter(
            *(header.index(f"{side}_{field}") for field in _HOME_FIELDS), header.index(self._flag)
        )
        self._defaults = [header.layout.defaults.get(f"{side}_{field}") for field in ("DB", "SCHEMA")]
        self._homes: dict[tuple[str, ...], _Home] = {}
        self._place = lru_cache(maxsize=_MAX_HOMES)(self._find_place)
        self._use = lru_cache(maxsize=_MAX_HOMES)(Use)

    def read(self, line: int, record: Sequence[str]) -> list[End] | UnclearError | None:
        """The datasets, or why they are not known. None after an error."""
        said, table = self._home_cells(record), record[self._table]
        home = self._homes.get(said)
        if home and home.name_table and is_plain(table):
            return [(DatasetId(home.namespace, home.name_table(table)), home.use)]
        errors = len(self._result.errors)
        try:
            ends = self._ends(line, said, table, record[self._key], record[self._object_arn])
        except UnclearError as unclear:
            return unclear
        except CellError as error:
            self._error(line, f"{self.side}_{error.field}", error.message)
        return ends if len(self._result.errors) == errors else None

    def _ends(self, line: int, said: tuple[str, ...], table: str, key: str, arn: str) -> list[End]:
        table, key = table and cells.checked("TABLE", table), key and cells.checked("KEY", key)
        if arn and not is_placeholder(arn := cells.checked("OBJECT_ARN", arn)):
            bucket_arn, _, arn_key = arn.partition("/")
            said, key = (*said[:5], bucket_arn, said[6]), key or arn_key
        # The type and the connection of what is not there may well be N/A too.
        if (table or key) and all(not name or is_placeholder(name) for name in (table, key)):
            raise cells.placeholder("TABLE" if table else "KEY", table or key)
        home = self._homes.get(said) or self._find_home(line, said)
        if name_table := home.use.place.name_table:
            tables = cells.names_in("TABLE", table)
            names = [self._table_name(line, home, name_table, each) for each in tables]
        else:
            names = [_object_name(home.namespace, key)]
        return [(DatasetId(home.namespace, name), home.use) for name in names]

    def _table_name(
        self, line: int, home: _Home, name_table: Callable[[str, str, str], str], cell: str
    ) -> str:
        place, parts = home.use.place, [home.database, home.schema, cell]
        if place.has_schemas and 1 < len(written := split_parts(cell)) <= 3 and all(written):
            if vacant := [part for part in written if is_placeholder(part, in_schema=part != written[-1])]:
                raise cells.placeholder("TABLE", vacant[0])
            start = 3 - len(written)
            # Where the cell contradicts the row's own database or schema, its dots are part of a name.
            if all(
                _bare(parts[index]) in ("", _bare(part), _bare(self._defaults[index] or ""))
                for index, part in enumerate(written[:-1], start)
            ):
                parts[start:] = written
        if place.full_names and place.connection:
            parts[0] = parts[0] or place.connection.default_database or ""
            parts[1] = parts[1] or place.connection.default_schema or ""
        needed = zip(
            ("DB", "SCHEMA", "TABLE"), parts, (place.full_names, place.full_names, True), strict=True
        )
        if empty := [
            field for field, part, is_needed in needed if is_needed and not cells.unquoted(part).strip()
        ]:
            for field in empty:
                self._error(line, f"{self.side}_{field}", _empty(place.namespace))
            return ""
        name = name_table(*parts)
        for part in parts:
            # Only a store that the naming table knows takes quotes off by itself.
            if "." not in part and cells.needs_quotes(bare := cells.unquoted(part)):
                name = name.replace(part, bare)
        unusual = "." in parts[2] or not (parts[0] or parts[1])
        if unusual and (doubt := self._places.odd_parts(DatasetId(place.namespace, name))):
            self._result.warnings.append(input_warning(line, f"{self.side}_TABLE", doubt))
        return name

    def _find_home(self, line: int, said: tuple[str, ...]) -> _Home:
        *named, flag = said
        asked = _FLAGS.get(flag.lower())
        if is_bad_flag := (flag and asked is None):
            self._error(line, self._flag, f"{cells.shown(flag)} is neither TRUE nor FALSE.")
        kind, conn, *rest = map(cells.checked, _HOME_FIELDS, named)
        database, schema, bucket, arn = (
            "" if is_placeholder(cell, in_schema=True) else cell for cell in rest
        )
        place = self._place(kind, conn, bucket or arn.partition(":::")[2].partition("/")[0])
        if isinstance(place, CellError):
            raise CellError(place.field, place.message)
        for field, cell in (("DB", database), ("SCHEMA", schema)):
            if place.name_table and cells.is_several(cell):
                raise cells.several(field, cell)
        if remark := self._places.new_remark(place):
            self._result.warnings.append(input_warning(line, f"{self.side}_CONN", remark))

        if asked is None:
            creation = Creation.BY_DEFAULT if place.creates_by_default else Creation.NO
        else:
            creation = Creation.ASKED if asked else Creation.NO
        is_whole = (database and schema) if place.full_names else (database or schema)
        is_usual = is_whole and all(cells.unquoted(part) == part for part in (database, schema))
        name_table = partial(place.name_table, database, schema) if place.name_table and is_usual else None
        home = _Home(self._use(place, creation), place.namespace, database, schema, name_table)
        if not is_bad_flag and len(self._homes) < _MAX_HOMES:
            self._homes[said] = home
        return home

    def _find_place(self, kind: str, conn: str, bucket: str) -> Place | CellError:
        try:
            return self._places.find(kind, conn, bucket)
        except CellError as error:
            return error.with_traceback(None)

    def _error(self, line: int, column: str, message: str) -> None:
        self._result.errors.append(input_error(line, column, message))


def _bare(part: str) -> str:
    return cells.unquoted(part).lower()


def _object_name(namespace: str, key: str) -> str:
    bare = cells.unquoted(key)
    if bare != key and (is_placeholder(bare) or cells.is_several_keys(bare)) and "\n" not in bare:
        key = bare
    elif is_placeholder(key):
        raise cells.placeholder("KEY", key)
    elif cells.is_several_keys(key):
        raise cells.several("KEY", key)
    if "://" in key and _URL.match(key := key.removeprefix(f"{namespace}/")):
        raise CellError("KEY", f"This is a URL. Give the key within {namespace}.")
    if not key or not (name := object_name(key)).strip():
        raise CellError("KEY", _empty(namespace))
    return name


def _empty(namespace: str) -> str:
    return f"This is empty, and a name in {namespace} needs it."
