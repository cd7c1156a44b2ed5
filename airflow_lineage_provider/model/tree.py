"""Reads and rewrites the OpenLineage client's objects and their JSON alike, whatever shape they have."""

import copy
from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any, TypeVar, cast

import attrs
from more_itertools import unique_everseen

from airflow_lineage_provider.model.dataset import DatasetId

T = TypeVar("T")
Json = dict[str, Any]

# Deeper than any event that is read from a file.
_DEPTH = 110


def is_node(value: object) -> bool:
    return isinstance(value, dict) or attrs.has(type(value))


def get(node: Any, *path: str) -> Any:
    """What lies at the path, or None."""
    for key in path:
        if node is None:
            break
        node = node.get(key) if isinstance(node, dict) else getattr(node, key, None)
    return node


def text_at(node: Any, *path: str) -> str:
    """The text at the path. Anything else reads as empty. A call of `get` would double its cost."""
    for key in path:
        node = node.get(key) if isinstance(node, dict) else getattr(node, key, None)
    return node if isinstance(node, str) else ""


def list_at(node: Any, *path: str) -> list[Any]:
    """The list at the path. Anything else reads as empty."""
    for key in path:
        node = node.get(key) if isinstance(node, dict) else getattr(node, key, None)
    return node if isinstance(node, list) else list(node) if isinstance(node, tuple) else []


def pluck(nodes: Iterable[Any], key: str) -> list[Any]:
    """`get(node, key)` of each node, without a call for each, since a schema has many fields."""
    return [node.get(key) if isinstance(node, dict) else getattr(node, key, None) for node in nodes]


def dataset_id(dataset: Any) -> DatasetId:
    return DatasetId(text_at(dataset, "namespace"), text_at(dataset, "name"))


def table_symlinks(dataset: Any) -> list[DatasetId]:
    """The tables that a dataset's `symlinks` facet names. A part that is missing reads as empty."""
    links = list_at(dataset, "facets", "symlinks", "identifiers")
    return [dataset_id(link) for link in links if get(link, "type") == "TABLE"]


def is_local(table: DatasetId) -> bool:
    """Whether a symlink's table exists only inside one job, as those of Flink's and Spark's memory do."""
    return table.name.startswith(("default_catalog.default_database.", "global_temp.")) or (
        table.name.startswith("default_catalog.") and table.namespace.startswith("kafka://")
    )


def differs_in_case(first: DatasetId, second: DatasetId) -> bool:
    return first.namespace == second.namespace and first.name.casefold() == second.name.casefold()


def names_at(nodes: Iterable[Any], *path: str) -> list[str]:
    """The names in the list at that path of each node, such as its owners. Each comes once, in any case."""
    names = (text_at(each, "name") for node in nodes for each in list_at(node, *path))
    return list(unique_everseen(filter(None, names), str.lower))


def with_fields(node: T, **fields: object) -> T:
    """A changed copy. `attrs.evolve` would run validators again, and reset a facet's schema URL."""
    if isinstance(node, dict):
        return cast(T, {**node, **fields})
    changed = copy.copy(node)
    for name, value in fields.items():
        object.__setattr__(changed, name, value)
    return changed


def put(node: Any, key: str, value: object) -> Any:
    """A copy with one field changed, or the node itself if that field already has this very value."""
    return node if get(node, key) is value else with_fields(node, **{key: value})


def rewrite(node: Any, path: tuple[str, ...], change: Callable[[Any], Any]) -> Any:
    """Apply `change` to what lies at `path`, where `*` is every item. Only what changes is copied."""
    if not path:
        return change(node)
    key, rest = path[0], path[1:]
    if key != "*":
        child = get(node, key)
        return node if child is None else put(node, key, rewrite(child, rest, change))
    if not isinstance(node, dict | list | tuple):
        return node
    old = node.values() if isinstance(node, dict) else node
    new = [rewrite(item, rest, change) for item in old]
    if all(after is before for after, before in zip(new, old, strict=True)):
        return node
    return dict(zip(node, new, strict=True)) if isinstance(node, dict) else new


def map_strings(value: T, change: Callable[[str, str], str]) -> T:
    """The value with `change(text, label)` applied to each string in it. Only what changes is copied.

    The label is the string's key. In a pair such as `{"name": "user", "value": "ann"}`, it is the name.
    """
    return cast(T, _map(value, "", change, (), _DEPTH))


def _map(
    value: Any, label: str, change: Callable[[str, str], str], holders: tuple[int, ...], depth: int
) -> Any:
    if isinstance(value, str):
        return value if isinstance(value, Enum) or (text := change(value, label)) == value else text
    if isinstance(value, list | tuple):
        items = dict(enumerate(value))
    elif isinstance(value, dict):
        items = value
    elif attrs.has(type(value)):
        items = attrs.asdict(value, recurse=False)  # type: ignore[assignment]
    else:
        return value
    if not depth or id(value) in holders:
        return value
    labels: dict[Any, str] = {"value": name} if (name := text_at(items, "name")) else {}
    changed: dict[Any, Any] = {
        key: new
        for key, old in items.items()
        if (new := _map(old, labels.get(key, str(key)), change, (*holders, id(value)), depth - 1)) is not old
    }
    if isinstance(value, list | tuple):
        return list((items | changed).values()) if changed else value
    if isinstance(value, dict):
        keys = {key: new for key in value if isinstance(key, str) and (new := change(key, "")) != key}
        return (
            {keys.get(key, key): item for key, item in (value | changed).items()}
            if changed or keys
            else value
        )
    return with_fields(value, **changed) if changed else value
