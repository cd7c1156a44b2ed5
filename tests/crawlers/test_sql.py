"""On real PostgreSQL and SQLite, through Airflow's hooks."""

import json
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import psycopg2
import pytest
from sqlalchemy import create_engine

from airflow_lineage_provider.connections.sources import sql_database
from airflow_lineage_provider.crawlers import sql

SQL = ("sql", "--connection", "dwh", "--conn-id", "dwh")
ENDPOINT = "etl.abc123.eu-west-1.redshift.amazonaws.com"


class Warehouse:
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
    warehouse = Warehouse(postgres_url, monkeypatch)
    warehouse.run("CREATE TABLE orders (id int PRIMARY KEY)")
    return warehouse


def test_every_kind_of_table_and_view_is_listed_and_nothing_else(warehouse, sync, monkeypatch):
    monkeypatch.setattr(sql, "PAGE_SIZE", 7)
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
def test_other_databases_are_read_from_the_information_schema(warehouse, namespace, has_database):
    database = sql.SqlSource(
        namespace.partition(":")[0], lambda: psycopg2.connect(warehouse.url), engine=None
    )
    (crawl,) = sql.crawl(database, "dwh", namespace)
    names = [name for _, name in crawl.assets if "pg_catalog" not in name]
    assert names == [f"{warehouse.name}.public.orders" if has_database else "public.orders"]


def test_a_database_with_no_information_schema_is_reflected(tmp_path):
    file = tmp_path / "shop.db"
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript("CREATE TABLE orders (id); CREATE VIEW recent AS SELECT 1")
    database = sql.SqlSource(
        "sqlite", lambda: sqlite3.connect(file), lambda: create_engine(f"sqlite:///{file}")
    )
    (crawl,) = sql.crawl(database, "shop", None)
    assert list(crawl.assets) == [("shop", "main.orders"), ("shop", "main.recent")]
    assert crawl.connections[0].type == "custom"


def test_a_wrong_password_is_reported_and_not_shown(warehouse, sync):
    warehouse.connect(password="wrong-s3cret")
    message = sync.error(*SQL)
    assert "password authentication failed" in message
    assert "s3cret" not in message


@pytest.mark.parametrize("conn_type", ["aws", "no_such_type"])
def test_a_connection_that_is_not_sql(sync, monkeypatch, conn_type):
    monkeypatch.setenv("AIRFLOW_CONN_DWH", json.dumps({"conn_type": conn_type}))
    assert f"type '{conn_type}', which has no SQL hook" in sync.error(*SQL)
