"""Lists the tables, columns and views of a SQL database, under the names that its SQL operator emits."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import Any

from msgspec.structs import replace
from sqlalchemy import inspect
from sqlalchemy.types import NullType

from airflow_lineage_provider.crawlers import postgres, routines
from airflow_lineage_provider.crawlers.crawl import (
    COLUMNS,
    ROUTINES,
    VIEWS,
    Crawl,
    CrawledColumn,
    Defined,
    Entry,
    View,
    connection_at,
    if_readable,
    stored_namer,
)
from airflow_lineage_provider.crawlers.postgres import PAGE_SIZE, Namer
from airflow_lineage_provider.crawlers.selection import Selection
from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.naming import redshift_namespace
from airflow_lineage_provider.naming.aws import REDSHIFT_PORT, redshift_identifier

_TABLES = "SELECT TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME FROM {}"
_COLUMNS = "SELECT TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, ORDINAL_POSITION, DATA_TYPE FROM {}"
_VIEWS = "SELECT TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME, VIEW_DEFINITION FROM INFORMATION_SCHEMA.VIEWS"
# Its information schema cuts a definition off at 4,000 characters.
_SQL_SERVER_VIEWS = (
    "SELECT DB_NAME(), SCHEMA_NAME(schema_id), name, OBJECT_DEFINITION(object_id) FROM sys.views"
)
_MYSQL_SCHEMAS = {"mysql", "performance_schema", "sys"}
_POSTGRES_KINDS = {"postgres", "redshift"}
_EVERYTHING = Selection()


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
    conn_id: str | None = None
    default_schema: Callable[[], str | None] = lambda: None
    """May ask the database."""


def crawl(
    database: SqlSource, name: str, namespace: str | None, selection: Selection = _EVERYTHING
) -> Iterator[Crawl]:
    join = stored_namer(namespace)

    def namer(catalog: str | None, schema: str | None, table: str) -> str | None:
        asset = join(database.name or catalog or "", schema or "", table)
        return asset if asset in selection and not _is_system(schema or "", database.kind) else None

    with closing(database.connect()) as connection, closing(connection.cursor()) as cursor:
        if database.kind in _POSTGRES_KINDS:
            (catalog, schema), entries = postgres.defaults(cursor), _postgres(database, cursor, namer)
        else:
            catalog, schema, entries = None, database.default_schema(), _standard(database, cursor, namer)
        described = replace(
            describe(database, name, namespace),
            default_database=database.name or catalog,
            default_schema=schema,
            airflow_conn_ids=(database.conn_id,) if database.conn_id and database.conn_id != name else (),
        )
        defined = if_readable(ROUTINES, _definitions(database, cursor, namer))
        yield Crawl.of(described, chain(entries, defined))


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


def _postgres(database: SqlSource, cursor: Any, namer: Namer) -> Iterator[Entry]:
    own_views: set[str] = set()
    yield from postgres.entries(cursor, database.kind, namer, own_views)
    # Only these have Redshift Spectrum's tables, and the columns of late-binding views.
    if database.kind == "redshift" and "svv_tables" in own_views:
        cursor.execute(_TABLES.format("svv_tables"))
        yield from (asset for asset, _ in _rows(cursor, namer))
    if database.kind == "redshift" and "svv_columns" in own_views:
        yield from if_readable(COLUMNS, _columns(cursor, "svv_columns", namer))


def _standard(database: SqlSource, cursor: Any, namer: Namer) -> Iterator[Entry]:
    try:
        cursor.execute(_TABLES.format("INFORMATION_SCHEMA.TABLES"))
    except Exception:  # noqa: BLE001 (drivers share no error class; any other fault shows again below)
        engine = database.engine()
        try:
            yield from _reflected(engine, database.name or getattr(engine.dialect, "project_id", None), namer)
        finally:
            engine.dispose()
        return
    yield from (asset for asset, _ in _rows(cursor, namer))
    yield from if_readable(COLUMNS, _columns(cursor, "INFORMATION_SCHEMA.COLUMNS", namer))
    yield from if_readable(VIEWS, _views(database, cursor, namer))


def _columns(cursor: Any, listing: str, namer: Namer) -> Iterator[CrawledColumn]:
    cursor.execute(_COLUMNS.format(listing))
    for asset, (*_, name, position, kind) in _rows(cursor, namer):
        yield CrawledColumn(asset, name, None if position is None else int(position), kind)


def _views(database: SqlSource, cursor: Any, namer: Namer) -> Iterator[View]:
    cursor.execute(_SQL_SERVER_VIEWS if database.kind in ("mssql", "sqlserver") else _VIEWS)
    for asset, (catalog, schema, _, definition) in _rows(cursor, namer):
        # Trino looks names up in the schema of the session that made the view, which it does not show.
        within = None if database.kind in ("trino", "presto") else schema
        yield View(asset, definition, database.name or catalog, within)


def _definitions(database: SqlSource, cursor: Any, namer: Namer) -> Iterator[Defined]:
    if listing := routines.LISTINGS.get(database.kind.replace("sqlserver", "mssql")):
        cursor.execute(listing)
        for asset, (catalog, _, _, sql, *table) in _rows(cursor, namer):
            if sql:
                yield Defined(asset, sql, table[1] and namer(catalog, *table))


def _rows(cursor: Any, namer: Namer) -> Iterator[tuple[str, list[Any]]]:
    """Those whose first three cells name an asset, each with that asset."""
    while rows := cursor.fetchmany(PAGE_SIZE):
        for row in rows:  # MySQL's connector gives some of the information schema as bytes
            cells = [cell.decode() if isinstance(cell, bytes | bytearray) else cell for cell in row]
            if asset := namer(*cells[:3]):
                yield asset, cells


def _reflected(engine: Any, catalog: str | None, namer: Namer) -> Iterator[Entry]:
    """BigQuery's dialect lists a table as `dataset.table`, and the fields of a struct as more columns."""
    inspector, is_bigquery = inspect(engine), engine.dialect.name == "bigquery"
    # SQLAlchemy lower-cases the names of a database that stores them in upper case.
    stored = engine.dialect.denormalize_name if engine.dialect.requires_name_normalize else str

    def columns(asset: str, schema: str, table: str) -> Iterator[CrawledColumn]:
        yield from [
            CrawledColumn(asset, stored(column["name"]), position, _type_name(column["type"]))
            for position, column in enumerate(inspector.get_columns(table, schema))
            if not (is_bigquery and "." in column["name"])
        ]
        inspector.info_cache.clear()

    def view(asset: str, schema: str, table: str) -> Iterator[View]:
        yield View(asset, inspector.get_view_definition(table, schema), catalog, stored(schema))

    for schema in inspector.get_schema_names():
        views = inspector.get_view_names(schema)
        for table in (*inspector.get_table_names(schema), *views):
            own = table.removeprefix(f"{schema}.") if is_bigquery else table
            if asset := namer(catalog, stored(schema), stored(own)):
                yield asset
                yield from if_readable("The columns of some tables", columns(asset, schema, table))
                if table in views:
                    yield from if_readable(VIEWS, view(asset, schema, table))


def _type_name(kind: Any) -> str | None:
    return None if isinstance(kind, NullType) else str(kind)
