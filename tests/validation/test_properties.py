"""What holds for every input. Text is made of the pieces that the checks look for, so that they meet."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import datasets, repair, validate
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.naming import stores
from airflow_lineage_provider.validation import (
    Policy,
    repair_json,
    split_identities,
    strip_credentials_json,
    validate_json,
)
from tests.support.stores import STORES, arguments, builder, key
from tests.validation.cases import GLUE, columns, dataset, errors, iceberg, symlinks

PIECES = [
    *"/.:@?;&=,\"'`[]{} \n\\%$-",
    *[
        "a",
        "B",
        "ß",
        "\U000f0000",
        "5432",
        "-1",
        "None",
        "//",
        "://",
        "%2F",
        "{{ x.y }}",
        "{{",
        "}}",
        "{% a %}",
    ],
    *["table/", "topic:", "dt=1", "2025-03-01", "password=", "u:p@", "?db=", "us-east-1", "s3://", "file:"],
    *[".abc.us-east-1.redshift.amazonaws.com", ".s3.amazonaws.com", ".snowflakecomputing.com"],
]
STARTS = ["", "jdbc:redshift://", "https://", "other://", "file", "bigquery", "pubsub", GLUE, GLUE[4:]]
STARTS += [f"{scheme}://" for store in stores() for scheme in (store.scheme, *store.aliases)]

names = st.lists(st.sampled_from(PIECES), max_size=7).map("".join) | st.text(max_size=12)
namespaces = st.builds(str.__add__, st.sampled_from(STARTS), names)
policies = st.sampled_from(
    [
        None,
        Policy(trim_partitions=True, aliases={"s3://a": "gs://b"}),
        Policy(ignore={"slashes", "scheme-alias"}),
    ]
)
KEYS = ["namespace", "name", "facets", "symlinks", "identifiers", "type", "catalog", "framework", "fields"]
KEYS += ["columnLineage", "inputFields", "schema", "metadataUri", "catalogProperties", "inputFacets"]
json_values = st.recursive(
    st.sampled_from([None, True, 1.5, "", "iceberg", "rest", "TABLE", "s3a://u:p@lake"]),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.sampled_from(KEYS), values, max_size=4),
    max_leaves=12,
)


@settings(max_examples=600)
@given(namespaces, names, policies, st.booleans())
def test_repair_is_idempotent_and_adds_no_error(namespace, name, policy, templates):
    facets = {"symlinks": symlinks(namespace, name), "columnLineage": columns(namespace, name)}
    original = dataset(namespace, name, catalog=iceberg("glue"), **facets)
    before = copy.deepcopy(original)
    mended = repair_json(original, policy, templates)
    assert original == before
    assert repair_json(mended, policy, templates) is mended
    assert errors(validate_json(mended, policy, templates)) <= errors(
        validate_json(original, policy, templates)
    )


@settings(max_examples=300)
@given(namespaces, names)
def test_no_string_crashes(namespace, name):
    for obj in (Dataset(namespace, name), namespace + name):
        assert all(finding.message and finding.fix for finding in validate(obj))
        assert (datasets.builder_call(obj) or "datasets.").startswith("datasets.")
    assert len(split_identities([DatasetId(namespace, name), DatasetId(namespace.upper(), name)])) in (0, 2)


@settings(max_examples=300)
@given(json_values, json_values)
def test_no_json_crashes(value, other):
    for item in (value, dataset(symlinks=value, catalog=other, columnLineage=other, schema=value)):
        assert errors(validate_json(repair_json(item))) <= errors(validate_json(item))
        assert "credentials" not in errors(validate_json(strip_credentials_json(item)))


@pytest.mark.parametrize("store", STORES, ids=key)
@settings(max_examples=20)
@given(data=st.data())
def test_a_builder_refuses_or_gives_what_has_no_error_and_needs_no_repair(store, data):
    field = data.draw(st.sampled_from(store.fields))
    try:
        built, refusal = builder(store)(**arguments(store) | {field: data.draw(names)}), ""
    except ValueError as error:
        built, refusal = None, str(error)
    if built is None:
        assert field in refusal
    else:
        assert not errors(validate(built, templates=True))
        assert repair(built, templates=True) is built


@pytest.mark.timeout(120)
@pytest.mark.parametrize(
    "start", ["", "postgres://", "s3://a/", "snowflake://", "https://", "pubsub", "bigquery"]
)
def test_no_string_stalls(start):
    """A check that is quadratic in the length would take minutes over these."""
    for piece in ["a", "a.", "/", "a:", "@", '"', "[", "{{", "{{a}}", " ", "a=", "/1", ";pwd={", "s3.", "<a"]:
        text = piece * (30_000 // len(piece))
        for namespace, name in [(start + text, "a"), (start if start.isalpha() else f"{start}a", text)]:
            assert all(len(finding.message) < 1000 for finding in validate(Dataset(namespace, name)))
