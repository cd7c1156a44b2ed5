"""What real producers emit. tests/real asks their own code; these cases need none of it."""

import pytest

from airflow_lineage_provider import datasets, validate
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.naming import table_namer
from airflow_lineage_provider.validation import Policy, repair_json, split_identities, validate_json
from airflow_lineage_provider.validation.engine.namespaces import validate_namespace
from tests.support.stores import identity
from tests.validation.cases import GLUE, codes, columns, dataset, iceberg, symlinks

ATHENA = DatasetId("awsathena://athena.us-east-1.amazonaws.com", "AwsDataCatalog.sales.orders")
IN_GLUE = DatasetId(GLUE, "table/sales/orders")
FOLDER, COPY = DatasetId("s3://lake", "wh/orders"), DatasetId("s3://lake", "copy/orders")
BLOB = {"container": "raw", "account": "acme"}


@pytest.mark.parametrize(
    ("built", "expected"),
    [
        (datasets.abfss(**BLOB, path="/wh/t"), ("abfss://raw@acme.dfs.core.windows.net", "wh/t")),
        (datasets.abfss(**BLOB, path="/"), ("abfss://raw@acme.dfs.core.windows.net", "/")),
        (datasets.wasbs(**BLOB, key="t"), ("wasbs://raw@acme.blob.core.windows.net", "t")),
        (datasets.wasbs(**BLOB, key="t", endpoint=None), ("wasbs://raw@acme", "t")),
        (datasets.remote_file(host="files", port=22, path="/in/a"), ("file://files:22", "/in/a")),
        (datasets.spanner(project="p", instance="i", database="d", table="t"), ("spanner://p:i", "d.t")),
        (
            datasets.snowflake(account="XY12345", database="a", schema="b", table="c"),
            ("snowflake://xy12345.us-west-1.aws", "A.B.C"),
        ),
    ],
)
def test_a_builder_gives_the_producers_name(built, expected):
    assert (identity(built), validate(built)) == (expected, [])


@pytest.mark.parametrize(
    "pair",
    [
        (("databricks://ws", "main.sales.orders"), ("unitycatalog://ws", "main.sales.orders")),
        (("databricks://ws:443", "main.sales.orders"), ("databricks://ws", "sales.orders")),
        (("spanner://acme/prod", "shop.orders"), ("spanner://acme:prod", "shop.orders")),
        (("wasbs://raw@acme", "t"), ("abfss://raw@acme.dfs.core.windows.net", "/t")),
        (("sftp://files", "in/a"), ("file://files:22", "/in/a")),
        (("trino://db:443", "a.b.c"), ("trino://db:8080", "a.b.c")),
        (("snowflake://xy1.eu-west-1.privatelink", "A.B.C"), ("snowflake://xy1.eu-west-1", "A.B.C")),
        (ATHENA, IN_GLUE),
    ],
)
def test_two_producers_spellings_are_a_split(pair):
    both = [DatasetId(*each) for each in pair]
    assert split_identities(both).keys() == set(both)


@pytest.mark.parametrize(
    ("links", "split"),
    [
        ({FOLDER: [IN_GLUE], ATHENA: []}, True),
        ({FOLDER: [IN_GLUE], COPY: [DatasetId(GLUE, "sales.orders")]}, True),
        ({FOLDER: [IN_GLUE], IN_GLUE: []}, False),
        ({FOLDER: [IN_GLUE], ATHENA: [FOLDER]}, False),
        ({IN_GLUE: [], DatasetId(GLUE.replace("123", "999"), IN_GLUE.name): []}, False),
        ({IN_GLUE: [], DatasetId(ATHENA.namespace, "federated.sales.orders"): []}, False),
        ({IN_GLUE: [], DatasetId(ATHENA.namespace.replace("east", "west"), ATHENA.name): []}, False),
        ({DatasetId("sqlserver://db/eu", "a.b.c"): [], DatasetId("sqlserver://db/us", "a.b.c"): []}, False),
    ],
)
def test_two_claims_on_one_table_are_a_split_unless_a_symlink_joins_them(links, split):
    assert split_identities(links, symlinks=links).keys() == (links.keys() if split else set())


@pytest.mark.parametrize(
    ("namespace", "name", "kind"),
    [
        ("arn:aws:s3tables:us-east-1:123456789012:bucket/lake", "main.sales.orders", "s3tables"),
        ("snowflake://acme-prod", "SHOP.PUBLIC.ORDERS", "rest"),
    ],
)
def test_an_iceberg_table_whose_files_are_managed_needs_no_table_symlink(namespace, name, kind):
    location = symlinks("s3://managed", "/", "LOCATION")
    assert codes(dataset(namespace, name, catalog=iceberg(kind), symlinks=location)) == []


@pytest.mark.parametrize("namespace", ["postgres://db:5432", "s3://lake"])
def test_a_column_of_no_known_table_is_a_warning_and_is_left_alone(namespace):
    given = dataset(columnLineage=columns(namespace, ""))
    assert [(each.code, each.severity) for each in validate_json(given)] == [
        ("column-without-table", "warning")
    ]
    assert repair_json(given) is given


@pytest.mark.parametrize(
    ("written", "repaired"),
    [
        ("snowflake://XY1.eu-west-1.snowflakecomputing.com", "snowflake://xy1.eu-west-1.aws"),
        ("databricks+connector://WS", "databricks://ws"),
        ("spanner://acme/prod", "spanner://acme/prod"),
        ("sqlserver://db/shop", "sqlserver://db:1433"),
        ("jdbc:sqlserver://db:1444;databaseName=shop", "sqlserver://db:1444"),
        ("sqlserver://db\\sales", "sqlserver://db/sales"),
        ("sqlserver://db\\sales,1444", "sqlserver://db:1444/sales"),
        ("jdbc:athena://Region=eu-west-1;Database=a", "awsathena://athena.eu-west-1.amazonaws.com"),
    ],
)
def test_a_namespace_that_comes_without_a_name(written, repaired):
    assert validate_namespace(written, Policy())[0] == repaired


def test_a_load_takes_the_quotes_off_a_databricks_name_as_its_producers_do():
    assert table_namer("databricks://ws")("main", "sales", "`orders`") == "main.sales.orders"
