"""INSERT, UPDATE, DELETE and MERGE."""

from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from airflow_lineage_provider.sql.resolve.expressions import Values
from airflow_lineage_provider.sql.resolve.from_clause import FromClause
from airflow_lineage_provider.sql.resolve.queries import Queries, projected
from airflow_lineage_provider.sql.resolve.relations import Field, Relation, Rest
from airflow_lineage_provider.sql.resolve.scope import Ctes, Member, Scope
from airflow_lineage_provider.sql.resolve.sources import SourceColumn, gap, stored_name
from airflow_lineage_provider.sql.result import Table
from airflow_lineage_provider.sql.session import Session
from airflow_lineage_provider.sql.statements.placing import Partition, by_name, placed
from airflow_lineage_provider.sql.tables import is_temporary

_THROUGH = "a write through a subquery or a CTE is not followed"


class Writes:
    def __init__(self, session: Session) -> None:
        self._session, self._names, self._tables = session, session.names, session.tables
        self.queries = Queries(session, self.run)
        self._changed: tuple[str, ...] = ()

    def run(self, node: Any, ctes: Ctes) -> Relation:
        """Do the statement, and give its RETURNING columns."""
        scope = Scope(self._session, self.queries.read, None, self.queries.with_ctes(node, None, ctes))
        if isinstance(node, exp.MultitableInserts):
            self._insert_many(node, scope)
        elif isinstance(node, exp.Insert):
            self._insert(node, scope)
        elif isinstance(node, exp.Merge):
            self._merge(node, scope)
        else:
            self._change(node, scope)
        returning = node.args.get("returning")
        if not returning:
            return Relation()
        values = Values(scope)
        if self._session.dialect.is_tsql and scope.members:
            changed = next((each for each in scope.members if each.name == self._changed), scope.members[0])
            scope.members += [Member((name,), changed.relation) for name in ("inserted", "deleted")]
        items = [item for each in returning.expressions for item in projected(each, values)]
        returned = Relation(items, scope.rows)
        if (into := returning.args.get("into")) and self._session.dialect.is_tsql:
            self._output(into, returned)
        return returned

    def _output(self, into: Any, returned: Relation) -> None:
        """T-SQL's OUTPUT INTO. sqlglot reads a name with a list as a call, and may drop its @ or #."""
        parts, written = into.name.split("."), self._tables.written
        marked = (f"{mark}{parts[-1]}" for mark in "@#" if f"\0{mark}{parts[-1].lower()}" in written)
        table = self._session.table([*parts[:-1], next(marked, parts[-1])])
        listed = [self._names.spell(each) for each in into.expressions]
        self._tables.write(table, placed(self._session, table, listed, returned))

    def _insert(self, node: Any, scope: Scope, given: Relation | None = None) -> None:
        query = node.expression or node.args.get("source")
        if given is None:
            given = self.queries.read(query, None, scope.ctes) if query else Relation()
        if isinstance(node.this, exp.Directory):
            self._session.write_file(node.this.name)
            return
        target, listed = node.this, []
        if isinstance(target, exp.Schema):
            target, listed = target.this, target.expressions
        if not isinstance(target, exp.Table) or (isinstance(target.this, exp.Func) and not target.name):
            self._session.warn("unknown-table", "an INSERT writes to a function")
            return
        names = [self._names.spell(each) for each in listed] or self._names.alias_columns(target)
        table = self._target(target, scope)
        if node.args.get("by_name"):
            content = by_name(table, given)
        else:
            content = placed(self._session, table, names, given, self._partition(node, target))
        is_partial = target.args.get("partition") or self._session.dialect.is_hive
        if node.args.get("overwrite") and not is_partial:
            self._tables.empty(table)
        self._tables.write(table, content)
        scope.add(self._as_member(target, table))
        self._tables.merges_rows |= bool(node.args.get("conflict"))
        if (conflict := node.args.get("conflict")) and conflict.expressions:
            self._upsert(conflict, query, table, content, scope)

    def _partition(self, node: Any, target: Any) -> Partition:
        clause = target.args.get("partition") or node.args.get("partition")
        listed = clause.expressions if clause and not self._session.dialect.names_partitions else []
        fixed = [self._names.spell(each.this) for each in listed if isinstance(each, exp.EQ)]
        return fixed, [self._names.spell(each) for each in listed if not isinstance(each, exp.EQ)]

    def _upsert(self, conflict: Any, query: Any, table: Table, proposed: Relation, scope: Scope) -> None:
        row_alias = query.alias.lower() if isinstance(query, exp.Values) else ""
        new = Member((row_alias or "excluded",), Relation((*proposed.fields, Rest())))
        inner = scope.apart(scope.members[0], outer=scope.apart(new))
        if conflict.args.get("duplicate"):
            for call in list(conflict.find_all(exp.Anonymous)):
                if call.name.upper() == "VALUES" and call.expressions:
                    call.replace(exp.column(call.expressions[0].name, row_alias or "excluded"))
            if isinstance(query, exp.Select) and (source := query.args.get("from_")):
                tables = FromClause(inner)
                tables.add(source.this)
                for join in query.args.get("joins") or ():
                    tables.join(join)
        fields = [field for each in conflict.expressions for _, field in self._assigned(each, inner)]
        Values(inner).restrict(conflict.args.get("where"), "FILTER", "SELECT")
        self._set(table, fields, inner)

    def _insert_many(self, node: Any, scope: Scope) -> None:
        for each in node.expressions:
            given = self.queries.read(node.args["source"], None, scope.ctes)
            branch = scope.apart(Member((), given))
            Values(branch).restrict(each.expression, "FILTER")
            if each.this.expression:
                given = self.queries.values(each.this.expression.expressions, branch)
            self._insert(each.this, scope.apart(), Relation(given.items, branch.rows))

    def _change(self, node: Any, scope: Scope) -> None:
        """UPDATE or DELETE. The target may be an alias of one of the tables that it joins."""
        args, tables = node.args, FromClause(scope)
        using = args.get("using") or []
        sources = [args["from_"].this] if args.get("from_") else using if isinstance(using, list) else [using]
        named = args.get("tables") or [node.this]
        if args.get("tables") and node.this:
            sources = [node.this, *sources]
        listed = [each for source in sources for each in _joined(source)]
        first = self._among(named[0], listed)
        if first is None:
            sources, listed = [named[0], *sources], [*_joined(named[0]), *listed]
        for source in sources:
            tables.add(source)
        for join in args["from_"].args.get("joins") or () if args.get("from_") else ():
            tables.join(join)
        Values(scope).restrict(args.get("where"), "FILTER")
        target = first or named[0]
        self._changed = (target.alias_or_name.lower(),)
        is_whole = len(scope.members) == 1 and not any(map(args.get, ("where", "limit")))
        if isinstance(node, exp.Delete):
            for each in named:
                self._delete(self._among(each, listed) or each, node, scope, is_whole)
            return
        changes: dict[Any, list[Field]] = {}
        for each in node.expressions:
            for qualifier, field in self._assigned(each, scope):
                if owner := self._owner(qualifier, field.name, target, listed, scope):
                    changes.setdefault(owner, []).append(field)
                if self._session.dialect.has_mysql_writes and len(listed) == 1:
                    scope.hide(field)
        for owner, fields in changes.items():
            if self._is_cte(owner, scope):
                self._set_through(owner, node, fields, scope)
            else:
                self._set(self._target(owner, scope), fields, scope, is_whole)

    def _delete(self, target: Any, node: Any, scope: Scope, is_whole: bool) -> None:
        if self._is_cte(target, scope) and len(below := self._below(target, node)) == 1:
            self._set(below[0], [], scope)
            self._tables.note(below[0], "deletes")
        elif is_whole and not self._is_cte(target, scope):
            self._tables.empty(self._target(target, scope))
        else:
            self._set(table := self._target(target, scope), [], scope)
            self._tables.note(table, "deletes")

    def _set_through(self, cte: Any, node: Any, fields: list[Field], scope: Scope) -> None:
        """A column of a CTE is set in the table that it is taken from."""
        below = {table.name: table for table in self._below(cte, node)}
        for field in fields:
            sources = list(scope.ctes[cte.name.lower()].column(field.name).sources)
            source = sources[0] if len(sources) == 1 and not any(map(is_temporary, below.values())) else None
            if isinstance(source, SourceColumn) and (table := below.get(stored_name(source.table))):
                self._set(table, [Field(source.column, field.sources)], scope)
            else:
                self._session.warn("unknown-table", _THROUGH)

    def _below(self, cte: Any, node: Any) -> list[Table]:
        """The tables of a CTE's own FROM clause."""
        bodies = {each.alias.lower(): each.this for each in node.args["with_"].expressions}
        body = bodies[cte.name.lower()]
        tables = [each for each in body.find_all(exp.Table) if each.parent_select is body]
        is_plain = all(each.db or each.name.lower() not in bodies for each in tables)
        return [self._session.table_of(each) for each in tables if is_plain]

    def _owner(self, qualifier: str, column: str, target: Any, listed: list[Any], scope: Scope) -> Any:
        """The table whose column is set. Only MySQL lets it be another than the first."""
        if not self._session.dialect.has_mysql_writes:
            return target
        if qualifier:
            return next((each for each in listed if each.alias_or_name.lower() == qualifier.lower()), target)
        tables = (each for each in listed if isinstance(each, exp.Table))
        relations = [(each, own.relation) for each in tables if (own := scope.member([each.alias_or_name]))]
        found = [each for each, relation in relations if relation.named(column)]
        found = found or [each for each, relation in relations if relation.maybe(column)] or [target]
        if len(found) > 1:
            problem = f"the column {column} that is set may belong to more than one table"
            self._session.warn("unknown-table", problem)
            return None
        return found[0]

    def _among(self, target: Any, listed: list[Any]) -> Any:
        """The item of the FROM clause that the target stands for, if any."""
        dialect = self._session.dialect
        if target.alias or dialect.has_own_target:
            return None
        found = [each for each in listed if not target.db and each.alias.lower() == target.name.lower()]
        if not found:
            name = self._session.table_of(target).name
            tables = (each for each in listed if isinstance(each, exp.Table))
            same = [each for each in tables if self._session.table_of(each).name == name]
            found = [each for each in same if not each.alias] or (same if dialect.is_tsql else [])
        return found[0] if found else None

    def _merge(self, node: Any, scope: Scope) -> None:
        table = self._target(node.this, scope)
        target = self._as_member(node.this, table)
        # Each kind of WHEN sees only the sides that have a row.
        source_only, target_only = scope.apart(), scope.apart(target)
        FromClause(source_only).add(node.args["using"])
        for member in (target, *source_only.members):
            scope.add(member)
        scope.rows |= source_only.rows
        given = Relation(source_only.star)
        Values(scope).restrict(node.args.get("on"), "JOIN")
        self._set(table, [], scope)
        for when in node.args["whens"].expressions:
            unmatched = target_only if when.args.get("source") else source_only
            sees = scope if when.args.get("matched") else unmatched
            values, action = Values(sees), when.args["then"]
            for condition in (when.args.get("condition"), action.args.get("where")):
                values.restrict(condition, "FILTER")
            changes = action.args.get("expressions") or []
            changes = changes if isinstance(changes, list) else [changes]
            if star := next((each for each in (action.this, *changes) if isinstance(each, exp.Star)), None):
                self._tables.write(table, by_name(table, Relation(Values(source_only).star(star))))
            elif isinstance(action, exp.Insert):
                names = [self._names.spell(each) for each in action.this.expressions] if action.this else []
                row = self.queries.values([action.expression], sees) if action.expression else given
                self._tables.write(table, placed(self._session, table, names, row))
            elif isinstance(action, exp.Update):
                self._set(table, [field for each in changes for _, field in self._assigned(each, sees)], sees)
            elif action.name.upper() == "DELETE":
                self._tables.note(table, "deletes")
            self._set(table, [], sees)

    def _assigned(self, assignment: Any, scope: Scope) -> list[tuple[str, Field]]:
        """Each column that `a = x` or `(a, b) = (x, y)` sets, with its qualifier."""
        if isinstance(assignment.this, exp.Parameter) and isinstance(assignment.expression, exp.EQ):
            assignment = assignment.expression  # T-SQL's `@variable = a = x`
        left, right, values = assignment.this, assignment.expression, Values(scope)
        targets = left.expressions if isinstance(left, exp.Tuple) else [left.unnest()]
        if len(targets) == 1:
            sources = [values.sources(right)]
        elif isinstance(right, exp.Query):
            sources = scope.subquery(right).by_position(len(targets))
        else:
            sources = [values.sources(each) for each in right.expressions]
        if len(sources) != len(targets):
            sources = [gap("column-count", "a SET has more or fewer values than columns")] * len(targets)
        columns = [each.find(exp.Column) if not isinstance(each, exp.Parameter) else None for each in targets]
        pairs = zip(columns, sources, strict=True)
        return [self._column_set(column, scope, value) for column, value in pairs if column]

    def _column_set(self, column: Any, scope: Scope, sources: Any) -> tuple[str, Field]:
        parts = [self._names.spell(part) for part in column.parts]
        length = next((n for n in range(len(parts) - 1, 0, -1) if scope.member(parts[:n])), 0)
        if not length and not self._session.dialect.has_row_values and not self._session.dialect.has_structs:
            length = len(parts) - 1
        return parts[length - 1] if length else "", Field(parts[length], sources)

    def _set(self, table: Table, fields: Sequence[Field], scope: Scope, is_whole: bool = False) -> None:
        content = by_name(table, Relation(fields, scope.rows), keep_others=True)
        self._tables.write(table, content, "changes" if fields else None, overwrites=is_whole)

    def _is_cte(self, node: Any, scope: Scope) -> bool:
        """Elsewhere the target is a table, even if a CTE has its name."""
        may_be = self._session.dialect.writes_to_ctes
        return may_be and not node.text("db") and node.name.lower() in scope.ctes

    def _target(self, node: Any, scope: Scope) -> Table:
        if self._is_cte(node, scope) or not isinstance(node, exp.Table):
            self._session.warn("unknown-table", _THROUGH)
            return Table("")
        return self._session.table_of(node)

    def _as_member(self, node: Any, table: Table) -> Member:
        parts = [node.alias] if node.alias or not isinstance(node, exp.Table) else self._names.parts(node)
        return Member(tuple(part.lower() for part in parts), self._tables.relation(table))


def _joined(node: Any) -> list[Any]:
    return [node, *(each for join in node.args.get("joins") or () for each in _joined(join.this))]
