"""Finds the columns that a value is computed from, and how."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from sqlglot import exp

from airflow_lineage_provider.sql.resolve import functions, stars
from airflow_lineage_provider.sql.resolve.functions import name_of
from airflow_lineage_provider.sql.resolve.relations import Field, Item, Relation, fields_of
from airflow_lineage_provider.sql.resolve.scope import Scope
from airflow_lineage_provider.sql.resolve.sources import NOTHING, Sources, gap, stronger, through, whole

Bound = frozenset[str]
"""The names that a lambda or a comprehension has bound."""

_CONDITIONS: dict[type, str] = {exp.If: "this", exp.Case: "this", exp.Filter: "expression"}
_TRANSPARENT = (exp.Alias, exp.Paren)
_OF_KEYS_AND_VALUES = ("named_struct", "json_build_object", "jsonb_build_object")
_BUILDING_STRUCTS = (*_OF_KEYS_AND_VALUES, "jsonobject", "arrays_zip", "arrayszip")
_OPAQUE = (exp.Literal, exp.DataType, exp.Parameter, exp.Placeholder, exp.Identifier, exp.NextValueFor)
# They give one of their arguments, or an array of them, so a struct's fields stay apart.
_PASSING = (
    *_TRANSPARENT,
    *(exp.AnyValue, exp.ArgMax, exp.ArgMin, exp.Array, exp.ArrayAgg, exp.ArrayConcat, exp.Bracket, exp.Case),
    *(exp.Coalesce, exp.Distinct, exp.Explode, exp.First, exp.FirstValue, exp.If, exp.IgnoreNulls, exp.Lag),
    *(exp.Last, exp.LastValue, exp.Lead, exp.Limit, exp.Max, exp.Min, exp.Order, exp.Window),
)


class Values:
    """Reads the expressions of one scope. The row columns of their subqueries are added to it."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self._spell, self._dialect = scope, scope.session.names.spell, scope.session.dialect

    def field(self, node: Any) -> Field:
        """An item of a SELECT list, with the name that it gives its column."""
        if self._dialect.is_tsql and isinstance(node, exp.EQ) and node.this.is_string:  # 'alias' = value
            return Field(node.this.name, self.sources(node.expression))
        inner = node
        while isinstance(inner, _TRANSPARENT):
            inner = inner.this
        own = node.alias.lower()
        definition = self.scope.definitions.pop(own, None)
        if isinstance(inner, exp.Column) and not inner.is_star:
            found = self._column(inner)
        else:
            found = Field(functions.implied_name(inner, self.scope.session.names), self.sources(inner))
        if definition:
            self.scope.definitions[own] = definition
        alias = node.args.get("alias")
        alias = alias.this if isinstance(alias, exp.TableAlias) else alias
        return Field(self._spell(alias), found.sources) if alias else found

    def restrict(self, node: Any, subtype: str, clause: str = "") -> None:
        """Note the columns of a clause that decides on rows."""
        if isinstance(node, exp.Expression):
            before, self.scope.clause = self.scope.clause, clause or subtype
            sources = whole(self.sources(node))  # a subquery in it adds row columns of its own
            self.scope.rows |= through(sources, subtype)
            self.scope.clause = before

    def sources(self, root: Any, bound: Bound = frozenset()) -> Sources:
        found: set[Any] = set()
        # Generated SQL chains thousands of terms, which is too deep to recurse on.
        stack = [(root, "IDENTITY", bound, True)]
        while stack:
            node, subtype, bound, is_passed = stack.pop()
            if (value := self._value(node, bound)) is not None:
                found |= through(value if is_passed else whole(value), subtype)
                continue
            if isinstance(node, exp.Lambda):
                bound |= {each.name.lower() for each in node.expressions}
            elif isinstance(node, exp.Comprehension):
                bound |= {node.expression.name.lower()}
            is_passed = is_passed and isinstance(node, _PASSING)
            stack += [
                (child, stronger(subtype, step), bound, is_passed and step not in ("CONDITIONAL", "WINDOW"))
                for child, step in self._children(node)
            ]
        return frozenset(found)

    def computed(self, nodes: Iterable[Any], bound: Bound = frozenset()) -> Sources:
        """The sources of a value that some function makes of these."""
        own = (whole(self.sources(each, bound)) for each in nodes)
        return through(NOTHING.union(*own), "TRANSFORMATION")

    def star(self, node: Any) -> list[Item]:
        """The columns of `*`, of `t.*` or of `struct.*`."""
        scope, star, items = self.scope, node, list(self.scope.star)
        if isinstance(node, exp.Dot):
            star, items = node.expression, fields_of(self.sources(node.this))
        elif isinstance(node, exp.Column):
            star, qualifier = node.this, [self._spell(part) for part in node.parts[:-1]]
            if (member := scope.member(qualifier)) and not member.is_value:
                items = list(member.relation.items)
            else:
                items = fields_of(scope.column(qualifier).sources)
        return stars.modified(items, star, scope, self.field)

    def _value(self, node: Any, bound: Bound) -> Sources | None:
        """The sources of a node that is not simply made of its children."""
        if isinstance(node, exp.Star) or (isinstance(node, exp.Column) and node.is_star):
            items = [] if isinstance(node.parent, exp.Count) else self.star(node)
            self.scope.session.tables.use(items)
            return Relation(items).everything()
        if isinstance(node, exp.Column):
            is_free = node.parts[0].name.lower() not in bound
            is_word = functions.is_keyword(node) and not self.scope.has_for_sure(node.name)
            return self._column(node).sources if is_free and not is_word else NOTHING
        if isinstance(node, exp.PositionalColumn) or self._is_numbered(node):
            return self._numbered(self.scope.star, int(node.name)).sources
        if isinstance(node, exp.Parameter | exp.Placeholder) and self._is_filled(str(node.name)):
            return gap("unsupported-sql", f"a table's value is not followed through the variable {node.name}")
        if isinstance(node, exp.Anonymous) and self.scope.session.called.get(name := name_of(node)):
            lost = gap("unsupported-sql", f"columns are not followed through {name}")
            return self.computed(node.expressions, bound) | lost
        if isinstance(node, _OPAQUE):
            return NOTHING
        if isinstance(node, exp.Query):
            return self._subquery(node)
        if isinstance(node, exp.Func) and (type(node) is exp.Struct or name_of(node) in _BUILDING_STRUCTS):
            return self._struct(node, [], bound)
        if isinstance(node, exp.Array) and node.expressions and isinstance(node.expressions[0], exp.Struct):
            return self._structs(node.expressions, bound)
        is_of_row = isinstance(node, exp.Cast) and name_of(node.this) in ("struct", "row")
        if is_of_row and node.to.is_type("struct"):
            return self._struct(node.this, [each.name for each in node.to.expressions], bound)
        if keys := functions.keys_taken(node):
            return Field("", self.sources(node.this, bound)).inside(keys).sources
        if isinstance(node, exp.Dot) and (parts := functions.method_receiver(node, self._dialect)):
            is_bound = parts[0].name.lower() in bound
            own = NOTHING if is_bound else self.scope.column(list(map(self._spell, parts))).sources
            return through(whole(own | self.sources(node.expression, bound)), "TRANSFORMATION")
        return None

    def _is_filled(self, variable: str) -> bool:
        return self.scope.clause in ("SELECT", "VALUE") and variable.lower() in self.scope.session.body.filled

    def _subquery(self, node: Any) -> Sources:
        relation = self.scope.subquery(node)
        query, is_test = node.unnest(), isinstance(node.parent, exp.Exists)
        source = query.args["from_"].this if query.args.get("from_") else None
        if isinstance(source, exp.Unnest) and (is_test or not relation.everything()):
            # It counts or searches an array of this row, so the array is what it is computed from.
            return self.computed(source.expressions)
        if is_test:
            return NOTHING
        return relation.as_struct() if query.args.get("kind") == "STRUCT" else relation.everything()

    def _members(self, struct: Any, bound: Bound) -> Iterator[Item]:
        members = struct.expressions
        if name_of(struct) in _OF_KEYS_AND_VALUES:
            for key, value in zip_longest(members[::2], members[1::2], fillvalue=exp.Null()):
                yield self._keyed(key, value, bound)
            return
        for each in members:
            if isinstance(each, exp.PropertyEQ | exp.JSONKeyValue):
                yield self._keyed(each.this, each.expression, bound)
            elif isinstance(each, exp.Star | exp.Column) and each.is_star:
                yield from self.star(each)
            else:
                is_named = isinstance(each, exp.Alias | exp.Column)
                yield Field(each.alias_or_name if is_named else "", self.sources(each, bound))

    def _keyed(self, key: Any, value: Any, bound: Bound) -> Field:
        if isinstance(key, exp.Identifier | exp.Literal):
            return Field(self._spell(key), self.sources(value, bound))
        return Field("", self.sources(key, bound) | self.sources(value, bound))

    def _struct(self, struct: Any, names: list[str], bound: Bound) -> Sources:
        return Relation(self._members(struct, bound)).renamed(names).as_struct()

    def _structs(self, elements: list[Any], bound: Bound) -> Sources:
        """In an array, the first struct names the fields of all."""
        first = Relation(self._members(elements[0], bound))
        names, found = [field.name for field in first.leading], first.as_struct()
        for each in elements[1:]:
            is_struct = isinstance(each, exp.Struct | exp.Tuple)
            found |= self._struct(each, names, bound) if is_struct else self.sources(each, bound)
        return found

    def _column(self, node: Any) -> Field:
        if self._is_numbered(node.this):
            member = self.scope.member([node.table])
            return self._numbered(member.relation.items if member else (), int(node.this.name))
        parts, is_quoted = [self._spell(part) for part in node.parts], bool(node.this.args.get("quoted"))
        if is_quoted and self._dialect.is_hive and any(mark in node.name for mark in (".+", ".*")):
            return Field("", gap("unsupported-sql", "columns that a pattern picks are not followed"))
        if len(parts) == 1 and (definition := self.scope.definitions.pop(parts[0].lower(), None)):
            self.scope.session.deadline.check()
            sources = self.sources(definition)
            self.scope.definitions[parts[0].lower()] = definition
            return Field(parts[0], sources)
        return self.scope.column(parts, is_quoted)

    def _is_numbered(self, node: Any) -> bool:
        """Snowflake's `$1`. Elsewhere that is a bind parameter."""
        return isinstance(node, exp.Parameter) and self._dialect.has_numbered_columns and node.name.isdigit()

    def _numbered(self, items: Sequence[Item], number: int) -> Field:
        relation = Relation(items)
        known = relation.leading[number - 1 : number]
        return Field("", known[0].sources if known else relation.rests[0].gap if relation.rests else NOTHING)

    def _children(self, node: Any) -> Iterator[tuple[Any, str]]:
        if isinstance(node, exp.Window):
            yield from self._window(node)
            return
        step = "IDENTITY" if isinstance(node, _TRANSPARENT) else "TRANSFORMATION"
        if isinstance(node, exp.AggFunc) and not isinstance(node.parent, exp.Window):
            step = "AGGREGATION"
        condition = _CONDITIONS.get(type(node))
        for child in node.iter_expressions():
            if isinstance(node, exp.PropertyEQ | exp.Kwarg) and child.arg_key == "this":
                continue
            if isinstance(node, exp.Collate) and child.arg_key == "expression":
                continue
            yield child, "CONDITIONAL" if child.arg_key == condition else step

    def _window(self, node: Any) -> Iterator[tuple[Any, str]]:
        yield node.this, "AGGREGATION" if isinstance(node.this, exp.AggFunc) else "TRANSFORMATION"
        named = dict(self.scope.windows)
        while node:
            yield from ((child, "WINDOW") for child in node.iter_expressions() if child.arg_key != "this")
            node = named.pop(node.alias.lower(), None)
