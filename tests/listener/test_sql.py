"""One real run of dags/sql.py on PostgreSQL, whose default schema is not `public`."""

import json
from pathlib import Path

import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.model import Column, Connection
from airflow_lineage_provider.validation import Policy, check_columns
from tests.support.postgres import sql

TABLES = """
CREATE SCHEMA raw; CREATE SCHEMA mart;
CREATE TABLE raw.orders (id int, customer int, total numeric, day text);
CREATE TABLE raw.customers (id int, name text);
CREATE TABLE mart.orders (order_id int, gross numeric);
CREATE TABLE mart.spend (who text, amount numeric);
CREATE TABLE mart.people (person int, label text);
"""
DEFINITIONS = """
CREATE FUNCTION mart.fill(since date) RETURNS void LANGUAGE plpgsql AS $$
BEGIN INSERT INTO mart.spend (who) SELECT name || since FROM raw.customers; END $$;
CREATE MATERIALIZED VIEW mart.names AS SELECT name FROM raw.customers;
"""
STAR = {"people.person < raw.customers.id IDENTITY", "people.label < raw.customers.name IDENTITY"}
RIGHT = {
    "listed": {
        "orders.gross < raw.orders.total TRANSFORMATION",
        "orders.order_id < raw.orders.id IDENTITY",
        "orders. < raw.orders.day FILTER",
    },
    "cte": {
        "spend.who < raw.customers.name IDENTITY",
        "spend.amount < raw.orders.total AGGREGATION",
        "spend. < raw.orders.customer GROUP_BY",
        "spend. < raw.orders.customer JOIN",
        "spend. < raw.customers.id JOIN",
    },
    "star": STAR,
    "merge": {
        "orders.gross < raw.orders.total IDENTITY",
        "orders.order_id < raw.orders.id IDENTITY",
        "orders. < raw.orders.id JOIN",
        "orders. < mart.orders.order_id JOIN",
    },
    "update": {
        "people.label < raw.customers.name TRANSFORMATION",
        "people. < raw.customers.id FILTER",
        "people. < mart.people.person FILTER",
    },
    "script": {
        "made.key < raw.orders.id IDENTITY",
        "orders.order_id < raw.orders.id IDENTITY",
        "orders.gross < raw.orders.total IDENTITY",
    },
}


@pytest.fixture(scope="module")
def run(new_airflow, new_database):
    url, airflow = new_database(), new_airflow()
    address, _, database = url.partition("@")[2].partition("/")
    sql(url, f"{TABLES} {DEFINITIONS} ALTER DATABASE {database} SET search_path = raw")
    (airflow.home / "definitions.sql").write_text(DEFINITIONS)
    (airflow.home / "airflow-lineage.toml").write_text('definitions = ["definitions.sql"]')
    location = str(airflow.home / "lineage_catalog.db")
    columns = {
        # The oldest Airflow misses a table inside a CTE, and so does not ask for its schema.
        f"{database}.raw.orders": list(
            map(Column, ("id", "customer", "total", "day"), ("int4", "int4", "numeric", "text"))
        ),
        f"{database}.raw.customers": [Column("id", "int4"), Column("name", "text")],
        f"{database}.mart.people": [Column("person", "int4"), Column("label", "text")],
    }
    with Catalog(location, create=True) as catalog:
        catalog.inventory.replace(
            Connection("shop", "postgres", f"postgres://{address}"), columns, columns.items()
        )
    source = Path(__file__).with_name("dags") / "sql.py"
    run = airflow.run("sql", source, AIRFLOW_CONN_STORE=url.replace("postgresql://", "postgres://"))
    assert set(run.states.values()) == {"success"}, run.log
    assert "airflow-lineage-provider failed" not in run.log
    with Catalog(location) as catalog:
        run.recorded = {job.task: job for job in catalog.graph().tasks()}
    return run


def edges(event):
    return {
        f"{output['name'].split('.')[-1]}.{column} < {source['name'].partition('.')[2]}.{source['field']} "
        + how["subtype"]
        for output in event["outputs"]
        if (facet := output["facets"].get("columnLineage"))
        for column, sources in (
            *((name, each["inputFields"]) for name, each in facet["fields"].items()),
            ("", facet.get("dataset", [])),
        )
        for source in sources
        for how in source["transformations"]
    }


def findings(event):
    facet = event["run"]["facets"].get("lineageProvider_findings", {})
    return {(each["code"], each["repaired"]) for each in facet.get("findings", [])}


@pytest.mark.parametrize("event_type", ["START", "COMPLETE"])
@pytest.mark.parametrize("task", RIGHT)
def test_repair_emits_the_right_columns_with_the_schemas_that_they_need(run, task, event_type):
    event = run.event(task, event_type)
    assert edges(event) == RIGHT[task]
    for each in event["inputs"] + event["outputs"]:
        types = {field["type"] for field in each["facets"].get("schema", {}).get("fields", ())}
        assert types <= {"int4", "numeric", "text"}
        # Nothing knows the types of a table that is yet to be made.
        assert types or (task, event_type) == ("script", "START")
    if event_type == "COMPLETE":
        assert list(check_columns(event["inputs"], event["outputs"], Policy())) == []
    assert all(repaired for _, repaired in findings(event))


@pytest.mark.parametrize(
    ("task", "edge"),
    [
        ("function", "spend.who < raw.customers.name TRANSFORMATION"),
        ("refresh", "names.name < raw.customers.name IDENTITY"),
        ("own", "people.label < raw.customers.name IDENTITY"),
    ],
)
def test_what_airflow_cannot_see_reaches_the_event_with_its_columns(run, task, edge):
    event = run.event(task, "COMPLETE")
    assert [each["name"].partition(".")[2] for each in event["inputs"]] == ["raw.customers"]
    assert edges(event) == {edge}


def test_warn_reports_wrong_and_missing_columns_and_leaves_the_event(run):
    event = run.event("warned", "COMPLETE")
    assert {("sql-columns-wrong", False), ("sql-columns-missing", False)} <= findings(event)
    assert "gross" not in event["outputs"][0]["facets"]["columnLineage"]["fields"]
    assert findings(run.event("warned_star", "COMPLETE")) == {("sql-columns-missing", False)}
    assert run.log.count("sql.warned_star  outputs[0]  warning  sql-columns-missing") == 1


def test_dynamic_sql_is_reported_as_unknown(run):
    event = run.event("dynamic", "COMPLETE")
    assert ("sql-unknown", False) in findings(event)
    assert event["inputs"] == event["outputs"] == []


def test_a_task_does_not_inherit_an_earlier_tasks_hook_lineage_under_dags_test(run):
    own = [each for each in run.events if each["job"]["name"].startswith("sql.after_hook")]
    assert [(each["job"]["name"], each["inputs"], each["outputs"]) for each in own] == [
        ("sql.after_hook", [], [])
    ] * 2


def test_a_hooks_query_gets_its_schemas_from_the_catalog(run):
    queries = [each for each in run.events if each["job"]["name"] == "sql.hook.query.1"]
    if not queries:
        assert "mart.people" not in json.dumps(run.event("hook", "COMPLETE")["outputs"])
    for event in queries:
        assert edges(event) == STAR
        assert [each["type"] for each in event["inputs"][0]["facets"]["schema"]["fields"]] == [
            "int4",
            "text",
        ]


@pytest.mark.parametrize("task", ["listed", "warned"])
def test_the_right_columns_are_recorded_in_either_mode(run, task):
    recorded = {(edge.source_column, edge.target_column) for edge in run.recorded[task].columns}
    assert recorded == {("total", "gross"), ("id", "order_id"), ("day", "")}


def test_a_silenced_finding_is_not_reported_and_the_record_says_so(run):
    assert findings(run.event("silenced", "COMPLETE")) == set()
    job = run.recorded["silenced"]
    assert (job.silenced, job.exempt) == (("sql-columns-missing",), "a trial")


def test_a_task_without_sql_imports_only_what_it_needs(run):
    """Each task is a new process, so each pays for every import."""
    own = (
        "sql dbt datasets rule_templates capture.statements catalog.facade extraction.entries "
        "extraction.shell extraction.templates extraction.extractors.methods"
    )
    unwanted = {"sqlglot", "tree_sitter", *(f"airflow_lineage_provider.{each}" for each in own.split())}
    assert "airflow_lineage_provider.listener.recording" in run.xcoms["before"]
    assert unwanted.intersection(run.xcoms["before"]) == set()
