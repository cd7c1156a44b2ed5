import copy
from types import SimpleNamespace

import pytest
from openlineage.client import run
from openlineage.client.event_v2 import Dataset, OutputDataset
from openlineage.client.facet_v2 import output_statistics_output_dataset as statistics
from openlineage.client.facet_v2 import symlinks_dataset
from openlineage.client.serde import Serde

from airflow_lineage_provider import datasets, repair, validate
from airflow_lineage_provider.validation import is_asset, strip_credentials, validate_json
from tests.validation.cases import GLUE, TABLE

ORDERS = Dataset("s3://lake", "raw/orders")


def codes(obj):
    return [finding.code for finding in validate(obj)]


def asset(uri):
    return SimpleNamespace(uri=uri, name=uri)


@pytest.mark.newest
def test_repair_keeps_the_class_and_the_facets_and_changes_no_argument():
    link = symlinks_dataset.Identifier(GLUE, "sales.orders", "TABLE")
    links = symlinks_dataset.SymlinksDatasetFacet([link], producer="me").with_additional_properties(
        note="kept"
    )
    counts = {"outputStatistics": statistics.OutputStatisticsOutputDatasetFacet(rowCount=3)}
    given = OutputDataset("s3a://lake", "/raw", facets={"symlinks": links}, outputFacets=counts)
    before = copy.deepcopy(Serde.to_dict(given))
    mended = repair(given)
    assert Serde.to_dict(given) == before
    assert isinstance(mended, OutputDataset)
    before["facets"]["symlinks"]["identifiers"][0]["name"] = "table/sales/orders"
    assert Serde.to_dict(mended) == before | {"namespace": "s3://lake", "name": "raw"}
    assert validate(given) == validate_json(Serde.to_dict(given))


def test_a_right_dataset_comes_back_as_itself():
    assert repair(ORDERS) is strip_credentials(ORDERS) is ORDERS


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_what_airflow_drops_is_reported_and_converted():
    as_dict = {"namespace": "s3://lake", "name": "raw/orders"}
    for obj in ["s3a://lake/raw/orders/", as_dict, run.Dataset("s3://lake", "raw/orders")]:
        assert codes(obj) == ["dropped-by-airflow"]
        assert "Dataset('s3://lake', 'raw/orders')" in validate(obj)[0].fix
        assert repair(obj) == ORDERS


@pytest.mark.parametrize(
    "obj", ["orders", "", 42, None, {"uri": "s3://lake"}, ["s3://lake/a"], "postgres://db"]
)
def test_what_names_no_dataset_is_an_error(obj):
    assert [(finding.code, finding.severity) for finding in validate(obj)] == [("not-a-dataset", "error")]
    with pytest.raises(ValueError, match="names no dataset"):
        repair(obj)


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("s3://lake/raw/orders", []),
        ("s3://lake", []),
        ("file:///tmp/orders", []),
        ("redshift://etl.eu-west-1:5439/shop/public/orders", []),
        ("redshift://etl.abc.eu-west-1.redshift.amazonaws.com:5439/shop/public/orders", ["cloud-endpoint"]),
        ("orders", ["airflow-asset"]),
        ("x-team://orders/ready", ["airflow-asset"]),
        ("s3a://lake/raw/orders", ["airflow-asset"]),
        (f"{GLUE}:table/sales/orders", ["airflow-asset"]),
        ("s3://lake/{{ ds }}", ["unrendered-jinja"]),
    ],
)
def test_an_asset_is_reported_where_it_gives_no_usable_lineage(uri, expected):
    assert codes(asset(uri)) == expected


def test_airflows_own_classes_are_known_by_shape():
    from airflow.providers.common.compat.assets import Asset, AssetAlias

    assert is_asset(Asset("s3://lake/raw/orders"))
    assert not is_asset(ORDERS)
    assert codes(Asset("orders")) == ["airflow-asset"]
    assert codes(AssetAlias("orders")) == []
    assert repair(Asset("s3a://lake/raw/orders")) == ORDERS


@pytest.mark.parametrize("wrap", [str, asset, lambda url: Dataset(url, TABLE)])
def test_a_credential_is_an_error_and_is_never_echoed(wrap):
    obj = wrap("postgres://etl:hunter2@db:5432/shop/public/orders")
    assert codes(obj)[0] == "credentials"
    assert "hunter2" not in str([validate(obj), repair(obj)])


def test_stripping_credentials_repairs_nothing_else():
    assert strip_credentials(Dataset("postgresql://a:b@DB", "x")) == Dataset("postgresql://DB", "x")
    assert strip_credentials("postgresql://a:b@DB") == "postgresql://DB"


def test_a_connection_placeholder_is_an_error_only_in_an_event():
    placeholder = datasets.from_connection("warehouse", "public.orders")
    assert validate(placeholder) == []
    assert [finding.code for finding in validate_json(placeholder)] == ["unresolved-connection"]
