"""Connects to an Iceberg catalog."""

import re
from typing import Any

from airflow_lineage_provider.compat import mask_secret
from airflow_lineage_provider.connections.lookup import get_connection
from airflow_lineage_provider.errors import needs_extra

with needs_extra("iceberg", "Reading an Iceberg catalog"):
    from pyiceberg.catalog import Catalog, load_catalog


def open_catalog(conn_id: str, name: str) -> tuple[Catalog, str | None]:
    """The catalog, and its URL if it is a REST one. pyiceberg's configuration of that name applies too."""
    properties = _properties(conn_id) if conn_id else {}
    # Without this, reading a SQL catalog would create its tables in whatever database was named.
    catalog = load_catalog(name or conn_id or None, **{"init_catalog_tables": "false"} | properties)
    # A server may redirect its clients, but emitters report the URL that they were given.
    uri = str(properties.get("uri") or catalog.properties.get("uri"))
    return catalog, uri if uri.startswith(("http://", "https://")) else None


def _properties(conn_id: str) -> dict[str, Any]:
    """The fields mean what they do in the Iceberg provider's connection. A password alone is a token."""
    connection = get_connection(conn_id)
    properties = {"uri": _uri(connection)} if connection.host else {}
    if password := connection.password:
        mask_secret(password)
        properties |= (
            {"credential": f"{connection.login}:{password}"} if connection.login else {"token": password}
        )
    return properties | dict(connection.extra_dejson)


def _uri(connection: Any) -> str:
    """The schema field is the scheme, or the path that Airflow cut from a connection given as a URI."""
    host, schema = connection.host, connection.schema or ""
    is_scheme = schema in {"http", "https", "thrift"}
    scheme, _, address = host.rpartition("://")
    authority, slash, path = address.partition("/")
    port = f":{connection.port}" if connection.port and not re.search(r":\d+$", authority) else ""
    path = slash + path or (f"/{schema}" if schema and not is_scheme else "")
    return f"{scheme or (schema if is_scheme else 'https')}://{authority}{port}{path}"
