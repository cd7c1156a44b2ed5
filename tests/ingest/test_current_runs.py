"""No run erases what it does not replace, and each keeps its own edges."""

import json
import random
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest
from more_itertools import split_when
from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.db.engines import MEMORY
from airflow_lineage_provider.catalog.lineage.observed import Retention
from airflow_lineage_provider.catalog.queries.nearby import NearestJobs
from airflow_lineage_provider.catalog.queries.team_graph import TeamGraph
from airflow_lineage_provider.events.reader import read_observation
from airflow_lineage_provider.graph.impact import find_impact
from airflow_lineage_provider.model import DatasetId, JobId, Read
from tests.support.catalog import export
from tests.support.observed import START, event, seen, short, table
from tests.support.work import calls

SOURCES, TARGETS = "abc", "xyz"


@pytest.fixture
def catalog():
    with Catalog.in_memory() as catalog:
        yield catalog


def child(parent, *arguments, **more):
    found = event(*arguments, **more)
    found["run"]["facets"] = {"parent": {"run": {"runId": parent}}} if parent else {}
    return found


def of_task(dag_run, *arguments, index=-1, **more):
    found = event(*arguments, job="etl.load", **more)
    task = {"dag": {"dag_id": "etl"}, "task": {"task_id": "load"}, "taskInstance": {"map_index": index}}
    found["run"]["facets"] = {"airflow": {"dagRun": dag_run, **task}}
    return found


def record(catalog, *events):
    """One at a time. Returns the job's tables."""
    for each in events:
        catalog.observed.record([read_observation(each) if isinstance(each, dict) else each])
    (job,) = export(catalog)["jobs"]
    return short(job)


def letters(datasets):
    return {each.name.rpartition(".")[2] for each in datasets if isinstance(each, DatasetId)}


def reached(catalog, name, direction="downstream"):
    """What `impact`, the page's impact and `catalog lineage` agree on."""
    start = table(name)
    found = letters(find_impact(TeamGraph(catalog.graph()), start, None, direction).datasets)
    assert found == letters(find_impact(NearestJobs(catalog.graph(), 9), start, None, direction).datasets)
    assert found == letters(catalog.graph().trace(start, [direction], None, None).sides[direction][0][1:])
    return found


class Ran(NamedTuple):
    night: int
    parent: str
    reads: frozenset
    writes: frozenset
    end: str


def counting(runs):
    """The rule, said pair by pair."""

    def effect(run):
        return (bool(run.writes), bool(run.reads or run.writes))

    def replaces(newer, run):
        whole = [each for each in runs if each.night == newer.night]
        good = [each for each in whole if each.end == "COMPLETE"]
        rewritten = {
            name for each in runs if each.night > run.night and each.end == "COMPLETE" for name in each.writes
        }
        return (good == whole and effect(newer) >= effect(run)) or (run.writes and run.writes <= rewritten)

    good = [run for run in runs if run.end == "COMPLETE"]
    return [run for run in good if not any(each.night > run.night and replaces(each, run) for each in good)]


def drawn_runs(draw):
    runs = []
    for night in range(draw.randint(1, 6)):
        parent = draw.choice(["", f"app{night}", f"app{night}"])
        for _ in range(draw.randint(1, 3) if parent else 1):
            sides = (frozenset(draw.sample(side, draw.choice([0, 1, 1, 2]))) for side in (SOURCES, TARGETS))
            runs.append(Ran(night, parent, *sides, draw.choice(["COMPLETE"] * 4 + ["FAIL", "RUNNING"])))
    return runs


def events_of(runs, draw):
    for number, run in enumerate(runs):
        about = {"run": f"run{number}"}
        yield child(run.parent, "START", sorted(run.reads), hour=number, **about)
        if run.end == "FAIL" and draw.random() < 0.5:
            yield child(run.parent, "COMPLETE", hour=number + 0.1, **about)
        yield child(run.parent, run.end, [], sorted(run.writes), hour=number + 0.2, **about)


@pytest.mark.parametrize(("database", "seeds"), [("memory", 40), ("postgres_url", 5)])
def test_events_in_any_order_and_batching_give_what_the_rule_says(request, database, seeds):
    location = MEMORY if database == "memory" else request.getfixturevalue(database)
    with Catalog(location, create=True) as catalog:
        for seed in range(seeds):
            draw = random.Random(seed)
            runs = drawn_runs(draw)
            events = [read_observation(each) for each in events_of(runs, draw)]
            events += draw.sample(events, 2)
            draw.shuffle(events)
            for batch in split_when(events, lambda *_, draw=draw: draw.random() < 0.4):
                catalog.observed.record(batch)
            (job,), expected, reader = catalog.graph().jobs_of("event"), counting(runs), catalog.graph()
            assert letters(job.datasets) == {name for run in expected for name in run.reads | run.writes}, (
                seed
            )
            for source in letters(job.inputs):
                fed = {name for run in expected if source in run.reads for name in run.writes}
                assert letters(job.beyond([table(source)], True)) == fed, seed
            for target in TARGETS:
                is_written = any(target in run.writes for run in expected)
                assert bool(reader.user_keys([table(target)], "upstream")) == is_written, seed
            catalog.observed.forget()


def test_two_writes_of_one_application_do_not_feed_each_others_tables(catalog):
    record(
        catalog,
        child("app", "COMPLETE", ["a", "shared"], ["x"], run="1"),
        child("app", "COMPLETE", ["b", "shared"], ["y"], run="2", hour=1),
        child("app", "COMPLETE", ["x"], ["z"], run="3", hour=2),
    )
    assert [reached(catalog, name) for name in ("a", "b", "shared")] == [{"x", "z"}, {"y"}, {"x", "y", "z"}]
    assert reached(catalog, "z", "upstream") == {"x", "a", "shared"}
    around = catalog.graph().around(table("x"), 20)
    assert (letters(around), around.count(JobId("", "etl", "spark")), len(around)) == (
        {"a", "shared", "x", "z"},
        1,
        5,
    )


def test_writes_of_one_application_between_the_same_tables_keep_their_own_columns(catalog):
    def night(day, columns):
        for n, name in enumerate(columns):
            write = child(f"app{day}", "COMPLETE", ["a"], ["b"], run=f"{day}.{n}", hour=24 * day + n)
            fields = {name: {"inputFields": [write["inputs"][0] | {"field": name}]}}
            write["outputs"][0]["facets"] = {"columnLineage": {"fields": fields}}
            catalog.observed.record([read_observation(write)], Retention(runs=2))
        return [edge.target_column for edge in catalog.graph().jobs_of("event")[0].columns]

    assert [night(0, "xyyyyyz"), night(1, "xy")] == [["x", "y", "z"], ["x", "y"]]


def test_an_application_that_two_dags_start_keeps_the_lineage_of_each_for_a_month(catalog):
    def ran(day, dag, source, target):
        write = child(f"app{day}", "COMPLETE", [source], [target], run=f"{day}", hour=24 * day)
        write["run"]["facets"]["parent"]["root"] = {"run": {"runId": f"dag{day}"}, "job": {"name": dag}}
        return record(catalog, write)

    record(catalog, child("unnamed", "COMPLETE", ["a"], ["old"]))
    assert [ran(1, "orders", "a", "x"), ran(2, "refunds", "b", "y")] == ["a>x", "a,b>x,y"]
    assert (reached(catalog, "a"), reached(catalog, "b")) == ({"x"}, {"y"})
    assert {ran(day, "orders", "a", "z") for day in range(3, 35)} == {"a,b>y,z"}
    assert [ran(35, "orders", "a", "z"), ran(36, "renamed", "c", "z")] == ["a>z", "c>z"]


def test_an_application_may_have_more_writes_than_the_history_has_runs(catalog):
    def night(day, last):
        return [
            child(
                f"app{day}",
                last if n == 5 else "COMPLETE",
                ["a"],
                [f"t{n}"],
                run=f"{day}.{n}",
                hour=24 * day + n,
            )
            for n in range(6)
        ]

    for each in (*night(0, "COMPLETE"), *night(1, "FAIL")):
        catalog.observed.record([read_observation(each)], Retention(runs=2))
    assert reached(catalog, "a") == {f"t{n}" for n in range(6)}


@pytest.mark.parametrize("is_failing", [False, True])
def test_the_batches_of_a_stream_and_nights_with_dated_names_do_not_grow_the_history(catalog, is_failing):
    for n in range(12):
        events = [child("app", "COMPLETE", ["a"], ["b"], job="stream", run=f"s{n}", hour=n)]
        events.append(child(f"app{n}", "COMPLETE", ["a"], [f"day{n}"], run=f"n{n}", hour=n))
        events += [child(f"app{n}", "FAIL", run=f"f{n}", hour=n)] * is_failing
        catalog.observed.record(map(read_observation, events), Retention(runs=3))
    assert [len(job["runs"]) for job in export(catalog)["jobs"]] == [6 if is_failing else 3, 3]


def test_a_finding_stays_open_while_its_run_gives_lineage(catalog):
    def write(name, hour, parent, faults=""):
        return seen(hour, "a", name, faults=faults, parent=parent, is_whole=False)

    record(catalog, write("x", 1, "monday", faults="x"), write("y", 2, "monday"))
    assert len(catalog.findings.read()) == 1
    record(catalog, write("x", 3, "tuesday"))
    assert catalog.findings.read() == []


def test_map_indexes_keep_their_own_edges_under_any_name_of_a_table(catalog, cli, tmp_path):
    for index, region in enumerate(("eu", "us")):
        run = seen(1, f"raw_{region}", f"clean_{region}", map_index=index, map_length=2)
        spelled = DatasetId("postgresql://db", run.job.inputs[0].name)
        merged = Read(run.job.outputs[0], ("id",))
        record(catalog, replace(run, job=replace(run.job, inputs=(spelled,), reads=(merged,))))
    assert [reached(catalog, name) for name in ("raw_eu", "clean_eu")] == [{"clean_eu"}, set()]
    (file := tmp_path / "export.json").write_text(json.dumps(export(catalog)))
    tree = cli("catalog", "lineage", "raw_eu", "--catalog", file).out
    assert ("clean_eu" in tree, "clean_us" in tree, "more" in tree) == (True, False, False)


def test_an_index_that_fails_keeps_its_edges_where_events_do_not_count_the_indexes(catalog):
    monday = (of_task({"run_id": "mon"}, "COMPLETE", [name], index=n) for n, name in enumerate("abc"))
    tuesday = (
        of_task({"run_id": "tue"}, kind, ["d"], index=n, hour=1)
        for n, kind in enumerate(("COMPLETE", "FAIL"))
    )
    assert record(catalog, *monday, *tuesday) == "b,d>"


@pytest.mark.parametrize(("reads", "left"), [("", "a>b"), ("a", "a>b"), ("c", "a,c>b")])
@pytest.mark.parametrize("index", [-1, 0])
def test_a_run_that_wrote_nothing_erases_nothing_until_the_task_changes(catalog, reads, left, index):
    def ran(hour, *tables, fingerprint="old"):
        run = seen(hour, *tables, map_index=index, map_length=1)
        return replace(run, job=replace(run.job, fingerprint=fingerprint))

    assert record(catalog, ran(0, "a", "b"), *(ran(hour, reads) for hour in range(1, 23))) == left
    assert record(catalog, ran(30, reads, fingerprint="new")) == f"{reads}>"


@pytest.mark.parametrize(
    ("fingerprints", "left"), [("same same", "a>b"), ("old new", ">b"), (" new", ">b"), (" ", ">b")]
)
def test_a_run_that_read_nothing_keeps_the_sources_until_the_task_changes(catalog, fingerprints, left):
    """An idle run still has its declared outlet. Only a fingerprint tells it from a change."""

    def ran(hour, reads):
        run = seen(hour, reads, "b")
        return replace(run, job=replace(run.job, fingerprint=fingerprints.split(" ")[bool(hour)]))

    assert record(catalog, ran(0, "a"), *(ran(hour, "") for hour in range(1, 23))) == left
    assert record(catalog, ran(30, "c"), ran(31, "")) == ("c>b" if fingerprints.strip() else ">b")


@pytest.mark.parametrize("parent", ["", "build"])
def test_a_test_under_a_models_name_changes_nothing(catalog, parent):
    test = child(parent, "COMPLETE", ["b"], run="test", hour=1, jobType={"jobType": "TEST"})
    if parent:
        test["run"]["facets"]["parent"]["job"] = {"name": "nightly_tests"}
    assert record(catalog, test) == "b>"
    assert record(catalog, child(parent, "COMPLETE", ["a"], ["b"])) == "a>b"


def test_a_tasks_test_run_changes_nothing(catalog):
    test = of_task({"run_id": "__airflow_temporary_run_2025__"}, "COMPLETE", ["c"], ["d"], hour=1)
    assert record(catalog, of_task({"run_id": "real"}, "COMPLETE", ["a"], ["b"]), test) == "a>b"


@pytest.mark.parametrize(
    ("own", "owners"), [("ann", ["ann"]), ("bo, ann", ["ann", "bo"]), ("airflow", ["airflow", "ann", "bo"])]
)
def test_a_tasks_own_owner_comes_first_where_its_event_lists_its_dags(own, owners):
    listed = [{"name": name} for name in ("airflow", "ann", "bo")]
    ran = of_task({"run_id": "real"}, "COMPLETE", ownership={"owners": listed})
    ran["run"]["facets"]["airflow"]["task"]["owner"] = own
    assert list(read_observation(ran).job.owners) == owners


@pytest.mark.parametrize("field", ["run_after", "data_interval_end", "execution_date"])
def test_clearing_an_old_dag_run_does_not_rewind_the_graph(catalog, field):
    def ran(day, hour, target):
        times = {field: START + timedelta(days=day), "start_date": START + timedelta(hours=hour)}
        dag_run = {"run_id": f"day{day}"} | {key: at.isoformat() for key, at in times.items()}
        found = of_task(dag_run, "COMPLETE", ["a"], [target], hour=hour + 1)
        found["run"]["facets"]["airflow"]["taskInstance"]["try_number"] = hour
        return found

    assert record(catalog, ran(0, 0, "old"), ran(1, 24, "new"), ran(0, 30, "old")) == "a>new"
    assert record(catalog, ran(1, 40, "mended")) == "a>mended"


def test_a_time_in_the_future_does_not_freeze_a_job(catalog):
    ahead = event("COMPLETE", ["a"], ["ahead"], run="ahead") | {"eventTime": "2999-01-01T00:00:00Z"}
    assert record(catalog, ahead) == "a>ahead"
    before = export(catalog)
    assert (record(catalog, ahead), export(catalog)) == ("a>ahead", before)
    assert record(catalog, event("COMPLETE", ["a"], ["b"])) == "a>b"
    now = event("FAIL", run="now") | {"eventTime": datetime.now(UTC).isoformat()}
    assert (record(catalog, now), export(catalog)["jobs"][0]["last_run"]["id"]) == ("a>b", "now")


def test_a_dag_run_for_a_date_in_the_future_does_not_freeze_a_task(catalog):
    ahead = seen(1, "a", "ahead", due_at=START + timedelta(days=999), started_at=START + timedelta(days=999))
    assert record(catalog, ahead, seen(3, "a", "b", due_at=START + timedelta(hours=2))) == "a>b"


@pytest.mark.parametrize("is_one_run", [True, False])
def test_a_long_run_takes_work_in_proportion_to_its_events(monkeypatch, is_one_run):
    monkeypatch.setattr("airflow_lineage_provider.catalog.lineage.observed._BATCH", 10)

    def work(count):
        events = [
            child("app", "COMPLETE", ["a"], [f"t{n}"], run="run" if is_one_run else f"run{n}", hour=n)
            for n in range(count)
        ]
        with Catalog.in_memory() as catalog:
            done = calls(catalog.observed.record, list(map(read_observation, events)))
            assert len(catalog.graph().jobs_of("event")[0].outputs) == count
        return done

    assert work(1000) < 12 * work(100)
