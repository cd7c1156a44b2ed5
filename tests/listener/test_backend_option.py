"""One real Airflow run in which the listener and the pre-flight task each have a backend."""

import json

import pytest

from airflow_lineage_provider.operators import CorrelationCheckOperator
from airflow_lineage_provider.producer import FINDINGS_FACET

DAG = """
from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG, task
from airflow_lineage_provider.operators import CorrelationCheckOperator

with DAG("reports", default_args={"catalog": CATALOG, "on_failure": "warn"}):

    @task(outlets=[datasets.s3(bucket="lake", key="daily report.csv"), "s3://lake/dropped"])
    def write(): ...

    write()
    CorrelationCheckOperator(task_id="configured")
    CorrelationCheckOperator(task_id="named", backend="acceldata")
"""


@pytest.fixture(scope="module")
def run(new_airflow):
    airflow = new_airflow()
    (catalog := airflow.home / "catalog.yaml").write_text("connections: []")
    source = f"CATALOG = {str(catalog)!r}{DAG}"
    return airflow.run("reports", source, AIRFLOW__LINEAGE_PROVIDER__BACKEND="datahub")


def test_the_listener_applies_the_backends_rules(run):
    findings = run.event("write", "COMPLETE")["run"]["facets"][FINDINGS_FACET]["findings"]
    assert [each["code"] for each in findings] == ["datahub-drops-dataset", "dropped-by-airflow"]


def test_the_pre_flight_tasks_argument_takes_the_place_of_the_option(run):
    assert "datahub-drops-dataset" in str(run.xcoms["configured"]["failures"])
    assert "datahub" not in str(run.xcoms["named"]["failures"])
    assert "acceldata-file-path" in run.log


def test_a_check_of_the_events_reports_what_the_listener_found(run, cli, tmp_path):
    (file := tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, run.events)))
    problems = cli("check", file, "--format", "json").json["problems"]
    in_tasks = [(each["code"], each["place"]["dag"], each["place"]["task"]) for each in problems]
    assert [each for each in in_tasks if each[1]] == [
        ("datahub-drops-dataset", "reports", "write"),
        ("dropped-by-airflow", "reports", "write"),
    ]


def test_an_unknown_backend_is_refused_when_the_dag_is_parsed():
    with pytest.raises(ValueError, match="use one of marquez, datahub"):
        CorrelationCheckOperator(task_id="preflight", backend="collibra")
