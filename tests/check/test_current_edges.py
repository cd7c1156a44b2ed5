import json

import pytest

from airflow_lineage_provider.check import DatasetCollector, read_events
from tests.support.observed import event


def mapped(run, dag_run, source, hour):
    found = event("COMPLETE", [source], run=run, hour=hour)
    found["run"]["facets"] = {"airflow": {"dagRun": {"run_id": dag_run}}}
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
        ([OLD, event("COMPLETE", run="empty", hour=1)], ""),
        ([OLD, event("START", ["c"], run="new", hour=1), event("FAIL", run="new", hour=2)], "abc"),
        (
            [mapped("0", "monday", "a", 0), mapped("1", "tuesday", "b", 1), mapped("2", "tuesday", "c", 2)],
            "bc",
        ),
        ([stated("a", 0), stated("b", 1)], "b"),
        ([NEW[0], *(event("COMPLETE", ["b"], run=str(n), hour=1.5) for n in range(450)), NEW[1]], "ac"),
    ],
)
def test_a_job_loses_the_edges_that_a_later_run_is_without(tmp_path, events, read):
    (file := tmp_path / "events.json").write_text(json.dumps(events))
    read_events(collector := DatasetCollector(), [str(file)])
    (job,) = collector.result().jobs
    assert "".join(sorted(dataset.name[-1] for dataset in job.inputs)) == read
