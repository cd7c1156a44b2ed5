"""Where each run has a job name of its own, which of the jobs stay in the graph."""

from uuid import UUID

import pytest

from tests.support.ingested import Graph
from tests.support.observed import STAMP, event, named

TRINO = "trino://query:8080"
BATCH = {"processingType": "BATCH"}


@pytest.fixture
def graph(cli, tmp_path):
    return Graph(cli, tmp_path, str(tmp_path / "catalog.db"))


def query(hour, source, target="sales", name=None):
    sides = ([named(TRINO, f"hive.dw.{each}") for each in side.split()] for side in (source, target))
    name, kind = name or f"20250301_020000_{hour:05}_ab1cd", {"integration": "TRINO", "jobType": "QUERY"}
    return event(
        "COMPLETE", *sides, job=name, run=str(UUID(int=hour)), hour=hour, jobType=STAMP | kind | BATCH
    )


@pytest.mark.parametrize(
    ("hours", "left"),
    [
        ({"east": [0], "west": [13]}, "east west"),
        ({"east": [0], "west": [500]}, "east west"),
        ({"daily": [0], "hourly": [1, 2, 14, 23]}, "daily hourly"),
        ({"weekly": [1], "daily": [0, 24, 48, 72]}, "daily weekly"),
        ({"weekly": [0, 168], "daily": [170, 194, 218, 242]}, "daily weekly"),
        ({"weekly": [0, 168], "daily": [24, 48, 192, 216, 240]}, "daily weekly"),
        ({"retired": [0, 168], "daily": [170, 194, 340]}, "daily"),
        ({"retired": [0], "north": [24, 48], "south": [25, 49]}, "north south"),
        ({"in_20250301": [0], "in_20250302": [24], "in_20250303": [25]}, "in_20250302 in_20250303"),
    ],
)
@pytest.mark.parametrize(("name", "is_one_file"), [(None, True), (None, False), ("ann", False)])
def test_a_query_goes_only_once_another_has_taken_its_turn(graph, hours, left, name, is_one_file):
    queries = sorted((hour, source) for source, own in hours.items() for hour in own)
    events = [query(*each, name=name) for each in queries]
    for some in [events] if is_one_file else ([each] for each in events):
        graph.ingest(*some)
    before = graph.ask("impact", "sales", "--direction", "upstream")
    assert sorted(each["name"][8:] for each in before["datasets"]) == left.split()
    assert len(before["jobs"]) == len(left.split())
    assert graph.ingest(*events)["jobs"]["created"] == 0
    assert graph.ask("impact", "sales", "--direction", "upstream") == before


@pytest.mark.parametrize(
    ("hours", "left"),
    [
        ({"id": [0, 24], "total": [1, 25]}, "id total"),
        ({"id": [0, 24], "total": [13, 37]}, "id total"),
        ({"id": [0], "total": [24, 48]}, "total"),
    ],
)
def test_queries_between_the_same_tables_keep_their_own_columns(graph, hours, left):
    for hour, name in sorted((hour, name) for name, own in hours.items() for hour in own):
        each = query(hour, "raw")
        fields = {name: {"inputFields": [{"namespace": TRINO, "name": "hive.dw.raw", "field": name}]}}
        each["outputs"] = [named(TRINO, "hive.dw.sales", columnLineage={"fields": fields})]
        graph.ingest(each)
    fed = [name for name in hours if graph.ask("impact", "raw", "--column", name)["datasets"]]
    assert (fed, len(graph.ask("impact", "raw")["jobs"])) == (left.split(), len(fed))


def test_repeated_queries_are_one_job_with_a_warning(graph):
    queries = [query(0, "other", "costs"), query(1, "sales", ""), query(2, "raw"), query(25, "sales", "")]
    assert graph.ingest(*queries)["jobs"] == {"created": 3, "updated": 0, "unchanged": 0}
    assert (graph.checked().count("job-name-varies"), set(graph.found())) == (1, {"job-name-varies"})


@pytest.mark.parametrize("reads", [[], ["sales"]])
def test_a_query_that_only_tidies_a_table_replaces_none_that_filled_it(graph, reads):
    graph.ingest(
        event("COMPLETE", ["orders"], ["sales"], job="20250301_020000_00001_ab1cd", run="insert"),
        event("COMPLETE", reads, ["sales"], job="20250301_200000_00002_ab1cd", run="delete", hour=18),
    )
    assert graph.fed("orders") == {"sales"}


def test_jobs_that_run_every_day_under_a_dated_name_do_not_replace_each_other(graph):
    graph.ingest(
        *(
            event(
                "COMPLETE",
                [f"source{n}"],
                ["all"],
                job=f"feed_2020010{n}",
                run=f"{day}",
                hour=24 * day + 13 * n,
            )
            for n in (1, 2)
            for day in (1, 2)
        )
    )
    assert graph.fed("source1") == graph.fed("source2") == {"all"}
