"""Adds the lineage of Airflow tasks to a collector."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence

from msgspec.structs import replace
from openlineage.client.serde import Serde

from airflow_lineage_provider.check.collector import CollectedDataset, DatasetCollector
from airflow_lineage_provider.gaps import how_to_supply
from airflow_lineage_provider.graph.definitions import created
from airflow_lineage_provider.model import DagFiles, Finding, Job, Location, TaskDataset, TaskLineage
from airflow_lineage_provider.model.json import dataset_json
from airflow_lineage_provider.model.tree import dataset_id
from airflow_lineage_provider.validation import (
    BAD_OPTION,
    DAG_IMPORT_FAILED,
    NOTHING_TO_CHECK,
    STAND_IN_USED,
)
from airflow_lineage_provider.validation.rules.columns import SQL_NOT_REPORTED


def add_dag_files(collector: DatasetCollector, files: DagFiles) -> None:
    """Each dataset as it is written, whatever the listener's mode would make of it."""
    collector.dags, policy = files.folder, collector.policy
    made = created(files.tasks)
    for task in files.tasks:
        file = task.location or Location()
        where = file._replace(dag=task.job.dag, task=task.job.task)
        for each in _named(task):
            entry = _entry(collector, each, each.emitted if each.is_asset else each.written)
            location = where._replace(line=each.line, position=each.position)
            is_made = bool(each.emitted) and dataset_id(each.emitted) in made
            entry.seen(location, each.findings, may_be_missing=is_made)
            _connect(collector, task.job, each, entry)
        collector.report(where, (each for each in task.problems if not _is_of_settings(each)))
    options = (each for task in files.tasks for each in task.problems if each.code == BAD_OPTION.code)
    collector.report(Location(files.folder), dict.fromkeys(options))
    unsent = [(task, each) for task in files.tasks for each in task.problems if _is_of_mode(each)]
    for task, finding in unsent[:1]:
        message = f"Airflow emits none of the datasets that are known of {task.job.name}"
        more = f", and of {len(unsent) - 1:,} more of the tasks" * (len(unsent) > 1)
        collector.report(
            Location(files.folder), policy.finding(SQL_NOT_REPORTED, message + more, finding.fix)
        )
    for unread in files.unread:
        rule = DAG_IMPORT_FAILED if unread.has_failed else STAND_IN_USED
        collector.report(unread.location, policy.finding(rule, unread.cause, unread.fix))
    for stand_in, count in files.stand_ins.items():
        message = f"{stand_in} cannot be had here, and {count} of the files ask{'s' * (count == 1)} for it"
        collector.report(
            Location(files.folder), policy.finding(STAND_IN_USED, message, how_to_supply(stand_in))
        )
    if files.is_empty:
        fix = "give the folder that holds the DAG files"
        collector.report(Location(files.folder), policy.finding(NOTHING_TO_CHECK, "no DAG was found", fix))


def _is_of_settings(finding: Finding) -> bool:
    """One setting mends it for every task, so it is told once."""
    return finding.code == BAD_OPTION.code or _is_of_mode(finding)


def _is_of_mode(finding: Finding) -> bool:
    """A team that has made it an error must hear of each new task."""
    return finding.code == SQL_NOT_REPORTED.code and finding.severity == "warning"


def add_running_dag(
    collector: DatasetCollector, tasks: Sequence[TaskLineage], upstream_of: Callable[[str], Collection[str]]
) -> None:
    """Each dataset as its task's mode will emit it in this run."""
    uses = [
        (task.job, each, _entry(collector, each, each.emitted)) for task in tasks for each in _named(task)
    ]
    for task in tasks:
        problems = (each for each in task.problems if each.code != BAD_OPTION.code)
        collector.report(Location(dag=task.job.dag, task=task.job.task), problems)
    writers: dict[CollectedDataset, set[str | None]] = {}
    for job, dataset, entry in uses:
        if dataset.side == "outputs":
            writers.setdefault(entry, set()).add(job.task)
    for job, dataset, entry in uses:
        # An inlet that an earlier task writes will exist by the time it is read.
        is_written = dataset.side == "outputs" or (
            entry in writers and not writers[entry].isdisjoint(upstream_of(job.task or ""))
        )
        where = Location(dag=job.dag, task=job.task, position=dataset.position)
        entry.seen(where, dataset.remaining, may_be_missing=is_written)
        _connect(collector, job, dataset, entry)


def add_listed(collector: DatasetCollector, datasets: Iterable[TaskDataset], where: Location) -> None:
    """Each dataset as the mode of the task that lists it would emit it."""
    for each in datasets:
        _entry(collector, each, each.emitted).seen(where._replace(position=each.position), each.remaining)


def _named(task: TaskLineage) -> list[TaskDataset]:
    return [each for each in task.datasets if any(each.name) or not each.gap]


def _entry(collector: DatasetCollector, found: TaskDataset, dataset: object | None) -> CollectedDataset:
    dataset = found.written if found.is_dropped else dataset
    reason = found.gap.message if found.gap else None if dataset else "no dataset is emitted for it"
    if not dataset:
        given = dataset_json(found.name)
    else:
        given = dataset if isinstance(dataset, dict) else json.loads(Serde.to_json(dataset))
    entry = collector.entry(given, reason and f"not looked up: {reason}", is_dropped=found.is_dropped)
    if dataset:
        entry.repair(given, collector.policy)
    return entry


def _connect(collector: DatasetCollector, job: Job, dataset: TaskDataset, entry: CollectedDataset) -> None:
    job_id = collector.job(replace(job, namespace=None))
    # A declared dataset that `keep_declared` leaves out is no edge.
    if dataset.written or dataset.emitted or dataset.gap or not dataset.name.namespace:
        (entry.writers if dataset.side == "outputs" else entry.readers).add(job_id)
