"""The `lineage_backend` connection type."""

import json
from typing import Any

from airflow_lineage_provider.compat import BaseHook
from airflow_lineage_provider.connections.backend import read_backend
from airflow_lineage_provider.delivery.targets.openlineage.backend import DEFAULT_PATH, HttpBackend


class LineageBackendHook(BaseHook):
    """An OpenLineage HTTP backend: Marquez, DataHub, Acceldata, Atlan or any other.

    The password is a bearer token. With a login, the two are Acceldata's access key and secret key.
    The extras are `path`, `ca_file` and `timeout`.
    """

    conn_name_attr = "conn_id"
    default_conn_name = "lineage_backend_default"
    conn_type = "lineage_backend"
    hook_name = "OpenLineage backend"

    def __init__(self, conn_id: str = default_conn_name) -> None:
        super().__init__()
        self.conn_id = conn_id

    @classmethod
    def get_ui_field_behaviour(cls) -> dict[str, Any]:
        return {
            "hidden_fields": [],
            "relabeling": {
                "schema": "Scheme",
                "login": "Access key (Acceldata only)",
                "password": "Bearer token, or Acceldata's secret key",
            },
            "placeholders": {
                "host": "marquez.example.com",
                "schema": "https",
                "extra": json.dumps({"path": DEFAULT_PATH, "ca_file": "/etc/ssl/private-ca.pem"}),
            },
        }

    def get_conn(self) -> HttpBackend:
        return read_backend(self.conn_id)
