"""`catalog ingest`, and one graph from every way in."""

import json
from itertools import permutations

import pytest

from airflow_lineage_provider.catalog import Catalog
from tests.ingest.process_events import events as process_events
from tests.support.mappings import DB, row
from tests.support.observed import event, seen, short


@pytest.fixture
def ingest(load):
    def run(*events, code=0):
        file = process_events.write_lines(load.folder / "ingested.jsonl", events)
        result = load.cli("catalog", "ingest", file, "--catalog", load.catalog, "--format", "json")
        assert result.code == code, result.out + result.err
        return result.json

    return run


def lineage(load):
    return {job["name"]: short(job) for job in load.export()["jobs"]}


def trace(load, name):
    return load.cli("catalog", "lineage", name, "--catalog", load.catalog, "--format", "json").json["nodes"]


@pytest.mark.parametrize("order", permutations(range(3)))
def test_the_events_of_a_run_add_up_across_files_in_any_order(load, ingest, order):
    events = [event("START", ["a"]), event("RUNNING", ["b"], hour=1), event("COMPLETE", [], ["c"], hour=2)]
    for index in order:
        ingest(events[index])
    assert lineage(load) == {"etl": "a,b>c"}


def test_only_a_completed_run_or_a_stream_gives_lineage(load, ingest):
    streaming = {"jobType": {"processingType": "STREAMING"}}
    static = {key: value for key, value in event("", ["s"], ["t"], job="static").items() if key != "run"}
    result = ingest(
        event("COMPLETE", ["a"], ["b"]),
        event("FAIL", ["x"], ["y"], run="failed", hour=1),
        event("START", ["x"], ["z"], run="open", hour=2),
        event("RUNNING", ["k"], ["l"], job="flink", run="stream", **streaming),
        static,
    )
    assert (result["events"], result["jobs"]["created"], result["unfinished_runs"]) == (5, 3, 1)
    assert lineage(load) == {"etl": "a>b", "flink": "k>l", "static": "s>t"}


def test_the_same_events_again_change_nothing(load, ingest):
    events = [event("START", ["a"]), event("COMPLETE", [], [{"namespace": "postgres://db", "name": "a.b.c"}])]
    ingest(*events)
    before = load.export()
    assert [each["finding"]["code"] for each in before["jobs"][0]["findings"]] == ["missing-port"]
    assert (ingest(*events)["jobs"], load.export()) == ({"created": 0, "updated": 0, "unchanged": 1}, before)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("{", "not valid JSON"),
        ({"a": 1}, "has no job"),
        (event("COMPLETE", job=""), "no name"),
        (event("COMPLETE", run=""), "no runId"),
        (event("COMPLETE") | {"eventTime": "noon"}, "eventTime"),
        (event("COMPLETE", ["a\0"]), "NUL"),
    ],
)
def test_a_bad_event_is_reported_and_loses_no_other(load, ingest, bad, cause):
    (error,) = ingest(event("COMPLETE", ["a"], ["b"]), bad, code=1)["errors"]
    assert (error["line"], cause in error["message"], lineage(load)) == (2, True, {"etl": "a>b"})


def test_no_credential_is_stored(load, ingest):
    leaky = {"namespace": "postgres://etl:hunter2@db:5432", "name": "shop.public.a"}
    leaky["facets"] = {"symlinks": {"identifiers": [{"type": "TABLE", **leaky}]}}
    ingest(event("COMPLETE", [leaky], sql={"query": "ALTER USER a PASSWORD 'hunter2'"}))
    assert "hunter2" not in json.dumps(load.export())
    assert lineage(load) == {"etl": "a>"}


def test_a_loads_own_events_are_ignored_and_nothing_ingested_is_sent(load, ingest):
    load([row("a", "b")])
    assert ingest(*load.events, event("COMPLETE", ["b"], ["c"]))["ignored"] == 2
    assert load([row("a", "b")], "--resend")["events"] == {"sent": 2, "pending": 0}
    assert lineage(load) == {"etl": "b>c"}


def test_one_table_is_one_node_whichever_way_it_came_in(load, ingest):
    load([row("raw", "orders", "postgresql://db")])
    received = process_events.write_lines(
        load.folder / "in.jsonl", [process_events.event("billing", reads=["shop.public.orders"])]
    )
    receive = ("receive", received, "--input-namespace", "postgresql://db", "--events", load.events_file)
    assert load.cli(*receive, "--catalog", load.catalog).code == 0
    link = {"namespace": "postgres://DB", "name": '"shop"."public"."orders"', "type": "TABLE"}
    folder = {"namespace": "s3a://lake", "name": "/orders/", "facets": {"symlinks": {"identifiers": [link]}}}
    ingest(
        event("COMPLETE", [], [folder], job="spark"),
        event("COMPLETE", [{"namespace": "jdbc:postgresql://db/shop", "name": "public.orders"}], job="dbt"),
        event("COMPLETE", [{"namespace": "s3://lake", "name": "orders"}], job="copy"),
    )
    with Catalog(load.catalog) as catalog:
        catalog.observed.record([seen(1, "orders")])

    nodes = trace(load, "orders")
    assert nodes == trace(load, "s3://lake/orders") == trace(load, "postgresql://db/shop.public.orders")
    (orders,) = [node for node in nodes if node["type"] == "dataset" and node["aliases"]]
    assert (orders["namespace"], orders["name"], len(orders["aliases"])) == (DB, "shop.public.orders", 4)
    origins = sorted(node["origin"] for node in nodes if node["type"] == "process")
    assert origins == ["event", "event", "event", "loader", "receiver", "task"]


def test_an_alias_of_the_policy_joins_a_job_at_its_next_run(load, ingest, monkeypatch):
    replica = {"namespace": "postgres://replica:5432", "name": "shop.public.b"}
    ingest(event("COMPLETE", ["a"], ["b"]), event("COMPLETE", [replica], job="report"))
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__NAMESPACE_ALIASES", json.dumps({replica["namespace"]: DB}))
    ingest(event("COMPLETE", [replica], job="report", run="next", hour=1))
    assert [node["name"] for node in trace(load, "public.a")][-1] == "report"


def test_recorded_events_of_airflow_and_spark(load, shared_data):
    result = load.cli(
        "catalog", "ingest", shared_data / "events", "--catalog", load.catalog, "--format", "json"
    )
    assert (result.code, result.json["unreadable"]) == (0, 0)
    jobs = load.export()["jobs"]
    assert {job["origin"] for job in jobs} == {"task", "event"}
    assert any(job.get("columns") for job in jobs)
    assert any(job.get("dataset_facets") for job in jobs)


def test_a_run_that_is_still_open_keeps_its_datasets_while_another_completes(load, ingest):
    ingest(event("START", ["a"], ["b"], run="slow"), event("COMPLETE", ["x"], ["y"], run="quick", hour=1))
    ingest(event("COMPLETE", run="slow", hour=2))
    assert lineage(load) == {"etl": "a>b"}


@pytest.mark.parametrize("kind", ["BATCH", "STREAMING"])
def test_a_run_that_fails_in_the_end_erases_nothing(load, ingest, kind):
    facets = {"jobType": {"processingType": kind}}
    ingest(event("COMPLETE", ["a"], ["b"], **facets))
    for hour, state in enumerate(("START", "COMPLETE", "FAIL"), 1):
        ingest(event(state, run="next", hour=hour, **facets))
    assert lineage(load) == {"etl": "a>b"}


def test_a_stream_has_the_datasets_that_it_named_last(load, ingest):
    facets = {"jobType": {"processingType": "STREAMING"}}
    ingest(
        event("START", ["a"], **facets),
        *(event("RUNNING", [], [f"f{n}"], hour=n, **facets) for n in (1, 3, 2)),
    )
    assert lineage(load) == {"etl": "a>f3"}


@pytest.mark.parametrize("order", permutations(range(3)))
def test_a_finding_in_any_event_of_a_run_is_open_and_counts_once(load, ingest, order):
    bad = {"namespace": "postgres://db", "name": "a.b.c"}
    events = [event("START", [bad]), event("COMPLETE", [bad], hour=1), event("COMPLETE", hour=2)]
    for index in order:
        ingest(events[index])
    (finding,) = load.export()["jobs"][0]["findings"]
    assert (finding["count"], finding["closed_at"]) == (1, None)


def test_runs_that_have_left_the_history_are_not_counted_again(load, ingest):
    bad = {"namespace": "postgres://db", "name": "a.b.c"}
    for _ in range(2):
        ingest(*(event("COMPLETE", [bad], run=f"run{hour}", hour=hour) for hour in range(30)))
    assert load.export()["jobs"][0]["findings"][0]["count"] == 30
