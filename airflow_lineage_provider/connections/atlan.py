"""Connects to Atlan."""

import os
from dataclasses import replace
from typing import Any

from airflow_lineage_provider.compat import mask_secret
from airflow_lineage_provider.connections.backend import read_backend
from airflow_lineage_provider.connections.lookup import get_connection
from airflow_lineage_provider.delivery.targets.atlan.client import DEFAULT_RATE, MAX_BATCH_SIZE, AtlanClient
from airflow_lineage_provider.delivery.targets.openlineage.backend import HttpBackend
from airflow_lineage_provider.errors import LineageError

TENANT_RATE = 400
"""Requests a minute, for all of a tenant's clients together."""
TIMEOUT = 120


def atlan_client(conn_id: str | None) -> AtlanClient:
    """From the same connection that can deliver events to Atlan, or else from the variables of its SDK."""
    if not conn_id:
        return AtlanClient(_from_variables())
    backend, extra = read_backend(conn_id), get_connection(conn_id).extra_dejson
    if not backend.token:
        raise LineageError(f"The connection {conn_id!r} needs Atlan's API key as its password, and no login.")
    return AtlanClient(
        backend if "timeout" in extra else replace(backend, timeout=TIMEOUT),
        _number(conn_id, extra, "requests_per_minute", DEFAULT_RATE, TENANT_RATE),
        _number(conn_id, extra, "batch_size", MAX_BATCH_SIZE, MAX_BATCH_SIZE),
    )


def _from_variables() -> HttpBackend:
    url, key = (os.environ.get(name, "").strip() for name in ("ATLAN_BASE_URL", "ATLAN_API_KEY"))
    if not (url and key):
        raise LineageError("Name Atlan's Airflow connection, or set ATLAN_BASE_URL and ATLAN_API_KEY.")
    mask_secret(key)
    if not (key.isascii() and key.isprintable()):
        raise LineageError("ATLAN_API_KEY has a character that cannot go in an HTTP header.")
    if "@" in url or not url.startswith(("https://", "http://")):
        raise LineageError("ATLAN_BASE_URL must look like https://tenant.atlan.com.")
    return HttpBackend(url.rstrip("/"), token=key, timeout=TIMEOUT)


def _number(conn_id: str, extra: dict[str, Any], name: str, default: int, most: int) -> int:
    value = str(extra.get(name, default)).strip()
    if not (value.isdecimal() and 1 <= int(value) <= most):
        raise LineageError(
            f"The connection {conn_id!r} has the {name} {value!r}. Use a whole number from 1 to {most}."
        )
    return int(value)
