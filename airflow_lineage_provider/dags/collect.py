"""Adds what Airflow tasks declare to a collector."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace
from openlineage.client.serde import Serde

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.check import DatasetCollector
from airflow_lineage_provider.check.collector import CollectedDataset
from airflow_lineage_provider.dags.declared import (
    TaskDataset,
    judge_declared,
    listed_datasets,
    task_validator,
)
from airflow_lineage_provider.dags.exemptions import silenced
from airflow_lineage_provider.dags.folder import read_dag_folder
from airflow_lineage_provider.dags.sql_tasks import SqlReader
from airflow_lineage_provider.dags.warehouses import TaskWarehouses
from airflow_lineage_provider.model import Job, Location
from airflow_lineage_provider.validation import NOTHING_TO_CHECK, as_dataset, is_asset


def add_dag_folder(collector: DatasetCollector, path: str, catalog: Catalog | None = None) -> None:
    """Each dataset as it is written, whatever the listener's mode would make of it.

    The catalog's connections name the tables of SQL and of `from_connection`.
    """
    collector.dags = path
    folder = read_dag_folder(path, collector.policy, TaskWarehouses(catalog))
    _note_silenced(collector, (each.task for each in folder.tasks if each.declared or each.sql.datasets))
    for each in folder.declarations:
        declared = each.declared
        dataset = declared.emitted if is_asset(declared.resolved) else as_dataset(declared.resolved)
        entry = _entry(collector, declared, dataset)
        entry.seen(
            Location(each.file, each.line, each.dag_id, each.task_id, declared.place), declared.findings
        )
        _connect(collector, each.dag_id, each.task_id, declared, entry)
    for read in folder.tasks:
        collector.report(
            read.location._replace(dag=read.task.dag_id, task=read.task.task_id), read.sql.findings
        )
    if not folder.dag_ids and not folder.has_failures:
        fix = "give the folder that holds the DAG files"
        collector.report(Location(path), collector.policy.finding(NOTHING_TO_CHECK, "no DAG was found", fix))
    for problem in folder.problems:
        collector.report(problem.location or Location(path), [problem])


def add_running_dag(
    collector: DatasetCollector, dag: Any, context: Mapping[str, Any], catalog: Catalog | None = None
) -> None:
    """Each dataset as its task's mode will emit it in this run."""
    reader = SqlReader(dag, TaskWarehouses(catalog, asks_airflow=True), context)
    uses = []
    for task in dag.tasks:
        judge = task_validator(task, context, collector.policy)
        sql = reader.read(task, judge)
        collector.report(Location(dag=dag.dag_id, task=task.task_id), sql.findings)
        for declared in (*judge_declared(task, judge, sql.datasets), *sql.datasets):
            uses.append((task, declared, _entry(collector, declared, declared.emitted)))
    _note_silenced(collector, (task for task, _, _ in uses))
    writers: dict[CollectedDataset, set[str]] = {}
    for task, declared, entry in uses:
        if declared.is_output:
            writers.setdefault(entry, set()).add(task.task_id)
    for task, declared, entry in uses:
        # An inlet that an earlier task writes will exist by the time it is read.
        is_written = declared.is_output or (
            entry in writers and not writers[entry].isdisjoint(task.get_flat_relative_ids(upstream=True))
        )
        place = Location(dag=dag.dag_id, task=task.task_id, position=declared.place)
        entry.seen(place, declared.remaining, may_be_missing=is_written)
        _connect(collector, dag.dag_id, task.task_id, declared, entry)


def add_listed(
    collector: DatasetCollector, objects: Iterable[object], task: Any, context: Mapping[str, Any]
) -> None:
    """Each dataset as the task's mode would emit it."""
    for declared in listed_datasets(objects, task, context, collector.policy):
        place = Location(dag=task.dag_id, task=task.task_id, position=declared.place)
        _entry(collector, declared, declared.emitted).seen(place, declared.remaining)


def _entry(collector: DatasetCollector, declared: TaskDataset, dataset: object | None) -> CollectedDataset:
    if declared.is_dropped:
        dataset = as_dataset(declared.resolved)
    reason = declared.pending or (None if dataset else "no dataset is emitted for it")
    namespace, name = declared.identity
    given = json.loads(Serde.to_json(dataset)) if dataset else {"namespace": namespace, "name": name}
    entry = collector.entry(given, reason and f"not looked up: {reason}", is_dropped=declared.is_dropped)
    if dataset:
        entry.repair(given, collector.policy)
    return entry


def _note_silenced(collector: DatasetCollector, tasks: Iterable[Any]) -> None:
    for task in tasks:
        if codes := tuple(sorted(silenced(task)[0])):
            collector.job(replace(_job(task.dag_id, task.task_id), silenced=codes))


def _job(dag_id: str, task_id: str) -> Job:
    return Job(f"{dag_id}.{task_id}", (), (), origin="task", dag=dag_id, task=task_id)


def _connect(
    collector: DatasetCollector, dag_id: str, task_id: str, declared: TaskDataset, entry: CollectedDataset
) -> None:
    job = collector.job(_job(dag_id, task_id))
    (entry.writers if declared.is_output else entry.readers).add(job)
