from pathlib import Path

import pytest

# Imported during a test, Airflow would go on logging to the captured stream of that test.
import airflow_lineage_provider.compat  # noqa: F401
from airflow_lineage_provider.delivery.targets.atlan import client
from tests.delivery.atlan.tenant import CONNECTIONS, ETL, Tenant
from tests.support.backend import serving


@pytest.fixture
def atlan(monkeypatch):
    """A tenant behind the connection `atlan`, for which a minute is short."""
    monkeypatch.setattr(client, "PAUSES", (0, 0, 0, 0))
    monkeypatch.setattr(client, "MINUTE", 0.05)
    with serving(Tenant()) as server:
        monkeypatch.setenv("AIRFLOW_CONN_ATLAN", server.connection())
        yield server


@pytest.fixture
def adopting():
    """The option that every load gets once the catalog has been lost."""
    return []


@pytest.fixture
def push(atlan, load, adopting):
    """Loads rows into Atlan alone. `atlan.requests` then has those of that load."""

    def run(rows, *options, **named):
        atlan.requests.clear()
        options = (*options, *adopting)
        return load(
            rows, "--atlan-conn-id=atlan", f"--connection={ETL}", *options, **{"events": False} | named
        )

    load.connections(*CONNECTIONS)
    return run


@pytest.fixture
def lose_catalog(load, adopting):
    def lose(adopt=True):
        adopting[:] = ["--adopt"] * adopt
        for file in load.folder.glob(f"{Path(load.catalog).name}*"):
            if file.is_file():
                file.unlink()
        load.connections(*CONNECTIONS)

    return lose
