"""From a manifest to jobs, and whether the manifest still describes its project."""

import json

import pytest

from airflow_lineage_provider.dbt.models import Models
from airflow_lineage_provider.dbt.project import DbtProject
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.project_file import DbtEntry
from airflow_lineage_provider.sql.context import SqlContext
from tests.support.dbt import write_project

NAMESPACE = "postgres://db:5432"
ORDERS = "select id, total as amount from {{ source('raw', 'orders') }}"


def project(folder):
    return DbtProject.of(folder, DbtEntry("target/manifest.json", namespace=NAMESPACE))


def jobs(folder):
    own, context = project(folder), SqlContext(NAMESPACE, "postgres")
    found = Models(own, own.manifest, context, lambda node: DatasetId(NAMESPACE, ".".join(node.parts)), {})
    return {job.name.rpartition(".")[2]: job for job in found.jobs()}


def reads(job):
    return {each.dataset.name: set(each.columns) for each in job.reads}


def write_catalog(folder, **columns):
    sources = {
        f"source.shop.{table}": {
            "columns": {each: {"name": each, "index": at} for at, each in enumerate(own)}
        }
        for table, own in columns.items()
    }
    (folder / "target/catalog.json").write_text(json.dumps({"nodes": {}, "sources": sources}))


def test_a_star_is_expanded_from_the_model_before_it_and_from_the_catalog(tmp_path):
    last, first = "select * from {{ ref('first') }}", "select * from {{ source('raw', 'orders') }}"
    write_project(tmp_path, {"last": last, "first": first})
    assert jobs(tmp_path)["last"].has_column_gaps
    write_catalog(tmp_path, orders=["id", "total"])
    job = jobs(tmp_path)["last"]
    assert [(edge.source_column, edge.target_column) for edge in job.columns] == [("id",) * 2, ("total",) * 2]
    assert (job.writes[0].columns, job.gaps) == (("id", "total"), ())


def test_a_manifest_that_was_only_parsed_gives_tables(tmp_path):
    write_project(tmp_path, {"orders": ORDERS}, compiled=False)
    job = jobs(tmp_path)["orders"]
    assert (reads(job), job.columns, job.writes[0].columns) == ({"shop.raw.orders": {"*"}}, (), ("*",))
    assert [gap.hides for gap in job.gaps] == [("columns",)]


def test_a_table_that_is_named_without_ref_is_an_input_too(tmp_path):
    write_project(tmp_path, {"orders": f"{ORDERS} where id in (select order_id from legacy.kept)"})
    found = reads(jobs(tmp_path)["orders"])
    assert found.keys() == {"shop.raw.orders", "shop.legacy.kept"}
    assert "order_id" in found["shop.legacy.kept"]


@pytest.mark.parametrize(
    ("columns", "built", "is_trusted"),
    [
        ("/* No columns were returned. */ 1 as id", ["id"], False),
        ("id", None, False),
        ("id, old_name", ["id", "new_name"], False),
        ("id", ["id"], True),
    ],
)
def test_sql_that_asked_an_unbuilt_or_older_database_is_distrusted(tmp_path, columns, built, is_trusted):
    asking = "select {{ adapter.get_columns_in_relation(x) }} from {{ source('raw', 'orders') }}"
    write_project(
        tmp_path, {"orders": asking}, orders={"compiled_code": f"select {columns} from shop.raw.orders"}
    )
    if built:
        write_catalog(tmp_path, orders=built)
    job = jobs(tmp_path)["orders"]
    assert (bool(job.columns), job.has_column_gaps) == (is_trusted, not is_trusted)
    assert reads(job) == {"shop.raw.orders": {"id" if is_trusted else "*"}}


def test_an_input_that_the_compiled_sql_has_lost_stays_an_input(tmp_path):
    write_project(tmp_path, {"orders": ORDERS}, orders={"compiled_code": "select null as id"})
    job = jobs(tmp_path)["orders"]
    assert (reads(job), job.has_column_gaps) == ({"shop.raw.orders": {"*"}}, True)


def test_an_incremental_model_also_reads_the_columns_of_its_other_branch(tmp_path):
    sql = ORDERS + "{% if is_incremental() %} where seen > '2020' {% endif %}"
    write_project(
        tmp_path, {"orders": sql}, orders={"compiled_code": "select id, total from shop.raw.orders"}
    )
    write_catalog(tmp_path, orders=["id", "total", "seen", "note"])
    assert reads(jobs(tmp_path)["orders"]) == {"shop.raw.orders": {"id", "total", "seen"}}


@pytest.mark.parametrize(("hook", "gaps"), [("insert into audit.log select 1", 1), ("analyze {{ this }}", 0)])
def test_a_hook_that_changes_data_is_a_gap(tmp_path, hook, gaps):
    write_project(tmp_path, {"orders": ORDERS}, orders={"config": {"post-hook": [{"sql": hook}]}})
    assert len(jobs(tmp_path)["orders"].gaps) == gaps


def test_models_in_a_cycle_are_an_error(tmp_path):
    write_project(tmp_path, {"a": "select * from {{ ref('b') }}", "b": "select * from {{ ref('a') }}"})
    with pytest.raises(LineageError, match="depend on each other"):
        jobs(tmp_path)


@pytest.mark.parametrize("text", ["", "[]", '{"metadata": {', '{"nodes": {}}', "[" * 100_000])
def test_a_file_that_is_no_manifest_is_a_clear_error(tmp_path, text):
    write_project(tmp_path, {}).write_text(text)
    assert "is not as dbt writes it" in project(tmp_path).gap.message


@pytest.mark.parametrize(("comment", "read"), [("-- join", set()), ("-- depends_on:", {"*"})])
def test_a_ref_in_a_comment_needs_its_table_and_none_of_its_columns(tmp_path, comment, read):
    write_project(tmp_path, {"orders": ORDERS, "last": f"select 1 as id {comment} {{{{ ref('orders') }}}}"})
    job = jobs(tmp_path)["last"]
    assert (reads(job), job.has_column_gaps) == ({"shop.mart.orders": read}, bool(read))
