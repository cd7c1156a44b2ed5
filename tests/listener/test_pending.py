"""What is recorded for a task, and what becomes of a record that the catalog cannot take."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from airflow.providers.openlineage.extractors import OperatorLineage
from msgspec.structs import replace
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.extraction import chain
from airflow_lineage_provider.listener import pending
from airflow_lineage_provider.listener.recording import TaskRecording
from airflow_lineage_provider.model import Job, Observation, Run
from tests.listener.test_budget import emit
from tests.support.catalog import export


@pytest.fixture(autouse=True)
def location(monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    Catalog(path := str(tmp_path / "lineage_catalog.db"), create=True).database.close()
    return path


def record(run_id, mode="repair", outlets=()):
    check, event = emit(OperatorLineage(), outlets, mode)
    dag_run = SimpleNamespace(start_date=None)
    instance = SimpleNamespace(run_id=run_id, map_index=-1, try_number=1, dag_run=dag_run)
    recording = TaskRecording(instance, check)
    recording.note(event)
    recording.record("success")
    return event


def exported(location):
    with Catalog(location) as catalog:
        return export(catalog)["jobs"]


def seen(name):
    return Observation(Job(name, (), ()), Run("run", "success", datetime(2025, 3, 1, tzinfo=UTC)))


def waiting():
    found = []
    pending.PendingRecords().write(lambda each: found.append(each.job.name))
    return found


def test_a_later_task_writes_what_a_locked_catalog_could_not_take_and_counts_it_once(
    location, monkeypatch, cli
):
    outlets = [Dataset("postgres://etl:hunter2@db:5432", "shop.public.orders")]
    with Catalog(location) as catalog, catalog.transaction(), monkeypatch.context() as patch:
        patch.setenv("AIRFLOW__LINEAGE_PROVIDER__RECORD_TIMEOUT", "0")
        record("first", outlets=outlets)
    [file] = pending.PendingRecords().folder.glob("*.json")
    assert (exported(location), b"hunter2" in file.read_bytes()) == ([], False)
    # A write that is left behind may still commit, and its record then comes twice.
    file.with_name("0.json").write_bytes(file.read_bytes())
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__RECORD_TIMEOUT", "600")
    record("second", outlets=outlets)
    [finding] = cli("findings", "--catalog", location, "--format", "json").json["findings"]
    assert (finding["count"], exported(location)[0]["last_run"]["id"], waiting()) == (2, "second", [])


@pytest.mark.parametrize(("bound", "value"), [("MAX_RECORDS", 2), ("MAX_BYTES", 250)])
def test_past_a_bound_the_oldest_record_goes(monkeypatch, caplog, bound, value):
    monkeypatch.setattr(pending, bound, value)
    for name in "abc":
        pending.PendingRecords().keep(seen(name))
    assert (waiting(), caplog.text.count("is lost")) == (["c", "b"], 1)


def test_a_bad_record_holds_up_no_other():
    records = pending.PendingRecords()
    for name in ("good", "refused"):
        records.keep(seen(name))
    (records.folder / "9.json").write_bytes(b'{"job": \xff')

    def refuse(each):
        if each.job.name == "refused":
            raise LineageError

    records.write(refuse)
    assert (waiting(), list(records.folder.glob("*.json"))) == (["refused"], [])


def test_a_record_waits_only_for_its_own_catalog(monkeypatch):
    pending.PendingRecords().keep(seen("a"))
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__CATALOG_CONN_ID", "another")
    assert waiting() == []


@pytest.mark.parametrize(("mode", "sent"), [("warn", []), ("repair", ["found"]), ("block", ["found"])])
def test_all_that_an_extractor_finds_is_recorded_and_under_repair_sent(location, monkeypatch, mode, sent):
    def add(reading):
        if reading.reported:
            found = reading.validator.found(
                Dataset("s3://lake", "found"), "outputs[0]", "outputs", "operator"
            )
            reading.datasets.append(replace(found, kind="deletes", is_left_out=not reading.options.repairs))

    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__RECORD_TIMEOUT", "600")
    monkeypatch.setattr(chain, "add_lineage", add)
    assert [each.name for each in record("run", mode).outputs] == sent
    [job] = exported(location)
    assert job["known_by"] == ["operator"]
    assert job["writes"] == [{"dataset": {"namespace": "s3://lake", "name": "found"}, "kind": "deletes"}]
