import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airflow_lineage_provider.ingest.process_events.event import MAX_EVENT_SIZE, Asset
from airflow_lineage_provider.ingest.process_events.fields import BadEventError
from tests.ingest.process_events.events import event, parse, schema


def test_both_dialects_say_the_same():
    properties = {"properties": {"total": {"type": "number"}}}
    current = event(
        Input=[{"id": "orders", "name": "Orders", "type": "SQL", "value": "select 1"}],
        Output=[
            {"id": "bills", "name": "Bills", "schemas": [{"id": "Bill", "title": "A bill", **properties}]}
        ],
    )
    documented = event(
        Input=[{"Id": "orders", "Name": "Orders", "SQL": "select 1"}],
        Output=[
            {"Id": "bills", "Name": "Bills", "Schemas": [{"title": "Bill", "id": "urn:1", **properties}]}
        ],
    )
    assert parse(current) == parse(documented)
    assert parse(current).inputs == [Asset("orders", "Orders", "select 1")]
    assert [kind.name for kind in parse(current).outputs[0].event_types] == ["Bill"]


@pytest.mark.parametrize(
    ("fields", "sql"),
    [
        ({"value": "select 1"}, "select 1"),
        ({"Type": "sql", "Value": "select 1"}, "select 1"),
        ({"type": "REST", "value": "GET /orders"}, "REST - GET /orders"),
        ({"type": "SQL"}, None),
    ],
)
def test_an_inputs_query(fields, sql):
    assert parse(event(Input=[{"id": "orders", **fields}])).inputs[0].sql == sql


def test_fallback_names():
    parsed = parse(event(42, schemas=[{"$id": "urn:bill"}, {}]))
    assert (parsed.id, parsed.name) == ("42", "42")
    assert [kind.name for kind in parsed.outputs[0].event_types] == ["urn:bill", "schema-2"]


def test_an_id_loses_its_credentials():
    assert parse(event(reads=["postgres://etl:s3cret@db/shop"])).inputs[0].id == "postgres://db/shop"


def test_no_field_keeps_a_credential():
    url = "postgres://etl:s3cret@db/shop"
    asset = {"id": url, "name": url, "SQL": url}
    schemas = [{"$id": url, "description": url, "properties": {"a": {"description": url, "formula": url}}}]
    described = dict.fromkeys(["Name", "Description", "Team", "Bounded Context"], url)
    parsed = parse(event(url, Input=[asset], Output=[asset | {"schemas": schemas}], **described))
    assert "s3cret" not in repr(parsed)
    assert "A credential in Output[0].schemas[0].properties.a is replaced by ***." in parsed.warnings


@pytest.mark.parametrize("empty", [None, []])
def test_an_empty_key_of_one_dialect_does_not_hide_the_others(empty):
    parsed = parse(event(Output=[{"id": "bills", "schemas": empty, "Schemas": [schema("Bill", "a")]}]))
    assert [kind.name for kind in parsed.outputs[0].event_types] == ["Bill"]


@pytest.mark.parametrize(
    ("value", "code", "field"),
    [
        ([], "wrong-type", None),
        ({}, "no-process-id", "Id"),
        (event("  "), "no-process-id", "Id"),
        (event(True), "wrong-type", "Id"),
        (event("password=x"), "bad-id", "Id"),
        (event("a\0b"), "bad-id", "Id"),
        (event(Input=None, Output=None), "no-input", "Input"),
        (event(Input={"id": "a"}), "wrong-type", "Input"),
        (event(Input=["a"]), "wrong-type", "Input[0]"),
        (event(Input=[{"id": "a"}, {"Id": ""}], Output=[]), "no-asset-id", "Input[1].Id"),
        (event(Output=[]), "no-output", "Output"),
        (event(Output=[{}]), "no-asset-id", "Output[0].id"),
        (event(Team=["a"]), "wrong-type", "Team"),
        (event(schemas={}), "wrong-type", "Output[0].schemas"),
        (event(schemas=[{"properties": {"a": 1}}]), "wrong-type", "Output[0].schemas[0].properties.a"),
        (event(Description="x" * MAX_EVENT_SIZE), "too-large", None),
    ],
)
def test_a_rejection_names_the_field(value, code, field):
    with pytest.raises(BadEventError) as caught:
        parse(value)
    assert (caught.value.code, caught.value.field) == (code, field)
    assert (field or "event") in str(caught.value)


KEYS = "id $id $ref $anchor type properties items prefixItems allOf anyOf description formula a".split()  # noqa: SIM905
WORDS = st.sampled_from(["", "#", "#a", "a", "#/properties/a", "#/allOf/0", "#/allOf/²", "object", "\0"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)


def holders(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from holders(value[key])


@given(VALUES)
def test_any_value_in_any_place_is_parsed_or_rejected(value):
    rich = schema("Bill", "a") | {"allOf": [{"$ref": "#"}], "items": {"type": "string", "formula": "1"}}
    whole = event(schemas=[rich], Name="Billing")
    for holder, key in list(holders(whole)):
        original, holder[key] = holder[key], value
        with suppress(BadEventError):
            assert parse(whole).id, json.dumps(whole)
        holder[key] = original
