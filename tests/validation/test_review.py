import copy
import json

import pytest

from airflow_lineage_provider.validation import Policy, repair_json, strip_credentials_json, validate_json
from tests.validation.cases import GLUE, REST, codes, columns, dataset, errors, facet, iceberg, symlinks


def test_column_lineage_is_repaired_with_the_dataset():
    given = dataset(columnLineage=columns("s3a://lake", "/raw/orders"), custom=facet(a=1))
    before = copy.deepcopy(given)
    assert validate_json(given)[0].message.startswith("column lineage namespace 's3a://lake'")
    assert repair_json(given) == dataset(columnLineage=columns("s3://lake", "raw/orders"), custom=facet(a=1))
    assert given == before


def test_dataset_level_column_lineage_is_repaired_too():
    lineage = facet(fields={}, dataset=[{"namespace": "s3a://lake", "name": "raw", "field": "id"}])
    mended = repair_json(dataset(columnLineage=lineage))
    assert mended["facets"]["columnLineage"]["dataset"][0]["namespace"] == "s3://lake"


def test_a_partition_in_column_lineage_is_trimmed_only_on_request():
    given = dataset(columnLineage=columns("s3://lake", "raw/orders/year=2025/month=03"))
    assert codes(given) == ["partition-folder"]
    assert repair_json(given) is given
    trimmed = repair_json(given, Policy(trim_partitions=True))
    assert trimmed == dataset(columnLineage=columns("s3://lake", "raw/orders"))


@pytest.mark.parametrize(
    "link",
    [(f"{GLUE}:table/sales/orders", "orders"), (GLUE[4:], "table/sales/orders"), (GLUE, "sales.orders")],
)
def test_a_symlink_is_repaired(link):
    given = dataset(catalog=iceberg("glue"), symlinks=symlinks(*link))
    assert len(codes(given)) == 1
    assert repair_json(given) == dataset(
        catalog=iceberg("glue"), symlinks=symlinks(GLUE, "table/sales/orders")
    )


@pytest.mark.parametrize(
    "link",
    [
        ("file:/tmp/warehouse", "default.orders"),
        ("file", "default.orders"),
        ("kafka://", "default_catalog.default_database.orders"),
        ("kafka://broker:9092", "default_catalog.default_database.orders"),
        ("s3://lake/warehouse", "sales.orders"),
        ("hdfs://namenode/warehouse", "sales.orders"),
        ("https://acme.snowflakecomputing.com/polaris/api/catalog/", "sales.orders"),
    ],
)
def test_table_symlinks_have_looser_rules(link):
    assert codes(dataset(symlinks=symlinks(*link))) == []


def test_a_location_symlink_is_held_to_the_rules_for_paths():
    mended = repair_json(dataset(symlinks=symlinks("s3://lake/raw", "orders", "LOCATION")))
    assert mended == dataset(symlinks=symlinks("s3://lake", "raw/orders", "LOCATION"))


@pytest.mark.parametrize(
    ("catalog", "links", "expected"),
    [
        (iceberg("glue"), None, ["iceberg-missing-symlink"]),
        (iceberg("glue"), symlinks("s3://lake/wh", "sales.orders"), ["iceberg-missing-symlink"]),
        (iceberg("glue"), symlinks(GLUE, "table/a/b", "LOCATION"), ["iceberg-missing-symlink"]),
        (iceberg("glue"), symlinks(GLUE, "table/a/b", "table"), ["facet-value-case"]),
        (iceberg("hive"), symlinks("hive://metastore:9083", "a.b"), []),
        (iceberg("hive"), symlinks("iceberg://main", "a.b"), ["iceberg-scheme"]),
        (iceberg("rest", metadataUri=REST), symlinks(REST, "demo.orders"), []),
        (iceberg("rest", metadataUri=REST), symlinks(REST, "table/demo/orders"), []),
        (iceberg("rest", metadataUri=REST), symlinks(REST[:-1], "a.b"), ["iceberg-uri-mismatch"]),
        (iceberg("rest", metadataUri=REST), symlinks("https://other/", "a.b"), ["iceberg-uri-mismatch"]),
        (iceberg("rest"), symlinks(REST, "a.b"), ["missing-facet-field"]),
    ],
)
def test_iceberg(catalog, links, expected):
    assert codes(dataset(catalog=catalog, symlinks=links)) == expected


def test_a_rest_catalogs_slash_is_pointed_out_and_never_repaired():
    given = dataset(catalog=iceberg("rest", metadataUri=REST), symlinks=symlinks(REST[:-1], "a.b"))
    assert "only by a trailing slash" in validate_json(given)[0].message
    assert repair_json(given) is given


def test_facets_as_the_vendor_writes_them_only_warn():
    link = {"identifiers": [{"namespace": GLUE, "name": "table/sales/orders", "type": "TABLE"}]}
    findings = validate_json(dataset(catalog={"framework": "iceberg", "type": "glue"}, symlinks=link))
    assert [(finding.severity, finding.message.partition(", which")[0]) for finding in findings] == [
        ("warning", "facet 'catalog' lacks _producer, _schemaURL, name"),
        ("warning", "facet 'symlinks' lacks _producer, _schemaURL"),
    ]


@pytest.mark.parametrize(
    ("holder", "key", "value", "missing"),
    [
        (
            "facets",
            "schema",
            facet(fields=[{"name": "a", "fields": [{"type": "int"}]}]),
            "fields.fields.name",
        ),
        ("facets", "columnLineage", facet(fields={"id": {}}), "fields.inputFields"),
        ("facets", "symlinks", facet(identifiers=[{"namespace": "file", "name": "/a"}]), "identifiers.type"),
        ("facets", "version", facet(), "datasetVersion"),
        ("facets", "tags", facet(tags=[{"key": "pii"}]), "tags.value"),
        ("facets", "dataQualityAssertions", facet(), "assertions"),
        ("inputFacets", "subset", facet(), "inputCondition"),
        ("outputFacets", "subset", facet(), "outputCondition"),
    ],
)
@pytest.mark.newest
def test_required_fields_come_from_the_clients_classes(holder, key, value, missing):
    (finding,) = validate_json(dataset() | {holder: {key: value}})
    assert f"lacks {missing}," in finding.message


def test_a_deleted_facet_needs_no_fields():
    assert codes(dataset(storage=facet(_deleted=True))) == []


def test_credentials_leave_every_facet_that_names_a_place():
    def holding(login, properties):
        url = f"postgres://{login}db:5432"
        return dataset(
            "s3a://lake",
            dataSource=facet(name=url, uri=url),
            symlinks=symlinks(url, "a.b.c"),
            columnLineage=columns(url, "a.b.c"),
            catalog=facet(
                framework="x", type="jdbc", name="x", metadataUri=url, catalogProperties=properties
            ),
        )

    given = holding("etl:hunter2@", {"s3.secret-access-key": "hunter2", "token": "hunter2", "region": "a"})
    assert strip_credentials_json(given) == holding("", {"region": "a"})
    assert codes(given).count("credentials") == 6
    assert "hunter2" not in str([validate_json(given), repair_json(given)])


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, ["not-a-dataset"]),
        ([], ["not-a-dataset"]),
        ({}, ["empty-namespace", "empty-name"]),
        ({"namespace": "s3://lake", "name": 7}, ["empty-name"]),
        ({"namespace": "postgres://a:b@db"}, ["credentials", "empty-name"]),
        (dataset() | {"facets": []}, ["malformed-facet"]),
        (dataset(symlinks="x"), ["malformed-facet"]),
        (dataset(symlinks=facet(identifiers=[3])), ["malformed-facet"]),
    ],
)
def test_json_of_the_wrong_shape_is_a_finding(value, expected):
    assert codes(value) == expected


def test_recorded_events_have_no_error_and_need_no_repair(shared_data):
    events = [json.loads(path.read_text()) for path in (shared_data / "events").rglob("*.json")]
    found = [item for event in events for side in ("inputs", "outputs") for item in event.get(side) or []]
    assert found
    for item in found:
        assert not errors(validate_json(item))
        assert repair_json(item) is item


def test_reported_faults_give_their_results(shared_data):
    for case in json.loads((shared_data / "naming-cases.json").read_text()):
        given, expected = case["dataset"], case["after_repair"]
        assert bool(validate_json(given)) == case["has_finding"], case["about"]
        if isinstance(expected, dict) or expected == "unchanged":
            assert repair_json(given) == (given if expected == "unchanged" else expected), case["about"]
        else:
            assert "EXAMPLE" not in str([repair_json(given), validate_json(given)])
            assert errors(validate_json(repair_json(given)))
