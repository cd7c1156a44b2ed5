"""`catalog import` and `catalog export`."""

import json
from datetime import UTC, datetime

import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.model.history import Activity, RejectedEvent, TaskRun
from tests.support.mappings import Loader, counts, row

FILE = """
connections:
  - name: warehouse
    type: Redshift
    properties:
      redshift.password: hunter2
      redshift.url: jdbc:redshift://etl.abc.us-east-1.redshift.amazonaws.com:5439/prod?user=u&password=hunter2
    assets: [prod.public.orders, 2024.10]
  - name: topics
    type: pubsub
    properties: {projectId: 012345670123, pubsub: {topics: [a, b]}, enabled: true}
    crawled_at: 2025-03-01 10:00:00
    assets: []
  - {name: etl, type: custom}
"""


@pytest.fixture
def load(load_anywhere):
    return load_anywhere


def imported(load, text, code=0):
    (load.folder / "catalog.yaml").write_text(text)
    result = load.cli("catalog", "import", load.folder / "catalog.yaml", "--catalog", load.catalog)
    assert result.code == code, result
    return result


def test_a_hand_written_file(load):
    imported(load, FILE)
    etl, topics, warehouse = load.export()["connections"]
    assert etl == {"name": "etl", "type": "custom"}
    assert topics["properties"] == {
        "projectId": "012345670123",
        "pubsub.topics.0": "a",
        "pubsub.topics.1": "b",
        "enabled": "true",
    }
    assert (topics["assets"], topics["crawled_at"]) == ([], "2025-03-01T10:00:00Z")
    assert (warehouse["type"], warehouse["assets"]) == ("redshift", ["2024.10", "prod.public.orders"])
    assert warehouse["properties"]["redshift.url"].endswith(":5439/prod")
    assert "hunter2" not in str(warehouse)


def test_an_import_replaces_only_the_connections_that_it_names(load):
    imported(load, FILE)
    load([row("a", "b")])
    imported(load, "connections: [{name: warehouse, type: redshift, assets: [x]}]\nprocesses: []")
    assert [connection.get("assets") for connection in load.export()["connections"]] == [None, [], ["x"]]
    assert load.edges() == ["a>b"]


def test_an_export_restores_everything(load, tmp_path):
    imported(load, FILE)
    kept = row("a", "b", DESCRIPTION="no", EXPRESSION="1e3", SOURCE_COLUMN="007", TARGET_COLUMN="é")
    load([kept, row("b", "c")], "--workflow-name", "nightly", "--connection", "etl")
    load([kept])
    load([kept, row("x", "y")], events=tmp_path, code=1)
    with Catalog(load.catalog) as catalog:
        for number in range(2):
            at = datetime(2025, 3, 1 + number, tzinfo=UTC)
            catalog.history.reject([RejectedEvent(f"topic@{number}", "{", "not-json", "why", at)])
            catalog.history.record(
                Activity("load", TaskRun("dag", "task", "run"), at, {"rows": number}), keep=5
            )

    copy = Loader(load.cli, tmp_path, str(tmp_path / "copy.db"))
    for _ in range(2):
        imported(copy, load.cli("catalog", "export", "--catalog", load.catalog, "--format", "json").out)
        assert copy.export() == load.export()
    result = copy([kept, row("x", "y")])
    assert (counts(result), result["events"]["sent"]) == ((0, 0, 2, 0), 2)
    assert copy([row("x", "y")])["assets"]["deprecated"] == 2
    assert copy.run([kept], "--workflow-name", "other").code == 2


def test_an_old_export_does_not_undo_later_loads(load):
    load([row("a", "b"), row("b", "c")])
    old = json.dumps(load.export())
    load([row("a", "b", DESCRIPTION="new")])
    before = load.export()
    imported(load, old)
    assert load.export() == before


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "is empty"),
        ("- a", "Expected `object`"),
        ("connections: [{name: a, type: s3, asset: []}]", "unknown field `asset`"),
        ("connections: [{type: s3}]", "missing required field `name`"),
        ("connections: [{name: a, type: redshfit}]", "use 'redshift'"),
        ("connections: [{name: a, type: s3, assets: b/k}]", "connections[0].assets"),
        ("connections: [{name: a, type: s3}, {name: b, type: s3, assets: ['']}]", "cannot be stored"),
        ("connections: [{name: a, type: s3}, {name: a, type: s3}]", "'a' twice"),
        ('{"connections": [{"name": "\\ud800", "type": "s3"}]}', "invalid Unicode"),
        ("datasets: [{namespace: 'mysql://u:hunter2@db', name: a, owner: o}]", "holds a credential"),
        ("processes: [{name: p, owner: o, inputs: [{namespace: ' ', name: a}], outputs: []}]", "needs a"),
        (r'datasets: [{namespace: a, name: "\0", owner: o}]', "holds a NUL"),
        (r'datasets: [{namespace: a, name: a, owner: o, connection: "\0"}]', "holds a NUL"),
        (r'rejected_events: [{position: a, payload: a, code: a, reason: a, at: 0, dag_id: "\0"}]', "a NUL"),
        (r'history: [{kind: "\0", task: {dag_id: a, task_id: a, run_id: a}, at: 0, result: {}}]', "a NUL"),
        ("connections:\n  - password: 'hunter2\n", "not valid YAML"),
    ],
)
def test_a_bad_file_changes_nothing(cli, tmp_path, text, reason):
    load = Loader(cli, tmp_path, str(tmp_path / "catalog.db"))
    imported(load, FILE)
    before, result = load.export(), imported(load, text, code=2)
    assert reason in result.err
    assert "hunter2" not in result.err
    assert load.export() == before
