"""Turns the tasks of DAG files into jobs, each with the lineage that its mode will emit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from more_itertools import split_when
from msgspec.structs import replace as replace_fields
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.dags.folder import DagTask, read_dag_folder
from airflow_lineage_provider.dags.jobs import dag_owners, task_job
from airflow_lineage_provider.dags.sql_tasks import TaskSql
from airflow_lineage_provider.dags.validator import TaskDataset
from airflow_lineage_provider.dags.warehouses import TaskWarehouses
from airflow_lineage_provider.datasets import connection_id
from airflow_lineage_provider.ingest.openlineage.events import with_lineage
from airflow_lineage_provider.jinja import has_jinja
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
    sql, admit = read.sql, catalog.writer.intake.admit
    used = [*(read.declared if read.options.keep_declared or not sql.datasets else ()), *sql.datasets]
    unplaced = [each for each in used if _is_unplaced(each)]
    pending = [each for each in used if each.pending and not _is_unplaced(each)]
    if sql.unknown:
        # No edge would show that such SQL has changed.
        job = replace_fields(job, sql=";\n".join(sql.scripts))
    emitted = intended = admit(_with_datasets(job, used, sql, lambda each: each.emitted))
    if unplaced or any(each.is_dropped for each in used):
        intended = admit(_with_datasets(job, used, sql, _intended))
    unreported = [each.message for each in sql.findings if each.code == SQL_NOT_REPORTED.code]
    return TaskLineage(
        emitted,
        intended,
        (*(finding for each in used for finding in each.reported()), *sql.findings),
        unknown=(*(f"{each.identity}: {each.pending}" for each in pending), *sql.unknown),
        unverifiable=tuple(dict.fromkeys((*(str(each.pending) for each in unplaced), *unreported))),
        has_pending=bool(pending or unplaced),
        location=read.location,
    )


def _is_unplaced(used: TaskDataset) -> bool:
    """Whether it is a table that is known only by its Airflow connection."""
    return bool(used.pending and connection_id(used.resolved)) and not has_jinja(str(used.identity))


def _intended(used: TaskDataset) -> Dataset | None:
    return as_dataset(used.resolved) if used.is_dropped or _is_unplaced(used) else used.emitted


def _with_datasets(
    job: Job, used: Sequence[TaskDataset], sql: TaskSql, dataset_of: Callable[[TaskDataset], Dataset | None]
) -> Job:
    """With the SQL's edges, and a schema facet of the columns that are declared or that the SQL writes."""
    inputs, outputs = (
        [dataset for each in used if each.is_output == side and (dataset := dataset_of(each))]
        for side in (False, True)
    )
    if not inputs and not outputs:
        return job
    job = with_lineage(job, inputs, outputs)
    names = {
        dataset_id(each.resolved): dataset_id(dataset)
        for each in sql.datasets
        if (dataset := dataset_of(each))
    }
    edges = (
        replace_fields(edge, source=names[edge.source], target=names[edge.target])
        for edge in sql.columns
        if edge.source in names and edge.target in names
    )
    written = {
        dataset_id(each): [text_at(field, "name") for field in list_at(each, "facets", "schema", "fields")]
        for each in (*inputs, *outputs)
        if get(each, "facets", "schema")
    } | {names[name]: columns for name, columns in sql.written.items() if name in names}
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
