import inspect
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import attrs
import pytest
from openlineage.client.serde import Serde

from airflow_lineage_provider import datasets, repair, validate
from airflow_lineage_provider.naming import store_named
from tests.support.stores import STORES, arguments, builder, example, identity, key

ORACLES = {
    "abfss": "ABFSS",
    "athena": "Athena",
    "azure_data_explorer": "AzureDataExplorer",
    "bigquery": "BigQuery",
    "cassandra": "Cassandra",
    "cosmos_db": "AzureCosmosDB",
    "cratedb": "CrateDB",
    "db2": "DB2",
    "dbfs": "DBFS",
    "gcs": "GCS",
    "glue": "AWSGlue",
    "hdfs": "HDFS",
    "hive": "Hive",
    "kafka": "Kafka",
    "local_file": "LocalFileSystem",
    "mysql": "MySQL",
    "oceanbase": "OceanBase",
    "oracle": "Oracle",
    "postgres": "Postgres",
    "redshift": "Redshift",
    "remote_file": "RemoteFileSystem",
    "s3": "S3",
    "synapse": "AzureSynapse",
    "teradata": "Teradata",
    "trino": "Trino",
    "wasbs": "WASBS",
}
TABLE = {"database": "shop", "schema": "public", "table": "orders"}
every_store = pytest.mark.parametrize("store", STORES, ids=key)


def named(oracle):
    return oracle.get_namespace(), oracle.get_name()


def test_the_table_has_every_store_of_the_spec_and_databricks():
    assert len(STORES) == 38


@pytest.fixture
def client():
    return import_module("openlineage.client.naming.dataset")


@pytest.mark.newest
@pytest.mark.parametrize(("name", "oracle"), ORACLES.items())
def test_a_builder_agrees_with_the_clients_naming_class(client, name, oracle):
    store = store_named(name)
    # The client's classes take these as they are given, and have no room for an endpoint or an SFTP port.
    changes = {"abfss": {"path": "raw/orders"}, "remote_file": {"port": None}}.get(name, {})
    given = arguments(store) | changes
    values = [str(value) for field, value in given.items() if field != "endpoint" and value]
    assert identity(example(store, **changes)) == named(getattr(client, oracle)(*values))


@pytest.mark.newest
def test_snowflake_and_pubsub_agree_with_the_client(client):
    assert identity(datasets.snowflake(account="acme-prod", **TABLE)) == named(
        client.Snowflake("acme", "prod", "SHOP", "PUBLIC", "ORDERS")
    )
    for kind, built in [
        ("topic", datasets.pubsub_topic(project="acme", topic="a")),
        ("subscription", datasets.pubsub_subscription(project="acme", subscription="a")),
    ]:
        resource = client.PubSubResourceType(kind)
        assert identity(built) == named(
            client.PubSubNaming(project_id="acme", resource_id="a", resource_type=resource)
        )


@pytest.mark.newest
def test_no_naming_class_of_the_client_is_left_out(client):
    classes = {name for name, value in vars(client).items() if isinstance(value, type) and attrs.has(value)}
    assert classes == {*ORACLES.values(), "Snowflake", "PubSubNaming"}


@pytest.mark.parametrize(
    ("name", "namespace", "expected"),
    [
        ("milvus", "milvus://db.example.com:4321", "my_database.my_collection"),
        ("fabric_warehouse", "fabric-warehouse://db.example.com:4321", "my_database.my_schema.my_table"),
        ("mssql", "mssql://db.example.com:4321", "my_database.my_schema.my_table"),
        ("spanner", "spanner://my_project:my_instance", "my_database.my_schema.my_table"),
        ("unity_catalog", "unitycatalog://db.example.com:4321", "my_catalog.my_schema.my_table"),
        ("box", "box://db.example.com:4321/my_enterprise_id", "raw/orders"),
        ("filenet", "filenet://db.example.com:4321/my_repository_id", "raw/orders"),
        ("sharepoint", "mssharepoint://db.example.com:4321/my_site", "raw/orders"),
        ("in_memory", "inmemory://", "my_name"),
    ],
)
def test_the_other_stores_follow_the_spec(name, namespace, expected):
    assert identity(example(store_named(name))) == (namespace, expected)


@every_store
def test_the_output_is_valid(store, spec):
    built = example(store, fields={"id": "int"}, description="Orders", owners="team:data", tags=["pii"])
    spec.check_dataset(Serde.to_dict(built))
    assert validate(built) == []
    assert repair(built) is built


@every_store
def test_the_signature_follows_the_naming_table(store):
    parameters = inspect.signature(builder(store)).parameters
    assert parameters.keys() - {"details", "location"} == set(store.fields)
    assert all(parameters[field].kind is inspect.Parameter.KEYWORD_ONLY for field in store.fields)
    if store.port:
        assert parameters["port"].default == store.port


@every_store
@pytest.mark.parametrize("bad", [" ", None, 1.5, "None", "https://etl:hunter2@db"])
def test_a_bad_argument_is_named(store, bad):
    for field in store.fields:
        if bad is not None or (
            field not in ("port", "endpoint") and (store.key, field) != ("spanner", "schema")
        ):
            with pytest.raises(ValueError, match=f"^{field}") as raised:
                example(store, **{field: bad})
            assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "field", "bad"),
    [
        ("s3", "bucket", "s3://lake"),
        ("s3", "key", "s3://other/raw"),
        ("postgres", "host", "db:5432"),
        ("postgres", "port", 70000),
        ("postgres", "port", True),
        ("postgres", "table", "public.orders"),
        ("postgres", "table", ""),
        ("glue", "account_id", "1234"),
        ("glue", "table", "a/b"),
        ("redshift", "region", "ireland"),
        ("redshift", "cluster", "etl.abc.eu-west-1.redshift.amazonaws.com"),
        ("pubsub", "topic", "projects/acme/topics/orders"),
        ("wasbs", "endpoint", "queue"),
    ],
)
def test_a_value_of_the_wrong_form_is_refused(name, field, bad):
    with pytest.raises(ValueError, match=f"^{field}"):
        example(store_named(name), **{field: bad})


@every_store
def test_jinja_is_left_untouched(store):
    template = "{{ params.Values['a/b.c:d'] | lower }}"
    for field in store.fields:
        assert template in "".join(identity(example(store, **{field: template})))


@pytest.mark.parametrize(
    ("built", "expected"),
    [
        (datasets.s3(bucket="lake", key="/raw/orders/"), ("s3://lake", "raw/orders")),
        (datasets.s3(bucket="lake", key=""), ("s3://lake", "/")),
        (datasets.hdfs(host="NameService", path="data/"), ("hdfs://nameservice", "/data")),
        (datasets.local_file(path=Path("/tmp/a")), ("file", "/tmp/a")),
        (datasets.mysql(host="DB", database="`shop`", table='"a.b"'), ("mysql://db:3306", 'shop."a.b"')),
        (
            datasets.snowflake(account="Acme-Prod.snowflakecomputing.com", **TABLE | {"table": '"Orders"'}),
            ("snowflake://acme-prod", "SHOP.PUBLIC.Orders"),
        ),
        (
            datasets.redshift_serverless(workgroup="etl", region="eu-west-1", **TABLE),
            ("redshift://etl.eu-west-1:5439", "shop.public.orders"),
        ),
        (
            datasets.azure_data_explorer(host="acme.westeurope.kusto.windows.net", database="a", table="b"),
            ("azurekusto://acme.westeurope.kusto.windows.net", "a/b"),
        ),
        (
            datasets.bigquery(project="example.com:acme", dataset="a", table="b"),
            ("bigquery", "example.com:acme.a.b"),
        ),
    ],
)
def test_a_builder_tidies_what_it_is_given(built, expected):
    assert identity(built) == expected


def test_a_bad_workgroup_is_named():
    with pytest.raises(ValueError, match=r"^workgroup"):
        datasets.redshift_serverless(workgroup="a.b", region="eu-west-1", **TABLE)


def test_building_and_validating_import_neither_airflow_nor_sqlalchemy():
    code = (
        "import sys; from airflow_lineage_provider import datasets, validate;"
        "validate(datasets.from_uri('s3://lake/raw', owners='me'));"
        "print({'airflow', 'sqlalchemy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_an_oracle_service_may_have_a_domain():
    built = datasets.oracle(host="db", service="sales.example.com", schema="HR", table="STAFF")
    assert built.name == "sales.example.com.HR.STAFF"
