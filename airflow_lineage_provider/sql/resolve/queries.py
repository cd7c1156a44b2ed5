"""Works out the relation that a query gives.

sqlglot's own `lineage` needs the schema of every table, and keeps no row columns.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

from sqlglot import exp

from airflow_lineage_provider.sql.resolve import stars
from airflow_lineage_provider.sql.resolve.expressions import Values
from airflow_lineage_provider.sql.resolve.from_clause import FromClause
from airflow_lineage_provider.sql.resolve.functions import name_of
from airflow_lineage_provider.sql.resolve.relations import Field, Item, Relation, Rest, fields_of, without
from airflow_lineage_provider.sql.resolve.scope import Ctes, Member, Scope
from airflow_lineage_provider.sql.resolve.sources import gap, through
from airflow_lineage_provider.sql.resolve.table_functions import TableFunctions
from airflow_lineage_provider.sql.session import Session

_FILTERS = {"prewhere": "", "where": "", "connect": "", "having": "HAVING", "qualify": "HAVING"}
_ORDERS = ("order", "sort", "cluster", "distribute")


class Queries:
    """`write` runs an INSERT, UPDATE, DELETE or MERGE inside a WITH, and gives what it returns."""

    def __init__(self, session: Session, write: Callable[[Any, Ctes], Relation]) -> None:
        self._session, self._tables, self._write = session, session.tables, write
        self._definitions: dict[str, Any] = {}

    def read(self, node: Any, outer: Scope | None, ctes: Ctes) -> Relation:
        self._session.deadline.check()
        if isinstance(node, exp.Insert | exp.Update | exp.Delete | exp.Merge):
            return self._write(node, ctes)
        ctes = self.with_ctes(node, outer, ctes)
        if isinstance(node, exp.Subquery | exp.Paren):
            return self.read(node.this, outer, ctes)
        if isinstance(node, exp.SetOperation):
            return self._set_operation(node, outer, ctes)
        scope = Scope(self._session, self.read, outer, ctes)
        if isinstance(node, exp.Select):
            return self.select(node, scope)
        if isinstance(node, exp.Values):
            return self.values(node.expressions, scope)
        if isinstance(node, exp.Table):
            FromClause(scope).add(node)
            self._tables.use(scope.star)
            return Relation(scope.star, scope.rows)
        for table in node.find_all(exp.Table):
            FromClause(scope.apart(outer=outer)).add(table)
        return Relation.opaque(gap("unsupported-sql", f"columns are not followed through {node.key.upper()}"))

    def with_ctes(self, node: Any, outer: Scope | None, ctes: Ctes) -> Ctes:
        clause = node.args.get("with_")
        if not clause:
            return ctes
        known = dict(ctes)
        is_recursive = clause.args.get("recursive")
        for cte in clause.expressions:
            if cte.args.get("scalar"):
                self._definitions[cte.alias.lower()] = cte.this
                continue
            name, body = cte.alias.lower(), cte.this.unnest()
            columns = self._session.names.alias_columns(cte)
            # Some dialects have no word for it, or do not need the word.
            may_recur = is_recursive or (self._session.dialect.always_recurs and name not in ctes)
            if may_recur and isinstance(body, exp.Union) and _mentions(body.expression, name):
                self._recur(name, body, columns, outer, known)
            else:
                known[name] = self.read(cte.this, outer, known).renamed(columns)
        return known

    def _recur(
        self, name: str, body: Any, columns: list[str], outer: Scope | None, known: dict[str, Relation]
    ) -> None:
        """Sources move between columns with each round, so go round until none does."""
        anchor = body
        while isinstance(anchor, exp.SetOperation):
            anchor = anchor.this
        relation = self.read(anchor, outer, known).renamed(columns)
        while known.get(name) != relation:
            known[name] = relation
            relation = self.read(body, outer, known).renamed(columns)

    def values(self, rows: list[Any], scope: Scope) -> Relation:
        sources = Values(scope).sources
        listed = (row.expressions if isinstance(row, exp.Tuple) else [row] for row in rows)
        relations = (Relation(Field("", sources(each)) for each in cells) for cells in listed)
        return Relation(reduce(Relation.stacked, relations).items, scope.rows)

    def _set_operation(self, node: Any, outer: Scope | None, ctes: Ctes) -> Relation:
        steps = [node]
        while isinstance(steps[-1].this, exp.SetOperation) and not steps[-1].this.args.get("with_"):
            steps.append(steps[-1].this)
        relation = self.read(steps[-1].this, outer, ctes)
        for step in reversed(steps):
            other = self.read(step.expression, outer, ctes)
            self._tables.merges_rows |= bool(step.args.get("distinct")) or not isinstance(step, exp.Union)
            if isinstance(step, exp.Except):
                rows = relation.rows | other.rows | through(other.everything(), "FILTER")
                relation = Relation(relation.items, rows)
            elif step.args.get("by_name"):
                relation = _by_name(step, relation, other)
            else:
                relation = relation.stacked(other)
        scope = Scope(self._session, self.read, None, ctes)
        scope.add(Member((), relation))
        _keys(node.args.get("order"), "SORT", list(relation.items), Values(scope))
        return Relation(relation.items, scope.rows)

    def select(self, node: Any, scope: Scope) -> Relation:
        values, tables, args = Values(scope), FromClause(scope), node.args
        if args.get("from_"):
            tables.add(args["from_"].this)
        # Hive's LATERAL VIEW may stand before a join that uses it, or after one that it uses.
        for each in sorted([*(args.get("joins") or ()), *(args.get("laterals") or ())], key=_position):
            tables.join(each) if isinstance(each, exp.Join) else tables.add(each)
        if args.get("match"):
            tables.match(args["match"])
        if self._session.dialect.has_global_aliases:
            own = (
                each for each in node.find_all(exp.Alias) if each.find_ancestor(exp.Join, exp.Select) is node
            )
            scope.definitions = self._definitions | {each.alias.lower(): each.this for each in own}
        if args.get("connect"):
            scope.pseudo_columns |= {"level"}
        scope.windows = {each.name.lower(): each for each in args.get("windows") or ()}
        for each in args["group"].expressions if args.get("group") and self._session.dialect.is_hive else ():
            if name_of(each) in ("window", "session_window"):  # it makes a column of its own name
                scope.hide(Field(name_of(each), through(values.sources(each), "TRANSFORMATION")))
        items = [item for each in node.expressions for item in projected(each, values)]
        self._tables.merges_rows |= bool(args.get("distinct"))
        if not _is_picked_from(node):
            self._tables.use(items)
        for key, clause in _FILTERS.items():
            values.restrict(args.get(key), "FILTER", clause)
        if (group := args.get("group")) and group.args.get("all"):
            for each in node.expressions:
                if not each.find(exp.AggFunc, exp.Window):
                    values.restrict(each, "GROUP_BY", "SELECT")
        _keys(group, "GROUP_BY", items, values)
        _keys(args.get("distinct") and args["distinct"].args.get("on"), "GROUP_BY", items, values)
        for key in _ORDERS:
            _keys(args.get(key), "SORT", items, values)
        if args.get("kind") == "VALUE" and not node.find_ancestor(exp.Func):
            items = fields_of(Relation(items).everything())
        relation = Relation(items, scope.rows)
        return relation.emptied() if has_no_rows(node) else relation


def projected(node: Any, values: Values) -> list[Item]:
    if isinstance(node, exp.Star | exp.Column | exp.Dot) and node.is_star:
        return values.star(node)
    if isinstance(node, exp.ILike) and node.this.is_star:
        return stars.like(values.star(node.this), node.expression.name)
    if isinstance(node, exp.Aliases):
        names = list(map(values.scope.session.names.spell, node.expressions))
        return [*TableFunctions(values).generated(node.this, names)]
    if isinstance(node, exp.Posexplode):
        return [*TableFunctions(values).generated(node, ["pos", "col"])]
    if isinstance(node, exp.Func) and name_of(node) in ("inline", "stack", "json_tuple"):
        return [Rest(sources=gap("unknown-columns", f"the columns of {name_of(node)} have no aliases"))]
    if node.find(exp.Columns, exp.Apply, exp.QueryTransform):
        problem = "columns that a pattern or a script picks are not followed"
        return [Rest(sources=gap("unsupported-sql", problem))]
    values.scope.clause = "VALUE" if values.scope.outer and _may_use_outer_row(node) else "SELECT"
    field = values.field(node)
    if node.alias:
        values.scope.aliases[field.name.lower()] = field
    return [field]


def _may_use_outer_row(value: Any) -> bool:
    """A subquery is there for its own tables, so its value of one column, or of aggregates, is theirs."""
    columns = list(value.find_all(exp.Column))
    is_bare = (not isinstance(each.find_ancestor(exp.AggFunc, exp.Select), exp.AggFunc) for each in columns)
    return len({each.name.lower() for each in columns}) > 1 and any(is_bare)


def _keys(clause: Any, subtype: str, items: list[Item], values: Values) -> None:
    """The keys of GROUP BY or ORDER BY, where a number is a position in the SELECT list."""
    for each in clause.iter_expressions() if clause else ():
        key = each.this if isinstance(each, exp.Ordered) else each
        if isinstance(key, exp.Literal) and key.is_int:
            for field in Relation(items).leading[int(key.name) - 1 : int(key.name)]:
                values.scope.rows |= through(field.sources, subtype)
        elif key.name.upper() != "ALL":
            selected = Relation(items).named(key.name) if isinstance(key, exp.Column) else []
            if subtype == "SORT" and len(selected) == 1 and not key.table:
                values.scope.rows |= through(selected[0].sources, subtype)
            else:
                values.restrict(key, subtype)


def _by_name(union: Any, top: Relation, bottom: Relation) -> Relation:
    """UNION BY NAME. BigQuery's may keep only some of the columns."""
    both = top.merged(bottom)
    if listed := union.args.get("on"):
        return Relation((both.column(each.name) for each in listed), both.rows)
    sides = {"LEFT": [top], "INNER": [top, bottom]}.get(union.side or union.kind, [])
    lacking = [each.name for each in both.fields if not all(side.candidates(each.name) for side in sides)]
    return Relation(without(both.items, lacking), both.rows)


def _is_picked_from(select: Any) -> bool:
    """Whether its columns matter only where another query names them, so that a `*` depends on none."""
    holder = select.parent
    if select.args.get("distinct") or holder is None or holder.alias_column_names:
        return False
    is_table = isinstance(holder, exp.Subquery) and isinstance(holder.parent, exp.From | exp.Join)
    return (is_table and not holder.args.get("pivots")) or isinstance(holder, exp.CTE | exp.Exists)


def has_no_rows(select: Any) -> bool:
    """`WHERE 1 = 0` or `LIMIT 0`, which is how a table's shape is copied."""
    limit, where = select.args.get("limit"), select.args.get("where")
    if limit and isinstance(limit.expression, exp.Literal) and limit.expression.name == "0":
        return True
    test = where and where.this.unnest()
    if isinstance(test, exp.EQ) and test.this.is_int and test.expression.is_int:
        return bool(test.this.name != test.expression.name)
    return isinstance(test, exp.Boolean) and not test.this


def _mentions(node: Any, name: str) -> bool:
    return any(table.name.lower() == name and not table.db for table in node.find_all(exp.Table))


def _position(node: Any) -> int:
    first = node.find(exp.Identifier) if node.parent.args.get("laterals") else None
    return int(first.meta.get("start", 0)) if first else 0
