"""Gives each crawler its client. An SDK is imported only when its source is crawled."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from airflow_lineage_provider.connections.acceldata import adoc_client
from airflow_lineage_provider.connections.lookup import require_aws_connection
from airflow_lineage_provider.connections.tables import ConnectionTables
from airflow_lineage_provider.crawlers import glue, s3, sql
from airflow_lineage_provider.crawlers.crawl import Crawl
from airflow_lineage_provider.crawlers.selection import Selection, chosen
from airflow_lineage_provider.crawlers.source import CrawlSource
from airflow_lineage_provider.errors import LineageError, needs_extra


def open_crawls(source: CrawlSource, selection: Selection, declared: Mapping[str, str]) -> Iterator[Crawl]:
    """`declared` has the namespaces that the catalog knows, by connection."""
    return _CRAWLERS[source.kind](source, selection, declared)


def _acceldata(source: CrawlSource, selection: Selection, declared: Mapping[str, str]) -> Iterator[Crawl]:
    client, namespaces = adoc_client(str(source.conn_id)), {**declared, **source.namespaces}
    from airflow_lineage_provider.crawlers import acceldata

    assemblies = acceldata.assemblies(client)
    names = chosen(assemblies, source.connections, source.namespaces, "ADOC")
    yield from acceldata.crawl(client, [assemblies[name] for name in names], namespaces)


def _atlan(source: CrawlSource, selection: Selection, declared: Mapping[str, str]) -> Iterator[Crawl]:
    from airflow_lineage_provider.connections.atlan import atlan_client
    from airflow_lineage_provider.crawlers import atlan

    with atlan_client(source.conn_id) as client:
        names = chosen(atlan.connection_names(client), source.connections, source.namespaces, "Atlan")
        yield from atlan.crawl(client, names, {**declared, **source.namespaces})


def _glue(source: CrawlSource, selection: Selection, declared: Mapping[str, str]) -> Iterator[Crawl]:
    hook, name = _aws_hook(source, "glue"), str(source.connection)
    iceberg_name = source.iceberg_connection or f"{name}-iceberg"
    yield from glue.crawl(hook.conn, source.account_id or hook.account_id, name, iceberg_name, selection)


def _s3(source: CrawlSource, selection: Selection, declared: Mapping[str, str]) -> Iterator[Crawl]:
    yield from s3.crawl(_aws_hook(source, "s3").conn, str(source.connection), source.prefix)


def _aws_hook(source: CrawlSource, service: str) -> Any:
    with needs_extra("amazon", f"The source {source.kind!r}"):
        from airflow.providers.amazon.aws.hooks.base_aws import AwsBaseHook

    require_aws_connection(source.conn_id)
    return AwsBaseHook(aws_conn_id=source.conn_id, region_name=source.region, client_type=service)


def _iceberg(source: CrawlSource, selection: Selection, declared: Mapping[str, str]) -> Iterator[Crawl]:
    from airflow_lineage_provider.connections.iceberg import iceberg_catalog

    catalog, url = iceberg_catalog(source.conn_id, source.iceberg_catalog)
    from airflow_lineage_provider.crawlers import iceberg

    name = str(source.connection)
    with catalog:
        yield from iceberg.crawl(catalog, name, source.namespace or url or declared.get(name), selection)


def _sql(source: CrawlSource, selection: Selection, declared: Mapping[str, str]) -> Iterator[Crawl]:
    database, emitted = sql_database(str(source.conn_id))
    name = str(source.connection)
    yield from sql.crawl(database, name, source.namespace or emitted or declared.get(name), selection)


def sql_database(conn_id: str) -> tuple[sql.SqlSource, str | None]:
    """The database, and the namespace that its operator and `datasets.from_connection` give its tables."""
    found = ConnectionTables(conn_id)
    connection, hook, info = found.connection, found.hook, found.info
    if not hasattr(hook, "get_sqlalchemy_engine"):
        extra = {"postgres": "postgres", "redshift": "amazon"}.get(connection.conn_type)
        provider = f"apache-airflow-providers-{connection.conn_type}"
        raise LineageError(
            f"The connection {conn_id!r} has type {connection.conn_type!r}, which has no SQL hook. "
            + (
                f"Install this package's '{extra}' extra."
                if extra
                else f"Check the type, or install its provider, which may be {provider}."
            )
        )
    namespace = None
    with suppress(LineageError):  # a file has no namespace, nor has a connection with no host
        namespace, _ = found.locate("database.schema.table")
    is_bigquery = connection.conn_type == "gcpbigquery"  # older hooks do not say where they point
    name = info.database if info else None

    def default_schema() -> str | None:
        parts = found.locate("table").name.split(".") if info else []
        return parts[-2] if len(parts) > 1 + bool(name) else None

    database = sql.SqlSource(
        kind="bigquery" if is_bigquery else info.scheme if info else connection.conn_type,
        connect=hook.get_conn,
        engine=hook.get_sqlalchemy_engine,
        name=name.upper() if name and info.is_uppercase_names else name,
        host=connection.host,
        port=connection.port,
        conn_id=conn_id,
        default_schema=default_schema,
    )
    return database, "bigquery" if is_bigquery else namespace


_CRAWLERS = {
    "acceldata": _acceldata,
    "atlan": _atlan,
    "glue": _glue,
    "iceberg": _iceberg,
    "s3": _s3,
    "sql": _sql,
}
