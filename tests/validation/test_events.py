import json

import pytest

from airflow_lineage_provider.producer import FINDINGS_FACET
from airflow_lineage_provider.validation import Policy, validate_event
from tests.support.services import ROOT, unavailable
from tests.validation.cases import GLUE, columns, dataset, facet, symlinks

RUN, OTHER_RUN = "0195a000-0000-7000-8000-000000000001", "0195a000-0000-7000-8000-000000000002"
ORDERS = dataset("postgres://db:5432", "shop.public.orders")


def event(kind="COMPLETE", job="load", run=RUN, facets=None, **fields):
    return {
        "eventType": kind,
        "eventTime": "2025-03-01T10:00:00Z",
        "producer": "https://example.com/etl",
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": run, "facets": facets or {}},
        "job": {"namespace": "etl", "name": job},
    } | fields


def whole(**fields):
    return [event("START", **fields), event(**fields)]


def parent(run=RUN, namespace="etl"):
    return {"parent": facet(run={"runId": run}, job={"namespace": namespace, "name": "load"})}


@pytest.fixture
def check(cli, tmp_path):
    def run(events, *flags):
        (file := tmp_path / "events.json").write_text(json.dumps(events))
        return cli("check", file, "--format", "json", *flags).json

    return run


def found(result):
    about_datasets = [finding for each in result["datasets"] for finding in each["findings"]]
    return [finding["code"] for finding in result["problems"] + about_datasets]


@pytest.mark.parametrize(
    ("given", "codes"),
    [
        (event(), []),
        (event(eventTime="2025-03-01T10:00:00.123456789+05:30"), []),
        (event(eventType=None) | {"run": None}, []),
        (event(eventType=None, dataset=ORDERS) | {"run": None, "job": None}, []),
        (event() | {"run": {}}, ["missing-event-field"]),
        (event(job=""), ["missing-event-field"]),
        (event(eventTime=1700000000), ["missing-event-field", "malformed-time"]),
        (event("SUCCESS"), ["unknown-event-type"]),
        (event(producer="my script"), ["event-provenance"]),
        (event(run="manual__2025-03-01"), ["malformed-run-id"]),
        (event(facets=parent("manual")), ["malformed-run-id"]),
        (event(eventTime="2025-03-01T10:00:00Z[Europe/Paris]"), ["malformed-time"]),
        (event(eventTime="2025-02-30T10:00:00Z"), ["malformed-time"]),
        (event(eventTime="2025-03-01T10:00:00"), ["time-without-zone"]),
        (event(facets={"nominalTime": facet(nominalStartTime="2025-03-01")}), ["malformed-time"]),
        (event(inputs=[dataset(dataQualityMetrics=facet(lastUpdated="today"))]), ["malformed-time"]),
        (event(facets={"parent": facet(run={"runId": RUN})}), ["missing-facet-field"]),
        (event(facets={"processing_engine": facet(name="Spark")}), ["missing-facet-field"]),
        (
            event() | {"job": {"namespace": "etl", "name": "a", "facets": {"sql": facet()}}},
            ["missing-facet-field"],
        ),
    ],
)
def test_the_specs_fields_and_formats(given, codes):
    assert [finding.code for finding in validate_event(given)] == codes


def test_a_large_event_names_its_largest_facet():
    given = event(facets={"small": facet()}, outputs=[ORDERS, dataset(plan=facet(text="x" * 1_000_000))])
    (finding,) = validate_event(given)
    assert finding.code == "event-too-large"
    assert "'outputs[1].facets.plan', with 1,000," in finding.message


def test_a_finding_shows_no_credential():
    findings = validate_event(event(run="postgres://etl:hunter2@db"), Policy())
    assert findings
    assert "hunter2" not in str(findings)


def test_a_fault_of_every_event_is_reported_once_for_its_job(check):
    result = check([event("START", eventTime="then"), event(eventTime="now")])
    assert (found(result), result["summary"]["passed"]) == (["malformed-time"], False)


def test_a_shared_run_id_names_both_jobs(check):
    (problem,) = check(whole(job="eu.load") + whole(job="us.load"))["problems"]
    assert (problem["code"], problem["severity"]) == ("run-id-shared", "warning")
    assert "'eu.load'" in problem["message"]
    assert "'us.load'" in problem["message"]


@pytest.mark.parametrize(("namespace", "codes"), [("etl", []), ("default", ["parent-job-mismatch"])])
def test_a_parent_facet_must_name_the_job_of_that_run(check, namespace, codes):
    child = whole(job="spark", run=OTHER_RUN, facets=parent(namespace=namespace))
    assert found(check(child + whole())) == codes


@pytest.mark.parametrize(
    ("names", "codes"),
    [(("load_2025-03-01", "load_2025-03-02"), ["job-name-varies"]), (("load_1", "load_2"), [])],
)
def test_a_job_named_after_its_run(check, names, codes):
    assert found(check(whole(job=names[0]) + whole(job=names[1], run=OTHER_RUN))) == codes


def in_facet(*entries):
    usual = {"severity": "error", "message": "it is wrong", "fix": "mend it", "place": "outlets[0]"}
    return {FINDINGS_FACET: facet(mode="warn", findings=[usual | entry for entry in entries])}


AIRFLOW = {"airflow": facet(dag={"dag_id": "eu.orders"}, task={"task_id": "load"})}
DROPPED = {"code": "dropped-by-airflow", "namespace": "", "name": "s3://lake/orders", "repaired": False}


@pytest.mark.parametrize(
    ("job", "facets", "dag"), [("eu.orders.load", AIRFLOW, "eu.orders"), ("orders.load", {}, "orders")]
)
def test_the_listeners_findings_are_reported_once_with_their_task(check, job, facets, dag):
    result = check(whole(job=job, facets=facets | in_facet(DROPPED)))
    (problem,) = result["problems"]
    assert (problem["code"], problem["fix"], result["summary"]["errors"]) == (DROPPED["code"], "mend it", 1)
    assert problem["place"].items() >= {"dag": dag, "task": "load", "position": "outlets[0]"}.items()


def test_a_finding_that_the_event_still_shows_is_not_doubled(check):
    entry = {"code": "scheme-alias", "namespace": "s3a://lake", "name": "orders"}
    result = check(whole(facets=AIRFLOW | in_facet(entry), outputs=[dataset("s3a://lake", "orders")]))
    assert found(result) == ["scheme-alias"]
    assert result["datasets"][0]["where"][0].endswith(":1 eu.orders.load outputs[0]")


def test_what_the_listener_repaired_is_only_a_warning(check):
    result = check(whole(facets=in_facet(DROPPED | {"repaired": True})))
    assert (result["summary"]["passed"], result["summary"]["warnings"]) == (True, 1)
    assert "repaired" in result["problems"][0]["message"]


def test_the_policy_applies_to_the_listeners_findings(check, monkeypatch):
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__IGNORE", "empty-name")
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__SEVERITIES", '{"dropped-by-airflow": "warning"}')
    result = check(whole(facets=in_facet(DROPPED, {"code": "empty-name"})))
    assert (found(result), result["summary"]["passed"]) == (["dropped-by-airflow"], True)


def test_a_task_is_named_once_however_many_events_it_sent(cli, tmp_path):
    events = whole(facets=AIRFLOW, outputs=[dataset("s3a://lake", "orders")]) * 5
    (file := tmp_path / "events.json").write_text(json.dumps(events))
    assert cli("check", file).out.count("eu.orders.load") == 1


def test_column_lineage_is_judged_against_its_event(check):
    written = dataset(columnLineage=columns("postgres://db:5432", "shop.public.step_one"))
    assert found(check(whole(inputs=[ORDERS], outputs=[written]))) == ["column-source-not-input"]


def test_athena_and_a_folder_with_a_glue_symlink_are_a_split(check):
    folder = dataset(symlinks=symlinks(GLUE, "table/sales/orders"))
    athena = dataset("awsathena://athena.us-east-1.amazonaws.com", "AwsDataCatalog.sales.orders")
    assert found(check(whole(inputs=[athena], outputs=[folder]))) == ["split-identity"] * 2


def test_a_glue_table_under_its_bare_name_is_a_near_miss(check, tmp_path):
    connections = [
        {"name": "lake", "type": "s3", "assets": ["lake/exports/contacts"]},
        {"name": "glue", "type": "glue", "assets": ["sales.orders"]},
    ]
    (catalog := tmp_path / "catalog.yaml").write_text(json.dumps({"connections": connections}))
    tables = [
        dataset("s3://lake", f"wh/sales.db/{table}", symlinks=symlinks("s3://lake/wh", f"sales.{table}"))
        for table in ("orders", "refunds")
    ]
    known, other = (each["link"] for each in check(whole(outputs=tables), "--catalog", catalog)["datasets"])
    assert (known["status"], other["near_misses"]) == ("unlinked", [])
    assert "the Glue table 'sales.orders'" in known["near_misses"][0]


def test_no_recorded_event_gets_an_error(cli):
    files = sorted((ROOT.parent / "shared/data/events").glob("*/*.json"))
    if not files:
        unavailable("../shared/data/events is missing")
    summary = cli("check", *files, "--format", "json").json["summary"]
    assert (summary["events"], summary["errors"]) == (len(files), 0)


def test_a_short_text_may_still_be_too_large_an_event():
    text = json.dumps(event())[:-1] + ', "numbers": [' + ",".join(["1e15"] * 60_000) + "]}"
    assert [each.code for each in validate_event(json.loads(text), text=text)] == ["event-too-large"]
