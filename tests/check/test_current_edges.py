import json

import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.check import DatasetCollector, read_events
from airflow_lineage_provider.ingest.events import ingest_events
from tests.support.catalog import export
from tests.support.observed import event


def mapped(index, dag_run, source, hour):
    found = event("COMPLETE", [source], run=f"{dag_run}{index}", hour=hour)
    found["job"]["name"] = "etl.load"
    task = {"dag": {"dag_id": "etl"}, "task": {"task_id": "load"}, "taskInstance": {"map_index": index}}
    found["run"]["facets"] = {"airflow": {"dagRun": {"run_id": dag_run}, **task}}
    return found


def stated(source, hour):
    return {
        key: value for key, value in event("", [source], hour=hour).items() if key not in ("run", "eventType")
    }


OLD = event("COMPLETE", ["a", "b"], run="old")
NEW = [event("START", ["a"], run="new", hour=1), event("COMPLETE", ["c"], run="new", hour=2)]


@pytest.mark.parametrize(
    ("events", "read"),
    [
        ([OLD, *NEW], "ac"),
        ([*reversed(NEW), OLD], "ac"),
        ([OLD, event("COMPLETE", run="empty", hour=1)], "ab"),
        ([OLD, event("START", ["c"], run="new", hour=1), event("FAIL", run="new", hour=2)], "ab"),
        (
            [mapped(2, "monday", "a", 0), mapped(0, "tuesday", "b", 1), mapped(1, "tuesday", "c", 2)],
            "bc",
        ),
        ([stated("a", 0), stated("b", 1)], "b"),
        ([NEW[0], *(event("COMPLETE", ["b"], run=str(n), hour=1.5) for n in range(450)), NEW[1]], "ac"),
    ],
)
def test_a_check_and_the_catalog_take_the_same_run_for_the_current_one(tmp_path, events, read):
    (file := tmp_path / "events.json").write_text(json.dumps(events))
    read_events(collector := DatasetCollector(), [str(file)])
    (job,) = collector.result().jobs
    with Catalog.in_memory() as catalog:
        ingest_events(catalog, [str(file)])
        (stored,) = export(catalog)["jobs"]
    assert "".join(sorted(dataset["name"][-1] for dataset in stored["inputs"])) == read
    assert "".join(sorted(dataset.name[-1] for dataset in job.inputs)) == read


def test_a_job_that_never_ran_well_has_what_it_named(tmp_path):
    (file := tmp_path / "events.json").write_text(
        json.dumps([NEW[0], event("FAIL", ["b"], run="new", hour=2)])
    )
    read_events(collector := DatasetCollector(), [str(file)])
    assert [dataset.name[-1] for dataset in collector.result().jobs[0].inputs] == ["a", "b"]


def test_ingest_finds_what_a_check_finds_in_a_datasets_facets(tmp_path):
    written = event("COMPLETE")
    facets = {"catalog": {"framework": "iceberg", "type": "glue", "name": "lake"}}
    written["outputs"] = [{"namespace": "s3://lake", "name": "warehouse/orders", "facets": facets}]
    (file := tmp_path / "events.json").write_text(json.dumps(written))
    read_events(collector := DatasetCollector(), [str(file)])
    with Catalog.in_memory() as catalog:
        ingest_events(catalog, [str(file)])
        codes = {record.finding.code for _, record in catalog.findings.read()}
    assert "iceberg-missing-symlink" in codes
    assert codes == {finding.code for finding in collector.result().datasets[0].findings}


def test_the_facets_of_one_run_are_checked_in_each_event_of_a_dataset(tmp_path):
    stamp = {"_producer": "https://example.com/etl", "_schemaURL": "https://example.com/facet.json"}
    table = {"namespace": "s3://lake", "name": "orders"}
    events = [
        event("COMPLETE", outputs=[table | {"outputFacets": {"outputStatistics": facet}}])
        for facet in (stamp, {"rowCount": 1}, stamp, {"rowCount": 2})
    ]
    (file := tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    read_events(collector := DatasetCollector(), [str(file)])
    ((finding, places),) = collector.result().datasets[0].findings.items()
    assert (finding.code, [place.line for place in places]) == ("missing-facet-field", [2, 4])
