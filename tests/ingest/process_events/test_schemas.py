import pytest

from airflow_lineage_provider.ingest.process_events.fields import BadEventError
from airflow_lineage_provider.model import Attribute
from tests.ingest.process_events.events import event, parse, schema

TEXT = {"type": "string"}
ADDRESS = {"type": "object", "description": "Where.", "properties": {"city": TEXT}}


def outline(attributes):
    return " ".join(
        f"{a.name}:{a.type}" + (f"({outline(a.attributes)})" if a.attributes else "") for a in attributes
    )


def read(*schemas):
    parsed = parse(event(schemas=list(schemas)))
    return parsed.outputs[0].event_types[0].attributes, parsed.warnings


def holding(value, **definitions):
    return {"type": "object", "properties": {"a": value}, "$defs": definitions}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (True, "a:None"),
        ({"type": ["string", "null"]}, "a:string|null"),
        ({"properties": {"b": ADDRESS}}, "a:object(b:object(city:string))"),
        ({"type": "array", "items": ADDRESS}, "a:array(city:string)"),
        ({"type": "array", "items": TEXT}, "a:array(items:string)"),
        ({"items": {"items": TEXT}}, "a:array(items:array(items:string))"),
        ({"prefixItems": [TEXT, ADDRESS], "items": False}, "a:array(0:string 1:object(city:string))"),
        (ref("address"), "a:object(city:string)"),
        (ref("a~1b%20c/allOf/0"), "a:string"),
        ({"$ref": "#home"}, "a:object(city:string)"),
        ({"anyOf": [ref("address"), {"type": "null"}]}, "a:object|null(city:string)"),
        ({"allOf": [ref("address"), schema("", "zip", "city")]}, "a:object(city:string zip:string)"),
        ({"$ref": "#"}, "a:object"),
        (ref("node"), "a:object(next:object children:array(items:object))"),
        (ref("loop"), "a:None"),
        ({"$anchor": "x", "properties": {"again": {"$ref": "#x"}}}, "a:object(again:object)"),
    ],
)
def test_shapes(value, expected):
    node = {"type": "object", "properties": {"next": ref("node"), "children": {"items": ref("node")}}}
    definitions = {"address": ADDRESS | {"$anchor": "home"}, "node": node, "loop": ref("loop")}
    attributes, warnings = read(holding(value, **definitions, **{"a/b c": {"allOf": [TEXT]}}))
    assert (outline(attributes), warnings) == (expected, [])


def test_a_definition_is_expanded_at_each_use_and_what_stands_beside_a_ref_wins():
    home = ref("address") | {"description": "Home.", "formula": "f(x)"}
    attributes, _ = read(
        {"properties": {"home": home, "work": ref("address")}, "$defs": {"address": ADDRESS}}
    )
    city = (Attribute("city", "string"),)
    assert attributes == (
        Attribute("home", "object", "Home.", "f(x)", city),
        Attribute("work", "object", "Where.", None, city),
    )


def test_a_ref_to_an_id_in_another_schema_of_the_event():
    other = holding({"id": "urn:jsonschema:Key", "properties": {"b": ref("b")}}, b=TEXT)
    attributes, _ = read(holding({"type": "object", "$ref": "urn:jsonschema:Key"}), other)
    assert outline(attributes) == "a:object(b:string)"


@pytest.mark.parametrize("target", ["#/$defs/absent", "https://etl:s3cret@schemas.invalid/a.json"])
def test_a_ref_that_leads_nowhere_is_a_warning(target):
    attributes, (warning,) = read(holding({"type": "object", "$ref": target}))
    assert outline(attributes) == "a:object"
    assert "not followed" in warning
    assert "s3cret" not in warning


def test_a_schema_in_another_language_is_a_warning():
    assert read({"type": "record", "fields": []}) == (
        (),
        ["Output[0].schemas[0] has no properties. Only JSON Schema is read."],
    )


def test_refs_that_multiply_are_followed_once_each():
    levels = {f"d{n}": {"properties": {"l": ref(f"d{n + 1}"), "r": ref(f"d{n + 1}")}} for n in range(30)}
    attributes, (warning,) = read(holding(ref("d0"), **levels, d30=TEXT))
    assert outline(attributes).count("l:") == 30
    assert "first use" in warning


@pytest.mark.parametrize(
    ("document", "code"),
    [
        (holding(ref("d0"), **{f"d{n}": holding(ref(f"d{n + 1}")) for n in range(45)}), "too-deep"),
        (holding(ref("d0"), **{f"d{n}": ref(f"d{n + 1}") for n in range(2000)}), "too-deep"),
        (schema("Wide", *map(str, range(20_001))), "too-large"),
        (holding({"prefixItems": [ref("big")] * 100}, big={"description": "x" * 100_000}), "too-large"),
    ],
)
def test_limits(document, code):
    with pytest.raises(BadEventError) as caught:
        read(document)
    assert (caught.value.code, caught.value.field) == (code, "Output[0].schemas[0]")
