"""Finds the columns that a value is computed from, and how."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from sqlglot import exp

from airflow_lineage_provider.sql.dialects import word_set
from airflow_lineage_provider.sql.relations import (
    Field,
    Item,
    Relation,
    Rest,
    Sources,
    stronger,
    through,
    without,
)
from airflow_lineage_provider.sql.scope import Scope

ReadQuery = Callable[[Any, Scope], Relation]

_DATE_PARTS = word_set(
    "year quarter month week day hour minute second millisecond microsecond nanosecond dayofweek "
    "dayofyear weekday epoch yy yyyy qq mm wk dd hh mi ss ms"
)
_TAKING_DATE_PARTS = word_set(
    "dateadd datediff datepart datename datetrunc timeadd timediff timestampadd timestampdiff"
)
_CONDITIONS: dict[type, tuple[str, ...]] = {
    exp.If: ("this",),
    exp.Case: ("this",),
    exp.Filter: ("expression",),
}
_TRANSPARENT = (exp.Alias, exp.Paren)
_LIKE_AS_GLOB = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})


class Values:
    """Reads the expressions of one scope. The row columns of their subqueries are added to it."""

    def __init__(self, scope: Scope, read_query: ReadQuery) -> None:
        self.scope, self._read_query, self._spell = scope, read_query, scope.session.names.spell

    def field(self, node: Any) -> Field:
        """An item of a SELECT list, with the name that it gives its column."""
        inner = node
        while isinstance(inner, _TRANSPARENT):
            inner = inner.this
        if isinstance(inner, exp.Column) and not inner.is_star:
            found = self._column(inner)
        else:
            found = Field(self._implied_name(inner), self.sources(inner))
        alias = node.args.get("alias")
        alias = alias.this if isinstance(alias, exp.TableAlias) else alias
        return Field(self._spell(alias), found.sources) if alias else found

    def restrict(self, node: Any, subtype: str, clause: str = "") -> None:
        """Note the columns of a clause that decides on rows."""
        if isinstance(node, exp.Expression):
            before, self.scope.clause = self.scope.clause, clause or subtype
            self.scope.rows |= through(self.sources(node), subtype)
            self.scope.clause = before

    def sources(self, root: Any) -> Sources:
        found: set[Any] = set()
        # Generated SQL chains thousands of terms, which is too deep to recurse on.
        stack: list[tuple[Any, str, frozenset[str]]] = [(root, "IDENTITY", frozenset())]
        while stack:
            node, subtype, bound = stack.pop()
            if node.is_star and isinstance(node, exp.Star | exp.Column):
                if not isinstance(node.parent, exp.Count):
                    found |= through(Relation(tuple(self.star(node))).everything(), subtype)
            elif isinstance(node, exp.Column):
                if node.parts[0].name.lower() not in bound and not self._is_date_part(node):
                    found |= through(self._column(node).sources, subtype)
            elif isinstance(node, exp.Query):
                relation = self._read_query(node, self.scope)
                self.scope.rows |= relation.rows
                if not isinstance(node.parent, exp.Exists):
                    found |= through(relation.everything(), subtype)
            elif not isinstance(node, exp.Literal | exp.DataType | exp.Parameter | exp.Placeholder):
                if isinstance(node, exp.Lambda):
                    bound |= {each.name.lower() for each in node.expressions}
                stack += [(child, stronger(subtype, step), bound) for child, step in self._children(node)]
        return frozenset(found)

    def star(self, node: Any) -> list[Item]:
        """The columns of `*` or `t.*`, after EXCEPT, REPLACE, RENAME and ILIKE."""
        items, star = list(self.scope.star), node
        if isinstance(node, exp.Column):
            star, qualifier = node.this, [self._spell(part) for part in node.parts[:-1]]
            member = self.scope.member(qualifier)
            if member and not member.is_value:
                items = list(member.relation.items)
            else:
                items = [Rest(sources=through(self.scope.column(qualifier).sources, "TRANSFORMATION"))]
        if pattern := star.args.get("ilike"):
            items = [item for item in items if isinstance(item, Rest) or _is_like(item.name, pattern.name)]
        items = without(items, [each.name for each in star.args.get("except_") or ()])
        for each in star.args.get("replace") or ():
            new = self.field(each)
            items = _swapped(items, new.name, new)
        relation = Relation(tuple(items))
        for each in star.args.get("rename") or ():
            old = relation.column(self._spell(each.this))
            items = _swapped(items, old.name, Field(self._spell(each.args["alias"]), old.sources))
        return items

    def _column(self, node: Any) -> Field:
        return self.scope.column(
            [self._spell(part) for part in node.parts], bool(node.this.args.get("quoted"))
        )

    def _children(self, node: Any) -> Iterator[tuple[Any, str]]:
        if isinstance(node, exp.Window):
            yield from self._window(node)
            return
        step = "IDENTITY" if isinstance(node, _TRANSPARENT) else "TRANSFORMATION"
        if isinstance(node, exp.AggFunc) and not isinstance(node.parent, exp.Window):
            step = "AGGREGATION"
        conditions = _CONDITIONS.get(type(node), ())
        for child in node.iter_expressions():
            if isinstance(node, exp.PropertyEQ | exp.Kwarg) and child.arg_key == "this":
                continue
            if isinstance(node, exp.Collate) and child.arg_key == "expression":
                continue
            yield child, "CONDITIONAL" if child.arg_key in conditions else step

    def _window(self, node: Any) -> Iterator[tuple[Any, str]]:
        yield node.this, "AGGREGATION" if isinstance(node.this, exp.AggFunc) else "TRANSFORMATION"
        named = dict(self.scope.windows)
        while node:
            yield from ((child, "WINDOW") for child in node.iter_expressions() if child.arg_key != "this")
            node = named.pop(node.alias.lower(), None)

    def _is_date_part(self, node: Any) -> bool:
        """`day` in `DATEADD(day, 1, x)`, where the dialect does not know the function."""
        parent = node.parent
        if node.name.lower() not in _DATE_PARTS or node.table or not isinstance(parent, exp.Func):
            return False
        name = parent.name if isinstance(parent, exp.Anonymous) else parent.key
        return name.lower().replace("_", "") in _TAKING_DATE_PARTS and not self.scope.has_for_sure(node.name)

    def _implied_name(self, node: Any) -> str:
        dialect = self.scope.session.dialect
        if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
            return self._spell(node.expression)
        if dialect.name in ("postgres", "redshift") or dialect.is_hive:
            while isinstance(node, exp.Cast | exp.Paren):
                node = node.this
            if isinstance(node, exp.Column):
                return self._spell(node)
        return ""


def _swapped(items: list[Item], name: str, new: Field) -> list[Item]:
    places = [
        i for i, item in enumerate(items) if isinstance(item, Field) and item.name.lower() == name.lower()
    ]
    if places:
        return [*items[: places[0]], new, *items[places[0] + 1 :]]
    # Its position is somewhere among the unknown columns, so it goes between two stretches of them.
    kept = without(items, [name])
    place = next((i for i, item in enumerate(kept) if isinstance(item, Rest)), None)
    return kept if place is None else [*kept[: place + 1], new, *kept[place:]]


def _is_like(name: str, pattern: str) -> bool:
    return fnmatchcase(name.lower(), pattern.lower().translate(_LIKE_AS_GLOB))
