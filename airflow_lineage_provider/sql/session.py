"""The session in which scripts run: what each name means now, and what is not known."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from sqlglot import exp

from airflow_lineage_provider.model import SIDES
from airflow_lineage_provider.model.gap import Part
from airflow_lineage_provider.redaction import mask_secrets, redact
from airflow_lineage_provider.sql.definitions import Definition
from airflow_lineage_provider.sql.dialects import dialect_named
from airflow_lineage_provider.sql.limits import Deadline
from airflow_lineage_provider.sql.placeholders import is_nameless
from airflow_lineage_provider.sql.resolve.names import Names
from airflow_lineage_provider.sql.resolve.relations import Field, Relation
from airflow_lineage_provider.sql.resolve.sources import NOTHING, columns_in, joined
from airflow_lineage_provider.sql.result import (
    UNKNOWN,
    UNKNOWN_FILE,
    UNKNOWN_SOURCE,
    SqlWarning,
    Table,
)
from airflow_lineage_provider.sql.tables import UNKNOWN_TABLE, Alias, Saved, Tables, Written, is_temporary

_DOLLAR_QUOTE = re.compile(r"\b(?:AS|DO)\s+\$\w*\$", re.IGNORECASE)
_MAX_ALIASES = 10
_TEMPORARY_SCHEMAS = ("pg_temp", "_session", "global_temp")
_FILE_FORMATS = ("parquet", "delta", "csv", "json", "orc", "avro", "text")


@dataclass
class Body:
    """What holds only inside one script, or one call of a routine."""

    into: Table | None = None
    of_file: str = ""
    """Follows a line's number in a warning."""
    variables: set[str] = field(default_factory=set)
    filled: set[str] = field(default_factory=set)
    """The variables that hold a value from a table."""
    values: dict[str, str] = field(default_factory=dict)
    """The text of each variable that is set just once, and from no table."""
    types: dict[str, str] = field(default_factory=dict)
    prefers_variables: bool = False
    is_procedural: bool = False
    """Inside control flow, where a statement may not run."""


class Session:
    def __init__(self, names: Names, deadline: Deadline, *, strict: bool, assume_columns: bool) -> None:
        self.names, self.dialect, self.deadline = names, names.dialect, deadline
        self.strict, self.assume_columns = strict, assume_columns
        self.body, self.tables = Body(), Tables(lambda: self.body.is_procedural)
        self.called: dict[str, bool] = {}
        """The routines whose definitions were found, and whether each uses a table."""
        self.definitions: dict[Definition, None] = {}
        self.savepoints: dict[str, tuple[Saved, list[str]]] = {}
        """Each with its search path."""
        self.dropped_on_commit: list[Table] = []
        self.warnings: dict[SqlWarning, None] = {}
        self.undefined: dict[SqlWarning, tuple[Part, ...]] = {}

    def warn(self, code: str, message: str) -> None:
        self.warnings[SqlWarning(code, mask_secrets(message))] = None

    def miss(self, message: str, code: str = "dynamic-sql", hides: tuple[Part, ...] = SIDES) -> None:
        """Warn of something that a definition would tell."""
        self.warn(code, message)
        self.undefined[SqlWarning(code, mask_secrets(message))] = hides

    def note_namesakes(self, fields: Sequence[Field]) -> None:
        """The database refuses a name that these share, unless they are one column."""
        if len({each.sources for each in fields}) > 1 and not self.dialect.allows_namesakes:
            key = fields[0].name.lower()
            for each in columns_in(joined(each.sources for each in fields)):
                if each.column.lower() == key:
                    self.tables.ambiguous.setdefault(each.table, set()).add(key)

    def adapt(self, sql: str) -> None:
        """Where no dialect is given, a body in dollar quotes shows PostgreSQL's syntax."""
        if not self.dialect.name and _DOLLAR_QUOTE.search(sql):
            self.dialect = self.names.dialect = replace(dialect_named("postgres"), fold=str)

    @contextmanager
    def inside(self, of_file: str, *, keeps_path: bool = True, is_stored: bool = False) -> Iterator[None]:
        """For a body, which has variables of its own. With `keeps_path`, a search path that it sets stays.

        The names in a definition that `is_stored` were looked up before the script set any default.
        """
        names, before, path = self.names, self.body, (self.names.database, self.names.search_path)
        self.body = replace(before, into=None, of_file=of_file, variables=set(), values={}, types={})
        if is_stored:
            names.database, names.search_path = names.first_database, names.first_path
        try:
            yield
        finally:
            self.body = before
            if is_stored or not keeps_path:
                names.database, names.search_path = path

    def table(self, parts: Sequence[str], *, is_new: bool = False, temporary: bool = False) -> Table:
        """The table that a name means now. A temporary one hides a stored one of its name."""
        if self._is_path(parts):
            return Table(self._uri(parts[-1]) or "")
        if not is_new and self.names.is_system(parts):
            return Table("")
        if parts[-1].startswith("#"):  # `tempdb..#z` is `#z`
            parts = parts[-1:]
        temporary |= parts[-1].startswith(("#", "@")) or parts[0].lower() in _TEMPORARY_SCHEMAS
        if any(map(is_nameless, parts)):
            table = Table(UNKNOWN)
        elif parts[0].lower().startswith(UNKNOWN):  # the template may give the schema and the database too
            table = Table(".".join(parts))
        else:
            table = self.names.table(parts, is_new=is_new)
        # In some databases a temporary table is in the current schema, and in others it is in none.
        short = len(parts) == 1 or parts[0].lower() in _TEMPORARY_SCHEMAS
        keys = [f"\0{parts[-1].lower()}"] if short else []
        if (not self.dialect.is_postgres and table.name != UNKNOWN) or not short:
            whole = f"\0{table.name.lower()}"
            keys = [whole, *keys] if self.dialect.qualifies_temporaries else [*keys, whole]
        for key in keys:
            if key in self.tables.written and (temporary or not is_new):
                return Table(key, self.tables.columns.get(key, ()))
        if temporary:
            return Table(keys[0])
        if is_nameless(table.name):
            self.warn("unknown-table", UNKNOWN_TABLE)
            return Table("")
        table = Table(table.name, self.tables.columns.setdefault(table.name, table.columns))
        return table if is_new else self._meant(table)

    def table_of(self, node: Any, *, is_new: bool = False, temporary: bool = False) -> Table:
        """That of a tree, which may list columns too."""
        node = node.this if isinstance(node, exp.Schema) else node
        return self.table(self.names.parts(node), is_new=is_new, temporary=temporary)

    def _meant(self, table: Table, depth: int = 0) -> Table:
        """The table that a partition, a synonym or a stream stands for."""
        if table.name not in self.tables.aliases:
            found = self.names.defined("alias", table.name.split("."))
            is_sure = len({each.table.lower() for each in found}) == 1
            self.tables.aliases[table.name] = self.names.parsed(found[0].table) if is_sure else ()
            self.definitions.update(dict.fromkeys(found))
        if not self.tables.aliases[table.name] or depth > _MAX_ALIASES:
            return table
        with self.inside(self.body.of_file, is_stored=True):
            whole = self.table(self.tables.aliases[table.name], is_new=True)
        whole = self._meant(whole, depth + 1) if whole.name else whole
        return Alias(whole.name, table.columns or whole.columns)

    def read(self, parts: Sequence[str]) -> Relation:
        if self.names.is_system(parts):
            return Relation.opaque(NOTHING)
        self.tables.reads.append((table := self.table(parts)).name)
        if table.name and not is_temporary(table) and not self.tables.is_made(table):
            self.tables.inputs[table.name] = None
        return self.tables.relation(table)

    def read_file(self, location: str) -> Relation:
        if uri := self._uri(location, UNKNOWN_SOURCE):
            self.tables.inputs[uri] = None
        return Relation.of(Table(uri)) if uri else Relation.opaque(NOTHING)

    def write_file(self, location: str) -> None:
        if uri := self._uri(location):
            self.tables.written[uri] = Written()

    def _is_path(self, parts: Sequence[str]) -> bool:
        if self.dialect.is_hive:
            return parts[0].lower() in _FILE_FORMATS and "/" in parts[-1]
        endings = tuple(f".{each}" for each in _FILE_FORMATS)
        return self.dialect.reads_files and ("/" in parts[-1] or parts[-1].endswith(endings))

    def _uri(self, location: str, otherwise: SqlWarning = UNKNOWN_FILE) -> str | None:
        if "://" in location and not is_nameless(location):
            return redact(location.partition("?")[0].replace("\0", ""))
        if location.upper() not in ("STDIN", "STDOUT"):
            self.warn(*otherwise)
        return None
