"""Turns the tasks of DAG files into jobs, each with the lineage that its mode will emit."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from more_itertools import split_when
from msgspec.structs import replace as replace_fields
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.dags.exemptions import exemption, silenced
from airflow_lineage_provider.dags.folder import DagTask, read_dag_folder
from airflow_lineage_provider.dags.sql_tasks import TaskSql
from airflow_lineage_provider.dags.warehouses import TaskWarehouses
from airflow_lineage_provider.ingest.openlineage.events import with_lineage
from airflow_lineage_provider.model import DatasetFacets, Finding, Job, TaskLineage
from airflow_lineage_provider.model.tree import dataset_id, get, list_at, text_at
from airflow_lineage_provider.validation import DAG_IMPORT_FAILED, Policy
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


def dag_owners(dag: Any) -> tuple[str, ...]:
    """Airflow's default owner counts only where a DAG names no other."""
    owners = {name.strip() for name in str(dag.owner).split(",")} - {""}
    return tuple(sorted(owners - {"airflow"} or owners))


def task_job(task: Any, namespace: str, owners: tuple[str, ...]) -> Job:
    """The task's job, with no lineage yet."""
    return Job(
        f"{task.dag_id}.{task.task_id}",
        (),
        (),
        owners=owners,
        exempt=exemption(task),
        silenced=tuple(sorted(silenced(task)[0])),
        origin="task",
        namespace=namespace,
        dag=task.dag_id,
        task=task.task_id,
    )


def _lineage(read: DagTask, job: Job, catalog: Catalog) -> TaskLineage:
    sql = read.sql
    used = [*(read.declared if read.options.keep_declared or not sql.datasets else ()), *sql.datasets]
    inputs, outputs = (
        [each.emitted for each in used if each.emitted and each.is_output == side] for side in (False, True)
    )
    pending = [each for each in used if each.pending]
    if inputs or outputs:
        job = _with_columns(with_lineage(job, inputs, outputs), sql, outputs)
    unreported = [each.message for each in sql.findings if each.code == SQL_NOT_REPORTED.code]
    return TaskLineage(
        catalog.writer.intake.admit(job),
        (*(finding for each in used for finding in each.reported()), *sql.findings),
        (*(f"{each.identity}: {each.pending}" for each in pending), *sql.unknown, *unreported),
        has_pending=bool(pending),
        location=read.location,
    )


def _with_columns(job: Job, sql: TaskSql, outputs: Sequence[Dataset]) -> Job:
    """With the SQL's edges, and a schema facet of the columns that the task writes in each output."""
    names = {dataset_id(each.resolved): dataset_id(each.emitted) for each in sql.datasets if each.emitted}
    edges = (
        replace_fields(edge, source=names[edge.source], target=names[edge.target]) for edge in sql.columns
    )
    written = {
        dataset_id(each): [text_at(field, "name") for field in list_at(each, "facets", "schema", "fields")]
        for each in outputs
        if get(each, "facets", "schema")
    } | {names[name]: columns for name, columns in sql.written.items()}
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
