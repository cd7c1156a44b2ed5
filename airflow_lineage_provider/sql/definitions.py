"""Statements that make, move or remove whole tables, and those that copy files."""

from typing import Any

from sqlglot import exp

from airflow_lineage_provider.sql.placing import by_name, placed
from airflow_lineage_provider.sql.relations import NOTHING, Field, Relation, merged
from airflow_lineage_provider.sql.result import Table
from airflow_lineage_provider.sql.session import Session
from airflow_lineage_provider.sql.writes import Writes

_KINDS = ("TABLE", "VIEW")
_TEMPORARY = (exp.TemporaryProperty, exp.VolatileProperty)


class Statements:
    def __init__(self, session: Session) -> None:
        self._session, self._names, self._writes = session, session.names, Writes(session)

    def run(self, node: Any) -> bool:
        """Do a parsed statement. Returns whether it is of a kind that is understood."""
        if isinstance(node, exp.Insert | exp.Update | exp.Delete | exp.Merge | exp.MultitableInserts):
            self._writes.run(node, {})
        elif isinstance(node, exp.Query | exp.Values):
            self._select(node)
        elif isinstance(node, exp.Create):
            self._create(node)
        elif isinstance(node, exp.Alter):
            self._alter(node)
        elif isinstance(node, exp.Copy):
            self._copy(node)
        elif isinstance(node, exp.Drop):
            for each in node.args.get("tables") or [node.this] if node.kind in _KINDS else ():
                self._session.drop(self._table(each))
        elif isinstance(node, exp.TruncateTable):
            for each in node.expressions:
                self._session.empty(self._table(each))
        elif isinstance(node, exp.Cache):
            if node.expression:
                self._session.create(self._table(node.this, True, True), self._read(node.expression))
        elif isinstance(node, exp.LoadData):
            self._session.read_file(node.text("inpath"))
            self._session.write(self._table(node.this), Relation())
        elif isinstance(node, exp.Export):
            self._read(node.this)
            options = node.args["options"].expressions
            self._session.write_file(next((o.text("value") for o in options if o.name.lower() == "uri"), ""))
        else:
            return False
        return True

    def _read(self, query: Any, holder: Any = None) -> Relation:
        queries = self._writes.queries
        return queries.read(query, None, queries.with_ctes(holder, None, {}) if holder else {})

    def _table(self, node: Any, is_new: bool = False, is_temporary: bool = False) -> Table:
        node = node.this if isinstance(node, exp.Schema) else node
        return self._session.table(self._names.parts(node), is_new=is_new, is_temporary=is_temporary)

    def _select(self, node: Any) -> None:
        content, first = self._read(node), node
        while isinstance(first, exp.SetOperation | exp.Subquery):
            first = first.this
        into, dialect = first.args.get("into"), self._session.dialect
        # Elsewhere, and inside a block of PL/pgSQL, INTO fills variables.
        makes_table = dialect.is_tsql or (
            dialect.name in ("", "postgres", "redshift") and not self._session.is_procedural
        )
        if into and makes_table and isinstance(into.this, exp.Table):
            self._session.create(self._table(into.this, True, bool(into.args.get("temporary"))), content)
        elif self._session.into and not into:
            self._define(self._session.into, content)

    def _define(self, table: Table, content: Relation) -> None:
        if table.columns and (content.rests or len(content.items) == len(table.columns)):
            content = placed(self._session, table, table.columns, content)
        # A view of `*` keeps the columns that it was made with, when its table has gained more.
        self._session.create(table, by_name(table, content))

    def _create(self, node: Any) -> None:
        if node.kind not in _KINDS:
            return
        properties = node.args["properties"].expressions if node.args.get("properties") else []
        listed = node.this.expressions if isinstance(node.this, exp.Schema) else []
        columns = [
            self._names.spell(each) for each in listed if isinstance(each, exp.Identifier | exp.ColumnDef)
        ]
        is_temporary = any(isinstance(each, _TEMPORARY) for each in properties)
        source = node.args["clone"].this if node.args.get("clone") else node.expression
        if source:
            content = self._read(source, node)
            if self._session.dialect.name == "mysql" and node.kind == "TABLE":
                content = merged(_empty(columns), content)
            else:
                content = content.renamed(columns)
            if any(isinstance(each, exp.WithDataProperty) and each.args.get("no") for each in properties):
                content = Relation() if content.rests else _empty([field.name for field in content.fields])
        else:
            content = self._declared([*listed, *properties])
        if self._session.into and source and not is_temporary:
            self._define(self._session.into, content)
            return
        table = self._table(node.this, True, is_temporary)
        for each in properties:
            if isinstance(each, exp.LocationProperty) and not source:
                self._session.read_file(each.name)
        if node.args.get("exists") and not source and not is_temporary:
            # It may be there already, with other columns and with rows, so it is not the script's own.
            self._session.reshape(table, table.columns or [field.name for field in content.fields])
            self._session.write(table, Relation())
        else:
            self._session.create(table, content)

    def _declared(self, parts: list[Any]) -> Relation:
        columns: list[str] = []
        for each in parts:
            if isinstance(each, exp.Identifier | exp.ColumnDef):
                columns.append(self._names.spell(each))
            elif isinstance(each, exp.LikeProperty):
                if not (copied := self._table(each.this).columns):
                    return Relation()
                columns += copied
            elif isinstance(each, exp.InheritsProperty | exp.PartitionedOfProperty):
                return Relation()
            elif isinstance(each, exp.PartitionedByProperty) and self._session.dialect.is_hive:
                typed = (part for part in each.this.expressions if isinstance(part, exp.ColumnDef))
                columns += map(self._names.spell, typed)
        return _empty(list(dict.fromkeys(columns)))

    def _alter(self, node: Any) -> None:
        if node.args.get("kind") not in _KINDS:
            return
        session = self._session
        for action in node.args.get("actions") or ():
            table = self._table(node.this)
            if isinstance(action, exp.AlterRename):
                self.rename(self._names.parts(node.this), self._names.parts(action.this))
            elif isinstance(action, exp.SwapTable):
                other = self._table(action.this)
                ours, theirs = session.content(table), session.content(other)
                session.create(table, theirs)
                session.create(other, ours)
            elif isinstance(action, exp.Query):
                session.create(table, self._read(action))
            elif isinstance(action, exp.ColumnDef) and not action.args.get("position") and table.columns:
                added = self._names.spell(action)
                session.reshape(table, list(dict.fromkeys([*table.columns, added])))
            elif isinstance(action, exp.RenameColumn):
                session.rename_column(
                    table, self._names.spell(action.this), self._names.spell(action.args["to"])
                )
            elif isinstance(action, exp.Drop) and action.kind == "COLUMN":
                for each in action.args.get("tables") or [action.this]:
                    session.rename_column(table, self._names.spell(each), None)
            elif action.find(exp.ColumnDef):
                session.reshape(table, ())

    def rename(self, old: list[str], new: list[str]) -> None:
        session = self._session
        table = session.table(old)
        if len(new) == 1 and session.dialect.name not in ("mysql", "snowflake"):
            new = [*old[:-1], *new]
        content = session.content(table)
        session.drop(table)
        session.create(session.table(new, is_new=True, is_temporary=table.name.startswith("\0")), content)

    def _copy(self, node: Any) -> None:
        target, files = node.this, node.args.get("files") or []
        if isinstance(target, exp.Table) and isinstance(target.this, exp.Literal | exp.Var):
            self._read(files[0])
            self._session.write_file(target.name)
        elif not node.args.get("kind"):
            self._read(target.this if isinstance(target, exp.Schema) else target)
            self._session.write_file(files[0].name if files else "")
        else:
            table = self._table(target)
            for each in files:
                if isinstance(each, exp.Query):
                    self._read(each)
                else:
                    self._session.read_file(each.name)
            self._session.write(table, Relation())


def _empty(columns: list[str]) -> Relation:
    return Relation(tuple(Field(name, NOTHING) for name in columns))
