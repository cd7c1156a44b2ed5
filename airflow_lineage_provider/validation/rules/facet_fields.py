"""Checks that facets have the fields which the client's own classes require."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

import attrs

from airflow_lineage_provider.model import Finding
from airflow_lineage_provider.model.tree import get, is_node, pluck
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import quoted

HOLDERS = {"facets": "DatasetFacet", "inputFacets": "InputDatasetFacet", "outputFacets": "OutputDatasetFacet"}
"""Where a dataset has facets, and their base class."""

_KEYS = {"datasetversion": "version", "inputsubset": "subset", "outputsubset": "subset"}
_DEEPEST = 32


class _Shape(NamedTuple):
    required: tuple[str, ...]
    children: tuple[tuple[str, type | None, type], ...]
    """A field, whether it is a list, a dict or neither, and the class of what it holds."""


MALFORMED_FACET = rule(
    "malformed-facet",
    "warning",
    "A facet, or a part of one, has the wrong JSON type.",
    bad=examples.faceted(schema={"fields": "id"}),
    good=examples.faceted(schema={"fields": [{"name": "id"}]}),
)


def check_facet_fields(dataset: Any, policy: Policy, holders: Iterable[str] = HOLDERS) -> Iterator[Finding]:
    for holder in holders:
        if (facets := get(dataset, holder)) is not None and facets != {}:
            # Producers also put a facet in another holder than its own.
            yield from _check_holder(holder, facets, _classes(*HOLDERS.values(), HOLDERS[holder]), policy)


def check_event_facet_fields(event: Any, policy: Policy) -> Iterator[Finding]:
    for owner, base in (("run", "RunFacet"), ("job", "JobFacet")):
        if (facets := get(event, owner, "facets")) is not None:
            yield from _check_holder(f"{owner}.facets", facets, _classes(base), policy)


def _check_holder(holder: str, facets: Any, classes: dict[str, type], policy: Policy) -> Iterator[Finding]:
    if not isinstance(facets, dict):
        yield from policy.finding(MALFORMED_FACET, f"{holder} is not an object", "map keys to facets")
        return
    for key, facet in facets.items():
        if facet is not None and not get(facet, "_deleted"):
            yield from _check(str(key), facet, classes.get(str(key).lower().replace("_", "")), policy)


MISSING_FACET_FIELD = rule(
    "missing-facet-field",
    "warning",
    "A facet lacks a field that the spec requires.",
    bad=examples.faceted(storage={"fileFormat": "parquet"}),
    good=examples.STORAGE,
)


def _check(key: str, facet: Any, kind: type | None, policy: Policy) -> Iterator[Finding]:
    if not is_node(facet):
        fix = "use one of the classes in openlineage.client.facet_v2, or its JSON"
        yield from policy.finding(MALFORMED_FACET, f"facet {quoted(key)} is not an object", fix)
        return
    missing = {name: None for name in ("_producer", "_schemaURL") if not get(facet, name)}
    malformed: dict[str, None] = {}
    if kind:
        _walk(facet, kind, "", missing, malformed)
    if missing:
        message = f"facet {quoted(key)} lacks {', '.join(missing)}, which the spec requires"
        fix = "add what is missing; the builders and the client's facet classes do"
        yield from policy.finding(MISSING_FACET_FIELD, message, fix)
    if kind and malformed:
        message = f"facet {quoted(key)} has the wrong type of value in {', '.join(malformed)}"
        yield from policy.finding(MALFORMED_FACET, message, f"follow the client's {kind.__name__}")


def _walk(node: Any, kind: type, path: str, missing: dict[str, None], malformed: dict[str, None]) -> None:
    required, children = _shape(kind)
    for name in required:
        if get(node, name) is None:
            missing[path + name] = None
    for name, container, child in children:
        value = get(node, name)
        if value in (None, []) or path.count(".") > _DEEPEST:
            continue
        if container is None:
            value = [value]
        elif not isinstance(value, dict if container is dict else list | tuple):
            value = [None]
        inner = f"{path}{name}."
        items = value.values() if isinstance(value, dict) else value
        for item in () if _are_whole_leaves(items, child) else items:
            if isinstance(item, child) or is_node(item):
                _walk(item, child, inner, missing, malformed)
            else:
                malformed[path + name] = None


def _are_whole_leaves(items: Collection[Any], kind: type) -> bool:
    """A schema has many fields, and most have what they need and nothing inside them."""
    if not set(map(type, items)) <= {kind, dict}:
        return False
    required, children = _shape(kind)
    for name in required:
        if None in pluck(items, name):
            return False
    inside = [value for name, _, _ in children for value in pluck(items, name) if value is not None]
    return inside.count([]) == len(inside)


@cache
def _classes(*bases: str) -> dict[str, type]:
    """By facet key, in lower case and without underscores. A later base wins."""
    from openlineage.client import facet_v2

    from airflow_lineage_provider.compat.client import CatalogDatasetFacet, TagsDatasetFacet

    backported: dict[str, type] = {"catalog": CatalogDatasetFacet, "tags": TagsDatasetFacet}
    classes = backported if "DatasetFacet" in bases else {}
    for base in bases:
        kinds: list[type] = getattr(facet_v2, base).__subclasses__()
        for kind in kinds:
            if kind.__module__.startswith("openlineage.client.generated.") and attrs.has(kind):
                key = re.sub("((Input|Output)?Dataset|Run|Job)Facet$", "", kind.__name__).lower()
                classes[_KEYS.get(key, key)] = kind
    return classes


@cache
def _shape(kind: type) -> _Shape:
    fields = [field for field in attrs.fields(kind) if not field.name.startswith("_")]
    hints = get_type_hints(kind)
    children = []
    for field in fields:
        hint = hints[field.name]
        if isinstance(hint, UnionType) and get_args(hint)[1:] == (type(None),):
            hint = get_args(hint)[0]
        container = get_origin(hint) if get_origin(hint) in (list, dict) else None
        held = get_args(hint)[-1] if container else hint
        if isinstance(held, type) and attrs.has(held):
            children.append((field.name, container, held))
    return _Shape(tuple(field.name for field in fields if field.default is attrs.NOTHING), tuple(children))
