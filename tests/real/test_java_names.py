"""OpenLineage's Java client names datasets for Spark, Flink and Hive."""

import pytest

from airflow_lineage_provider import datasets
from airflow_lineage_provider.validation import Policy, backend_name
from tests.real.producers import EQUAL, REPAIRED, SPLIT, ask_java, meeting

DESCRIPTOR = "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=db)(PORT=1522))(CONNECT_DATA=(SERVICE_NAME=SALES)))"
CASES = {
    "jdbc:postgresql://DB.example.com/shop public.orders": EQUAL,
    "jdbc:postgresql://db:5433/shop?ssl=true&user=a&password=b public.orders": EQUAL,
    "jdbc:postgresql://b:5432,a:5432/shop public.orders": EQUAL,
    "jdbc:postgresql://[::1]/shop public.orders": EQUAL,
    "jdbc:mysql://db/shop orders": EQUAL,
    "jdbc:mysql:loadbalance://db/shop shop.orders": EQUAL,
    "jdbc:mariadb://db/shop orders": REPAIRED,
    "jdbc:sqlserver://db;databaseName=shop dbo.orders": REPAIRED,
    "jdbc:sqlserver://db:1444;databaseName=shop dbo.orders": EQUAL,
    r"jdbc:sqlserver://db\sales;databaseName=shop dbo.orders": EQUAL,
    r"jdbc:sqlserver://db\Sales:1444;databaseName=shop dbo.orders": EQUAL,
    "jdbc:sqlserver://db;instanceName=Sales;databaseName=shop dbo.orders": EQUAL,
    r"jdbc:sqlserver://db\sales dbo.orders": EQUAL,
    "jdbc:jtds:sqlserver://db/shop dbo.orders": REPAIRED,
    "jdbc:oracle:thin:@db:1521:SALES APP.ORDERS": EQUAL,
    "jdbc:oracle:thin:@db:SALES APP.ORDERS": EQUAL,
    "jdbc:oracle:thin:scott/tiger@//db:1522/sales.example.com APP.ORDERS": EQUAL,
    "jdbc:oracle:thin:@tcps://db:2484/SALES APP.ORDERS": EQUAL,
    f"jdbc:oracle:thin:@{DESCRIPTOR} APP.ORDERS": EQUAL,
    "jdbc:db2://db:50000/shop app.orders": EQUAL,
    "jdbc:db2://db/shop app.orders": SPLIT,
    "jdbc:teradata://db/DATABASE=shop,DBS_PORT=1025 orders": EQUAL,
    "jdbc:trino://db:8080/hive sales.orders": EQUAL,
    "jdbc:trino://db/hive sales.orders": SPLIT,
    "jdbc:crate://db/shop doc.orders": SPLIT,
    "jdbc:cassandra://db/shop orders": EQUAL,
    "jdbc:oceanbase://db/shop orders": EQUAL,
    "jdbc:clickhouse://db/shop orders": SPLIT,
    "jdbc:hive2://db:10000/sales orders": REPAIRED,
    "jdbc:redshift://etl.abc123.eu-west-1.redshift.amazonaws.com:5439/shop public.orders": REPAIRED,
    "jdbc:snowflake://xy12345.us-east-1.snowflakecomputing.com/?db=SHOP SHOP.PUBLIC.ORDERS": REPAIRED,
    "jdbc:databricks://dbc-1.cloud.databricks.com:443/default;httpPath=/sql/1 main.sales.orders": EQUAL,
    "jdbc:awsathena://athena.eu-west-1.amazonaws.com:443 AwsDataCatalog.sales.orders": REPAIRED,
    "https://xy12345.snowflakecomputing.com SHOP.PUBLIC.ORDERS": EQUAL,
    "https://xy12345.us-east-1.snowflakecomputing.com SHOP.PUBLIC.ORDERS": EQUAL,
    "https://xy12345.east-us-2.azure.snowflakecomputing.com SHOP.PUBLIC.ORDERS": EQUAL,
    "https://xy12345.us-east-1.privatelink.snowflakecomputing.com SHOP.PUBLIC.ORDERS": SPLIT,
    "https://Acme-Prod.snowflakecomputing.com SHOP.PUBLIC.ORDERS": REPAIRED,
    "s3a://lake/raw/orders/": EQUAL,
    "s3://lake": EQUAL,
    "gs://lake/raw/orders": EQUAL,
    "abfss://raw@acme.dfs.core.windows.net/wh/orders": EQUAL,
    "abfs://raw@acme.dfs.core.windows.net/": EQUAL,
    "wasbs://raw@acme.blob.core.windows.net/wh/orders": EQUAL,
    "hdfs://namenode:8020/wh/orders/": EQUAL,
    "hdfs://nameservice/wh/orders": EQUAL,
    "hdfs:///wh/orders": EQUAL,
    "dbfs:/mnt/wh/orders": EQUAL,
    "file:/data/orders": EQUAL,
    "sftp://files:22/in/orders.csv": SPLIT,
}


@pytest.fixture(scope="module")
def answers():
    return ask_java("Names.java", list(CASES))


@pytest.mark.parametrize(("given", "expected"), CASES.items())
def test_from_uri_meets_the_java_client(answers, given, expected):
    uri, _, table = given.partition(" ")
    assert meeting(datasets.from_uri(uri, table=table or None), *answers[given].split("\t")) == expected


def test_datahub_is_said_to_drop_what_java_takes_for_no_uri():
    keys = [f"a{chr(code)}z" for code in range(32, 127)] + ["a%20z", "a#b#c", "a?b[0]"]
    names = [("s3://lake", key) for key in keys] + [("postgres://[::1]:5432", "a"), ("sqlserver://a\\b", "c")]
    valid = ask_java("Uris.java", ["/".join(name) for name in names])
    policy = Policy(backend="datahub")
    ours = {
        f"{namespace}/{name}": backend_name({"namespace": namespace, "name": name}, policy) is not None
        for namespace, name in names
    }
    assert ours == {uri: answer == "true" for uri, answer in valid.items()}
