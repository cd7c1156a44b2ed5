"""Atlan's sync against a stand-in."""

import pytest

from airflow_lineage_provider.catalog import Catalog
from tests.support.atlan import API_KEY, Atlan
from tests.support.atlan_store import RefusalError
from tests.support.backend import serving

SNOWFLAKE, S3, ETL = "default/snowflake/1", "default/s3/2", "default/custom-etl/3"
ATLAN = ("atlan", "--conn-id", "atlan")
MAPPED = ("--namespace", f"{SNOWFLAKE}=snowflake://acme-prod")


@pytest.fixture
def atlan(monkeypatch):
    with serving(Atlan()) as server:
        for name in (SNOWFLAKE, S3, ETL):
            server.add("Connection", name)
        server.add("Table", f"{SNOWFLAKE}/DB/PUBLIC/ORDERS")
        monkeypatch.setenv("AIRFLOW_CONN_ATLAN", server.connection())
        yield server


def test_connections_come_with_their_tables_views_and_objects(atlan, sync):
    atlan.add("View", f"{SNOWFLAKE}/DB/PUBLIC/quoted")
    atlan.add("MaterialisedView", f"{SNOWFLAKE}/DB/PUBLIC/IN/OUT")
    atlan.add("Column", f"{SNOWFLAKE}/DB/PUBLIC/ORDERS/ID")
    atlan.add("Table", f"{SNOWFLAKE}/DB/PUBLIC/ARCHIVED", "DELETED")
    atlan.add("Connection", f"{SNOWFLAKE}0", "DELETED")
    atlan.add("Table", f"{SNOWFLAKE}0/DB/PUBLIC/ELSEWHERE")
    atlan.add("S3Object", f"{S3}/lake/raw/by-key.csv")
    atlan.add("S3Object", f"{S3}/arn:aws:s3:::lake/raw/12:00.csv")
    atlan.add("S3Object", f"{S3}/arn:opaque", s3BucketName="lake", s3ObjectKey="raw/by-attributes.csv")

    reports = sync.ok(*ATLAN, *MAPPED)

    assert sync.assets == {
        SNOWFLAKE: ["DB.PUBLIC.IN/OUT", "DB.PUBLIC.ORDERS", "DB.PUBLIC.quoted"],
        S3: ["lake/raw/12:00.csv", "lake/raw/by-attributes.csv", "lake/raw/by-key.csv"],
        ETL: [],
    }
    assert {name: (each["type"], each["namespace"], each["warnings"]) for name, each in reports.items()} == {
        SNOWFLAKE: ("snowflake", "snowflake://acme-prod", []),
        S3: ("s3", None, []),
        ETL: ("custom", None, []),
    }


@pytest.mark.parametrize(
    ("connector", "namespace", "asset", "properties"),
    [
        ("mysql", "mysql://db:3306", "sales.orders", {}),
        ("glue", "arn:aws:glue:eu-west-1:123456789012", "sales.orders", {"aws.region": "eu-west-1"}),
        ("redshift", "redshift://etl.eu-west-1:5439", "top.sales.orders", {}),
    ],
)
def test_the_namespace_decides_names_and_properties(atlan, sync, connector, namespace, asset, properties):
    name = f"default/{connector}/9"
    atlan.add("Connection", name)
    atlan.add("Table", f"{name}/top/sales/orders")
    assert "no namespace" in sync.ok(*ATLAN, "--connection", name)[name]["warnings"][0]
    assert sync.ok(*ATLAN, "--connection", name, "--namespace", f"{name}={namespace}")[name]["warnings"] == []
    assert sync.assets == {name: [asset]}
    assert (sync.connections[name].type, sync.connections[name].properties) == (connector, properties)


def test_a_csv_uses_atlans_names_and_its_flags_see_atlans_assets(atlan, sync, cli, tmp_path):
    atlan.add("S3Object", f"{S3}/lake/raw/orders.csv")
    sync.ok(*ATLAN, *MAPPED)
    rows = [
        "SOURCE_TYPE,SOURCE_CONN,SOURCE_BUCKET,SOURCE_KEY,TARGET_TYPE,TARGET_CONN,TARGET_DB,TARGET_SCHEMA,"
        "TARGET_TABLE,CREATE_SOURCE_IF_NOT_EXISTS,CREATE_TARGET_IF_NOT_EXISTS",
        *(
            f"S3 Object,{S3},lake,raw/orders.csv,Table,{SNOWFLAKE},DB,PUBLIC,{table},FALSE,{create}"
            for table, create in (("ORDERS", "FALSE"), ("MISSING", "FALSE"), ("NEW", "TRUE"))
        ),
    ]
    (tmp_path / "map.csv").write_text("\n".join(rows))
    options = ("--instance-id=etl", f"--connection={ETL}", f"--catalog={sync.location}", "--format=json")
    loaded = cli("load", tmp_path / "map.csv", *options, "--events", tmp_path / "events.jsonl").json
    assert (loaded["processes"]["created"], loaded["assets"]["created"]) == (2, 1)
    assert [skipped["line"] for skipped in loaded["skipped"]] == [3]


def test_subtypes_of_tables_and_columns_are_found(atlan, sync):
    atlan.add("DremioPhysicalDataset", f"{SNOWFLAKE}/DB/PUBLIC/LAKE")
    atlan.add("IcebergColumn", f"{SNOWFLAKE}/DB/PUBLIC/LAKE/ID", order=1)
    sync.ok(*ATLAN, *MAPPED)
    with Catalog(sync.location) as catalog:
        ((table, (column,)),) = catalog.inventory.columns(SNOWFLAKE)
    assert (table, column.name) == ("DB.PUBLIC.LAKE", "ID")


def test_a_mapping_is_remembered(atlan, sync):
    sync.ok(*ATLAN, *MAPPED)
    assert sync.ok(*ATLAN)[SNOWFLAKE]["namespace"] == "snowflake://acme-prod"


@pytest.mark.parametrize("flag", ["--connection=default/snowflak/1", "--namespace=default/snowflak/1=x://y"])
def test_a_misspelt_connection_is_refused_with_the_nearest(atlan, sync, flag):
    assert f"no connection 'default/snowflak/1'. The nearest are '{SNOWFLAKE}'" in sync.error(*ATLAN, flag)


def test_a_tenant_that_shows_no_connection_is_refused(atlan, sync):
    atlan.entities.clear()
    assert "Atlan shows no connection" in sync.error(*ATLAN)


@pytest.mark.parametrize("at_once", [False, True], ids=["made one by one", "made in one millisecond"])
def test_every_page_is_read(atlan, sync, monkeypatch, at_once):
    monkeypatch.setattr("airflow_lineage_provider.delivery.targets.atlan.client.PAGE_SIZE", 10)
    atlan.result_window = 50 if at_once else 20
    for number in range(44):
        table = atlan.add("Table", f"{SNOWFLAKE}/DB/PUBLIC/T{number}")
        table["createTime"] = 99 if at_once else table["createTime"]
    assert sync.ok(*ATLAN, "--connection", "*/snowflake/*")[SNOWFLAKE]["assets"] == 45
    assert len(atlan.requests) > 5


def test_a_failure_at_a_later_connection_changes_none(atlan, sync):
    sync.ok(*ATLAN)
    before, last = sync.assets, 2 * len(atlan.requests)
    atlan.add("Table", f"{SNOWFLAKE}/DB/PUBLIC/NEW")

    def fail(request):
        if len(atlan.requests) == last:
            raise RefusalError(400, "Search failed")

    atlan.before = fail
    assert "Search failed" in sync.error(*ATLAN)
    assert sync.assets == before


def test_without_a_connection_the_sdks_variables_are_used(atlan, sync, monkeypatch):
    monkeypatch.delenv("ATLAN_BASE_URL", raising=False)
    assert "set ATLAN_BASE_URL and ATLAN_API_KEY" in sync.error("atlan")
    monkeypatch.setenv("ATLAN_BASE_URL", atlan.url)
    monkeypatch.setenv("ATLAN_API_KEY", "wrong-s3cret")
    message = sync.error("atlan")
    assert "Invalid token" in message
    assert "s3cret" not in message
    monkeypatch.setenv("ATLAN_API_KEY", API_KEY)
    assert sync.ok("atlan")[SNOWFLAKE]["assets"] == 1


def test_a_private_ca_is_trusted(private_ca, sync, monkeypatch):
    context, ca_file = private_ca
    with serving(Atlan(context)) as atlan:
        atlan.add("Connection", ETL)
        monkeypatch.setenv("AIRFLOW_CONN_ATLAN", atlan.connection())
        assert "is not trusted" in sync.error(*ATLAN)
        monkeypatch.setenv("AIRFLOW_CONN_ATLAN", atlan.connection(ca_file=ca_file))
        assert list(sync.ok(*ATLAN)) == [ETL]


def test_columns_are_kept_where_their_order_is_known_and_views_become_lineage(atlan, sync):
    schema = f"{SNOWFLAKE}/DB/PUBLIC"
    atlan.add("Column", f"{schema}/ORDERS/KM/H", name="KM/H", order=2, dataType="FLOAT")
    atlan.add("Column", f"{schema}/ORDERS/ID", name="ID", order=1, dataType="NUMBER")
    atlan.add("View", f"{schema}/RECENT", definition="create view old_name as select * from orders")
    atlan.add("Column", f"{schema}/RECENT/ID", name="ID")
    sync.ok(*ATLAN, *MAPPED)
    assert sync.columns(SNOWFLAKE) == {"DB.PUBLIC.ORDERS": [("ID", "NUMBER"), ("KM/H", "FLOAT")]}
    assert sync.views == {"DB.PUBLIC.RECENT": ["DB.PUBLIC.ORDERS.ID > ID", "DB.PUBLIC.ORDERS.KM/H > KM/H"]}
