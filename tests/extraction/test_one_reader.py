"""One DAG is given to the commands, `testing`, the pre-flight task and the listener. They must agree."""

import re

import pytest

from airflow_lineage_provider import api
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.testing import assert_valid_lineage
from tests.support.postgres import sql

DAG = """
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG, task
from airflow_lineage_provider.operators import CorrelationCheckOperator

COPY = "INSERT INTO {{ var.value.layer }}.totals (n) SELECT id FROM raw.{{ params.table }}"

def body(): ...

with DAG("agreed", schedule=None, params={"table": "orders"}, default_args={"conn_id": "shop"}):
    CorrelationCheckOperator(task_id="preflight", on_failure="warn")
    for name, arguments in {
        "declared": {"inlets": [datasets.from_connection("shop", "raw.orders")]},
        "templated": {"outlets": [Dataset("s3://lake", "{{ params.table }}/{{ var.value.layer }}")]},
        "faulty": {"outlets": [Dataset("postgres://elsewhere", "a.b.c")]},
        "silenced": {
            "outlets": [Dataset("mysql://elsewhere", "a.b")],
            "params": {"lineage_ignore": {"missing-port": "it is behind a proxy"}},
        },
    }.items():
        task(task_id=name, **arguments)(body)()
    Sql(task_id="sql", sql=COPY, params={"lineage_mode": "repair"})
    Sql(task_id="both", sql=COPY, params={"lineage_mode": "repair"}, outlets=[Dataset("s3://lake", "extra")])
"""


def edges(jobs, name_of):
    return {
        (job["task"], side, *name_of(each))
        for job in jobs
        for side in ("inputs", "outputs")
        for each in job[side]
    }


def named(dataset):
    return dataset["namespace"], dataset["name"]


def of_check(document):
    datasets = document["datasets"]
    findings = {
        (place["task"], finding["code"])
        for each in datasets
        for finding in each["findings"]
        for place in each["places"]
    }
    return edges(document["jobs"], lambda index: named(datasets[index])), findings


@pytest.mark.parametrize("keeps_declared", [True, False])
def test_every_reader_gives_the_same_datasets_and_findings(
    airflow, postgres_url, monkeypatch, keeps_declared
):
    sql(postgres_url, "CREATE SCHEMA raw; CREATE SCHEMA mart; CREATE TABLE raw.orders (id int)")
    sql(postgres_url, "CREATE TABLE mart.totals (n int)")
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", postgres_url.replace("postgresql://", "postgres://"))
    monkeypatch.setenv("AIRFLOW_VAR_LAYER", "mart")
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__KEEP_DECLARED", str(keeps_declared))
    location = str(airflow.home / "lineage_catalog.db")
    Catalog(location, create=True).database.close()
    run = airflow.run("agreed", DAG)
    assert set(run.states.values()) == {"success"}, run.log

    server, _, database = postgres_url.partition("@")[2].partition("/")
    orders, totals = (
        (f"postgres://{server}", f"{database}.{table}") for table in ("raw.orders", "mart.totals")
    )
    right = {
        ("declared", "inputs", *orders),
        ("templated", "outputs", "s3://lake", "orders/mart"),
        ("faulty", "outputs", "postgres://elsewhere", "a.b.c"),
        ("silenced", "outputs", "mysql://elsewhere", "a.b"),
        *((task, *edge) for task in ("sql", "both") for edge in (("inputs", *orders), ("outputs", *totals))),
        *[("both", "outputs", "s3://lake", "extra")] * keeps_declared,
    }
    findings = {("faulty", "missing-port")}

    from_files = api.coverage(airflow.dags).json()["tasks"]
    from_runs = api.coverage(catalog=location).json()["tasks"]
    assert edges(from_files, named) == edges(from_runs, named) == right
    assert [each["known_by"] for each in from_files] == [each["known_by"] for each in from_runs]
    assert of_check(api.check(dags=airflow.dags).json()) == (right, findings)
    with Catalog(location) as catalog:
        assert of_check(catalog.history.activity("check")[0].result) == (right, findings)
    recorded = api.findings(catalog=location).json()["findings"]
    assert {
        (each["task"], each["code"]) for each in recorded if not each["code"].startswith("sql-")
    } == findings
    with pytest.raises(AssertionError) as raised:
        assert_valid_lineage(airflow.dags, strict=True)
    assert set(re.findall(r"agreed\.(\w+) .*\n  warning  (\S+)", str(raised.value))) == findings
