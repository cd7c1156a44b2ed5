"""A wheel of this checkout, on Airflow 3.0."""

import json
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.deployment.installation import ACCOUNT, Installation, account, uv
from tests.support.api_server import api_server
from tests.support.services import ROOT

pytestmark = pytest.mark.newest

PACKAGE = "airflow_lineage_provider"
EXTRAS = {
    "catalog export --catalog postgresql://127.0.0.1:9/lineage": "postgres",
    "catalog sync acceldata --conn-id backend": "acceldata",
    "catalog sync glue --connection glue": "amazon",
    "catalog sync iceberg --connection lakehouse": "iceberg",
    "catalog sync s3 --connection lake --prefix s3://lake/raw/": "amazon",
    "catalog sync sql --connection shop --conn-id postgres": "postgres",
    "catalog sync sql --connection shop --conn-id redshift": "amazon",
    "load s3://lake/lineage.csv --instance-id etl --events sent.jsonl": "amazon",
    # The configured transport is Kafka.
    "load demo/dags/data/crm.csv --instance-id etl": "kafka",
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of a source distribution, so a file that either leaves out is missed."""
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--out-dir", folder, "--python", sys.executable, cwd=ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory, wheel):
    return Installation(tmp_path_factory.mktemp("wheel"), wheel, "3.0.6")


@pytest.fixture(scope="module")
def without_extras(installed):
    answers = installed.folder / "answers.json"
    installed.run("python", Path(__file__).with_name("without_extras.py"), answers, *EXTRAS)
    return json.loads(answers.read_text())


def test_it_holds_every_file_of_the_package_and_the_examples(wheel):
    expected = {
        str(file.relative_to(ROOT)).removeprefix(f"{PACKAGE}/")
        for folder in (PACKAGE, "example_dags")
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert {"py.typed", "events/FindingsRunFacet.json", "report/html/assets/page.html"} < expected
    with ZipFile(wheel) as archive:
        held = {name.removeprefix(f"{PACKAGE}/") for name in archive.namelist() if ".dist-info/" not in name}
    assert held == expected


def test_the_demo_runs(installed):
    assert account(installed.demo) == ACCOUNT
    assert "datasets.redshift(" in Path(installed.demo["report"]).read_text()


@pytest.mark.parametrize(("command", "extra"), EXTRAS.items())
def test_a_command_names_the_extra_that_it_lacks(without_extras, command, extra):
    code, error = without_extras["commands"][command]
    assert code == 2
    assert f"'{extra}' extra" in error.splitlines()[-1]


def test_the_receivers_task_names_the_extra_that_it_lacks(without_extras):
    assert "airflow-lineage-provider[kafka]" in without_extras["receiver"]


def test_every_example_imports_but_the_one_whose_operator_extends_sparks(without_extras):
    failures = dict(without_extras["examples"])
    assert failures.keys() == {file.name for file in (ROOT / "example_dags").glob("*.py")}
    assert "airflow-lineage-provider[spark]" in failures.pop("spark_job.py")
    assert set(failures.values()) == {None}


def test_the_plugin_loads_without_its_page_and_its_link(installed):
    # On this version, `dags test` does not store the DAG.
    assert installed.airflow.cli("dags", "reserialize").returncode == 0
    with api_server(installed.airflow) as server:
        get, api = server.session().get, f"{server.url}/api/v2"
        plugins = {plugin["name"]: plugin for plugin in get(f"{api}/plugins").json()["plugins"]}
        assert (len(plugins[PACKAGE]["listeners"]), plugins[PACKAGE]["fastapi_apps"]) == (1, [])
        assert get(f"{api}/dags/lineage_orders/tasks/preflight").json()["extra_links"] == []
    assert "Traceback" not in server.log.read_text()
