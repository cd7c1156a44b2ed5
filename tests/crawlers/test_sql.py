"""On real PostgreSQL and SQLite, through Airflow's hooks."""

import json
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import psycopg2
import pytest
from sqlalchemy import Integer, create_engine

from airflow_lineage_provider.connections.sql import sql_database
from airflow_lineage_provider.crawlers import postgres, sql
from airflow_lineage_provider.crawlers.selection import Selection
from airflow_lineage_provider.crawlers.sync import sync as run_sync

SQL = ("sql", "--connection", "dwh", "--conn-id", "dwh")
ENDPOINT = "etl.abc123.eu-west-1.redshift.amazonaws.com"


def crawled(sync, database, namespace, *exclude):
    return run_sync(sync.location, sql.crawl(database, "dwh", namespace, Selection(exclude=exclude))).synced[
        0
    ]


class SqlContext:
    def __init__(self, url, monkeypatch):
        self.url, self.monkeypatch = url, monkeypatch
        parts = urlsplit(url)
        self.name, self.port, self.password = parts.path[1:], parts.port, parts.password
        self.connect()

    def connect(self, **changes):
        fields = {"host": "127.0.0.1", "port": self.port, "schema": self.name, "login": "postgres"}
        connection = {"conn_type": "postgres", "password": self.password} | fields | changes
        self.monkeypatch.setenv("AIRFLOW_CONN_DWH", json.dumps(connection))

    def run(self, statements):
        with closing(psycopg2.connect(self.url)) as connection, connection:
            connection.cursor().execute(statements)


@pytest.fixture
def warehouse(postgres_url, monkeypatch):
    warehouse = SqlContext(postgres_url, monkeypatch)
    warehouse.run("CREATE TABLE orders (id int PRIMARY KEY)")
    return warehouse


def test_every_kind_of_table_and_view_is_listed_and_nothing_else(warehouse, sync, monkeypatch):
    monkeypatch.setattr(postgres, "PAGE_SIZE", 7)
    warehouse.run("""
        CREATE SCHEMA sys; CREATE TABLE sys."Order Lines" (id serial);
        CREATE VIEW recent AS SELECT * FROM orders; CREATE MATERIALIZED VIEW totals AS SELECT 1;
        CREATE TABLE events (day int) PARTITION BY LIST (day);
    """)
    sync.ok(*SQL)
    names = ["public.events", "public.orders", "public.recent", "public.totals", "sys.Order Lines"]
    assert sync.assets == {"dwh": [f"{warehouse.name}.{name}" for name in names]}


def test_namespace_and_names_are_what_the_sql_operator_emits(warehouse, sync):
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

    warehouse.run("CREATE SCHEMA mart; CREATE TABLE mart.copy (id int)")
    task = SQLExecuteQueryOperator(
        task_id="t", conn_id="dwh", sql="INSERT INTO mart.copy SELECT * FROM orders"
    )
    lineage = task.get_openlineage_facets_on_start()
    sync.ok(*SQL)
    connection = sync.connections["dwh"]
    assert connection.type == "postgres"
    assert [(connection.namespace, name) for name in sync.assets["dwh"]] == [
        (dataset.namespace, dataset.name) for dataset in lineage.outputs + lineage.inputs
    ]


def test_patterns_narrow_it_and_the_namespace_can_be_given(warehouse, sync):
    warehouse.run("CREATE SCHEMA hr; CREATE TABLE hr.pay (); CREATE TABLE tmp_1 ()")
    sync.ok(*SQL, "--include=*.public.*", "--exclude=*.tmp_*", "--namespace=postgres://primary:5432")
    assert sync.assets == {"dwh": [f"{warehouse.name}.public.orders"]}
    assert sync.connections["dwh"].namespace == "postgres://primary:5432"


def test_redshift_gets_a_url_that_links_and_its_external_tables(warehouse, sync, cli, tmp_path, monkeypatch):
    """PostgreSQL plays Redshift. With `hostaddr`, the driver never looks the endpoint up."""
    monkeypatch.setenv("AIRFLOW_CONN_AWS_DEFAULT", "aws://?region_name=eu-west-1")
    warehouse.connect(host=ENDPOINT, extra={"redshift": True, "hostaddr": "127.0.0.1"})
    warehouse.run(
        "CREATE VIEW svv_tables (table_catalog, table_schema, table_name) "
        "AS VALUES ('x', 'spectrum', 'clicks')"
    )
    sync.ok(*SQL, "--exclude=*.svv_tables")
    url = f"jdbc:redshift://{ENDPOINT}:{warehouse.port}/{warehouse.name}"
    assert sync.connections["dwh"].properties == {"redshift.url": url}
    namespace = f"redshift://etl.eu-west-1:{warehouse.port}"
    emitted = [{"namespace": namespace, "name": name} for name in ("public.orders", "spectrum.clicks")]
    (tmp_path / "datasets.json").write_text(json.dumps(emitted))
    checked = cli("check", tmp_path / "datasets.json", "--catalog", sync.location, "--format", "json").json
    assert [each["link"]["status"] for each in checked["datasets"]] == ["linked", "linked"]


IAM = {"iam": True, "cluster_identifier": "etl"}
SERVERLESS = "wg.123456789012.eu-west-1.redshift-serverless.amazonaws.com"


@pytest.mark.parametrize(
    ("fields", "namespace", "url"),
    [
        ({"host": ENDPOINT}, "etl.eu-west-1:5439", f"{ENDPOINT}:5439"),
        ({"host": SERVERLESS, "port": 5440}, "wg.eu-west-1:5440", f"{SERVERLESS}:5440"),
        ({"host": "dwh.example.com"}, "dwh.example.com:5439", "dwh.example.com:5439"),
        ({"extra": IAM}, "etl.eu-west-1:5439", None),
        ({"host": "127.0.0.1", "extra": IAM}, "etl.eu-west-1:5439", None),
    ],
)
def test_the_url_of_the_amazon_providers_redshift_connection(monkeypatch, fields, namespace, url):
    """Describing a connection does not connect."""
    monkeypatch.setenv("AIRFLOW_CONN_AWS_DEFAULT", "aws://?region_name=eu-west-1")
    monkeypatch.setenv("AIRFLOW_CONN_DWH", json.dumps({"conn_type": "redshift", "schema": "prod"} | fields))
    database, emitted = sql_database("dwh")
    connection = sql.describe(database, "dwh", emitted)
    assert (connection.type, connection.namespace) == ("redshift", f"redshift://{namespace}")
    assert connection.properties == ({"redshift.url": f"jdbc:redshift://{url}/prod"} if url else {})
    assert connection.unknown_properties == (() if url else ("redshift.url",))


@pytest.mark.parametrize(
    ("namespace", "has_database"),
    [("trino://db:8080", True), ("snowflake://acme-prod", True), ("mysql://db:3306", False)],
)
def test_other_databases_are_read_from_the_information_schema(warehouse, sync, namespace, has_database):
    database = sql.SqlSource(
        namespace.partition(":")[0], lambda: psycopg2.connect(warehouse.url), engine=None
    )
    warehouse.run('CREATE VIEW recent AS SELECT 1 AS one, id AS "No" FROM orders')
    synced = crawled(sync, database, namespace, "*pg_catalog*")
    prefix = f"{warehouse.name}.public" if has_database else "public"
    assert sync.columns("dwh") == {
        f"{prefix}.orders": [("id", "integer")],
        f"{prefix}.recent": [("one", "integer"), ("No", "integer")],
    }
    if namespace.startswith("trino"):
        assert "the whole name of orders is not known" in synced.warnings[0]
    else:
        assert sync.views == {f"{prefix}.recent": [f"{prefix}.orders.id > No"]}


def test_a_database_with_no_information_schema_is_reflected(tmp_path, sync):
    file = tmp_path / "shop.db"
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(
            "CREATE TABLE orders (id int); CREATE VIEW recent (no) AS SELECT * FROM orders"
        )
    database = sql.SqlSource(
        "sqlite", lambda: sqlite3.connect(file), lambda: create_engine(f"sqlite:///{file}")
    )
    assert crawled(sync, database, "sqlite://shop").connection.type == "custom"
    assert sync.columns("dwh") == {"main.orders": [("id", "INTEGER")], "main.recent": [("no", "INTEGER")]}
    assert sync.views == {"main.recent": ["main.orders.id > no"]}


def test_bigquery_lists_a_table_with_its_dataset_which_is_not_added_again(tmp_path, sync):
    """SQLite's dialect is made to answer as sqlalchemy-bigquery does."""
    engine = create_engine("sqlite://")
    fields = [{"name": name, "type": Integer()} for name in ("id", "buyer", "buyer.id")]
    vars(engine.dialect).update(
        name="bigquery",
        project_id="acme",
        get_schema_names=lambda *_, **__: ["sales"],
        get_table_names=lambda *_, **__: ["sales.orders"],
        get_view_names=lambda *_, **__: ["sales.recent"],
        get_columns=lambda *_, **__: fields,
        get_view_definition=lambda *_, **__: "SELECT * FROM `acme.sales.orders`",
    )
    crawled(sync, sql.SqlSource("bigquery", lambda: sqlite3.connect(":memory:"), lambda: engine), "bigquery")
    assert sync.assets == {"dwh": ["acme.sales.orders", "acme.sales.recent"]}
    assert sync.views == {
        "acme.sales.recent": ["acme.sales.orders.buyer > buyer", "acme.sales.orders.id > id"]
    }


def test_columns_come_in_their_order_with_types_and_the_defaults(warehouse, sync, cli, tmp_path):
    warehouse.run("""
        CREATE SCHEMA mart; CREATE TABLE mart.daily (gone int, "No" bigint, amount numeric(9, 2));
        ALTER TABLE mart.daily DROP gone; ALTER TABLE orders ADD total text[];
    """)
    report = sync.ok("sql", "--connection", "shop", "--conn-id", "dwh")["shop"]
    assert (report["columns"], report["warnings"]) == (4, [])
    assert sync.columns("shop") == {
        f"{warehouse.name}.mart.daily": [("No", "int8"), ("amount", "numeric")],
        f"{warehouse.name}.public.orders": [("id", "int4"), ("total", "_text")],
    }
    assert sync.connections["shop"].airflow_conn_ids == ("dwh",)
    (tmp_path / "a.sql").write_text("INSERT INTO mart.daily SELECT * FROM orders")
    read = cli(
        "sql", tmp_path / "a.sql", "--connection=shop", "--catalog", sync.location, "--format=json"
    ).json
    assert read["inputs"] == [f"{warehouse.name}.public.orders"]
    assert [(e["source_column"], e["target_column"]) for e in read["columns"]] == [
        ("id", "No"),
        ("total", "amount"),
    ]


def test_views_carry_a_chain_and_follow_the_database(warehouse, sync, cli):
    warehouse.run("""
        CREATE SCHEMA mart; ALTER TABLE orders ADD total int, ADD paid bool;
        CREATE VIEW mart.paid (no, amount) AS SELECT id, total FROM orders WHERE paid;
        CREATE MATERIALIZED VIEW mart.revenue AS SELECT sum(amount) FROM mart.paid;
    """)
    orders, paid, revenue = (f"{warehouse.name}.{n}" for n in ("public.orders", "mart.paid", "mart.revenue"))
    assert sync.ok(*SQL)["dwh"]["views"] == 2
    assert sync.views == {
        paid: [f"{orders}.id > no", f"{orders}.paid >", f"{orders}.total > amount"],
        revenue: [f"{paid}.amount > sum"],
    }
    impact = cli("impact", orders, "--column=total", "--catalog", sync.location, "--format=json").json
    assert [(each["name"], each["columns"]) for each in impact["datasets"]] == [
        (paid, ["amount"]),
        (revenue, ["sum"]),
    ]
    assert {each["origin"] for each in impact["jobs"]} == {"view"}

    warehouse.run("DROP MATERIALIZED VIEW mart.revenue; ALTER VIEW mart.paid RENAME amount TO gross")
    sync.ok(*SQL)
    assert sync.views == {paid: [f"{orders}.id > no", f"{orders}.paid >", f"{orders}.total > gross"]}


def test_a_wrong_password_is_reported_and_not_shown(warehouse, sync):
    warehouse.connect(password="wrong-s3cret")
    message = sync.error(*SQL)
    assert "password authentication failed" in message
    assert "s3cret" not in message


@pytest.mark.parametrize("conn_type", ["aws", "no_such_type"])
def test_a_connection_that_is_not_sql(sync, monkeypatch, conn_type):
    monkeypatch.setenv("AIRFLOW_CONN_DWH", json.dumps({"conn_type": conn_type}))
    assert f"type '{conn_type}', which has no SQL hook" in sync.error(*SQL)
