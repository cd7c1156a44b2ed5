"""Puts the tables, subqueries and functions of a FROM clause into its scope."""

from typing import TYPE_CHECKING, Any

from sqlglot import exp

from airflow_lineage_provider.sql.expressions import Values
from airflow_lineage_provider.sql.pivots import pivoted
from airflow_lineage_provider.sql.relations import NOTHING, Field, Relation, Rest, gap, joined, through
from airflow_lineage_provider.sql.scope import Member, Scope

if TYPE_CHECKING:
    from airflow_lineage_provider.sql.queries import Queries

_FLATTEN = ("SEQ", "KEY", "PATH", "INDEX", "VALUE", "THIS")
_FILE_FORMATS = ("parquet", "delta", "csv", "json", "orc", "avro", "text")


class FromClause:
    def __init__(self, queries: "Queries", scope: Scope) -> None:
        self._queries, self._scope, self._session = queries, scope, scope.session
        self._values, self._names = Values(scope, queries.subquery), scope.session.names

    def add(self, node: Any, join: Any = None) -> None:
        """Add one item, and those that are joined to it."""
        inner = node.this if isinstance(node, exp.Subquery) else None
        if inner is not None and not node.alias and _is_join(inner) and not (join and join.args.get("using")):
            self.add(inner)
        else:
            self._join(self._turned(self._member(node), node), join)
        for each in node.args.get("joins") or ():
            self.join(each)
        for lateral in node.args.get("laterals") or ():
            self.add(lateral)

    def join(self, join: Any) -> None:
        if join.kind == "ARRAY":
            for each in (join.this, *join.expressions):
                field = self._values.field(each)
                self._scope.hide(Field(field.name, through(field.sources, "TRANSFORMATION")))
            return
        self.add(join.this, join)
        for key in ("on", "match_condition"):
            self._values.restrict(join.args.get(key), "JOIN")
        for pivot in join.args.get("pivots") or ():
            whole = self._pivot(pivot, self._scope)
            self._scope.members, self._scope.star = [], []
            self._scope.add(whole)

    def _join(self, member: Member, join: Any) -> None:
        if join is None:
            self._scope.add(member)
            return
        using = [self._names.spell(each) for each in join.args.get("using") or ()]
        if join.method == "NATURAL":
            left = Relation(tuple(self._scope.star))
            using = [field.name for field in left.fields if member.relation.named(field.name)]
            if left.rests or member.relation.rests:
                self._scope.rows |= gap("unknown-columns", "the columns of a NATURAL JOIN are not known")
        self._scope.add(member, using, join.side, in_star=join.kind not in ("SEMI", "ANTI"))

    def _member(self, node: Any) -> Member:
        alias = node.args.get("alias")
        name: tuple[str, ...] = (node.alias.lower(),) if node.alias else ()
        columns = [self._names.spell(each) for each in (alias.args.get("columns") if alias else None) or ()]
        inner = node.this if isinstance(node, exp.Lateral | exp.Table | exp.TableFromRows) else node
        if isinstance(node, exp.Table) and not _is_call(node):
            return self._table(node, name, columns)
        if isinstance(inner, exp.Subquery | exp.Select | exp.SetOperation | exp.Values):
            sees = self._scope if isinstance(node, exp.Lateral) else self._scope.outer
            relation = self._queries.read(inner, sees, self._scope.ctes)
            return Member(name or (inner.alias.lower(),), relation.renamed(columns))
        if isinstance(inner, exp.Unnest) and inner is not node and not alias:
            return self._member(inner)
        return self._function(inner or node, name, columns)

    def _table(self, node: Any, alias: tuple[str, ...], columns: list[str]) -> Member:
        if isinstance(node.this, exp.Literal | exp.Var):
            return Member(alias, self._session.read_file(node.name))
        if self._session.dialect.is_hive and node.db.lower() in _FILE_FORMATS and "/" in node.name:
            return Member(alias, self._session.read_file(node.name))
        parts = self._names.parts(node)
        name = alias or tuple(part.lower() for part in parts)
        if len(parts) == 1 and (cte := self._scope.ctes.get(parts[0].lower())):
            return Member(name, cte.renamed(columns))
        if parts[-1].lower() == "dual" and len(parts) == 1:
            return Member(name, Relation())
        is_path = self._session.dialect.name in ("bigquery", "redshift") and len(parts) > 1
        if is_path and (owner := self._scope.member(parts[:1])) and owner.name == (parts[0].lower(),):
            element = through(self._scope.column(parts).sources, "TRANSFORMATION")
            return Member(name[-1:], Relation((Field(name[-1], element),)), is_value=True)
        return Member(name, self._session.read(parts).renamed(columns))

    def _function(self, call: Any, name: tuple[str, ...], columns: list[str]) -> Member:
        dialect = self._session.dialect
        if isinstance(call, exp.Unnest):
            return self._unnest(call, name, columns)
        if call.find(exp.Table) or not isinstance(call, exp.Func):
            for table in call.find_all(exp.Table):
                if table is not call and not _is_call(table) and table.name.lower() not in self._scope.ctes:
                    self._session.read(self._names.parts(table))
            sources = gap("unsupported-sql", "columns are not followed through a table function")
        else:
            sources = through(self._values.sources(call), "TRANSFORMATION")
        if isinstance(call, exp.Anonymous) and not sources:
            self._session.warn("unknown-table", f"what the table function {call.name} reads is not known")
        if isinstance(call, exp.Explode) and not columns:
            columns = list(_FLATTEN) if dialect.name == "snowflake" else []
        if columns:
            return Member(name, Relation(tuple(Field(column, sources) for column in columns)))
        if name and dialect.name in ("postgres", "duckdb"):
            return Member(name, Relation((Field(name[0], sources), Rest(sources=sources))), is_value=True)
        return Member(name, Relation.opaque(sources))

    def _unnest(self, call: Any, name: tuple[str, ...], columns: list[str]) -> Member:
        arrays = [through(self._values.sources(each), "TRANSFORMATION") for each in call.expressions]
        every, offset = joined(arrays), call.args.get("offset")
        position = [Field(self._names.spell(offset), every)] if isinstance(offset, exp.Identifier) else []
        if not name or not columns:
            element = (*columns, *name, "")[0]
            relation = Relation((Field(element, every), *position))
            return Member((element.lower(),), relation, is_value=True)
        # An array of rows, or a map, fills several columns, and then positions say nothing.
        if len(columns) - (offset is True) != len(arrays):
            unknown = gap("unknown-columns", "which array of an UNNEST fills which column is not known")
            arrays = [every if len(arrays) == 1 else unknown] * len(columns)
        fields = map(Field, columns, [*arrays, every or NOTHING])
        return Member(name, Relation((*fields, *position)))

    def _turned(self, member: Member, node: Any) -> Member:
        for pivot in node.args.get("pivots") or ():
            scope = Scope(self._session, None, self._scope.ctes)
            scope.add(member)
            turned = self._pivot(pivot, scope)
            member = Member(turned.name or member.name, turned.relation)
        return member

    def _pivot(self, pivot: Any, scope: Scope) -> Member:
        relation = pivoted(pivot, Values(scope, self._queries.subquery))
        alias = pivot.args.get("alias")
        columns = [self._names.spell(each) for each in alias.columns] if alias else []
        return Member((pivot.alias.lower(),) if pivot.alias else (), relation.renamed(columns))


def _is_join(node: Any) -> bool:
    """What stands between the brackets of `FROM (a JOIN b ON ...)`."""
    return isinstance(node, exp.Table) or (isinstance(node, exp.Subquery) and bool(node.args.get("joins")))


def _is_call(table: Any) -> bool:
    this = table.this
    if type(this).__name__ == "DynamicIdentifier" or table.name.upper() == "IDENTIFIER":
        return False
    if isinstance(this, exp.Anonymous) and this.name.upper() == "IDENTIFIER":
        return False
    return this is None or isinstance(this, exp.Func | exp.Query | exp.Values)
