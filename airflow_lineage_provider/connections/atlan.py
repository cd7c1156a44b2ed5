"""Connects to Atlan."""

import os

from airflow_lineage_provider.connections.backend import read_backend
from airflow_lineage_provider.errors import LineageError, needs_extra

with needs_extra("atlan", "Reading Atlan"):
    from pyatlan.client.atlan import AtlanClient


def atlan_client(conn_id: str | None) -> AtlanClient:
    """From the same connection that can deliver events to Atlan, or else from the SDK's variables."""
    if not conn_id:
        if not os.environ.get("ATLAN_BASE_URL"):
            raise LineageError("Name Atlan's Airflow connection, or set ATLAN_BASE_URL and ATLAN_API_KEY.")
        return AtlanClient()  # type: ignore[no-untyped-call]
    backend = read_backend(conn_id)
    if not backend.token:
        raise LineageError(f"The connection {conn_id!r} needs Atlan's API key as its password, and no login.")
    tls = {"verify": backend.ca_file} if backend.ca_file else {}
    return AtlanClient(base_url=backend.origin, api_key=backend.token, **tls)  # type: ignore[no-untyped-call]
