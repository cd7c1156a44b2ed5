"""Sets aside the tasks that their DAG no longer has. Nothing is lost, since a DAG may be back in a minute."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from itertools import chain
from typing import Any

from more_itertools import chunked
from sqlalchemy import delete, func, literal, select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import Database, among, to_json
from airflow_lineage_provider.catalog.lineage.observed import ObservedJobs, Retention
from airflow_lineage_provider.model import JobId, keys

Task = tuple[str, str]
"""The IDs of a DAG and of one of its tasks."""

_jobs, _gone, _reported = tables.jobs.c, tables.gone.c, tables.task_coverage.c


def recorded_tasks(database: Database, dag_ids: Collection[str] | None) -> Iterator[tuple[Task, int, int]]:
    """Each with its job's key, and the time at which it was last recorded."""
    query = select(_jobs.dag_id, _jobs.name, _jobs.id, _jobs.recorded_at)
    for dag, name, key, at in database.rows(query.where(tables.IS_TASK, *tables.of_dags(_jobs, dag_ids))):
        yield (dag or "", name.removeprefix(f"{dag}.")), key, at


class GoneTasks:
    def __init__(self, database: Database, observed: ObservedJobs) -> None:
        self._database, self._observed = database, observed

    def tasks(self, dags: Mapping[str, Collection[str]]) -> set[Task]:
        """Those that have left any Airflow of this catalog, and that the asking one's `dags` lack."""
        found = self._database.rows(select(_gone.dag_id, _gone.task_id))
        return {(dag, task) for dag, task in found if task not in dags.get(dag, ())}

    def update(self, dags: Mapping[str, Collection[str]], namespace: str, at: datetime) -> None:
        """Take in all the tasks that these DAGs had at that time. What the catalog has heard since stands.

        A task that has gone leaves with its lineage, runs and findings, and comes back with them.
        """
        now = rows.milliseconds(at)
        expired = delete(tables.gone).where(_gone.at < now - Retention.days * 86_400_000)
        for some in map(set, chunked(chain(*self._changes(dags, namespace, now)), 500)):
            with self._database.writing_jobs(_job_key(task, namespace) for task in some):
                leaving, back = self._changes(dags, namespace, now)
                self.set_aside({(*task, namespace): leaving[task] for task in some & leaving.keys()}, now)
                self._observed.bring_back(
                    returning := [(*task, namespace) for task in some.intersection(back)]
                )
                self._database.delete(tables.gone, returning)
                self._database.execute(expired)

    def _changes(
        self, dags: Mapping[str, Collection[str]], namespace: str, now: int
    ) -> tuple[dict[Task, int | None], list[Task]]:
        """The tasks that leave, each with its job's key if it has one, and those that come back."""
        only = dags if len(dags) == 1 else None

        def times(columns: Any, at: Any) -> dict[Task, int]:
            query = select(columns.dag_id, columns.task_id, at).where(*tables.of_dags(columns, only))
            if "namespace" in columns:
                query = query.where(func.coalesce(columns.namespace, namespace) == namespace)
            return {(dag, task): time for dag, task, time in self._database.rows(query.distinct())}

        def has_gone(task: Task) -> bool:
            return task[0] in dags and task[1] not in dags[task[0]]

        gone, jobs = times(_gone, _gone.at), dict[Task, int]()
        heard = times(tables.activity.c, literal(0)) | times(_reported, _reported.reported_at)
        for task, key, at in recorded_tasks(self._database, only):
            if has_gone(task) and key == _job_key(task, namespace):
                jobs[task], heard[task] = key, max(at, heard.get(task, 0))
        absent = (task for task, at in heard.items() if at <= now and has_gone(task))
        return (
            {task: jobs.get(task) for task in absent if task in jobs or task not in gone},
            [task for task, at in gone.items() if at <= now and task[1] in dags.get(task[0], ())],
        )

    def set_aside(self, leaving: Mapping[tuple[str, str, str], int | None], now: int) -> None:
        wanted = list(filter(None, leaving.values()))
        stored = self._database.rows(select(_jobs.id, _jobs.body).where(among(_jobs.id, wanted)))
        jobs = self._observed.completed({key: rows.decode_job(body) for key, body in stored})
        histories = self._observed.histories(wanted)
        kept = [(*task, now, key and to_json((jobs[key], histories[key]))) for task, key in leaving.items()]
        self._database.delete(tables.gone, list(leaving))
        self._database.insert(tables.gone, kept)
        self._observed.forget(among(_jobs.id, wanted))


def _job_key(task: Task, namespace: str) -> int:
    return keys.job_key(JobId("", ".".join(task), namespace))
