"""Statements that make, move or remove whole tables, and those that copy files."""

from typing import Any

from sqlglot import exp

from airflow_lineage_provider.sql.resolve.queries import has_no_rows
from airflow_lineage_provider.sql.resolve.relations import Relation
from airflow_lineage_provider.sql.result import Table
from airflow_lineage_provider.sql.session import Session
from airflow_lineage_provider.sql.statements.alters import alter
from airflow_lineage_provider.sql.statements.placing import by_name, placed
from airflow_lineage_provider.sql.statements.writes import Writes

_KINDS = ("TABLE", "VIEW")
_GENERATED = (
    exp.GeneratedAsIdentityColumnConstraint,
    exp.ComputedColumnConstraint,
    exp.AutoIncrementColumnConstraint,
)


class Statements:
    def __init__(self, session: Session) -> None:
        self._session, self._names, self._tables = session, session.names, session.tables
        self._table = session.table_of

    def run(self, node: Any) -> bool:
        """Do a parsed statement. Returns whether it is of a kind that is understood."""
        self._writes = Writes(self._session)
        if isinstance(node, exp.Insert | exp.Update | exp.Delete | exp.Merge | exp.MultitableInserts):
            self._writes.run(node, {})
        elif isinstance(node, exp.Query | exp.Values | exp.Pivot):
            self._select(node)
        elif isinstance(node, exp.Create):
            if node.kind in _KINDS:
                self._create(node)
        elif isinstance(node, exp.Alter):
            if node.args.get("kind") in _KINDS:
                alter(self._session, node, self._read)
        elif isinstance(node, exp.Copy):
            self._copy(node)
        elif isinstance(node, exp.Drop):
            for each in node.args.get("tables") or [node.this] if node.kind in _KINDS else ():
                self._tables.drop(self._table(each))
        elif isinstance(node, exp.TruncateTable):
            for each in node.expressions:
                self._tables.empty(self._table(each))
        elif isinstance(node, exp.Cache):
            if node.expression:
                table = self._table(node.this, is_new=True, temporary=True)
                self._tables.create(table, self._read(node.expression))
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

    def _select(self, node: Any) -> None:
        content, first = self._read(node), node
        while isinstance(first, exp.SetOperation | exp.Subquery):
            first = first.this
        into, dialect, body = first.args.get("into"), self._session.dialect, self._session.body
        # Elsewhere, and inside a block of PL/pgSQL, INTO fills variables.
        makes_table = dialect.is_tsql or (dialect.selects_into_tables and not body.is_procedural)
        if into and makes_table and isinstance(into.this, exp.Table):
            table = self._table(into.this, is_new=True, temporary=bool(into.args.get("temporary")))
            self._tables.create(table, content)
        elif body.into and not into:
            self._define(body.into, content)

    def refresh(self, view: Table, trees: list[Any]) -> bool:
        """Fill a view from the query of its CREATE. Returns whether there is one."""
        if not trees or not isinstance(node := trees[0], exp.Create) or not node.expression:
            return False
        self._writes = Writes(self._session)
        listed = node.this.expressions if isinstance(node.this, exp.Schema) else []
        content = self._read(node.expression, node).renamed([*map(self._names.spell, listed)])
        self._tables.write(view, by_name(view, content))
        return True

    def _define(self, table: Table, content: Relation) -> None:
        if table.columns and (content.rests or len(content.items) == len(table.columns)):
            content = placed(self._session, table, table.columns, content)
        for fields in content.namesakes:
            self._session.note_namesakes(fields)
        # A view of `*` keeps the columns that it was made with, when its table has gained more.
        self._tables.create(table, by_name(table, content))

    def _create(self, node: Any) -> None:
        session, dialect, spell = self._session, self._session.dialect, self._names.spell
        if node.args.get("exists") and self._tables.is_made(self._table(node.this)):
            return
        properties = node.args["properties"].expressions if node.args.get("properties") else []
        listed = node.this.expressions if isinstance(node.this, exp.Schema) else []
        columns = [spell(each) for each in listed if isinstance(each, exp.Identifier | exp.ColumnDef)]
        temporary = any(map(_is_temporary, properties))
        source = node.args["clone"].this if node.args.get("clone") else node.expression
        if dialect.copies_structure and isinstance(source, exp.Table) and not node.args.get("clone"):
            source, content = None, Relation.blank(self._table(source).columns)
        elif not source:
            content = self._declared([*listed, *properties])
        elif dialect.has_mysql_writes and node.kind == "TABLE":
            given = self._read(source, node)  # it matches them by name, and puts the others first
            content = Relation.blank(name for name in columns if not given.named(name)).merged(given)
        else:
            start, content = len(self._tables.reads), self._read(source, node)
            if node.kind == "VIEW" and not temporary:
                self._tables.under_views.update(self._tables.reads[start:])
            content = content if dialect.copies_structure else content.renamed(columns)
        is_empty = not source or has_no_rows(source)
        with_data = (each for each in properties if isinstance(each, exp.WithDataProperty))
        if node.kind == "TABLE" and any(each.args.get("no") for each in with_data):
            content, is_empty = content.emptied(), True
        if filled := next((each.this for each in properties if isinstance(each, exp.ToTableProperty)), None):
            self._tables.write(self._table(filled), by_name(self._table(filled), content))
        elif session.body.into and source and not temporary:
            self._define(session.body.into, content)
        elif node.args.get("exists") and not source and not temporary:
            # It may be there already, with other columns and with rows, so it is not the script's own.
            table = self._table(node.this, is_new=True)
            self._tables.columns[table.name] = table.columns or [field.name for field in content.fields]
            self._tables.write(table, Relation(), None)
            self._tables.note(table, "defines", *[field.name for field in content.fields] or [""])
        else:
            table = self._table(node.this, is_new=True, temporary=temporary)
            self._tables.create(table, content, is_empty=is_empty)
            for fields in content.namesakes:
                session.note_namesakes(fields)
            if dialect.is_tsql:
                generated = (each for each in listed if each.find(*_GENERATED))
                self._tables.generated[table.name] = list(map(spell, generated))

    def _declared(self, parts: list[Any]) -> Relation:
        columns, is_tsql = list[str](), self._session.dialect.is_tsql
        for each in parts:
            if isinstance(each, exp.Identifier | exp.ColumnDef) and not (is_tsql and _is_index(each)):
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
        return Relation.blank(dict.fromkeys(columns))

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
            listed = target.expressions if isinstance(target, exp.Schema) else []
            self._tables.write(table, Relation(), None)
            self._tables.note(table, "fills", *[*map(self._names.spell, listed)] or [""])


def _is_index(part: Any) -> bool:
    """sqlglot reads T-SQL's `INDEX name (...)` as a column."""
    return isinstance(part, exp.ColumnDef) and part.name.upper() == "INDEX" and not part.this.quoted


def _is_temporary(option: Any) -> bool:
    is_volatile = isinstance(option, exp.StabilityProperty) and option.name == "VOLATILE"
    return is_volatile or isinstance(option, exp.TemporaryProperty | exp.VolatileProperty)
