"""The clauses that change what `*` gives."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from airflow_lineage_provider.sql.resolve.relations import Field, Item, Relation, Rest, without
from airflow_lineage_provider.sql.resolve.scope import Scope
from airflow_lineage_provider.sql.resolve.sources import gap

_LIKE_AS_GLOB = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})


def modified(items: list[Item], star: Any, scope: Scope, read_field: Callable[[Any], Field]) -> list[Item]:
    """The columns of a `*`, after EXCEPT, REPLACE, RENAME and ILIKE."""
    if pattern := star.args.get("ilike"):
        items = like(items, pattern.name)
    for each in star.args.get("except_") or ():
        items = _except(items, each, scope)
    for each in star.args.get("replace") or ():
        new = read_field(each)
        items = _swapped(items, new.name, new)
    relation, spell = Relation(items), scope.session.names.spell
    for each in star.args.get("rename") or ():
        old = relation.column(spell(each.this))
        items = _swapped(items, old.name, Field(spell(each.args["alias"]), old.sources))
    return items


def like(items: list[Item], pattern: str) -> list[Item]:
    glob = pattern.lower().translate(_LIKE_AS_GLOB)
    return [item for item in items if isinstance(item, Rest) or fnmatchcase(item.name.lower(), glob)]


def _except(items: list[Item], column: Any, scope: Scope) -> list[Item]:
    if not column.text("table"):
        return without(items, [column.name])
    member = scope.member([column.table])
    if member is None:  # a field of a struct, whose column stays
        return items
    if gone := member.relation.named(column.name):
        return [item for item in items if item is not gone[0]]
    if len(scope.members) == 1:
        return without(items, [column.name])
    return [Rest(sources=gap("unknown-columns", f"the columns of {column.table} are not known"))]


def _swapped(items: list[Item], name: str, new: Field) -> list[Item]:
    for index, item in enumerate(items):
        if isinstance(item, Field) and item.name.lower() == name.lower():
            return [*items[:index], new, *items[index + 1 :]]
    # Its position is somewhere among the unknown columns, so it goes between two stretches of them.
    kept = without(items, [name])
    position = next((i for i, item in enumerate(kept) if isinstance(item, Rest)), None)
    return kept if position is None else [*kept[: position + 1], new, *kept[position:]]
