"""Turns the tasks of DAG files into jobs, each with the lineage that its mode will emit."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from more_itertools import map_reduce, split_when
from msgspec.structs import replace as replace_fields
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.dags.folder import DagTask, read_dag_folder
from airflow_lineage_provider.dags.jobs import dag_owners, task_job
from airflow_lineage_provider.dags.sql_tasks import TaskSql
from airflow_lineage_provider.dags.validator import TaskDataset, renamed_edges
from airflow_lineage_provider.dags.warehouses import TaskWarehouses
from airflow_lineage_provider.ingest.openlineage.events import with_lineage
from airflow_lineage_provider.model import DatasetFacets, Finding, Job, TaskLineage
from airflow_lineage_provider.model.tree import dataset_id, get, list_at, text_at
from airflow_lineage_provider.validation import DAG_IMPORT_FAILED, Policy, as_dataset
from airflow_lineage_provider.validation.columns import SQL_NOT_REPORTED


def read_tasks(
    folder: str | Path, catalog: Catalog, policy: Policy
) -> tuple[list[TaskLineage], list[Finding]]:
    """Every task of the folder, and a finding for each file that cannot be imported."""
    # An answer about all tasks must know of a file that is missing from it.
    policy = replace(policy, ignore={*policy.ignore} - {DAG_IMPORT_FAILED.code})
    read = read_dag_folder(folder, policy, TaskWarehouses(catalog))
    namespace = settings.job_namespace()
    failures = [each for each in read.problems if each.code == DAG_IMPORT_FAILED.code]
    tasks: list[TaskLineage] = []
    for own in split_when(read.tasks, lambda one, other: one.task.dag is not other.task.dag):
        owners = dag_owners(own[0].task.dag)
        tasks += (_lineage(each, task_job(each.task, namespace, owners), catalog) for each in own)
    return tasks, failures


def _lineage(read: DagTask, job: Job, catalog: Catalog) -> TaskLineage:
    sql = read.sql
    used = [*(read.declared if read.options.keep_declared or not sql.datasets else ()), *sql.datasets]
    inputs, outputs = (
        [dataset for each in used if each.is_output == side and (dataset := _meant(each))]
        for side in (False, True)
    )
    pending = [each for each in used if each.pending]
    if inputs or outputs:
        job = _with_columns(with_lineage(job, inputs, outputs), sql, [*inputs, *outputs])
    unreported = [each.message for each in sql.findings if each.code == SQL_NOT_REPORTED.code]
    return TaskLineage(
        catalog.writer.intake.admit(job),
        (*(finding for each in used for finding in each.reported()), *sql.findings),
        (*(f"{each.identity}: {each.pending}" for each in pending), *sql.unknown, *unreported),
        has_pending=bool(pending),
        location=read.location,
    )


def _meant(declared: TaskDataset) -> Dataset | None:
    """A dataset that Airflow will drop is still read or written. Its finding says that no backend sees it."""
    return as_dataset(declared.resolved) if declared.is_dropped else declared.emitted


def _with_columns(job: Job, sql: TaskSql, datasets: Sequence[Dataset]) -> Job:
    """With the SQL's edges, and a schema facet of the columns that are declared or that the SQL writes."""
    by_target = renamed_edges(map_reduce(sql.columns, lambda edge: edge.target), sql.datasets)
    edges = (edge for own in by_target.values() for edge in own)
    written = {
        dataset_id(each): [text_at(field, "name") for field in list_at(each, "facets", "schema", "fields")]
        for each in datasets
        if get(each, "facets", "schema")
    } | {
        dataset_id(each.emitted): sql.written[name]
        for each in sql.datasets
        if (name := dataset_id(each.resolved)) in sql.written
    }
    facets = {dataset_id(said): said.facets for said in job.dataset_facets}
    for name, columns in written.items():
        if fields := [{"name": column} for column in dict.fromkeys(columns)]:
            facets[name] = facets.get(name, {}) | {"schema": {"fields": fields}}
    return replace_fields(
        job,
        inputs=tuple(dict.fromkeys(job.inputs)),
        outputs=tuple(dict.fromkeys(job.outputs)),
        columns=tuple(dict.fromkeys((*job.columns, *edges))),
        dataset_facets=tuple(DatasetFacets(name.namespace, name.name, own) for name, own in facets.items()),
    )
