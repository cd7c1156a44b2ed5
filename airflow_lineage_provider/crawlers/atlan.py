"""Lists Atlan's connections with their tables, columns, views and S3 objects."""

from collections.abc import Iterable, Iterator, Mapping

from airflow_lineage_provider.crawlers.crawl import (
    Crawl,
    CrawledColumn,
    Entry,
    View,
    connection_at,
    stored_namer,
)
from airflow_lineage_provider.delivery.targets.atlan.client import ACTIVE, AtlanClient, of_kind
from airflow_lineage_provider.linking.listing import listed_name
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.model.tree import text_at

_TYPES = ["Table", "View", "MaterialisedView", "SnowflakeDynamicTable", "IcebergTable", "S3Object"]
_ATTRIBUTES = ("s3BucketName", "s3ObjectKey", "definition")


def crawl(client: AtlanClient, names: Iterable[str], namespaces: Mapping[str, str]) -> Iterator[Crawl]:
    for name in names:
        connector = name.partition("/")[2].partition("/")[0]
        connection = connection_at(name, connector, namespaces.get(name))
        yield Crawl.of(connection, _assets(client, name, connection.namespace or ""))


def _assets(client: AtlanClient, connection: str, namespace: str) -> Iterator[Entry]:
    namer = stored_namer(namespace)
    within = {"prefix": {"qualifiedName": {"value": f"{connection}/"}}}

    def parts(qualified_name: str) -> list[str]:
        return ["", "", *qualified_name.removeprefix(f"{connection}/").split("/", 2)][-3:]

    def table(qualified_name: str) -> str:
        return listed_name(DatasetId(namespace, namer(*parts(qualified_name))))

    for asset in client.search(ACTIVE, of_kind(*_TYPES), within, attributes=_ATTRIBUTES):
        if asset.type_name == "S3Object":
            # The qualified name ends in `bucket/key`, or in the object's ARN.
            path = asset.qualified_name.removeprefix(f"{connection}/")
            bucket, _, key = (path.split(":", 5)[-1] if path.startswith("arn:") else path).partition("/")
            bucket = text_at(asset.attributes, "s3BucketName") or bucket
            yield listed_name(DatasetId(f"s3://{bucket}", text_at(asset.attributes, "s3ObjectKey") or key))
        else:
            yield (name := table(asset.qualified_name))
            if definition := text_at(asset.attributes, "definition"):
                database, schema, _ = parts(asset.qualified_name)
                yield View(name, definition, database if name.count(".") > 1 else None, schema)
    for column in client.search(ACTIVE, of_kind("Column"), within, attributes=("name", "order", "dataType")):
        name = text_at(column.attributes, "name") or column.qualified_name.rpartition("/")[2]
        parent = table(column.qualified_name[: -len(name) - 1])
        yield CrawledColumn(parent, name, column.attributes.get("order"), column.attributes.get("dataType"))
