"""Lists Atlan's connections with their tables, views and S3 objects, through pyatlan."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pyatlan.client.atlan import AtlanClient
from pyatlan.model.assets import Asset, S3Object
from pyatlan.model.fluent_search import FluentSearch

from airflow_lineage_provider.crawlers.crawl import Crawl, connection_at, stored_namer
from airflow_lineage_provider.linking.listing import listed_name
from airflow_lineage_provider.model import DatasetId

PAGE_SIZE = 300
_TYPES = ["Table", "View", "MaterialisedView", "SnowflakeDynamicTable", "IcebergTable", "S3Object"]


def connection_names(client: AtlanClient) -> list[str]:
    """Their qualified names, such as `default/snowflake/1234567890`."""
    return [connection.qualified_name for connection in _found(client, _search(["Connection"]))]


def crawl(client: AtlanClient, names: Iterable[str], namespaces: Mapping[str, str]) -> Iterator[Crawl]:
    for name in names:
        connector = name.partition("/")[2].partition("/")[0]
        connection = connection_at(name, connector, namespaces.get(name))
        yield Crawl.of(connection, _assets(client, name, connection.namespace or ""))


def _assets(client: AtlanClient, connection: str, namespace: str) -> Iterator[str]:
    namer = stored_namer(namespace)
    search = (
        _search(_TYPES)
        .where(Asset.QUALIFIED_NAME.startswith(f"{connection}/"))
        .include_on_results(S3Object.S3BUCKET_NAME)
        .include_on_results(S3Object.S3OBJECT_KEY)
    )
    for asset in _found(client, search):
        path = asset.qualified_name.removeprefix(f"{connection}/")
        if isinstance(asset, S3Object):
            # The qualified name ends in `bucket/key`, or in the object's ARN.
            bucket, _, key = (path.split(":", 5)[-1] if path.startswith("arn:") else path).partition("/")
            yield listed_name(DatasetId(f"s3://{asset.s3_bucket_name or bucket}", asset.s3_object_key or key))
        else:
            database, schema, table = ["", "", *path.split("/", 2)][-3:]
            yield listed_name(DatasetId(namespace, namer(database, schema, table)))


def _search(types: list[str]) -> Any:
    active = FluentSearch().where(FluentSearch.active_assets())
    return active.where(Asset.TYPE_NAME.within(types)).page_size(PAGE_SIZE)


def _found(client: AtlanClient, search: Any) -> Iterable[Any]:
    """The SDK fetches a page at a time, by offset or, for a large result, by time of creation."""
    return client.asset.search(search.to_request())
