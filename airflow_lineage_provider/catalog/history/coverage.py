"""Keeps each DAG's coverage by day, for its trend, and each task's from the latest report."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import msgspec
from sqlalchemy import delete, func, select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import Database, among, to_json
from airflow_lineage_provider.catalog.history.gone import Task, recorded_tasks
from airflow_lineage_provider.model import Json, keys
from airflow_lineage_provider.model.history import DayCoverage
from airflow_lineage_provider.model.json import time_json

_EPOCH = date(1970, 1, 1).toordinal()
_COUNTS = ("tasks", "exempt", "covered")
_coverage, _tasks, _gone, _runs = tables.coverage.c, tables.task_coverage.c, tables.gone.c, tables.runs.c

FROM_RUNS = ""
"""The reporter of the tasks that are in no report's files, and are known only by their runs."""


class TaskRow(NamedTuple):
    """A reported task. Its owners and its body are JSON, since few of many rows are ever decoded."""

    dag_id: str
    task_id: str
    reporter: int
    reported_at: int
    status: str
    owners: str
    body: str
    operator: str | None
    namespace: str | None


def task_row(task: Json, reporter: int = 0, at: int = 0, namespace: str | None = None) -> TaskRow:
    """From one of the `tasks` of a coverage document."""
    about = task["status"], to_json(task["owners"]), to_json(task), task.get("operator"), namespace
    return TaskRow(task["dag"] or "", task["task"] or "", reporter, at, *about)


class CoverageReports:
    def __init__(self, database: Database) -> None:
        self._database = database

    def store_days(self, totals: Sequence[DayCoverage], keep_days: int | None = None) -> None:
        """Replace the totals of these days and DAGs.

        With `keep_days` they are all of their days, and the days that are so much older are forgotten.
        """
        database = self._database
        bodies = {
            (each.day.toordinal() - _EPOCH, each.dag): to_json({key: getattr(each, key) for key in _COUNTS})
            for each in totals
        }
        with self._database.writing():
            if bodies and keep_days is not None:
                days = {day for day, _ in bodies}
                stale = (_coverage.day < max(days) - keep_days) | _coverage.day.in_(days)
                database.execute(delete(tables.coverage).where(stale))
            database.delete(tables.coverage, list(bodies))
            database.insert(tables.coverage, [(*key, body) for key, body in bodies.items()])

    def days(self) -> list[DayCoverage]:
        """Oldest first."""
        found = sorted(map(tuple, self._database.rows(select(tables.coverage))))
        return [
            DayCoverage(date.fromordinal(_EPOCH + day), dag, **msgspec.json.decode(body))
            for day, dag, body in found
        ]

    def trend(self, dag_ids: Collection[str] | None, days: int) -> list[Json]:
        """The totals of these DAGs together, for each reported day of the `days` up to the newest."""
        readable = tables.of_dags(_coverage, dag_ids)
        (newest,) = self._database.values(select(func.max(_coverage.day)).where(*readable))
        query = select(_coverage.day, _coverage.body, func.count()).where(
            _coverage.day > (newest or 0) - days, *readable
        )
        by_day: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for day, body, dags in self._database.rows(query.group_by(_coverage.day, _coverage.body)):
            totals = msgspec.json.decode(body)
            by_day[day].update({key: dags * totals[key] for key in _COUNTS})
        return [{"day": date.fromordinal(_EPOCH + day).isoformat(), **by_day[day]} for day in sorted(by_day)]

    def store_tasks(
        self,
        reporter: str,
        at: datetime,
        tasks: Iterable[Json],
        is_whole: bool = True,
        namespace: str = "default",
    ) -> None:
        """Replace what this Airflow's reports said of the tasks' DAGs, and what another's said of the tasks.

        A whole report replaces all of its reporter's last. `FROM_RUNS` replaces nothing that a file told.
        """
        key, database = keys.key(reporter), self._database
        listed = [task_row(task, key, rows.milliseconds(at), namespace) for task in tasks]
        own = delete(tables.task_coverage).where(func.coalesce(_tasks.namespace, namespace) == namespace)
        with self._database.writing():
            if is_whole:
                database.execute(own.where(_tasks.reporter == key))
            others = set(database.values(select(_tasks.dag_id).distinct()) if reporter != FROM_RUNS else ())
            for dag in others.intersection(row.dag_id for row in listed):
                database.execute(own.where(_tasks.dag_id == dag))
            database.delete(tables.task_coverage, [row[:2] for row in listed if row.dag_id in others])
            database.insert(tables.task_coverage, listed)

    def reported(self) -> Iterator[Json]:
        """Every reported task, with the key of its reporter and the report's time."""
        for row in sorted(self.tasks(None)):
            moment = time_json(datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=row.reported_at))
            yield {
                "reporter": str(row.reporter),
                "reported_at": moment,
                "namespace": row.namespace,
                "task": msgspec.json.decode(row.body),
            }

    def restore(self, tasks: Iterable[TaskRow]) -> None:
        """Store what `reported` gave, for the DAGs that no stored report speaks of."""
        known = set(self._database.values(select(_tasks.dag_id).distinct()))
        self._database.insert(tables.task_coverage, [row for row in tasks if row.dag_id not in known])

    def tasks(self, dag_ids: Collection[str] | None, reporter: str | None = None) -> list[TaskRow]:
        """The reported tasks of these DAGs that have not gone, or those of one reporter."""
        has_gone = select(_gone.at).where(_gone.dag_id == _tasks.dag_id, _gone.task_id == _tasks.task_id)
        has_gone = has_gone.where(_gone.namespace == func.coalesce(_tasks.namespace, _gone.namespace))
        query = select(tables.task_coverage).where(~has_gone.exists(), *tables.of_dags(_tasks, dag_ids))
        query = query if reporter is None else query.where(_tasks.reporter == keys.key(reporter))
        found, from_runs = list(map(TaskRow._make, self._database.rows(query))), keys.key(FROM_RUNS)
        ran = {row.dag_id for row in found if row.reporter == from_runs}
        recorded = {task for task, *_ in recorded_tasks(self._database, ran)}
        return [row for row in found if row.reporter != from_runs or row[:2] in recorded]

    def known_by_runs(
        self, reported: Iterable[TaskRow], dag_ids: Collection[str] | None, limit: float
    ) -> tuple[dict[int, Task], int]:
        """The tasks of which their runs tell more than these rows, by the keys of their jobs.

        Past the limit, it gives only those that have no row, or none. It also counts those that it left out.
        """
        from_runs = keys.key(FROM_RUNS)
        told = {row[:2]: 0 if row.reporter == from_runs else row.reported_at for row in reported}
        newer = {
            key: task for task, key, at in recorded_tasks(self._database, dag_ids) if at > told.get(task, 0)
        }
        found = {key: task for key, task in newer.items() if task not in told or len(newer) <= limit}
        if len(found) > limit:
            return {}, len(newer)
        # Only a run that gives lineage tells more than a file.
        in_files = {key for key, task in found.items() if told.get(task)}
        query = select(_runs.job_id, _runs.body).where(
            among(_runs.job_id, in_files), _runs.lineage.is_not(None)
        )
        for key, body in self._database.rows(query):
            if (run := rows.decode_run(body)).gives_lineage and rows.milliseconds(run.at) > told[found[key]]:
                in_files.discard(key)
        return {key: task for key, task in found.items() if key not in in_files}, len(newer) - len(found)
