import json
import re
from contextlib import closing
from types import SimpleNamespace

import boto3
import psycopg2
import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.compat import DAG, AirflowException
from airflow_lineage_provider.operators import CatalogSyncOperator
from tests.support.services import ROOT

EXAMPLE = ROOT / "example_dags" / "catalog_sync.py"


def put(bucket, objects):
    client = boto3.client("s3")
    client.create_bucket(Bucket=bucket)
    for key, text in objects.items():
        client.put_object(Bucket=bucket, Key=key, Body=text.encode())


def execute(url, statements):
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        connection.cursor().execute(statements)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": "postgres"}, "There is no source 'postgres'"),
        ({"source": "sql", "connection": "dwh"}, "needs `conn_id`"),
        ({"source": "glue", "connection": "lake", "prefix": "s3://lake"}, "no use for `prefix`"),
    ],
)
def test_wrong_arguments_fail_when_the_dag_is_parsed(arguments, message):
    with pytest.raises(ValueError, match=message):
        CatalogSyncOperator(task_id="sync", **arguments)


def test_an_empty_crawl_fails_the_task_until_a_run_forces_it(aws, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_AWS_DEFAULT", "aws://")
    put("lake", {"monday/a.csv": ""})
    location = str(tmp_path / "catalog.db")

    def run(**params):
        task = CatalogSyncOperator(
            task_id="sync",
            dag=DAG("nightly", schedule=None),
            source="s3",
            connection="lake",
            prefix=["s3://lake/{{ values.day }}/"],
            force="{{ values.force }}",
            catalog=location,
        )
        task.render_template_fields({"values": SimpleNamespace(**params)})
        return task.execute({"ti": SimpleNamespace(map_index=-1), "run_id": params["day"]})

    assert run(day="monday", force=False)["connections"][0]["assets"] == 1
    with pytest.raises(AirflowException, match=r"found nothing for 'lake'.*force=True"):
        run(day="tuesday", force=False)
    assert run(day="wednesday", force=True)["connections"][0]["removed"] == 1
    with Catalog(location) as catalog:
        assert catalog.inventory.count("lake") == 0
        refused = {
            each.task.run_id: bool(each.result["refused"]) for each in catalog.history.activity("sync")
        }
    assert refused == {"monday": False, "tuesday": True, "wednesday": False}


def test_the_example_loads_and_then_fails_its_check_on_a_dropped_table(airflow, aws, postgres_url):
    execute(postgres_url, "CREATE DATABASE shop")
    server = postgres_url.rpartition("/")[0]
    execute(f"{server}/shop", "CREATE TABLE orders (); CREATE TABLE refunds (); CREATE TABLE tmp_1 ()")
    put("lake", {"raw/orders.csv": "", "raw/refunds.csv": ""})
    put(
        "lineage-mappings", {"lineage/orders.csv": re.search("```csv\n(.*)```", EXAMPLE.read_text(), re.S)[1]}
    )
    env = {"AIRFLOW_CONN_WAREHOUSE": f"{server}/shop"}

    first = airflow.run("lineage_catalog_sync", EXAMPLE, **env)

    assert set(first.states.values()) == {"success"}, first.log
    assert first.xcoms["sync_warehouse"]["connections"][0]["assets"] == 2
    assert first.xcoms["check"]["linked"] == 4
    load = first.xcoms["load"]
    assert (load["processes"]["created"], load["assets"]["created"], load["skipped"]) == (2, 0, [])
    namespace = f"postgres://{server.rpartition('@')[2]}"
    edges = {
        (event["inputs"][0]["name"], event["outputs"][0]["namespace"], event["outputs"][0]["name"])
        for event in first.events
        if event.get("outputs")
    }
    assert edges == {(f"raw/{name}.csv", namespace, f"shop.public.{name}") for name in ("orders", "refunds")}

    execute(f"{server}/shop", "DROP TABLE refunds")
    second = airflow.run("lineage_catalog_sync", EXAMPLE, **env)

    assert second.states == {
        "sync_warehouse": "success",
        "sync_lake": "success",
        "check": "failed",
        "load": "upstream_failed",
    }
    assert second.xcoms["sync_warehouse"]["connections"][0]["some_removed"] == ["shop.public.refunds"]
    failure = second.event("check", "FAIL")["run"]["facets"]["errorMessage"]["message"]
    assert "shop.public.refunds" in failure
    assert "shop.public.orders" not in failure
    assert re.search(r"crawled .* ago", failure), failure
    assert "pg-s3cret" not in first.log + second.log + json.dumps([first.events, second.events, second.xcoms])
