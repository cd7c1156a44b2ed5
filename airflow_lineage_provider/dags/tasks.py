"""Turns the tasks of DAG files into jobs, each with the lineage that its mode will emit."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from more_itertools import split_when

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.dags.exemptions import exemption, silenced
from airflow_lineage_provider.dags.folder import DagTask, read_dag_folder
from airflow_lineage_provider.ingest.openlineage.events import with_lineage
from airflow_lineage_provider.model import Finding, Job, TaskLineage
from airflow_lineage_provider.validation import DAG_IMPORT_FAILED, Policy


def read_tasks(
    folder: str | Path, catalog: Catalog, policy: Policy
) -> tuple[list[TaskLineage], list[Finding]]:
    """Every task of the folder, and a finding for each file that cannot be imported."""
    # An answer about all tasks must know of a file that is missing from it.
    read = read_dag_folder(folder, replace(policy, ignore={*policy.ignore} - {DAG_IMPORT_FAILED.code}))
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
    inputs, outputs = (
        [each.emitted for each in read.declared if each.emitted and each.is_output == side]
        for side in (False, True)
    )
    pending = [each for each in read.declared if each.pending]
    return TaskLineage(
        catalog.writer.intake.admit(with_lineage(job, inputs, outputs)),
        tuple(finding for each in read.declared for finding in each.reported()),
        tuple(f"{each.identity}: {each.pending}" for each in pending),
        has_pending=bool(pending),
        location=read.location,
    )
