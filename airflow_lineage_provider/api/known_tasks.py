"""The tasks behind the one coverage figure: those of the stored reports, and those that have run since."""

from collections.abc import Collection
from datetime import UTC, datetime
from math import inf
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from airflow_lineage_provider import gaps, settings
from airflow_lineage_provider.catalog import FROM_RUNS, Catalog, TaskRow
from airflow_lineage_provider.check.coverage import Coverage, TaskCoverage, validate_tasks, with_runs
from airflow_lineage_provider.linking import Linker
from airflow_lineage_provider.model import DagFiles, Job, Location, TaskLineage
from airflow_lineage_provider.model.history import DayCoverage
from airflow_lineage_provider.report import coverage as report


class KnownTasks(NamedTuple):
    reported: list[TaskRow]
    """Those of which a report has the last word."""
    ran: list[TaskCoverage]
    reported_at: datetime | None
    """The time of the oldest report."""
    left_out: int
    """How many have run since, and were too many to validate."""

    def tasks(self) -> list[TaskCoverage]:
        return sorted([*map(_as_reported, self.reported), *self.ran], key=lambda each: each.task.job.name)


def known_tasks(catalog: Catalog, dag_ids: Collection[str] | None = None, limit: float = inf) -> KnownTasks:
    """It validates at most `limit` tasks."""
    rows = {row[:2]: row for row in catalog.coverage.tasks(dag_ids)}
    oldest = min((row.reported_at for row in rows.values()), default=0)
    newer, left_out = catalog.coverage.known_by_runs(rows.values(), dag_ids, limit)
    reader = catalog.graph()
    jobs = [reader.job(job) for job in reader.read_jobs(newer).values()]
    tasks = with_runs(None, jobs, catalog.findings.read(dag_ids=dag_ids) if jobs else ())
    for index, task in enumerate(tasks):
        if row := rows.pop((task.job.dag or "", task.job.task or ""), None):
            tasks[index] = replace(task, location=_as_reported(row).task.location)
    # A table may be missing from the catalog if any task creates it.
    used = reader.aliases.nodes(dataset for job in jobs for dataset in job.datasets).values()
    writers = set[int]().union(*reader.user_keys(set(used), "upstream").values()) - newer.keys()
    others = [job for job in map(reader.job, reader.read_jobs(writers).values()) if job.origin == "task"]
    own = {task.job.id for task in tasks}
    ran = [
        each for each in validated(catalog, tasks + with_runs(None, others, ())) if each.task.job.id in own
    ]
    at = datetime.fromtimestamp(oldest / 1000, UTC) if oldest else None
    return KnownTasks(list(rows.values()), ran, at, left_out)


def validated(catalog: Catalog, tasks: list[TaskLineage]) -> list[TaskCoverage]:
    policy = settings.policy()
    linker = Linker(catalog.inventory, policy.backend) if catalog.inventory.connections() else None
    return validate_tasks(tasks, linker, policy)


def last_known(catalog: Catalog, files: DagFiles) -> list[TaskCoverage]:
    """The tasks of the files that cannot be read, so that breaking a file does not raise the figure."""
    unread = tuple(f"/{file.path}" for file in files.files if file.unread)
    read = {dag for file in files.files for dag in file.dag_ids}
    rows = catalog.coverage.tasks(None) if unread else ()
    dags = {row.dag_id for row in rows if f"/{_file(row)}".endswith(unread)} - read
    return known_tasks(catalog, dags).tasks() if dags else []


def store_report(
    catalog: Catalog, reporter: str, files: DagFiles | None, found: Coverage, at: datetime
) -> None:
    """Keep a report that began at that time, and the day's totals of the tasks of all reports."""
    read = files.files if files else ()
    dags = {dag for file in read for dag in file.dag_ids}
    sure = [file for file in read if not (file.unread or file.hiding)]
    existing = {
        dag: {each.job.task or "" for each in file.tasks if each.job.dag == dag}
        for file in sure
        for dag in file.dag_ids
    }
    # A DAG may have moved into a file that cannot be read, or the task may now be given another folder.
    is_whole = len(sure) == len(read)
    for row in catalog.coverage.tasks(None, reporter) if is_whole else ():
        file = files and row.dag_id not in dags and _file(row)
        if files and file and (Path(file).is_relative_to(files.folder) or not Path(file).exists()):
            existing[row.dag_id] = set()
    catalog.gone.update(existing, settings.job_namespace(), at)
    tasks = [task for task in report.document(found)["tasks"] if task["dag"] in dags]
    catalog.coverage.store_tasks(reporter, at, tasks, is_whole, settings.job_namespace())

    with catalog.snapshot():
        known = report.document(Coverage(known_tasks(catalog).tasks()))
    days = [
        DayCoverage(at.date(), each["dag"], each["tasks"], each["exempt"], each["covered"])
        for each in known["dags"]
    ]
    catalog.coverage.store_days(days, settings.number("retention_days"))
    catalog.coverage.store_tasks(FROM_RUNS, at, known["tasks"], namespace=settings.job_namespace())


def _file(row: TaskRow) -> str:
    return msgspec.json.decode(row.body).get("file") or ""


def _as_reported(row: TaskRow) -> TaskCoverage:
    task = msgspec.json.decode(row.body)
    job = msgspec.convert({"name": f"{row.dag_id}.{row.task_id}", "inputs": (), "outputs": ()} | task, Job)
    lineage = TaskLineage(job, job, location=Location(task.get("file"), task.get("line")))
    is_unknown = (
        all(gap.code == gaps.UNKNOWN_OPERATOR.code for gap in job.gaps) and task["status"] == "missing"
    )
    return TaskCoverage(lineage, task["status"], task.get("reason"), task.get("next_step"), is_unknown)
