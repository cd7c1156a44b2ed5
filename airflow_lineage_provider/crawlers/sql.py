"""Lists the tables and views of a SQL database, under the names that its SQL operator emits."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace
from sqlalchemy import inspect

from airflow_lineage_provider.crawlers.crawl import Crawl, connection_at, stored_namer
from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.naming import redshift_namespace
from airflow_lineage_provider.naming.aws import REDSHIFT_PORT, redshift_identifier

PAGE_SIZE = 5000

# The information schema would leave out materialized views, and whatever this user may not read.
# The driver holds a whole result in memory, hence the pages.
_PG_PAGE = """
    SELECT c.oid, current_database(), n.nspname, c.relname
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.oid > {after:d} ORDER BY c.oid LIMIT {size:d}
"""
_TABLES = "SELECT table_catalog, table_schema, table_name FROM {}"
_MYSQL_SCHEMAS = {"mysql", "performance_schema", "sys"}
_POSTGRES_KINDS = {"postgres", "redshift"}

Table = tuple[str | None, str | None, str]


@dataclass(frozen=True)
class SqlSource:
    """What the crawler needs of an Airflow SQL connection."""

    kind: str
    """The scheme of the namespace that its operator emits, or else the connection's type."""
    connect: Callable[[], Any]
    """Opens a DB-API connection."""
    engine: Callable[[], Any]
    """Makes a SQLAlchemy engine, which only a database with no information schema needs."""
    name: str | None = None
    host: str | None = None
    port: int | None = None


def crawl(database: SqlSource, name: str, namespace: str | None) -> Iterator[Crawl]:
    namer = stored_namer(namespace)
    tables = _postgres_tables if database.kind in _POSTGRES_KINDS else _standard_tables
    assets = (
        namer(database.name or catalog or "", schema or "", table)
        for catalog, schema, table in tables(database)
        if not _is_system(schema or "", database.kind)
    )
    yield Crawl.of(describe(database, name, namespace), assets)


def describe(database: SqlSource, name: str, namespace: str | None) -> Connection:
    """Redshift's URL stays unknown where the host is absent, or is a tunnel to the cluster."""
    connection, host = connection_at(name, database.kind, namespace), (database.host or "").lower()
    if connection.type != "redshift" or not host:
        return connection
    port = database.port or REDSHIFT_PORT
    if not redshift_identifier(host) and redshift_namespace(host, port) != namespace:
        return connection
    url = f"jdbc:redshift://{host}:{port}/{database.name or ''}"
    return replace(connection, properties={"redshift.url": url}, unknown_properties=())


def _is_system(schema: str, kind: str) -> bool:
    return (
        schema.lower() == "information_schema"
        or (kind in _POSTGRES_KINDS and schema.startswith("pg_"))
        or (kind == "mysql" and schema in _MYSQL_SCHEMAS)
    )


def _postgres_tables(database: SqlSource) -> Iterator[Table]:
    with closing(database.connect()) as connection, closing(connection.cursor()) as cursor:
        after, has_external_tables = 0, False
        while True:
            cursor.execute(_PG_PAGE.format(after=after, size=PAGE_SIZE))
            if not (rows := cursor.fetchall()):
                break
            after = int(rows[-1][0])
            for _, catalog, schema, table in rows:
                has_external_tables |= database.kind == "redshift" and table == "svv_tables"
                yield catalog, schema, table
        if has_external_tables:  # Redshift Spectrum's are only in this view
            cursor.execute(_TABLES.format("svv_tables"))
            yield from _rows(cursor)


def _standard_tables(database: SqlSource) -> Iterator[Table]:
    with closing(database.connect()) as connection, closing(connection.cursor()) as cursor:
        try:
            cursor.execute(_TABLES.format("INFORMATION_SCHEMA.TABLES"))
        except Exception:  # noqa: BLE001 (drivers share no error class; any other fault shows again below)
            yield from _reflected_tables(database.engine())
        else:
            yield from _rows(cursor)


def _rows(cursor: Any) -> Iterator[Table]:
    while rows := cursor.fetchmany(PAGE_SIZE):
        yield from rows


def _reflected_tables(engine: Any) -> Iterator[Table]:
    # SQLAlchemy lower-cases the names of a database that stores them in upper case.
    stored = engine.dialect.denormalize_name if engine.dialect.requires_name_normalize else str
    try:
        inspector = inspect(engine)
        for schema in inspector.get_schema_names():
            for table in (*inspector.get_table_names(schema), *inspector.get_view_names(schema)):
                yield None, stored(schema), stored(table)
    finally:
        engine.dispose()
