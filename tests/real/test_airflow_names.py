"""Airflow's providers name datasets in their hooks, operators and Asset converters. None of it connects."""

import json
import socket
from pkgutil import resolve_name

import pytest
from airflow.providers.openlineage.sqlparser import DatabaseInfo, SQLParser
from airflow.providers.sftp.operators.sftp import SFTPOperator
from airflow.providers.snowflake.transfers.copy_into_snowflake import CopyFromExternalStageToSnowflakeOperator
from airflow.sdk import Asset
from openlineage.client.serde import Serde

from airflow_lineage_provider import datasets, repair, validate
from airflow_lineage_provider.validation import validate_json
from tests.real.producers import EQUAL, REPAIRED, SPLIT, meeting

SHOP = {"database": "shop", "schema": "app", "table": "orders"}
CATALOG = {"catalog": "shop", "schema": "app", "table": "orders"}
SNOWFLAKE = "snowflake.hooks.snowflake:SnowflakeHook"
DATABRICKS = "databricks.hooks.databricks_sql:DatabricksSqlHook"
WORKSPACE = "dbc-1.cloud.databricks.com"


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: pytest.fail(f"connects to {address}"))


def lineage(sql, database):
    return SQLParser().generate_openlineage_metadata_from_sql(
        sql, hook=None, database_info=database, use_connection=False
    )


@pytest.mark.parametrize(
    ("hook", "connection", "table", "built", "expected"),
    [
        *(
            (
                SNOWFLAKE,
                {"login": "etl", "password": "x", "extra": {"account": account, "database": "SHOP"}},
                "APP.ORDERS",
                datasets.snowflake(account=account, **SHOP),
                EQUAL,
            )
            for account in ("xy12345", "xy12345.us-east-1", "xy12345.east-us-2.azure", "Acme-Prod", "acme_eu")
        ),
        (
            DATABRICKS,
            {"host": WORKSPACE},
            "shop.app.orders",
            datasets.databricks(host=WORKSPACE, **CATALOG),
            EQUAL,
        ),
        (
            DATABRICKS,
            {"host": WORKSPACE},
            "app.orders",
            datasets.unity_catalog(host=WORKSPACE, **CATALOG),
            SPLIT,
        ),
        (
            "google.cloud.hooks.spanner:SpannerHook",
            {"extra": {"project_id": "acme", "instance_id": "prod", "database_id": "shop"}},
            "app.orders",
            datasets.spanner(project="acme", instance="prod", **SHOP),
            SPLIT,
        ),
        (
            "microsoft.mssql.hooks.mssql:MsSqlHook",
            {"host": "db", "schema": "shop"},
            "app.orders",
            datasets.mssql(host="db", **SHOP),
            EQUAL,
        ),
        (
            "oracle.hooks.oracle:OracleHook",
            {"host": "db", "extra": {"service_name": "SALES"}},
            "APP.ORDERS",
            datasets.oracle(host="db", service="SALES", schema="APP", table="ORDERS"),
            EQUAL,
        ),
        (
            "postgres.hooks.postgres:PostgresHook",
            {"host": "DB", "schema": "shop"},
            "app.orders",
            datasets.postgres(host="DB", **SHOP),
            EQUAL,
        ),
        (
            "trino.hooks.trino:TrinoHook",
            {"host": "db", "extra": {"catalog": "shop"}},
            "app.orders",
            datasets.trino(host="db", **CATALOG),
            EQUAL,
        ),
    ],
)
def test_a_builder_meets_a_hook(hook, connection, table, built, expected, monkeypatch):
    kind = resolve_name(f"airflow.providers.{hook}")
    monkeypatch.setenv("AIRFLOW_CONN_STORE", json.dumps({"conn_type": kind.conn_type} | connection))
    opened = kind(**{kind.conn_name_attr: "store"})
    database = opened.get_openlineage_database_info(opened.get_connection("store"))
    (read,) = lineage(f"select * from {table}", database).inputs
    assert meeting(built, read.namespace, read.name) == expected


@pytest.mark.parametrize(
    ("converter", "built"),
    [
        ("amazon.aws.assets.redshift", datasets.redshift(cluster="etl", region="eu-west-1", **SHOP)),
        ("amazon.aws.assets.s3", datasets.s3(bucket="lake", key="raw/orders")),
        ("amazon.aws.assets.s3", datasets.s3(bucket="lake", key="/")),
        ("apache.kafka.assets.kafka", datasets.kafka(host="broker", topic="orders")),
        ("common.io.assets.file", datasets.local_file(path="/data/orders.csv")),
        ("common.io.assets.file", datasets.remote_file(host="files", port=22, path="/in/orders.csv")),
        ("databricks.assets.databricks", datasets.databricks(host=WORKSPACE, **CATALOG)),
        ("google.assets.bigquery", datasets.bigquery(project="acme", dataset="sales", table="orders")),
        ("google.assets.gcs", datasets.gcs(bucket="lake", key="raw/orders")),
        ("microsoft.mssql.assets.mssql", datasets.mssql(host="db", **SHOP)),
        ("oracle.assets.oracle", datasets.oracle(host="db", service="sales", schema="app", table="orders")),
        ("postgres.assets.postgres", datasets.postgres(host="db", **SHOP)),
        ("snowflake.assets.snowflake", datasets.snowflake(account="xy12345", **SHOP)),
        ("trino.assets.trino", datasets.trino(host="db", **CATALOG)),
    ],
)
def test_our_asset_uri_converts_back_to_the_dataset(converter, built):
    convert = resolve_name(f"airflow.providers.{converter}:convert_asset_to_openlineage")
    converted = convert(Asset(datasets.asset_uri(built)), None)
    assert meeting(built, converted.namespace, converted.name) == EQUAL


@pytest.mark.parametrize(
    ("converter", "uri"),
    [("sftp", "sftp://files/in/orders.csv"), ("snowflake", "snowflake://xy12345/SHOP/APP/ORDERS")],
)
def test_repair_joins_a_converter_that_departs_from_its_own_providers_operators(converter, uri):
    convert = resolve_name(f"airflow.providers.{converter}.assets.{converter}:convert_asset_to_openlineage")
    converted = convert(Asset(uri), None)
    assert meeting(datasets.from_uri(uri), converted.namespace, converted.name) == REPAIRED


def test_the_sftp_operator(monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_FILES", "sftp://etl@127.0.0.1")
    put = SFTPOperator(task_id="put", ssh_conn_id="files", local_filepath="/a", remote_filepath="/in/a")
    (written,) = put.get_openlineage_facets_on_start().outputs
    assert meeting(datasets.from_uri("sftp://127.0.0.1/in/a"), written.namespace, written.name) == EQUAL


@pytest.mark.parametrize(("endpoint", "expected"), [(None, EQUAL), ("blob", SPLIT)])
def test_a_transfer_from_azure_blob_storage(endpoint, expected):
    loaded = [{"file": "azure://acme.blob.core.windows.net/raw/orders/a.csv"}]
    (read,), _ = CopyFromExternalStageToSnowflakeOperator._extract_openlineage_unique_dataset_paths(loaded)
    built = datasets.wasbs(container="raw", account="acme", key="orders/a.csv", endpoint=endpoint)
    assert meeting(built, *read) == expected


def test_repair_takes_out_the_none_that_airflow_prints_for_no_schema():
    (read,) = lineage("select * from orders", DatabaseInfo("spanner", "acme/prod", "shop")).inputs
    assert read.name == "shop.None.orders"
    assert [finding.severity for finding in validate(read)] == ["warning"]
    built = datasets.spanner(project="acme", instance="prod", database="shop", table="orders")
    assert repair(read).name == built.name


def test_a_column_whose_table_airflow_cannot_tell_is_no_error():
    sql = "insert into app.daily select id from app.orders, app.refunds"
    database = DatabaseInfo("postgres", "db:5432", "shop")
    (written,) = lineage(sql, database).outputs
    findings = {finding.code: finding.severity for finding in validate_json(Serde.to_dict(written))}
    assert findings == {"column-without-table": "warning"}
