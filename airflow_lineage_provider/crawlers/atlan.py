"""Lists Atlan's connections with their tables, views and S3 objects."""

from collections.abc import Iterable, Iterator, Mapping

from airflow_lineage_provider.crawlers.crawl import Crawl, connection_at, stored_namer
from airflow_lineage_provider.delivery.targets.atlan.client import ACTIVE, AtlanClient, of_type
from airflow_lineage_provider.linking.listing import listed_name
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.model.tree import text_at

_TYPES = ["Table", "View", "MaterialisedView", "SnowflakeDynamicTable", "IcebergTable", "S3Object"]


def connection_names(client: AtlanClient) -> list[str]:
    """Their qualified names, such as `default/snowflake/1234567890`."""
    return client.connection_names()


def crawl(client: AtlanClient, names: Iterable[str], namespaces: Mapping[str, str]) -> Iterator[Crawl]:
    for name in names:
        connector = name.partition("/")[2].partition("/")[0]
        connection = connection_at(name, connector, namespaces.get(name))
        yield Crawl.of(connection, _assets(client, name, connection.namespace or ""))


def _assets(client: AtlanClient, connection: str, namespace: str) -> Iterator[str]:
    namer = stored_namer(namespace)
    within = {"prefix": {"qualifiedName": {"value": f"{connection}/"}}}
    for asset in client.search(ACTIVE, of_type(*_TYPES), within, attributes=("s3BucketName", "s3ObjectKey")):
        path = asset.qualified_name.removeprefix(f"{connection}/")
        if asset.type_name == "S3Object":
            # The qualified name ends in `bucket/key`, or in the object's ARN.
            bucket, _, key = (path.split(":", 5)[-1] if path.startswith("arn:") else path).partition("/")
            bucket = text_at(asset.attributes, "s3BucketName") or bucket
            yield listed_name(DatasetId(f"s3://{bucket}", text_at(asset.attributes, "s3ObjectKey") or key))
        else:
            database, schema, table = ["", "", *path.split("/", 2)][-3:]
            yield listed_name(DatasetId(namespace, namer(database, schema, table)))
