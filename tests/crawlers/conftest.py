import ssl
from dataclasses import dataclass
from typing import Any

import pytest
import trustme

# Imported during a test, Airflow would go on logging to the captured stream of that test.
import airflow_lineage_provider.compat  # noqa: F401
from airflow_lineage_provider.catalog import Catalog


@dataclass
class Syncing:
    """Runs `airflow-lineage catalog sync` on one catalog, and reads that catalog back."""

    cli: Any
    location: str

    def __call__(self, *args):
        return self.cli("catalog", "sync", *args, "--catalog", self.location)

    def ok(self, *args):
        """The reports of a sync that must succeed, by connection."""
        result = self(*args, "--format", "json")
        assert result.code == 0, result.out + result.err
        return {connection["name"]: connection for connection in result.json["connections"]}

    def error(self, *args):
        result = self(*args)
        assert (result.code, result.out) == (2, "")
        assert "Traceback" not in result.err
        return result.err

    @property
    def connections(self):
        with Catalog(self.location) as catalog:
            return {connection.name: connection for connection in catalog.inventory.connections()}

    @property
    def assets(self):
        with Catalog(self.location) as catalog:
            return {
                each.name: list(catalog.inventory.assets(each.name))
                for each in catalog.inventory.connections()
            }

    def columns(self, connection):
        with Catalog(self.location) as catalog:
            return {
                asset: [(column.name, column.type) for column in columns]
                for asset, columns in catalog.inventory.columns(connection)
            }

    @property
    def views(self):
        """Each view's column edges, as `source.column > column`."""
        jobs = self.cli("catalog", "export", "--catalog", self.location, "--format", "json").json["jobs"]
        return {
            job["name"]: sorted(
                f"{edge['source']['name']}.{edge['source_column']} > {edge['target_column']}".strip()
                for edge in job["columns"]
            )
            for job in jobs
            if job["origin"] == "view"
        }


@pytest.fixture
def sync(cli, tmp_path):
    return Syncing(cli, str(tmp_path / "catalog.db"))


@pytest.fixture
def private_ca(tmp_path):
    """A server's TLS context, and the file of the CA that signed it."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return context, str(tmp_path / "ca.pem")
