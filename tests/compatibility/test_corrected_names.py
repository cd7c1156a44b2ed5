"""Names that were corrected after 0.1.0. That release loaded corrected_names/mappings.csv into catalog.db."""

import json
import shutil
from pathlib import Path

import pytest

from airflow_lineage_provider import datasets
from tests.support.mappings import counts
from tests.support.spec import names, read_events
from tests.support.stores import identity

ROWS = 13
ORDERS = {"database": "shop", "schema": "app", "table": "orders"}


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("corrected_names"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda *args: cli(*args, "--catalog", "catalog.db", "--format", "json").json


def load(run, instance="finance"):
    return run("load", "mappings.csv", "--instance-id", instance, "--events", "sent.jsonl")


def test_a_stored_load_neither_deprecates_nor_doubles_its_processes(run):
    before = run("catalog", "export")
    result = load(run)
    assert (counts(result), result["events"]["sent"]) == ((0, 0, ROWS, 0), 0)
    assert run("catalog", "export") == before
    assert "'snowflake://xy12345' is kept" in str(result["warnings"])


def test_a_new_row_of_a_stored_load_meets_its_other_rows(run):
    with Path("mappings.csv").open("a") as file:
        file.write("Table,snowflake://XY12345,shop,app,orders,Table,postgres://db:5432,shop,mart,more\n")
    assert counts(load(run)) == (1, 0, ROWS, 0)
    assert names(read_events("sent.jsonl")[0]["inputs"]) == [("snowflake://xy12345", "SHOP.APP.ORDERS")]


def test_a_new_instance_gets_the_builders_names_and_keeps_them(run):
    assert counts(load(run, "new")) == (ROWS, 0, 0, 0)
    sent = {name for event in read_events("sent.jsonl") for name in names(event["inputs"])}
    accounts = ("ab67890.eu-west-1", "xy12345", "xy12345.us-east-1")
    assert {each for each in sent if each[0].startswith("snowflake")} == {
        identity(datasets.snowflake(account=account, **ORDERS)) for account in accounts
    }
    assert {("databricks://other", "shop.app.orders"), ("sqlserver://db/sales", "shop.app.orders")} <= sent
    with Path("mappings.csv").open("a") as file:
        file.write("\n")
    assert counts(load(run, "new")) == (0, 0, ROWS, 0)


def test_a_stored_load_and_a_builder_meet_in_the_graph(run):
    built = datasets.snowflake(account="ab67890.eu-west-1", **ORDERS)
    found = run("impact", f"{built.namespace}/{built.name}")
    assert [each["name"] for each in found["datasets"]] == ["shop.mart.copy_0"]


def test_a_builder_still_links_to_a_connection_with_a_short_locator(run):
    built = datasets.snowflake(account="ab67890.eu-west-1", **ORDERS)
    Path("dataset.json").write_text(json.dumps({"namespace": built.namespace, "name": built.name}))
    (entry,) = run("check", "dataset.json")["datasets"]
    assert entry["link"]["asset_uid"] == "warehouse.SHOP.APP.ORDERS"
