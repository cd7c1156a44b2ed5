"""The commands run through these functions, so here is only what a Python caller can do besides."""

import json
from datetime import datetime

import pytest

from airflow_lineage_provider import api
from tests.support.services import ROOT

DATA = ROOT / "example_dags" / "data"


@pytest.fixture
def catalog(tmp_path):
    location = str(tmp_path / "catalog.db")
    assert str(api.import_catalog(DATA / "catalog.yaml", catalog=location)).startswith("Imported ")
    return location


def test_an_answer_is_what_the_command_prints(catalog, tmp_path, cli):
    loaded = api.load(DATA / "finance.csv", instance_id="a", events=tmp_path / "sent.jsonl", catalog=catalog)
    assert not loaded.failed
    api.export_catalog(tmp_path / "export.json", catalog=catalog)
    processes = json.loads((tmp_path / "export.json").read_text())["processes"]
    assert len(processes) == loaded.json()["processes"]["created"] > 0

    name = processes[0]["inputs"][0]["name"]
    answer = api.impact(name, catalog=catalog)
    assert answer.json() == cli("impact", name, "--catalog", catalog, "--format=json").json
    assert answer.text("csv") == cli("impact", name, "--catalog", catalog, "--format=csv").out
    with pytest.raises(api.LineageError, match="Choose from text, csv"):
        answer.text("markdown")


def test_one_path_stands_for_a_list_and_a_time_needs_no_zone(catalog, tmp_path):
    event = {
        "eventType": "COMPLETE",
        "eventTime": "2025-03-01T10:00:00Z",
        "job": {"namespace": "a", "name": "b"},
    }
    event |= {"run": {"runId": "0195518e-0000-7000-8000-000000000000"}}
    file = tmp_path / "events.jsonl"
    file.write_text(json.dumps(event | {"outputs": [{"namespace": "postgres://db", "name": "a.b.c"}]}))
    assert (
        api.check(file).json()["summary"]["events"] == api.ingest(file, catalog=catalog).json()["events"] == 1
    )
    codes = [
        [
            each["code"]
            for each in api.findings(since=datetime.fromisoformat(day), catalog=catalog).json()["findings"]
        ]
        for day in ("2025-03-01", "2025-03-02")
    ]
    assert codes == [["missing-port"], []]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.impact("orders", direction="down"), "use 'downstream' or 'upstream'"),
        (lambda: api.diff("a", "b", fail_on="any"), "use 'breaking'"),
        (lambda: api.diff("a"), "Give two folders"),
        (lambda: api.sync("glue", connection="lake", colour="red"), "has no use for `colour`"),
        (lambda: api.check("events.jsonl", backend="markez"), "marquez"),
    ],
)
def test_a_bad_argument_is_explained(call, message):
    with pytest.raises(api.LineageError, match=message):
        call()
