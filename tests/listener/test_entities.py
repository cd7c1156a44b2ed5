"""Airflow's own `Table` and `File` never vanish without a word."""

from pathlib import Path

import pytest

from airflow_lineage_provider import repair, validate
from airflow_lineage_provider.compat import find
from tests.support.spec import names

MODULES = {"core": "airflow.lineage.entities", "compat": "airflow.providers.common.compat.lineage.entities"}
HOMES = [home for home, module in MODULES.items() if find(f"{module}:Table")]
TABLE = ("postgres://db.example.com:5432", "shop.public.orders")
FILE = ("s3://lake", "exports/orders.csv")

pytestmark = pytest.mark.parametrize("home", HOMES)


@pytest.fixture(scope="module")
def run(run_dag):
    return run_dag("entities")


def findings(event):
    return {
        (each["place"], each["code"])
        for each in event["run"]["facets"]["lineageProvider_findings"]["findings"]
    }


def test_warn_reports_the_entities_that_airflow_drops(run, home):
    event = run.event(f"{home}_warn", "COMPLETE")
    # Airflow's OpenLineage provider converts the compat provider's classes alone, where there are any.
    is_converted = home == HOMES[-1]
    dropped = (
        set() if is_converted else {(place, "dropped-by-airflow") for place in ("inlets[0]", "outlets[0]")}
    )
    assert findings(event) == dropped | {("outlets[1]", "not-a-dataset")}
    assert names(event["inputs"] + event["outputs"]) == ([TABLE, FILE] if is_converted else [])


def test_repair_converts_them_with_their_columns_and_owners(run, home):
    event = run.event(f"{home}_repair", "COMPLETE")
    assert (names(event["inputs"]), names(event["outputs"])) == ([TABLE], [FILE])
    facets = event["inputs"][0]["facets"]
    assert [(field["name"], field["type"]) for field in facets["schema"]["fields"]] == [("id", "int")]
    assert [owner["name"] for owner in facets["ownership"]["owners"]] == ["user:Ann <ann@example.com>"]
    assert names(run.event(f"{home}_path", "COMPLETE")["outputs"]) == [("file", "/data/a.csv")]


def test_a_check_of_the_dag_file_knows_them_by_their_real_names(cli, home):
    checked = cli(
        "check", "--dags", Path(__file__).with_name("dags") / "entities.py", "--format", "json"
    ).json
    of_task = [each for each in checked["datasets"] if f"{home}_warn" in str(each["places"])]
    assert {TABLE, FILE} < set(names(of_task))


def test_a_subclass_is_judged_by_its_name_and_loses_its_credentials(home):
    class Report(find(f"{MODULES[home]}:File")):
        pass

    report = Report(url="s3://key:hunter2@lake/exports/orders.csv")
    assert [finding.code for finding in validate(report)] == ["credentials"]
    assert (repair(report).namespace, repair(report).name) == FILE
