"""The events, logs and metrics of one real Airflow run, with tasks in each mode."""

import ast
import json
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator

from airflow_lineage_provider.compat.features import runtime_assets
from tests.support.airflow import IS_AIRFLOW_2
from tests.support.spec import names

JDBC = ("jdbc:redshift://etl.abc123.eu-west-1.redshift.amazonaws.com:5439/prod", "prod.public.orders")
ORDERS = ("redshift://etl.eu-west-1:5439", "prod.public.orders")
SHOP_ORDERS = ("postgres://db:5432", "shop.public.orders")
FACET = "lineageProvider_findings"
both_events = pytest.mark.parametrize("event_type", ["START", "COMPLETE"])


def findings(event):
    reported = event["run"]["facets"].get(FACET, {}).get("findings", [])
    return [(finding["place"], finding["code"], finding["repaired"]) for finding in reported]


def logged(run, task_id):
    return [line for line in run.log.splitlines() if f"modes.{task_id}  " in line]


def test_only_the_tasks_that_should_fail_do(modes):
    failed = {task for task, state in modes.states.items() if state != "success"}
    assert failed == {"blocked", "blocked_mapped[0]", "never_started", "echoes", "extracted_fail"}
    assert "airflow-lineage-provider failed" not in modes.log


@both_events
def test_off_only_resolves_placeholders(modes, event_type):
    event = modes.event("off", event_type)
    assert names(event["inputs"]) == [
        ("postgres://etl:hunter2@db:5432", "shop.public.orders"),
        (modes.namespace, f"{modes.database}.public.daily"),
    ]
    assert names(event["outputs"]) == [JDBC, ("s3://lake", "raw/{{ params.table }}")]
    assert not findings(event)
    assert not logged(modes, "off")


@both_events
def test_warn_is_the_default_and_changes_only_credentials_and_templates(modes, event_type):
    event = modes.event("warn", event_type)
    assert names(event["inputs"]) == [SHOP_ORDERS, (modes.namespace, f"{modes.database}.public.daily")]
    assert names(event["outputs"]) == [JDBC, ("s3://lake", "raw/daily")]
    assert event["run"]["facets"][FACET]["mode"] == "warn"
    assert set(findings(event)) >= {
        ("inlets[0]", "credentials", True),
        ("outlets[0]", "redshift-jdbc-namespace", False),
        ("outlets[2]", "dropped-by-airflow", False),
        ("outlets[3]", "dropped-by-airflow", False),
    }


@both_events
@pytest.mark.parametrize("mode", ["repair", "block"])
def test_repair_and_block_emit_repaired_and_converted_datasets(modes, mode, event_type):
    event = modes.event(mode, event_type)
    assert names(event["inputs"]) == [SHOP_ORDERS, (modes.namespace, f"{modes.database}.public.daily")]
    assert names(event["outputs"]) == [
        ORDERS,
        *(("s3://lake", key) for key in ("raw/daily", "from-uri", "from-v1")),
    ]
    assert findings(event) == [(*finding[:2], True) for finding in findings(modes.event("warn", event_type))]
    assert modes.xcoms[mode] == "ran"


@pytest.mark.parametrize(
    ("task_id", "instance"), [("blocked", "blocked"), ("blocked_mapped", "blocked_mapped[0]")]
)
def test_block_fails_a_task_before_its_body_with_no_retry(modes, task_id, instance):
    assert instance not in modes.xcoms
    assert modes.event(task_id, "START")
    message = modes.event(task_id, "FAIL")["run"]["facets"]["errorMessage"]["message"]
    assert "empty-name" in message
    assert "redshift-jdbc-namespace" not in message


def test_a_clean_task_has_no_facet_and_a_tuple_of_outlets_is_not_lost(modes):
    event = modes.event("clean", "COMPLETE")
    assert names(event["outputs"]) == [ORDERS]
    assert FACET not in event["run"]["facets"]


def test_each_mapped_instance_renders_its_own_name(modes):
    events = [event for event in modes.events if event["job"]["name"] == "modes.mapped"]
    assert sorted(name for event in events for name in names(event["outputs"])) == [
        *[("s3://lake", "part/0")] * 2,
        *[("s3://lake", "part/1")] * 2,
    ]


def test_assets_stay_in_outlets_and_are_emitted_once(modes):
    assert modes.xcoms["assets"] == ["s3a://lake/only-asset", "s3://lake/both"]
    assert names(modes.event("assets", "START")["outputs"]) == [
        ("s3://lake", "only-asset"),
        ("s3://lake", "both"),
    ]


def test_an_outlet_that_the_body_adds_is_repaired_too(modes):
    assert names(modes.event("assets", "COMPLETE")["outputs"])[2:] == [("s3://lake", "added")]


def test_a_placeholder_without_its_connection_is_reported_and_left_out(modes):
    event = modes.event("unresolved", "COMPLETE")
    assert names(event["outputs"]) == [ORDERS]
    assert findings(event) == [("outlets[0]", "unresolved-connection", False)]
    assert "AIRFLOW_CONN_MISSING" in logged(modes, "unresolved")[0]


def test_jinja_puts_no_secret_into_a_name(modes):
    event = modes.event("secret", "COMPLETE")
    as_written = ("https://api.example.com", "{{ var.value.api_token }}/orders")
    assert names(event["inputs"]) == [as_written, SHOP_ORDERS]
    assert findings(event)[:3] == [
        ("inlets[0]", "unrendered-jinja", False),
        ("inlets[1]", "credentials", True),
        ("outlets[0]", "unrendered-jinja", False),
    ]
    assert "open-sesame" not in json.dumps(modes.events) + modes.log


def test_a_task_that_fails_before_it_starts_is_checked_too(modes):
    outputs = names(modes.event("never_started", "FAIL")["outputs"])
    assert outputs == [SHOP_ORDERS, (modes.namespace, f"{modes.database}.a.b")]


def test_credentials_are_nowhere_in_an_event_unless_the_mode_is_off(modes):
    assert {event["job"]["name"] for event in modes.events if "hunter2" in json.dumps(event)} == {"modes.off"}
    echoes = modes.event("echoes", "FAIL")
    [inlet] = ast.literal_eval(echoes["run"]["facets"]["airflow"]["task"]["inlets"])
    assert inlet["uri"] == "https://api.example.com/orders"
    assert "cannot reach postgres://db:5432" in echoes["job"]["facets"]["sourceCode"]["sourceCode"]
    assert not [line for line in logged(modes, "echoes") + logged(modes, "warn") if "hunter2" in line]


@both_events
def test_declared_and_extracted_datasets_are_merged_and_repaired(modes, event_type):
    event = modes.event("extracted", event_type)
    assert names(event["inputs"]) == [("postgres://db:5432", "shop.public.found"), ("postgres://db:5432", "")]
    assert names(event["outputs"]) == [ORDERS, ("s3://lake", "clean")]
    assert event["outputs"][1]["facets"].keys() == {"documentation", "ownership"}


def test_an_error_that_an_extractor_reports_does_not_block(modes):
    assert ("inputs[1]", "empty-name", False) in findings(modes.event("extracted", "START"))
    assert modes.xcoms["extracted"] == "ran"


def test_declared_datasets_survive_on_fail_but_not_when_off(modes):
    assert names(modes.event("extracted_fail", "FAIL")["outputs"]) == [ORDERS, ("s3://lake", "clean")]
    assert names(modes.event("extracted_off", "COMPLETE")["outputs"]) == [("s3://lake", "clean")]


def test_a_task_that_writes_through_s3hook_keeps_its_redshift_outlet_and_its_alias(modes):
    assert names(modes.event("upload", "COMPLETE")["outputs"]) == [
        ORDERS,
        ("s3://lake", "exports/orders.csv"),
        *([("s3://lake", "aliased")] if runtime_assets() and not IS_AIRFLOW_2 else []),
    ]


def test_from_connection_agrees_with_the_sql_operator(modes):
    of_operator = [
        name for task in ("sql0", "sql1") for name in names(modes.event(task, "COMPLETE")["outputs"])
    ]
    declared = names(modes.event("placeholders", "COMPLETE")["outputs"])
    # Older providers report only the tables that they find in the database as written.
    assert sorted(declared[:3]) == sorted(of_operator[:3])
    assert [name for name in of_operator[3:] if name[0] == modes.namespace] in ([], declared[3:])
    assert declared[0] == (modes.namespace, f"{modes.database}.sales.orders")


def test_asking_for_the_default_schema_is_not_emitted_as_a_query(modes):
    assert not [event for event in modes.events if event["job"]["name"].startswith("modes.placeholders.")]


@pytest.mark.needs("airflow.providers.openlineage.utils.sql_hook_lineage:emit_lineage_from_sql_extras")
def test_the_event_of_a_hooks_query_is_repaired(modes):
    events = [event for event in modes.events if event["job"]["name"].startswith("modes.queries.")]
    assert {dataset["namespace"] for event in events for dataset in event["outputs"]} == {modes.namespace}
    assert any(findings(event) for event in events)


def test_each_finding_is_logged_once_with_its_place_and_fix(modes):
    assert len(logged(modes, "warn")) == len(findings(modes.event("warn", "START")))
    assert "outlets[0]  error  redshift-jdbc-namespace" in logged(modes, "warn")[1]
    assert ORDERS[0] in logged(modes, "warn")[1].partition("fix:")[2]
    assert len([line for line in logged(modes, "extracted") if "empty-name" in line]) == 1


def test_findings_are_counted_in_airflows_metrics(modes):
    def count(name):
        return modes.metrics.count(f"airflow.lineage_provider.{name}:1|c")

    assert count("findings.redshift-jdbc-namespace") == 4
    assert count("findings") == sum(".findings." in metric for metric in modes.metrics)
    assert 0 < count("repaired") < count("findings")
    assert count("blocked") == 2


def test_the_facet_follows_its_published_schema(modes):
    schema = json.loads(
        files("airflow_lineage_provider.events").joinpath("FindingsRunFacet.json").read_text()
    )
    Draft202012Validator.check_schema(schema)
    facets = [event["run"]["facets"] for event in modes.events if FACET in event["run"]["facets"]]
    assert len(facets) > 10
    for facet in facets:
        Draft202012Validator(schema).validate(facet)
        assert facet[FACET]["_schemaURL"] == f"{schema['$id']}#/$defs/FindingsRunFacet"


def test_every_event_follows_the_spec(modes, spec):
    assert len(modes.events) > 10
    for event in modes.events:
        spec.check_event(event)
