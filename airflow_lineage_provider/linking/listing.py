"""Relates a dataset's OpenLineage identity to the way a crawled connection lists it."""

from airflow_lineage_provider.model import Connection, DatasetId
from airflow_lineage_provider.naming import object_name, parse_glue_name, redshift_namespace


def namespace_of(connection: Connection) -> str | None:
    """The namespace of the connection's datasets: the declared one, or the one that its properties imply."""
    if connection.namespace:
        return connection.namespace
    if connection.type == "redshift":
        return redshift_namespace(connection.properties.get("redshift.url", ""))
    return connection.properties.get("iceberg.httpuri") if connection.type == "iceberg" else None


def listed_name(ref: DatasetId) -> str:
    """The dataset's name as a connection lists it."""
    if ref.namespace.startswith("s3://"):
        return f"{ref.namespace.removeprefix('s3://')}/{object_name(ref.name)}".rstrip("/")
    if ref.namespace.startswith("arn:") and (parts := parse_glue_name(ref.name)):
        return ".".join(parts)
    return ref.name
