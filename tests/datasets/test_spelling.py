import pytest
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import datasets
from airflow_lineage_provider.naming import store_named
from tests.support.stores import STORES, example, identity, key

GLUE = {"region": "us-east-1", "account_id": "123456789012", "database": "sales", "table": "orders"}
FACETED = [
    datasets.glue(**GLUE, location="s3://lake/orders"),
    datasets.iceberg_glue(**GLUE, location="s3://lake/orders"),
    datasets.iceberg_glue(**GLUE),
    datasets.iceberg_rest(catalog_uri="https://catalog/", table="a.b", location="gs://lake/a"),
    datasets.s3(bucket="lake", key='say "hi"\\ 😀/{{ ds }}'),
]


@pytest.mark.parametrize("built", [*map(example, STORES), *FACETED], ids=lambda built: built.namespace)
def test_a_builder_call_builds_the_same_dataset(built):
    assert eval(datasets.builder_call(built)) == built


def test_a_builder_call_is_for_the_repaired_dataset():
    call = datasets.builder_call(Dataset("jdbc:postgresql://etl:hunter2@db/shop", "public.orders"))
    assert call == 'datasets.postgres(host="db", database="shop", schema="public", table="orders")'


@pytest.mark.parametrize(
    "obj", [Dataset("postgres://db", "orders"), Dataset("pubsub", "subscription:a:b"), Dataset("x", "y"), 3]
)
def test_no_call_is_offered_that_would_repeat_a_fault(obj):
    assert datasets.builder_call(obj) is None


# A site's name may have slashes, so nothing in a URI says where it ends.
@pytest.mark.parametrize("store", [store for store in STORES if store.key != "sharepoint"], ids=key)
def test_airflow_accepts_an_asset_uri_and_it_reads_back(store):
    from airflow.providers.common.compat.assets import Asset

    built = example(store)
    uri = datasets.asset_uri(built)
    assert Asset(uri).uri
    assert identity(datasets.from_uri(uri)) == identity(built)


@pytest.mark.parametrize("name", ["kafka", "local_file", "postgres", "redshift", "s3"])
@pytest.mark.newest
def test_airflow_converts_the_asset_to_the_same_dataset(name):
    from airflow.providers.common.compat.assets import Asset
    from airflow.providers.openlineage.utils.utils import translate_airflow_asset

    built = example(store_named(name))
    assert identity(translate_airflow_asset(Asset(datasets.asset_uri(built)), None)) == identity(built)


def test_jinja_has_no_asset():
    with pytest.raises(ValueError, match="Jinja"):
        datasets.asset_uri(datasets.s3(bucket="lake", key="{{ ds }}"))


def test_a_domain_stays_in_one_segment_of_an_assets_uri():
    staff = datasets.oracle(host="db", service="hr.example.com", schema="HR", table="STAFF")
    assert datasets.asset_uri(staff) == "oracle://db:1521/hr.example.com/HR/STAFF"
    assert datasets.from_uri(datasets.asset_uri(staff)) == staff


def test_a_relative_path_has_no_asset():
    with pytest.raises(ValueError, match="relative path"):
        datasets.asset_uri(datasets.local_file(path="orders.csv"))


def test_a_name_with_an_undecoded_byte_is_still_spelt():
    dataset = Dataset("postgres://db:5432", 'shop.public."a.b\udcb7"')
    assert datasets.asset_uri(dataset).startswith("postgres://db:5432/shop/public/")
    assert (datasets.builder_call(dataset) or "datasets.").startswith("datasets.")
