import subprocess

import pytest

from tests.support.cli import COMMAND
from tests.support.postgres import PASSWORD


@pytest.fixture
def file(tmp_path):
    (tmp_path / "catalog.yaml").write_text("connections: [{name: etl, type: custom}]")
    return tmp_path / "catalog.yaml"


def test_the_default_is_a_file_in_airflows_home(cli, file, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path / "home"))
    assert cli("catalog", "import", file).code == 0
    assert (tmp_path / "home" / "lineage_catalog.db").exists()


def test_a_connection_names_the_catalog(cli, file, postgres_url, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_LINEAGE", f"{postgres_url}?sslmode=disable")
    imported = cli("catalog", "import", file, "--catalog-conn-id", "lineage")
    assert PASSWORD not in str(imported)
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__CATALOG_CONN_ID", "lineage")
    assert cli("catalog", "export").json == cli("catalog", "export", "--catalog", postgres_url).json
    assert cli("catalog", "export").json["connections"] == [{"name": "etl", "type": "custom"}]


def test_a_connection_of_another_type_is_refused(cli, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_LINEAGE", "mysql://db/lineage")
    assert "needs postgres or sqlite" in cli("catalog", "export", "--catalog-conn-id", "lineage").err


def test_a_catalog_file_is_not_a_database(cli, file):
    assert "catalog import` first" in cli("catalog", "export", "--catalog", file).err


def test_a_mistyped_connection_in_a_new_airflow_home(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    command = [COMMAND, "catalog", "export", "--catalog-conn-id", "typo"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert "no connection 'typo'" in result.stderr
    assert "Traceback" not in result.stderr
