"""A catalog that an earlier release wrote still works. If a test here fails, write a migration."""

import json
from pathlib import Path

import pytest

from tests.compatibility.write_catalog import CATALOGS, LOAD, RECEIVE
from tests.support.mappings import counts
from tests.support.spec import read_events


def saved_export():
    return json.loads(Path("export.json").read_text())


def cut_to(saved, found):
    """What was found, less the keys that later releases added."""
    if isinstance(saved, dict) and isinstance(found, dict):
        return {key: cut_to(saved[key], value) for key, value in found.items() if key in saved}
    if isinstance(saved, list) and isinstance(found, list) and len(saved) == len(found):
        return list(map(cut_to, saved, found))
    return found


def test_it_opens_whole(released):
    saved = saved_export()
    assert all(saved.values())
    assert cut_to(saved, released("catalog", "export")) == saved


def test_an_export_leaves_it_as_it_was(released):
    before = Path("catalog.db").read_bytes()
    assert released("catalog", "export")["processes"]
    assert Path("catalog.db").read_bytes() == before


def test_its_export_can_be_restored(released, cli, catalog_location):
    location = catalog_location.replace("catalog.db", "restored.db")
    assert cli("catalog", "import", "export.json", "--catalog", location).code == 0
    assert cli("catalog", "export", "--catalog", location).json == released("catalog", "export")


@pytest.mark.parametrize("padding", ["", "\n"], ids=["the same bytes", "the same rows"])
def test_an_unchanged_load_changes_nothing_and_sends_only_what_was_owed(released, padding):
    with Path("mappings.csv").open("a") as file:
        file.write(padding)
    before = released("catalog", "export")
    result = released(*LOAD, "--events", "sent.jsonl")
    assert counts(result) == (0, 0, 3, 0)
    for instance in before["instances"]:
        instance.pop("targets", None)  # listed only while its one target was idle
    assert released("catalog", "export") == before | {
        "processes": [process | {"pending": False} for process in before["processes"]]
    }

    def runs(file):
        return [
            (e["eventType"], e["eventTime"], e["run"]["runId"], e["job"]["namespace"], e["job"]["name"])
            for e in read_events(file)
        ]

    assert runs("sent.jsonl") == runs("pending.jsonl") != []


def test_the_same_events_change_nothing(released):
    before = released("catalog", "export")
    result = released(*RECEIVE, "--events", "sent.jsonl")
    assert counts(result) == (0, 0, 1, 0)
    assert result["events"] == {"sent": 0, "pending": 0}
    assert released("catalog", "export") == before


def test_its_assets_still_link(released):
    dataset = {"namespace": "redshift://etl.eu-west-1:5439", "name": "prod.public.Zürich"}
    Path("dataset.json").write_text(json.dumps(dataset))
    (entry,) = released("check", "dataset.json")["datasets"]
    assert entry["link"]["asset_uid"] == "warehouse.prod.public.Zürich"


def test_its_lineage_can_still_be_followed(released):
    found = json.dumps(released("catalog", "lineage", "shop.public.forecast"))
    assert "prod.public.orders" in found
    assert "legacy" not in found


@pytest.mark.parametrize("released", [CATALOGS / "0001"], indirect=True, ids=["its queue had no target"])
def test_its_first_target_gets_only_what_was_owed_and_a_second_gets_everything(
    released, backend, monkeypatch
):
    monkeypatch.setenv("AIRFLOW_CONN_FIRST", backend.url.replace("http", "lineage-backend") + "/http")
    pending = len(read_events("pending.jsonl"))
    assert [released(*LOAD, "--backend-conn-id", "first")["events"]["sent"] for _ in range(2)] == [pending, 0]
    assert released(*LOAD, "--events", "sent.jsonl")["events"]["sent"] == 6
