"""One table is one node with its names, owners and columns, and two tables are two."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from airflow_lineage_provider import datasets
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.lineage.job_update import alias_row
from airflow_lineage_provider.catalog.queries.team_graph import TeamGraph
from airflow_lineage_provider.check.inspection import inspect
from airflow_lineage_provider.events.reader import with_lineage
from airflow_lineage_provider.model import Connection, DatasetId, Job, JobId, Observation, keys
from airflow_lineage_provider.model.tree import dataset_id
from airflow_lineage_provider.report.html.nodes import describe
from tests.compatibility.write_catalog import CATALOGS
from tests.support.ingested import Graph
from tests.support.observed import STAMP, event, named, seen

KAFKA, SNOWFLAKE = "kafka://broker:9092", "snowflake://acme-prod"
STREAM = {"jobType": STAMP | {"processingType": "STREAMING", "integration": "FLINK", "jobType": "JOB"}}


@pytest.fixture
def catalog_location(request, tmp_path):
    return (
        request.getfixturevalue(request.param) if hasattr(request, "param") else str(tmp_path / "catalog.db")
    )


@pytest.fixture
def graph(cli, tmp_path, catalog_location):
    return Graph(cli, tmp_path, catalog_location)


def chain(written, read):
    return event("COMPLETE", ["first"], [written], job="one"), event("COMPLETE", [read], ["last"], job="two")


@pytest.mark.parametrize(
    ("namespace", "spellings", "is_joined"),
    [
        (SNOWFLAKE, ("shop.mart.orders", "SHOP.MART.ORDERS"), True),
        ("mssql://db:1433", ("Shop.dbo.Orders", "SHOP.DBO.ORDERS"), True),
        ("postgres://db:5432", ("shop.mart.Orders", "shop.mart.orders"), False),
        ("bigquery", ("acme.mart.Orders", "acme.mart.orders"), False),
        ("s3://lake", ("Orders", "orders"), False),
        ("bigquery", ("acme.web.hits_20250301", "acme.web.hits_*"), True),
        ("bigquery", ("acme.web.hits_20250301", "acme.web.hits_2025*"), True),
        ("bigquery", ("acme.web.hits_20250301", "acme.web.hits_2024*"), False),
        ("bigquery", ("acme.web.copy_20250301", "acme.web.copy_20250302"), False),
    ],
)
def test_two_names_are_one_node_only_where_the_store_has_one_table(graph, namespace, spellings, is_joined):
    graph.ingest(*chain(*(named(namespace, name) for name in spellings)))
    assert ("last" in graph.fed("first")) == is_joined
    node = graph.node(f"{namespace}/{spellings[0]}")
    assert sorted(each["name"] for each in (node, *node["aliases"])) == sorted(spellings[: 1 + is_joined])


@pytest.mark.parametrize("catalog_location", ["postgres_url"], indirect=True)
def test_shards_are_one_node_only_while_a_job_names_their_wildcard(graph):
    shard, wildcard = (named("bigquery", f"acme.web.hits_{end}") for end in ("20250301", "*"))
    graph.ingest(*chain(shard, wildcard))
    assert graph.node("hits_20250301")["name"] == wildcard["name"]
    graph.ingest(event("COMPLETE", ["other"], ["last"], job="two", run="next", hour=1))
    assert (graph.node("hits_20250301")["name"], graph.node("hits_20250301")["aliases"]) == (
        shard["name"],
        [],
    )


def test_an_upgrade_joins_what_is_stored_and_keeps_what_a_policy_had_joined(
    graph, catalog_location, tmp_path
):
    written = [named(SNOWFLAKE, "d.s.orders"), named("bigquery", "p.d.hits_20250301"), named(KAFKA, "views")]
    read = [named("snowflake://old", "D.S.Orders"), named("bigquery", "p.d.hits_*"), named(KAFKA, "bids")]
    for n, sides in enumerate(zip(written, read, strict=True)):
        graph.ingest(
            event("COMPLETE", [f"in{n}"], sides[:1], f"w{n}"),
            event("COMPLETE", sides[1:], [f"out{n}"], f"r{n}"),
        )
    today = Path(catalog_location).rename(tmp_path / "today.db")
    shutil.copy(CATALOGS / "0002/catalog.db", catalog_location)
    local = DatasetId(KAFKA, "default_catalog.default_database.t")
    joined = {
        "w2": (written[2], local),
        "r2": (read[2], local),
        "r0": (read[0], DatasetId(SNOWFLAKE, "D.S.Orders")),
    }
    with closing(sqlite3.connect(catalog_location)) as old, old:
        old.execute("ATTACH ? AS today", [str(today)])
        for table in ("lineage_process", "lineage_dataset", "lineage_flow"):
            columns = ", ".join(row[1] for row in old.execute(f"PRAGMA main.table_info({table})"))
            old.execute(f"INSERT INTO main.{table} SELECT {columns} FROM today.{table}")
        for job, (name, better) in joined.items():
            row = alias_row(keys.job_key(JobId("", job, "spark")), (dataset_id(name), better))
            old.execute("INSERT INTO main.lineage_alias VALUES (?, ?, ?, ?, ?, ?, ?)", row[:7])
    assert [f"out{n}" in graph.fed(f"in{n}") for n in range(3)] == [True, True, False]


def test_a_dag_file_meets_an_event_in_another_case_and_keeps_its_spelling():
    theirs, ours, alone = (
        DatasetId("mssql://db:1433", f"Shop.dbo.{name}") for name in ("ORDERS", "Orders", "Days")
    )
    with Catalog.in_memory() as catalog:
        catalog.observed.record([Observation(Job("app", (theirs,), (), origin="event"), seen(0).run)])
        team = TeamGraph(
            catalog.graph(), [task := Job("dag.task", (alone,), (ours,), dag="dag", task="task")]
        )
        (node,) = team.as_nodes(task).outputs
        assert [job.name for job in team.users([node], "downstream")[node]] == ["app"]
        assert team.as_nodes(task).inputs == (alone,)


def test_topics_are_not_joined_through_the_table_names_of_flink_jobs(graph):
    def topic(name, table):
        link = {"type": "TABLE", "namespace": KAFKA, "name": f"default_catalog.default_database.{table}"}
        return named(KAFKA, name, symlinks={"identifiers": [link]})

    graph.ingest(
        *(
            event("START", [topic(name, "source")], [topic(f"{name}_out", "sink")], name, name, **STREAM)
            for name in ("views", "bids")
        )
    )
    assert (graph.fed("views"), graph.fed("bids"), graph.checked()) == ({"views_out"}, {"bids_out"}, [])


def steps(text):
    """Each step is a run, an hour after the last: `job: a>b` reads and writes, and `job: a=b` renames."""
    for hour, step in enumerate(text.split(", ")):
        job, _, moves = step.partition(": ")
        inputs, outputs = [], []
        for move in moves.split():
            old, sign, new = re.split("([>=])", move)
            change = {"lifecycleStateChange": "RENAME", "previousIdentifier": named(SNOWFLAKE, f"d.s.{old}")}
            inputs += [named(SNOWFLAKE, f"d.s.{old}")] * (sign == ">")
            outputs += [
                named(SNOWFLAKE, f"d.s.{new}", **{"lifecycleStateChange": change} if sign == "=" else {})
            ]
        yield event(
            "COMPLETE", inputs, outputs, job=job.replace("#", f"2025030{hour}"), run=f"{hour}", hour=hour
        )


@pytest.mark.parametrize(
    ("runs", "names", "fed"),
    [
        ("fill: raw>a, move: a=b, use: b>end", "b a", "b end"),
        ("fill: raw>A, use: a>end, move: a=b, use: B>end", "B b A a", "B end"),
        ("fill: raw>a, move: a=c, again: c=b, use: b>end", "b c a", "b end"),
        ("fill: raw>a, move: a=b c=d", "b a", "b"),
        ("fill: raw>a, move: a=b, fill: raw>a", "b", "a b"),
        ("fill: raw>a, move: a=b, fill: raw>a, move: a=b, use: b>end", "b", "a b end"),
        ("fill#: raw>a, move#: a=b, fill#: raw>a, move#: a=b", "b", "a b"),
        ("use: b>end, fill: raw>a, move: a=b, use: b>end", "b", "a b end"),
        ("use#: b>end, fill: raw>a, move: a=b, use#: b>end", "b", "a b end"),
        ("fill: raw>a, out: b=old, in: a=b", "b", "a b old"),
        ("fill: raw>a, swap: b=old a=b c=d", "b", "a b old"),
        ("fill: raw>a, move: a=b, other: x>a", "b", "a b"),
        ("both: raw>a a=b", "b", "a b"),
    ],
)
def test_a_renamed_table_is_one_node_and_one_that_takes_anothers_place_is_not(graph, runs, names, fed):
    for each in steps(runs):
        graph.ingest(each)
    node = graph.node("d.s.b")
    assert [each["name"][4:] for each in (node, *node["aliases"])] == names.split()
    assert graph.fed("raw") == set(fed.split())


@pytest.mark.parametrize("catalog_location", ["postgres_url"], indirect=True)
def test_a_column_passes_through_a_rename_as_itself(graph):
    fill, move, use = steps("fill: raw>a, move: a=b, use: b>end")
    for each in fill, use:
        source = {key: each["inputs"][0][key] for key in ("namespace", "name")}
        fields = {name: {"inputFields": [source | {"field": name}]} for name in ("id", "total")}
        each["outputs"][0]["facets"]["columnLineage"] = {"fields": fields}
    graph.ingest(use, move, fill)
    found = graph.ask("impact", "raw", "--column", "total")
    assert [(each["name"], each["columns"]) for each in found["datasets"]] == [
        ("d.s.b", ["total"]),
        ("d.s.end", ["total"]),
    ]
    assert [each["name"] for each in found["jobs"]] == ["fill", "use"]


def test_a_renamed_table_is_shown_and_linked_by_its_new_name(graph, catalog_location):
    fill, *moves = steps("fill: raw>a, move: a=c, again: c=b")
    fill["outputs"][0]["facets"]["schema"] = {"fields": [{"name": "id"}]}
    graph.ingest(fill, *moves)
    with Catalog(catalog_location) as catalog:
        catalog.inventory.replace(Connection("dw", "snowflake", SNOWFLAKE, crawled=True), ["d.s.b"])
        reader = catalog.graph()
        (node,) = describe(inspect(reader, reader.names.named("d.s.a"), {}, None)).nodes.values()
    assert (node["name"], node["link"]["status"], node["columns"][0]["name"]) == ("d.s.b", "linked", "id")


def test_a_stream_that_names_no_output_has_a_warning(graph):
    graph.ingest(*(event(kind, [named(KAFKA, "views")], **STREAM) for kind in ("START", "COMPLETE")))
    assert graph.checked() == graph.found() == ["stream-without-output"]


def test_a_node_has_the_columns_and_owners_that_dbt_and_a_builder_give(graph, catalog_location):
    schema, owners = {"fields": [{"name": "id", "type": "int"}]}, {"owners": [{"name": "finance"}]}
    model = {"job": "shop.mart.orders.build.run", "jobType": {"integration": "DBT", "jobType": "MODEL"}}
    graph.ingest(
        event("START", [], [named(SNOWFLAKE, "shop.mart.orders", ownership=owners)], **model),
        event("COMPLETE", [], [named(SNOWFLAKE, "shop.mart.orders", schema=schema)], hour=1, **model),
    )
    built = datasets.snowflake(
        account="acme-prod",
        database="shop",
        schema="mart",
        table="orders",
        fields=["ID", "TOTAL"],
        owners="bob",
    )
    with Catalog(catalog_location) as catalog:
        catalog.observed.record([Observation(with_lineage(seen(0).job, [built], []), seen(0).run)])
    node, job, _ = graph.ask("catalog", "lineage", "mart.orders")["nodes"]
    assert (node["owners"], [name.lower() for name in node["columns"]]) == (
        ["bob", "finance"],
        ["id", "total"],
    )
    assert (job["name"], job["owners"]) == ("shop.mart.orders", ["finance"])


def test_an_owners_address_is_kept_and_a_credential_in_its_place_is_not(graph, cli, tmp_path):
    owners = {"owners": [{"name": "user:ann@example.com"}, {"name": "https://etl:hunter2@wiki/team"}]}
    graph.ingest(event("COMPLETE", [], [named("s3://lake", "orders", ownership=owners)], ownership=owners))
    assert "user:ann@example.com" in graph.node("orders")["owners"]
    exported = graph.ask("catalog", "export")
    assert "hunter2" not in json.dumps(exported)
    (file := tmp_path / "export.json").write_text(
        json.dumps(exported).replace("//wiki", "//etl:hunter2@wiki")
    )
    assert cli("catalog", "import", file, "--catalog", tmp_path / "copy.db").code == 0
    restored = cli("catalog", "export", "--catalog", tmp_path / "copy.db").out
    assert ("hunter2" in restored, restored.count("user:ann@")) == (
        False,
        json.dumps(exported).count("user:ann@"),
    )


def test_the_page_lists_a_nodes_names_and_owners(graph, catalog_location):
    written = named(SNOWFLAKE, "SHOP.MART.ORDERS", ownership={"owners": [{"name": "user:ann@example.com"}]})
    graph.ingest(*chain(written, named(SNOWFLAKE, "Shop.Mart.Orders")))
    with Catalog(catalog_location) as catalog:
        reader = catalog.graph()
        (node,) = describe(inspect(reader, reader.names.named("orders"), {}, None)).nodes.values()
    names = {f"{SNOWFLAKE}/{node['name']}", *node["aliases"]}
    assert (names, node["owners"]) == (
        {f"{SNOWFLAKE}/SHOP.MART.ORDERS", f"{SNOWFLAKE}/Shop.Mart.Orders"},
        ["user:ann@example.com"],
    )
    assert "credentials" not in str(node["findings"])


def test_recorded_events_of_spark_give_a_table_its_names_and_columns(graph, shared_data):
    graph.ask("catalog", "ingest", shared_data / "events/spark-column-lineage")
    node = graph.node("cll_source1")
    assert (node["name"], [each["name"] for each in node["aliases"]], node["columns"]) == (
        "default.cll_source1",
        ["/tmp/cll_test/cll_source1"],
        ["a", "b"],
    )
