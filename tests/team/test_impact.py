import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airflow_lineage_provider import api
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.graph.impact import find_impact
from airflow_lineage_provider.model import ColumnEdge, Job, Observation
from airflow_lineage_provider.report.impact import document
from tests.support.mappings import chain, csv_text
from tests.support.observed import seen, table

FILES = ("--dags", "dags", "--catalog", "warehouse.yaml")


def job(name, reads, writes, *edges, owners=()):
    """An edge is `table.column>table.column`. One with no target column chooses rows."""
    ends = [[end.split(".") for end in edge.split(">")] for edge in edges]
    columns = tuple(ColumnEdge(table(a), x, table(b), y) for (a, x), (b, y) in ends)
    sides = (tuple(map(table, names.split())) for names in (reads, writes))
    return Job(name, *sides, columns=columns, origin="event", namespace="spark", owners=owners)


class Jobs(list):
    def users(self, nodes, direction):
        side = "inputs" if direction == "downstream" else "outputs"
        return {node: [job for job in self if node in getattr(job, side)] for node in nodes}


def ask(jobs, start, direction="downstream"):
    name, _, column = start.partition(".")
    found = document(find_impact(Jobs(jobs), table(name), column or None, direction))
    datasets = {each["name"].rpartition(".")[2]: each["columns"] for each in found["datasets"]}
    return datasets, [each["name"] for each in found["jobs"]]


def test_a_column_reaches_only_what_is_made_from_it():
    jobs = [
        job("one", "a", "b", "a.x>b.X2", "a.y>b.y2"),
        job("two", "b", "c", "b.x2>c.x3"),
        job("other", "b", "d", "b.y2>d.y3"),
    ]
    assert ask(jobs, "a.X") == ({"b": ["X2"], "c": ["x3"]}, ["one", "two"])
    assert ask(jobs, "d.y3", "upstream") == ({"b": ["y2"], "a": ["y"]}, ["other", "one"])


def test_a_filter_affects_every_row_and_so_all_that_lies_beyond():
    jobs = [job("filter", "a", "b", "a.x>b.", "a.y>b.y"), job("next", "b", "c", "b.y>c.z")]
    assert ask(jobs, "a.x") == ({"b": [], "c": ["z"]}, ["filter", "next"])
    assert ask(jobs, "b.y", "upstream") == ({"a": ["x", "y"]}, ["filter"])


def test_table_lineage_is_said_and_the_walk_goes_on():
    jobs = [job("opaque", "a", "b"), job("clear", "b", "c", "b.y>c.z")]
    assert ask(jobs, "a.x") == ({"b": None, "c": None}, ["opaque", "clear"])


def test_a_column_that_comes_round_a_cycle_is_followed_again():
    jobs = [job("loop", "a", "a", "a.x>a.y"), job("out", "a", "b", "a.y>b.y")]
    assert ask(jobs, "a.x") == ({"b": ["y"]}, ["loop", "out"])


@given(st.lists(st.tuples(*[st.sampled_from("abcde"), st.sampled_from("xyz")] * 2), max_size=14))
def test_it_finds_what_a_plain_closure_finds(edges):
    jobs = [job(f"j{n}", a, b, f"{a}.{x}>{b}.{y}") for n, (a, x, b, y) in enumerate(edges)]
    reached = {("a", "x")}
    for _ in edges:
        reached |= {(b, y) for a, x, b, y in edges if (a, x) in reached}
    datasets, hit = ask(jobs, "a.x")
    assert {(name, column) for name in datasets for column in datasets[name]} == {
        each for each in reached if each[0] != "a"
    }
    assert set(hit) == {f"j{n}" for n, edge in enumerate(edges) if edge[:2] in reached}


def test_through_sql_files_and_declared_datasets(cli, legacy):
    found = cli("impact", "raw.orders", "--column", "total", *FILES, "--format=json").json
    assert [(each["name"], each["depth"], each["columns"]) for each in found["datasets"]] == [
        ("shop.mart.revenue", 1, ["amount"]),
        ("shop.mart.board_pack", 2, ["revenue"]),
        ("features/customers", 2, None),
        ("shop.mart.churn", 3, None),
    ]
    assert found["jobs"][0] == {"name": "revenue.build", "origin": "task", "owners": ["finance"], "depth": 1}
    assert any("contacts.export" in warning for warning in found["warnings"])


@pytest.mark.parametrize(
    ("column", "advice"), [("TOTL", "Did you mean 'total'?"), ("xyz", "Check its spelling.")]
)
def test_a_column_that_no_job_names_gets_a_warning(cli, legacy, column, advice):
    text = cli("impact", "raw.orders", "--column", column, *FILES).out
    assert f"No job's column lineage names {column!r} in this dataset. {advice}" in text


def test_across_files_loads_runs_and_events_with_no_cut_off(cli, dag, legacy):
    (legacy / "rows.csv").write_text(csv_text(chain(1500)))
    assert cli("load", "rows.csv", "--instance-id", "i", "--catalog", "c.db", "--events", "e.jsonl").code == 0
    with Catalog("c.db") as catalog:
        event = job("=spark", "t1500", "x", owners=("bo",))
        catalog.observed.record([seen(1, "x", "y"), Observation(event, seen(1).run)])
    spelt = table("y").namespace.replace("postgres", "postgresql")
    folder = dag(f'Task(task_id="last", inlets=[Dataset("{spelt}", "shop.public.y")])')
    found = api.impact("t0", dags=folder, catalog="c.db").json()
    assert len(found["jobs"]) == 1503
    assert [(job["origin"], job["depth"]) for job in found["jobs"][-4:]] == [
        ("loader", 1500),
        ("event", 1501),
        ("task", 1502),
        ("task", 1503),
    ]
    rows = list(csv.DictReader(io.StringIO(cli("impact", "t1500", "--catalog", "c.db", "--format=csv").out)))
    assert [(row["kind"], row["name"], row["owners"]) for row in rows[2:]] == [
        ("job", "'=spark", "bo"),
        ("job", "orders.load", "ann"),
    ]


def test_a_name_that_is_unknown_or_has_two_meanings(dag):
    folder = dag('Task(task_id="a", inlets=[table("raw.orders")], outlets=[table("mart.orders")])')
    with pytest.raises(LineageError, match=r"(?s)More than one.*mart.orders.*raw.orders"):
        api.impact("orders", dags=folder)
    with pytest.raises(LineageError, match="No dataset is named 'nope'"):
        api.impact("nope", dags=folder)
