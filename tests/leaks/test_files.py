"""Plants a secret in each text field of each way in, and searches every way out."""

import itertools
import json

import pytest

from tests.ingest.process_events import events as process_events
from tests.leaks.planting import MARK, every_form, planted, with_secrets
from tests.support import observed
from tests.support.mappings import DB, csv_text, row, s3, table
from tests.support.secrets import FORMS

ROWS = [
    row("a", "b", PROCESS="p", DESCRIPTION="d", EXPRESSION="select 1", SOURCE_COLUMN="x", TARGET_COLUMN="y")
    | {"CREATE_SOURCE_IF_NOT_EXISTS": "true", "CREATE_TARGET_IF_NOT_EXISTS": "true"},
    s3("SOURCE", "lake", "raw/a") | table("TARGET", "c") | {"CREATE_SOURCE_IF_NOT_EXISTS": "true"},
]
ATTRIBUTE = {"type": "string", "description": "d", "formula": "f", "$ref": "#/x"}
PROCESS_EVENT = {
    **dict.fromkeys(("Id", "Name", "Description", "Team", "Bounded Context"), "p"),
    "Input": [{"id": "a", "name": "A", "type": "SQL", "value": "select 1"}],
    "Output": [{"id": "b", "name": "B", "schemas": [{"id": "S", "properties": {"x": ATTRIBUTE}}]}],
}
NAME = {"namespace": DB, "name": "shop.public.a"}
HOW = {"type": "DIRECT", "subtype": "IDENTITY", "description": "d"}
FACETS = {
    "schema": {"fields": [{"name": "y", "type": "text", "description": "d"}]},
    "symlinks": {"identifiers": [NAME | {"type": "TABLE"}]},
    "catalog": {"framework": "iceberg", "type": "rest", "name": "c", "metadataUri": "https://rest"},
    "dataSource": {"name": "db", "uri": DB},
    "columnLineage": {"fields": {"y": {"inputFields": [NAME | {"field": "x", "transformations": [HOW]}]}}},
}
EVENT = observed.event(
    "COMPLETE",
    ["a"],
    [{"namespace": DB, "name": "shop.public.b", "facets": FACETS}],
    sql={"query": "select 1"},
    documentation={"description": "d"},
    ownership={"owners": [{"name": "ann"}]},
    sourceCode={"sourceCode": "echo"},
) | {"producer": "https://example.com"}
EVENT["run"]["facets"] = {
    "airflow": {"dag": {"dag_id": "d"}, "task": {"task_id": "t"}, "dagRun": {"run_id": "r"}},
    "errorMessage": {"message": "m", "stackTrace": "s"},
}
AT = "2025-03-01T00:00:00Z"
FINDING = {"code": "c", "severity": "error", "message": "m", "fix": "f", "dataset": NAME}
CATALOG_FILE = {
    "connections": [
        dict.fromkeys(("name", "type", "default_database", "default_schema"), "postgres")
        | {"namespace": DB, "properties": {"url": "u"}, "airflow_conn_ids": ["db"], "assets": ["a"]}
        | {"columns": {"a": [{"name": "x", "type": "text"}]}}
    ],
    "instances": [dict.fromkeys(("name", "job_namespace", "workflow_name", "metadata_set"), "etl")],
    "processes": [
        {"name": "p", "owner": "etl", "inputs": [NAME], "outputs": [], "expression": "e", "team": "t"}
    ],
    "jobs": [
        {"name": "j", "namespace": "n", "inputs": [], "outputs": [], "owners": ["ann"]}
        | {"runs": [{"id": "r", "state": "success", "at": AT}]}
        | {"findings": [{"finding": FINDING, "first_seen": AT, "last_seen": AT}]}
    ],
    "datasets": [
        NAME
        | {"owner": "etl", "connection": "c", "display_name": "d", "facets": {"catalog": {"name": "c"}}}
        | {"event_types": [{"name": "e", "attributes": [{"name": "a", "formula": "f"}]}]}
    ],
    "rejected_events": [dict.fromkeys(("position", "payload", "code", "reason"), "x") | {"at": AT}],
    "history": [
        {"kind": "load", "task": dict.fromkeys(("dag_id", "task_id", "run_id"), "t"), "at": AT}
        | {"result": {"file": "f"}}
    ],
}


@with_secrets
def test_a_mapping_file(start, secrets):
    run = start()
    rows = every_form(ROWS[0], secrets) + every_form(ROWS[1], secrets)
    # A table in a store of files has no row in a template.
    rows = [each for each in rows if ".blob." not in each["SOURCE_CONN"] + each["TARGET_CONN"]]
    # Rows of one process with different texts would be dropped as a conflict.
    rows = [
        each | {"PROCESS": f"p{n}"} if each.get("PROCESS") == "p" else each for n, each in enumerate(rows)
    ]
    run.input.write_text(csv_text(rows))
    load = ("load", run.input, "--instance-id", "etl", "--skip-bad-rows", *run.events, *run.html)
    run(*load, "--dry-run")
    run.stored()
    run(*load, "--format", "json", "--annotate", run.out / "notes.xlsx")
    run("template", run.out / "rows.xlsx", "--instance-id", "etl")
    run.browse(f"{DB}/shop.public.a")
    assert {"notes.xlsx", "rows.xlsx", "events", "page"} <= {file.name for file in run.out.iterdir()}
    assert len(run.stored()["processes"]) >= 2 * len(FORMS)


@with_secrets
def test_the_header_of_a_mapping_file(start, secrets):
    run = start()
    run.input.write_text(csv_text([ROWS[0] | dict.fromkeys(secrets, "x")]))
    load = ("load", run.input, "--instance-id", "etl", *run.events, *run.html)
    assert "unknown" in run(*load, "--annotate", run.out / "notes.xlsx").out
    run.stored()


@with_secrets
def test_process_events(start, secrets):
    run, events = start(), [PROCESS_EVENT, *every_form(PROCESS_EVENT, secrets)]
    # A later event would replace what an earlier one says.
    texts = [
        json.dumps(event).replace('"Id": "p"', f'"Id": "p{n}"').replace('"id": "', f'"id": "{n} ')
        for n, event in enumerate(events)
    ]
    rejected = [json.dumps({"Id": secret, "Input": {secret: secret}}) for secret in secrets]
    lines = [secret.replace("\n", " ") for secret in secrets]
    process_events.write_lines(run.input, [*texts, *rejected, *(text[:-2] for text in rejected), *lines])
    run("receive", run.input, *run.events, "--format", "json")
    run.browse("0 a")
    stored = run.stored()
    assert len(stored["processes"]) > len(events) / 2
    assert len(stored["rejected_events"]) >= 2 * len(FORMS)


@with_secrets
def test_openlineage_events(start, secrets):
    run, events = start(), every_form(EVENT, secrets[::4])
    texts = [json.dumps(event).replace('"etl"', f'"etl{n}"') for n, event in enumerate(events)]
    process_events.write_lines(run.input, texts)
    run("catalog", "ingest", run.input)
    run.browse(f"{DB}/shop.public.a")
    run("check", run.input, "--write-baseline", run.out / "baseline")
    run("check", run.input, *run.html, "--fix", run.out / "fixed", "--format", "json")
    assert len(run.stored()["jobs"]) > len(events) / 2


@with_secrets
def test_a_catalog_file(start, secrets):
    codes = []
    for file in planted(CATALOG_FILE, itertools.cycle(secrets)):
        run = start()
        run.input.write_text(json.dumps(file))
        codes.append(run("catalog", "import", run.input).code)
        run.stored()
    assert codes.count(0) > len(codes) / 2


@with_secrets
def test_a_file_of_sql(start, secrets):
    run = start()
    uses = (
        "INSERT INTO b SELECT '{0}' AS x FROM a",
        "COPY b FROM '{0}'",
        "UNLOAD ('SELECT 1') TO '{0}'",
        "{0}",
    )
    texts = [use.format(each.replace("'", "''") if "'" in use else each) for each in secrets for use in uses]
    for number, text in enumerate(texts):
        (run.folder / f"{number}.sql").write_text(text)
    files = ("sql", *sorted(run.folder.glob("*.sql")), "--dialect", "redshift")
    run(*files)
    assert "b" in run(*files, "--format", "json").json["outputs"]


OPTIONS = {
    "load": "instance-id workflow-name connection metadata-set metadata-property job-namespace",
    "receive": "receiver-id input-namespace topic-namespace job-namespace",
}


@with_secrets
def test_options(start, secrets):
    options = [(command, name) for command, names in OPTIONS.items() for name in names.split()]
    for (command, name), secret in zip(options, secrets, strict=False):
        run = start()
        run.input.write_text(csv_text(ROWS) if command == "load" else json.dumps(PROCESS_EVENT))
        required = ("--instance-id", "etl", *run.html) if command == "load" else ()
        result = run(command, run.input, *required, *run.events, f"--{name}={secret}")
        assert result.code == 0 or "credential" in result.err or "connection" in result.err, result.err
        run.stored()


@pytest.mark.parametrize(
    "arguments",
    [
        ["--catalog", "host=db user=bob password=Zq7x"],
        ["--catalog", "dbname=Zq7x"],
        ["--catalog", "Server=db;Uid=bob;Pwd=Zq7x"],
        ["--catalog", "bob:Zq7x@db.example.com:5432/shop"],
        ["--catalog", "postgresql:/bob:Zq7x@db/shop"],
        ["--catalog", "sqlite:///host=db password=Zq7x"],
        ["--catalog", "host=db", "password=Zq7x"],
        ["--catalog", "a.db", "--events", "bob:Zq7x@marquez.example.com:5000"],
    ],
)
def test_a_connection_string_is_no_file_name(cli, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    result = cli("receive", process_events.write_lines(tmp_path / "in", [PROCESS_EVENT]), *arguments)
    assert (result.code, [file.name for file in tmp_path.iterdir()]) == (2, ["in"])
    assert MARK not in (result.out + result.err).lower()
