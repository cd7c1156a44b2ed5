import sys

import pytest

from airflow_lineage_provider import api
from airflow_lineage_provider.connections.sources import SOURCES, read_options
from airflow_lineage_provider.errors import LineageError


def test_one_string_stands_for_a_list_and_an_empty_value_is_absent():
    options = read_options(
        "s3", {"connection": "lake", "prefix": "s3://lake/raw/", "region": "", "conn_id": None}
    )
    assert options == {"connection": "lake", "prefix": ("s3://lake/raw/",)}


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("s4", {}, "Choose from acceldata, atlan, glue, iceberg, sql, s3"),
        ("s3", {"connection": "lake", "prefix": ""}, "needs `prefix`"),
        ("s3", {"connection": " \n", "prefix": "s3://lake"}, "needs `connection`"),
        ("s3", {"connection": "lake", "prefix": [""]}, "needs `prefix`"),
        ("s3", {"connection": "lake", "prefix": [1]}, "`prefix` must be a string or a list"),
        ("atlan", {"namespace": "x://y"}, "no use for `namespace`. It takes .*`namespaces`"),
        ("atlan", {"namespaces": "x://y"}, "must map the name"),
        ("atlan", {"namespaces": {"default/s3/1": None}}, "must map the name"),
        ("glue", {"connection": "a", "iceberg_connection": "a"}, "connection of their own"),
    ],
)
def test_bad_options(sync, kind, options, message):
    with pytest.raises(LineageError, match=message):
        api.sync(kind, catalog=sync.location, **options)


@pytest.mark.parametrize("kind", SOURCES)
def test_each_source_has_help(cli, kind):
    result = cli("catalog", "sync", kind, "--help")
    assert result.code == 0
    assert "--conn-id" in result.out


def test_a_mapping_needs_both_halves(sync):
    assert "CONNECTION=NAMESPACE" in sync.error("atlan", "--namespace", "snowflake://acme")


@pytest.mark.parametrize(
    ("extra", "module", "args"),
    [
        ("acceldata", "acceldata.client.adoc_client", ["acceldata", "--conn-id=x"]),
        ("iceberg", "pyiceberg.catalog", ["iceberg", "--connection=x"]),
        ("amazon", "airflow.providers.amazon.aws.hooks.base_aws", ["glue", "--connection=x"]),
    ],
)
def test_a_missing_extra_is_named(sync, monkeypatch, extra, module, args):
    monkeypatch.setitem(sys.modules, module, None)
    for package in ("hooks", "connections"):
        monkeypatch.delitem(sys.modules, f"airflow_lineage_provider.{package}.{extra}", raising=False)
    assert f"airflow-lineage-provider[{extra}]" in sync.error(*args)


def test_a_misspelt_aws_connection_does_not_fall_back_to_the_machines_account(aws, sync):
    result = sync("glue", "--connection=x", "--conn-id=typo")
    assert result.code == 2
    assert "Airflow has no connection 'typo'" in result.err
