"""What older releases of OpenLineage's Python client lack. This module does not import Airflow."""

from typing import TYPE_CHECKING, Any

import attrs
from openlineage.client.facet_v2 import DatasetFacet

from airflow_lineage_provider.compat import find

_SPEC = "https://openlineage.io/spec/facets"


@attrs.define
class _CatalogDatasetFacet(DatasetFacet):
    framework: str
    type: str
    name: str
    metadataUri: str | None = None  # noqa: N815

    @staticmethod
    def _get_schema() -> str:
        return f"{_SPEC}/1-1-0/CatalogDatasetFacet.json#/$defs/CatalogDatasetFacet"


@attrs.define
class _Tag:
    key: str
    value: str


@attrs.define
class _TagsDatasetFacet(DatasetFacet):
    tags: list[_Tag] | None = None

    @staticmethod
    def _get_schema() -> str:
        return f"{_SPEC}/1-0-0/TagsDatasetFacet.json#/$defs/TagsDatasetFacet"


if TYPE_CHECKING:
    from openlineage.client.generated.catalog_dataset import CatalogDatasetFacet as CatalogDatasetFacet
    from openlineage.client.generated.tags_dataset import TagsDatasetFacet as TagsDatasetFacet
    from openlineage.client.generated.tags_dataset import TagsDatasetFacetFields

    Tag = TagsDatasetFacetFields
else:
    _GENERATED = "openlineage.client.generated"
    CatalogDatasetFacet = find(f"{_GENERATED}.catalog_dataset:CatalogDatasetFacet") or _CatalogDatasetFacet
    TagsDatasetFacet = find(f"{_GENERATED}.tags_dataset:TagsDatasetFacet") or _TagsDatasetFacet
    Tag = find(f"{_GENERATED}.tags_dataset:TagsDatasetFacetFields") or _Tag

# What a transport did before its configuration gained the option.
_EARLIER_BEHAVIOUR: dict[str, object] = {
    "cert": None,
    "continue_on_success": True,
    "custom_headers": {},
    "filesystem": None,
}


def transport_option(transport: Any, name: str) -> Any:
    """An option of a configured transport."""
    return getattr(transport, name, getattr(transport.config, name, _EARLIER_BEHAVIOUR[name]))


def close_transport(transport: Any) -> None:
    """Release a transport's threads and sockets, if it has a way to."""
    if close := getattr(transport, "close", None):
        close(1)


def kafka_producer(transport: Any) -> Any:
    """The producer of a Kafka transport. Inside Airflow, an older one makes none until it first emits."""
    if transport.producer is None:
        transport._setup_producer(transport.kafka_config.config)
    return transport.producer


def event_transformer() -> type:
    """The base class of a transformer, or `object` if the client has no `transform` transport."""
    base: type = find("openlineage.client.transport.transform:EventTransformer") or object
    return base
