"""Connects to a SQL database, to crawl it."""

from contextlib import suppress

from airflow_lineage_provider.connections.tables import ConnectionTables
from airflow_lineage_provider.crawlers.sql import SqlSource
from airflow_lineage_provider.errors import LineageError


def sql_database(conn_id: str) -> tuple[SqlSource, str | None]:
    """The database, and the namespace that its operator and `datasets.from_connection` give its tables."""
    found = ConnectionTables(conn_id)
    kind, hook, info = found.connection.conn_type, found.hook, found.info
    if not hasattr(hook, "get_sqlalchemy_engine"):
        extra = {"postgres": "postgres", "redshift": "amazon"}.get(kind)
        advice = f"Check the type, or install its provider, which may be apache-airflow-providers-{kind}."
        raise LineageError(
            f"The connection {conn_id!r} has type {kind!r}, which has no SQL hook. "
            + (f"Install this package's '{extra}' extra." if extra else advice)
        )
    namespace = None
    with suppress(LineageError):  # a file has no namespace, nor has a connection with no host
        namespace, _ = found.locate("database.schema.table")
    is_bigquery = kind == "gcpbigquery"  # older hooks do not say where they point
    name = info.database if info else None

    def default_schema() -> str | None:
        parts = found.locate("table").name.split(".") if info else []
        return parts[-2] if len(parts) > 1 + bool(name) else None

    database = SqlSource(
        kind="bigquery" if is_bigquery else info.scheme if info else kind,
        connect=hook.get_conn,
        engine=hook.get_sqlalchemy_engine,
        name=name.upper() if name and info.is_uppercase_names else name,
        host=found.connection.host,
        port=found.connection.port,
        conn_id=conn_id,
        default_schema=default_schema,
    )
    return database, "bigquery" if is_bigquery else namespace
