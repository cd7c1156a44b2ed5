import pytest

from airflow_lineage_provider import datasets, validate
from airflow_lineage_provider.linking.lookups import Lookup, lookup_of
from airflow_lineage_provider.validation import BACKENDS, Policy, backend_name
from airflow_lineage_provider.validation.backends import confused_datasets
from tests.validation.cases import GLUE, REST, TABLE, codes, dataset, iceberg, symlinks

ORDERS = dataset("postgres://db:5432", TABLE)
IN_GLUE = dataset(symlinks=symlinks(GLUE, "table/sales/orders"))


def urn(platform, name):
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},PROD)"


@pytest.mark.parametrize(
    ("backend", "given", "name"),
    [
        ("datahub", ORDERS | {"facets": {"symlinks": {"identifiers": [{"type": "TABLE"}]}}}, None),
        ("marquez", ORDERS, "dataset:postgres://db:5432:shop.public.orders"),
        ("marquez", dataset("postgres://[::1]:5432", TABLE), None),
        ("datahub", dataset("sqlserver://db:1433", "a.b.c"), urn("mssql", "a.b.c")),
        ("datahub", dataset("bigquery", "a.b.c"), urn("bigquery", "a.b.c")),
        ("datahub", dataset("gs://lake", "raw/orders"), urn("gcs", "lake/raw/orders")),
        ("datahub", dataset("file", "/data/a b.csv"), urn("file", "/data/a b.csv")),
        ("datahub", dataset("s3://lake", "a b.csv"), None),
        ("datahub", IN_GLUE, urn("glue", "sales.orders")),
        ("datahub", dataset(symlinks=symlinks(REST, "demo.orders")), urn("hive", "demo.orders")),
        ("openmetadata", ORDERS, "*.shop.public.orders"),
        ("openmetadata", IN_GLUE, "*.sales.orders"),
        ("openmetadata", dataset("hdfs://nn", "/wh/sales.db/orders"), "*.sales.orders"),
        ("openmetadata", dataset("s3://lake", "raw/a.csv"), "s3://lake/raw/a.csv"),
        ("openmetadata", dataset("file", "/data/a.csv"), None),
        ("atlan", ORDERS, "<connection>/shop/public/orders"),
        ("atlan", dataset(), None),
        ("acceldata", IN_GLUE, "*.sales.orders"),
        (None, ORDERS, None),
    ],
)
def test_the_name_in_each_backend(backend, given, name):
    assert backend_name(given, Policy(backend=backend)) == name


@pytest.mark.parametrize(
    "given",
    [
        IN_GLUE,
        ORDERS,
        dataset(GLUE, "sales.orders"),
        dataset(GLUE, "orders"),
        dataset(f"{GLUE}:table/sales/orders", "sales.orders"),
        dataset("redshift://etl.eu-west-1:5439", TABLE),
        dataset("redshift://etl.eu-west-1", TABLE),
        dataset("pubsub", "topic:acme:orders"),
        dataset("pubsub", "subscription:acme:orders"),
        dataset(catalog=iceberg("rest", metadataUri=REST), symlinks=symlinks(REST, "table/demo/orders")),
        dataset(catalog=iceberg("glue"), symlinks=symlinks(GLUE, "table/sales/orders")),
        dataset(catalog=iceberg("hive"), symlinks=symlinks("hive://db:9083", "sales.orders")),
    ],
)
def test_acceldatas_rules_agree_with_the_linker(given):
    policy, lookup = Policy(backend="acceldata"), lookup_of(given)
    matches = isinstance(lookup, Lookup)
    assert backend_name(given, policy) == (f"*.{lookup.suffix}" if matches else None)
    assert ("acceldata-unmatched" in codes(given, policy)) == (lookup is not None and not matches)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_name_that_is_still_to_be_filled_in_is_not_judged(backend):
    policy = Policy(backend=backend)
    for pending in (
        datasets.s3(bucket="lake", key="{{ params.key }}"),
        datasets.from_connection("db", "a.b"),
    ):
        assert (validate(pending, policy, templates=True), backend_name(pending, policy)) == ([], None)


def test_a_folder_and_the_table_of_its_symlink_are_meant_to_merge():
    table = dataset(GLUE, "table/sales/orders")
    assert confused_datasets([IN_GLUE, table], Policy(backend="openmetadata")) == {}
