"""Spells names as the database stores them, and completes a table's with the session's defaults."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from sqlglot import exp
from sqlglot.tokens import Token

from airflow_lineage_provider.naming.names import completed
from airflow_lineage_provider.sql.definitions import Definition, FindDefinitions, Kind
from airflow_lineage_provider.sql.dialects import Dialect
from airflow_lineage_provider.sql.result import UNKNOWN, FindTable, Table

_USUAL_SCHEMAS = ("", "public", "dbo", "default")


def is_identifier_call(node: Any) -> bool:
    """`IDENTIFIER('name')`, for which only a newer sqlglot has a class."""
    is_call = isinstance(node, exp.Anonymous) and node.name.upper() == "IDENTIFIER"
    return is_call or type(node).__name__ == "DynamicIdentifier"


def _top_level(columns: Sequence[str]) -> list[str]:
    """Without the fields that a catalog lists beside their struct."""
    names = set(columns)
    return [name for name in columns if "." not in name or name.partition(".")[0] not in names]


class Names:
    def __init__(
        self,
        dialect: Dialect,
        database: str | None,
        schema: str | None,
        schemas: Mapping[str, Sequence[str]] | FindTable,
        definitions: Sequence[FindDefinitions] = (),
    ) -> None:
        self._definitions = definitions
        self.dialect = dialect
        self.database, self.search_path = database, schema.split(",") if schema else []
        self.first_database, self.first_path = database, self.search_path
        self._first_defaults = database, next(iter(self.search_path), None)
        self.lasting_path: list[str] | None = None
        """The search path that comes back when the transaction ends."""
        self._schemas = schemas
        self._tables: dict[str, Table] = {}

    def spell(self, node: Any) -> str:
        """The stored form of an identifier, or of the last part of a column's name."""
        while isinstance(node, exp.Column | exp.ColumnDef | exp.Ordered):
            node = node.this
        name: str = node.name
        if node.args.get("temporary") or node.args.get("global_"):
            return f"{'##' if node.args.get('global_') else '#'}{name}"
        if isinstance(node, exp.Parameter):
            return f"@{name}"
        keeps_case = node.args.get("quoted") and (not self.dialect.folds_quoted or "/" in name)
        return name if keeps_case else self.dialect.fold(name)

    def alias_columns(self, node: Any) -> list[str]:
        """Those of `AS name (a, b)`."""
        alias = node.args.get("alias")
        return list(map(self.spell, (alias and alias.args.get("columns")) or ()))

    def parts(self, table: Any) -> list[str]:
        """The parts of a table's name as written. One that is not a plain name is UNKNOWN."""
        this = table.this
        if is_identifier_call(this):
            given = this.expressions[0] if this.expressions else this.this
            if not isinstance(given, exp.Literal):
                return [UNKNOWN]
            return self.parts(exp.to_table(given.name, dialect=self.dialect.syntax))
        plain = (exp.Identifier, exp.Parameter) if self.dialect.is_tsql else exp.Identifier
        parts = [self.spell(part) if isinstance(part, plain) else UNKNOWN for part in table.parts]
        if parts and parts[0].upper() == "NULL":  # a bind parameter
            return [UNKNOWN]
        if self.dialect.has_links and "@" in "".join(parts):
            return [UNKNOWN]
        if self.dialect.has_decorators and parts:
            parts[-1] = parts[-1].partition("$")[0]
        if table.catalog and not table.db:  # `shop..orders`
            parts.insert(1, "dbo" if self.dialect.is_tsql else self.dialect.fold("public"))
        return [UNKNOWN] if "\0" in "".join(parts) else parts or [UNKNOWN]

    def parsed(self, name: str) -> list[str]:
        if "{" in name:
            return [UNKNOWN]
        name = name.replace("`", '"') if self.dialect.takes_backticks else name
        return self.parts(exp.to_table(name, dialect=self.dialect.syntax))

    def table(self, parts: Sequence[str], *, is_new: bool = False) -> Table:
        """The table of this name, in the first schema of the search path that has it."""
        paths: Sequence[str | None] = self.search_path[: 1 if is_new or len(parts) > 1 else None] or [None]
        names = [self._complete(parts, self.database, schema) for schema in paths]
        for name in names:
            if found := self._tables.get(self._key(name)) or self._find(name):
                return self._tables.setdefault(self._key(name), found)
        if len(names) > 1:
            return Table(UNKNOWN)
        return self._tables.setdefault(self._key(names[0]), Table(names[0]))

    def is_system(self, parts: Sequence[str]) -> bool:
        """Whether it is one of the database's own tables. No sync lists those, so they are no datasets."""
        if "information_schema" in map(str.lower, parts[:-1]):
            return True
        is_like_one = re.fullmatch(self.dialect.system_tables, ".".join(parts), re.IGNORECASE)
        return bool(is_like_one) and not (len(parts) == 1 and self.table(parts).columns)

    def defined(self, kind: Kind, parts: Sequence[str]) -> list[Definition]:
        """The definitions that a name may mean, from the first source that has any."""
        for find in self._definitions if parts else ():
            alike = [each for each in find(parts[-1].lower()) if each.kind == kind]
            for schema in self.search_path or [""] if alike else ():
                whole = tuple(map(str.lower, self._filled(parts, self.database, schema)))
                # One that names its schema is surer than one that names none.
                if found := [each for each in alike if self._may_mean(whole, each)]:
                    return [each for each in found if each.name[-2:] == whole[-2:]] or found
        return []

    def _may_mean(self, whole: Sequence[str], definition: Definition) -> bool:
        own = [part.lower() for part in self._filled(definition.name, *self._first_defaults)]
        if not own[-2] and not definition.has_any_schema and whole[-2] not in _USUAL_SCHEMAS:
            return False
        return all("" in pair or pair[0] == pair[1] for pair in zip(whole, own, strict=False))

    @property
    def homes(self) -> tuple[str, ...]:
        """The schemas that may get what is now made with no schema."""
        current = self._filled(["name"], self.database, next(iter(self.search_path), None))[-2]
        return (current.lower(),) if current else _USUAL_SCHEMAS

    def search(self, schemas: Sequence[Token]) -> None:
        listed = [
            part.strip()
            if token.token_type.name.endswith(("STRING", "IDENTIFIER"))
            else self.dialect.fold(part)
            for token in schemas
            for part in token.text.split(",")
        ]
        self.search_path = [each for each in listed if each not in ("", "$user", "pg_catalog", "pg_temp")]

    def enter(self, home: Sequence[str]) -> None:
        """Go to a routine's own schema. SQL Server falls back on dbo, so a name may have to stay as it is."""
        has_path = bool(self.search_path)
        self.use("SCHEMA", home)
        if self.dialect.is_tsql and home[-1].lower() != "dbo":
            self.search_path = [home[-1], "dbo"] if has_path else []

    def use(self, kind: str, parts: Sequence[str]) -> None:
        if len(parts) > 1:
            self.database, self.search_path = parts[-2], [parts[-1]]
        elif kind == "CATALOG" or (kind != "SCHEMA" and self.dialect.uses_databases):
            first = "PUBLIC" if self.dialect.uses_databases else "default"
            self.database, self.search_path = parts[0], [first]
        elif self.dialect.has_two_part_names:
            self.database, self.search_path = None, [parts[0]]
        elif kind == "SCHEMA" or self.dialect.uses_schemas:
            self.search_path = [parts[0]]
        else:
            self.database = parts[0]

    def _key(self, name: str) -> str:
        """Where unquoted names are not folded, two spellings of a name are taken for one table."""
        return name.lower() if self.dialect.fold is str else name

    def _filled(self, parts: Sequence[str], database: str | None, schema: str | None) -> list[str]:
        return completed(parts, database, schema, 2 if self.dialect.has_two_part_names else 3)

    def _complete(self, parts: Sequence[str], database: str | None, schema: str | None) -> str:
        whole = self._filled(parts, database, schema)
        if self.dialect.folds_quoted and database and whole[0] == database.lower() and len(whole) > 2:
            whole[0] = database  # such as Athena's AwsDataCatalog
        return ".".join(filter(None, whole if whole[-2] or not self.dialect.needs_schema else parts))

    def _find(self, name: str) -> Table | None:
        if callable(self._schemas):
            return self._schemas(name)
        alike = self._given.get(name.lower(), [])
        return next((table for table in alike if table.name == name), alike[0] if len(alike) == 1 else None)

    @cached_property
    def _given(self) -> dict[str, list[Table]]:
        tables: dict[str, list[Table]] = {}
        for name, columns in () if callable(self._schemas) else self._schemas.items():
            whole = self._complete(name.split("."), *self._first_defaults)
            tables.setdefault(whole.lower(), []).append(Table(whole, _top_level(columns)))
        return tables
