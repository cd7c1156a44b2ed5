"""Reads a connection of type `lineage_backend`."""

from urllib.parse import urlsplit

from airflow_lineage_provider.compat import mask_secret
from airflow_lineage_provider.connections.lookup import get_connection
from airflow_lineage_provider.delivery.targets.openlineage.backend import DEFAULT_PATH, HttpBackend
from airflow_lineage_provider.errors import LineageError


def read_backend(conn_id: str) -> HttpBackend:
    connection = get_connection(conn_id)
    extra = connection.extra_dejson
    login, password = (connection.login or "").strip(), (connection.password or "").strip()
    for secret in filter(None, (login, password)):
        mask_secret(secret)
        if not (secret.isascii() and secret.isprintable()):
            raise _error(conn_id, "has a key or token that cannot go in an HTTP header")
    if login and not password:
        raise _error(conn_id, "has an access key but no secret key. A bearer token goes in the password")
    if str(extra.get("verify", True)).lower() in {"false", "0", "none"}:
        raise _error(conn_id, "turns off TLS checks, which is not supported. Set the extra 'ca_file' instead")

    host = connection.host or ""
    try:
        url = urlsplit(host if "://" in host else f"{connection.schema or 'https'}://{host}")
        port = connection.port or url.port
        timeout = float(extra.get("timeout", HttpBackend.timeout))
    except (TypeError, ValueError):
        raise _error(conn_id, "has a host, port or timeout that cannot be read") from None
    if not url.hostname or url.scheme not in {"http", "https"}:
        raise _error(conn_id, "needs a host, and a scheme of http or https")
    if extra.get("ca_file") and url.scheme == "http":
        raise _error(conn_id, "has a 'ca_file' but the scheme http. Use https")

    name = f"[{url.hostname}]" if ":" in url.hostname else url.hostname
    path = str(extra.get("path") or url.path.rstrip("/") or DEFAULT_PATH)
    return HttpBackend(
        origin=f"{url.scheme}://{name}:{port}" if port else f"{url.scheme}://{name}",
        path="/" + path.lstrip("/"),
        ca_file=extra.get("ca_file") or None,
        token=None if login else password or None,
        access_key=login or None,
        secret_key=password if login else None,
        timeout=timeout,
    )


def _error(conn_id: str, problem: str) -> LineageError:
    return LineageError(f"The connection {conn_id!r} {problem}.")
