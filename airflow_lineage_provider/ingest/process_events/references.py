"""Finds what a JSON Schema `$ref` points to, within one event. Nothing is ever fetched."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

from airflow_lineage_provider.model import Json

# Jackson's generator, whose schemas Egeria's users send, has `id` where later drafts have `$id`. Its schemas
# follow no one draft, so they are indexed here and not crawled by the library.
_NAMES = (("$id", ""), ("id", ""), ("$anchor", "#"))
_RESOLVER = Registry[Any]().resolver()


class References:
    def __init__(self, documents: list[Json]) -> None:
        self._documents = documents

    def resolve(self, ref: str, document: Json) -> tuple[Json, Json] | None:
        """The schema, and the document that its own references are relative to."""
        base, _, fragment = ref.partition("#")
        root = document
        if base:
            if not (found := self._index.get((id(document), base)) or self._index.get((None, base))):
                return None
            root, document = found
        if fragment and not fragment.startswith("/"):
            return self._index.get((id(document), f"#{fragment}"))
        with suppress(Unresolvable, TypeError, ValueError):
            target = Resource.opaque(root).pointer(fragment, _RESOLVER).contents
            return (target, document) if isinstance(target, dict) else None
        return None

    @cached_property
    def _index(self) -> dict[tuple[int | None, str], tuple[Json, Json]]:
        """Named schemas, by their document and again under None, since documents may share a name."""
        index: dict[tuple[int | None, str], tuple[Json, Json]] = {}
        for document in self._documents:
            for node in _objects(document):
                for key, prefix in _NAMES:
                    if isinstance(name := node.get(key), str):
                        for scope in (id(document), None):
                            index.setdefault((scope, prefix + name.removesuffix("#")), (node, document))
        return index


def _objects(value: object) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _objects(child)
