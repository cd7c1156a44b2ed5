"""Turns a builder's optional arguments into facets."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, TypedDict

import attrs
from openlineage.client.event_v2 import Dataset
from openlineage.client.facet_v2 import (
    DatasetFacet,
    documentation_dataset,
    ownership_dataset,
    schema_dataset,
)

from airflow_lineage_provider.compat.client import Tag, TagsDatasetFacet
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.model.tree import is_node, with_fields
from airflow_lineage_provider.producer import PRODUCER
from airflow_lineage_provider.validation import repair_json, validate_json

Field = schema_dataset.SchemaDatasetFacetFields
Owner = ownership_dataset.Owner


class Details(TypedDict, total=False):
    """What every builder also takes."""

    fields: Mapping[str, str] | Iterable[str | tuple[str, str] | tuple[str, str, str] | Field] | None
    """Columns: `{"id": "bigint"}`, or names, or tuples of name, type and description."""
    description: str | None
    owners: str | Iterable[str | Owner] | None
    tags: Mapping[str, str] | Iterable[str | Tag] | None
    """`{"tier": "gold"}`, or keys alone, whose value is then `true`."""
    facets: Mapping[str, DatasetFacet] | None
    """Any other facets, by key."""


def described(identity: DatasetId, details: Details, **own: DatasetFacet) -> Dataset:
    """The dataset, with the builder's `own` facets and those that the details ask for."""
    if unknown := details.keys() - Details.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    facets = dict(own)
    if fields := [_field(item) for item in _items("fields", details.get("fields"))]:
        facets["schema"] = schema_dataset.SchemaDatasetFacet(fields=fields, producer=PRODUCER)
    if (description := details.get("description")) not in (None, ""):
        text = _text("description", description)
        facets["documentation"] = documentation_dataset.DocumentationDatasetFacet(text, producer=PRODUCER)
    if owners := [_owner(item) for item in _items("owners", details.get("owners"))]:
        facets["ownership"] = ownership_dataset.OwnershipDatasetFacet(owners=owners, producer=PRODUCER)
    if tags := [_tag(item) for item in _items("tags", details.get("tags"))]:
        facets["tags"] = TagsDatasetFacet(tags=tags, producer=PRODUCER)
    extra = details.get("facets")
    return Dataset(*identity, facets=facets) if extra is None else _with_facets(identity, facets, extra)


def _without_enums(value: Any) -> Any:
    """Airflow 2 puts outlets into XCom, which takes no enum. An event has the same JSON either way."""
    if isinstance(value, list):
        return list(map(_without_enums, value))
    if not attrs.has(type(value)):
        return value.value if isinstance(value, Enum) else value
    fields = attrs.asdict(value, recurse=False)
    changed = {name: new for name, old in fields.items() if (new := _without_enums(old)) != old}
    return with_fields(value, **changed) if changed else value


def _with_facets(identity: DatasetId, facets: dict[str, DatasetFacet], extra: Any) -> Dataset:
    if not (isinstance(extra, Mapping) and all(isinstance(k, str) and is_node(extra[k]) for k in extra)):
        raise ValueError(
            "facets must map each key to a facet, such as {'storage': StorageDatasetFacet(...)}."
        )
    extra = {key: _without_enums(facet) for key, facet in extra.items()}
    if twice := facets.keys() & extra.keys():
        raise ValueError(
            f"facets has {min(twice)!r}, which the other arguments already make. Give only one of them."
        )
    dataset = Dataset(*identity, facets={**facets, **extra})
    for finding in validate_json(dataset, templates=True):
        if finding.severity == "error":
            raise ValueError(f"facets: {finding.message}; {finding.fix}.")
    return repair_json(dataset, templates=True)


def _items(argument: str, value: object) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, str):
        return [value]
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, set | frozenset):
        # Airflow makes a new DAG version whenever the order changes.
        return sorted(value, key=str)
    if isinstance(value, Iterable):
        return list(value)
    raise ValueError(f"{argument} must be a list or a dict, not {type(value).__name__}.")


def _field(item: object) -> Field:
    if isinstance(item, Field):
        return item
    if isinstance(item, Mapping) and "name" in item and item.keys() <= {"name", "type", "description"}:
        item = (item["name"], item.get("type"), item.get("description"))
    name, *rest = item if isinstance(item, tuple | list) and 0 < len(item) < 4 else [item]
    kind, description = (None if text is None else _text("fields", text) for text in [*rest, None, None][:2])
    return Field(name=_text("fields", name), type=kind, description=description)


def _owner(item: object) -> Owner:
    return item if isinstance(item, Owner) else Owner(name=_text("owners", item))


def _tag(item: object) -> Tag:
    if isinstance(item, Tag):
        return item
    key, value = item if isinstance(item, tuple) and len(item) == 2 else (item, True)
    if isinstance(value, int | float):
        value = str(value).lower()
    return Tag(key=_text("tags", key), value=_text("tags", value))


def _text(argument: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        found = "an empty string" if isinstance(value, str) else f"a value of type {type(value).__name__}"
        raise ValueError(f"{argument} has {found} where text belongs.")
    return value
