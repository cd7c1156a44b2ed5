import pytest

from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation import split_identities as find_splits
from tests.validation.cases import GLUE, TABLE

DB = "postgres://db:5432"


def split_identities(pairs, policy=None):
    found = find_splits([DatasetId(*pair) for pair in pairs], policy)
    return {tuple(dataset): finding for dataset, finding in found.items()}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("s3a://lake", "/raw/"), ("s3://lake", "raw")),
        ((DB, "public.orders"), (DB, TABLE)),
        ((DB, "orders"), ("postgres://db", TABLE)),
        ((DB, TABLE), ("postgres://db.example.com:5432", TABLE)),
        (("postgres://localhost:5432", TABLE), ("postgres://127.0.0.1:5432", TABLE)),
        (("snowflake://acme-prod", TABLE), ("snowflake://acme-prod", TABLE.upper())),
        (("snowflake://acme-prod.us-west-1.aws", "A.B.C"), ("snowflake://acme-prod", "A.B.C")),
        (("snowflake://xy1.us-east-2", "A.B.C"), ("snowflake://xy1.us-east-2.aws", "A.B.C")),
        (("sqlserver://db:1433", TABLE), ("mssql://db:1433", TABLE)),
        (("hdfs://namenode", "/a"), ("hdfs://namenode:8020", "/a")),
        (("kafka://b2:9092,b1:9092", "orders"), ("kafka://b1:9092", "orders")),
        ((GLUE, "sales.orders"), (GLUE, "table/sales/orders")),
        (("wasbs://c@a.blob.core.windows.net", "x"), ("abfss://c@a.dfs.core.windows.net", "/x")),
    ],
)
def test_two_spellings_point_at_each_other(one, other):
    found = split_identities([one, ("s3://lake", "unrelated"), other, one])
    assert found.keys() == {one, other}
    assert found[one].code == "split-identity"
    assert found[one].message.endswith(f"{other[0]!r} {other[1]!r}")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ((DB, TABLE), (DB, TABLE)),
        ((DB, TABLE), ("postgres://db:5433", TABLE)),
        ((DB, TABLE), (DB, "crm.public.orders")),
        (("postgres://db.dev:5432", TABLE), ("postgres://db.prod:5432", TABLE)),
        (("postgres://10.0.0.1:5432", TABLE), ("postgres://10.0.0.2:5432", TABLE)),
        (("s3://lake", "a"), ("s3://lake.backup", "a")),
        (("s3://lake", "a"), ("gs://lake", "a")),
        (("s3://lake", "csv"), ("s3://lake", "a.csv")),
        (("postgres://etl:hunter2@db:5432", TABLE), (DB, TABLE)),
        (("", ""), (None, 3)),
    ],
)
def test_different_datasets_are_left_alone(one, other):
    assert split_identities([one, other]) == {}


def test_the_policy_applies():
    pair = [("postgres://cname:5432", TABLE), (DB, TABLE)]
    aliases = {"postgres://cname:5432": DB}
    assert len(split_identities(pair, Policy(aliases=aliases))) == 2
    assert split_identities(pair, Policy(aliases=aliases, ignore={"split-identity"})) == {}


def test_no_credential_is_echoed():
    found = split_identities([("postgresql://etl:hunter2@db", TABLE), (DB, TABLE)])
    assert len(found) == 2
    assert "hunter2" not in str(list(found.values()))
