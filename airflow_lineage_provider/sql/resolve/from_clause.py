"""Puts the tables, subqueries and functions of a FROM clause into its scope."""

from typing import Any

from sqlglot import exp

from airflow_lineage_provider.sql.resolve.expressions import Values
from airflow_lineage_provider.sql.resolve.names import is_identifier_call
from airflow_lineage_provider.sql.resolve.pivots import matched, pivoted
from airflow_lineage_provider.sql.resolve.relations import Field, Relation
from airflow_lineage_provider.sql.resolve.scope import Member, Scope
from airflow_lineage_provider.sql.resolve.sources import gap, through, whole
from airflow_lineage_provider.sql.resolve.table_functions import TableFunctions


class FromClause:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._session, self._names = scope, scope.session, scope.session.names
        self._values = Values(scope)

    def add(self, node: Any, join: Any = None) -> None:
        """Add one item, and those that are joined to it."""
        while isinstance(node, exp.Final | exp.Stream):
            node = node.this
        is_bare = isinstance(node, exp.Subquery) and not node.alias and not node.args.get("pivots")
        if is_bare and _is_join(node.this) and not (join and join.args.get("using")):
            self.add(node.this)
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
        before = len(self._scope.members)
        self.add(join.this, join)
        for key in ("on", "match_condition"):
            self._values.restrict(join.args.get(key), "JOIN")
        if join.kind in ("SEMI", "ANTI") and join.side != "RIGHT":
            del self._scope.members[before:]
        for pivot in join.args.get("pivots") or ():
            self._replace(self._pivot(pivot, self._scope))

    def match(self, clause: Any) -> None:
        """MATCH_RECOGNIZE, on all that has been added."""
        self._replace(Member((clause.alias.lower(),), matched(clause, self._values)))

    def _replace(self, member: Member) -> None:
        self._scope.members, self._scope.star = [], []
        self._scope.add(member)

    def _join(self, member: Member, join: Any) -> None:
        if join is None:
            self._scope.add(member)
            return
        using = [self._names.spell(each) for each in join.args.get("using") or ()]
        if join.method == "NATURAL":
            left = Relation(self._scope.star)
            using = [field.name for field in left.fields if member.relation.named(field.name)]
            if left.rests or member.relation.rests:
                self._session.tables.use([*left.items, *member.relation.items])
                self._scope.rows |= gap("unknown-columns", "the columns of a NATURAL JOIN are not known")
        is_filter = join.kind in ("SEMI", "ANTI") and join.side != "RIGHT"
        self._scope.add(member, using, join.side, in_star=not is_filter)

    def _member(self, node: Any) -> Member:
        name: tuple[str, ...] = (node.alias.lower(),) if node.alias else ()
        columns = self._names.alias_columns(node)
        inner = node.this if isinstance(node, exp.Lateral | exp.Table | exp.TableFromRows) else node
        if isinstance(node, exp.MatchRecognize):
            FromClause(scope := self._scope.apart()).add(node.this)
            return Member(name, matched(node, Values(scope)))
        if isinstance(node, exp.Pivot) and isinstance(node.this, exp.AtIndex):
            return self._member(node.this)  # Redshift's UNPIVOT of an object
        if isinstance(node, exp.AtIndex):
            element = through(self._values.sources(node.this), "TRANSFORMATION")
            position = Field(self._names.spell(node.expression), whole(element))
            fields = Field(node.this.alias, element), position
            return Member((node.this.alias.lower(),), Relation(fields), is_value=True)
        if isinstance(node, exp.TableFromRows) and isinstance(inner, exp.Literal):
            return self._table(exp.to_table(inner.name, dialect=self._session.dialect.syntax), name, columns)
        if isinstance(node, exp.Table) and not _is_call(node):
            return self._table(node, name, columns)
        if isinstance(inner, exp.Subquery | exp.Select | exp.SetOperation | exp.Values):
            sees = self._scope if isinstance(node, exp.Lateral) else self._scope.outer
            relation = self._scope.read(inner, sees, self._scope.ctes)
            if isinstance(inner, exp.Values) and (stem := self._session.dialect.values_column):
                relation = relation.renamed([f"{stem}{n + 1}" for n in range(len(relation.items))])
            return Member(name or (inner.alias.lower(),), relation.renamed(columns))
        if isinstance(inner, exp.Unnest) and inner is not node and not node.args.get("alias"):
            return self._member(inner)
        return TableFunctions(self._values).member(inner or node, name, columns)

    def _table(self, node: Any, alias: tuple[str, ...], columns: list[str]) -> Member:
        if isinstance(node.this, exp.Literal | exp.Var):
            return Member(alias, self._session.read_file(node.name))
        parts = self._names.parts(node)
        name = alias or tuple(part.lower() for part in parts)
        if len(parts) == 1 and (cte := self._scope.ctes.get(parts[0].lower())):
            return Member(name, cte.renamed(columns))
        if parts[-1].lower() == "dual" and len(parts) == 1:
            return Member(name, Relation())
        # In Redshift, `JOIN sales.returns ON ...` means the schema, even if `sales` is an alias too.
        is_matched = node.parent and isinstance(node.parent.args.get("on"), exp.Binary | exp.Paren)
        dialect = self._session.dialect
        is_path = len(parts) > 1 and dialect.has_paths and (dialect.prefers_paths or not is_matched)
        if is_path and (owner := self._scope.member(parts[:1])) and owner.name == (parts[0].lower(),):
            element = through(self._scope.column(parts).sources, "TRANSFORMATION")
            return Member(name[-1:], Relation((Field(name[-1], element),)), is_value=True)
        return Member(name, self._session.read(parts).renamed(columns))

    def _turned(self, member: Member, node: Any) -> Member:
        for pivot in node.args.get("pivots") or ():
            turned = self._pivot(pivot, self._scope.apart(member))
            member = Member(turned.name or member.name, turned.relation)
        return member

    def _pivot(self, pivot: Any, scope: Scope) -> Member:
        relation, columns = pivoted(pivot, Values(scope)), self._names.alias_columns(pivot)
        return Member((pivot.alias.lower(),) if pivot.alias else (), relation.renamed(columns))


def _is_join(node: Any) -> bool:
    """What stands between the brackets of `FROM (a JOIN b ON ...)`."""
    return isinstance(node, exp.Table) or (isinstance(node, exp.Subquery) and bool(node.args.get("joins")))


def _is_call(table: Any) -> bool:
    if is_identifier_call(table.this) or table.name.upper() == "IDENTIFIER":
        return False
    return table.this is None or isinstance(table.this, exp.Func | exp.Query | exp.Values)
