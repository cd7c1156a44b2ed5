"""Keeps each DAG's coverage by day, for its trend, and each task's from the latest report."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime
from typing import Any

import msgspec
from sqlalchemy import delete, func, select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import to_json
from airflow_lineage_provider.catalog.facade import Catalog
from airflow_lineage_provider.model import Json, keys
from airflow_lineage_provider.model.history import DayCoverage

_EPOCH = date(1970, 1, 1).toordinal()
_COUNTS = ("tasks", "exempt", "covered")
_coverage, _tasks = tables.coverage.c, tables.task_coverage.c

TaskRow = tuple[str, str, str, str]
"""A task's DAG and status, then its owners and the whole task as JSON. Few of many rows are ever decoded."""


def store_coverage(catalog: Catalog, totals: Sequence[DayCoverage], keep_days: int | None = None) -> None:
    """Replace the totals of these days and DAGs. Those from more than `keep_days` before are forgotten."""
    database = catalog.database
    bodies = {
        (each.day.toordinal() - _EPOCH, each.dag): to_json({key: getattr(each, key) for key in _COUNTS})
        for each in totals
    }
    with catalog.transaction():
        if bodies and keep_days is not None:
            database.execute(delete(tables.coverage).where(_coverage.day < max(bodies)[0] - keep_days))
        database.delete(tables.coverage, list(bodies))
        database.insert(tables.coverage, [(*key, body) for key, body in bodies.items()])


def read_coverage(catalog: Catalog) -> list[DayCoverage]:
    """Oldest first."""
    found = sorted(map(tuple, catalog.database.rows(select(tables.coverage))))
    return [
        DayCoverage(date.fromordinal(_EPOCH + day), dag, **msgspec.json.decode(body))
        for day, dag, body in found
    ]


def forget_coverage(catalog: Catalog, dag: str) -> int:
    """Take the DAG's tasks out of the latest report, and count them. Its past days stay in the trend."""
    (count,) = catalog.database.values(select(func.count()).where(_tasks.dag_id == dag))
    catalog.database.execute(delete(tables.task_coverage).where(_tasks.dag_id == dag))
    return int(count)


def read_trend(catalog: Catalog, dag_ids: Collection[str] | None, days: int) -> list[Json]:
    """The totals of these DAGs together, for each reported day of the `days` up to the newest."""
    readable = [] if dag_ids is None else [_coverage.dag_id.in_(list(dag_ids))]
    (newest,) = catalog.database.values(select(func.max(_coverage.day)).where(*readable))
    query = select(_coverage.day, _coverage.body, func.count()).where(
        _coverage.day > (newest or 0) - days, *readable
    )
    by_day: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for day, body, dags in catalog.database.rows(query.group_by(_coverage.day, _coverage.body)):
        totals = msgspec.json.decode(body)
        by_day[day].update({key: dags * totals[key] for key in _COUNTS})
    return [{"day": date.fromordinal(_EPOCH + day).isoformat(), **by_day[day]} for day in sorted(by_day)]


def task_row(task: Json) -> TaskRow:
    """From one of the `tasks` of a coverage document."""
    return task["dag"] or "", task["status"], to_json(task["owners"]), to_json(task)


def store_tasks(catalog: Catalog, reporter: str, at: datetime, tasks: Iterable[Json]) -> None:
    """Replace the reporter's last report, and what any other said of the same DAGs."""
    key, database, now = keys.key(reporter), catalog.database, rows.milliseconds(at)
    listed = [(dag, task["task"] or "", key, now, *rest) for task in tasks for dag, *rest in [task_row(task)]]
    with catalog.transaction():
        database.execute(delete(tables.task_coverage).where(_tasks.reporter == key))
        others = set(database.values(select(_tasks.dag_id).distinct()))
        for dag in others.intersection(row[0] for row in listed):
            database.execute(delete(tables.task_coverage).where(_tasks.dag_id == dag))
        database.insert(tables.task_coverage, listed)


def count_tasks(catalog: Catalog, dag_ids: Collection[str] | None) -> Counter[tuple[str, str, str]]:
    """How many of the reported tasks of these DAGs share the first three parts of a `TaskRow`."""
    group = (_tasks.dag_id, _tasks.status, _tasks.owners)
    query = select(*group, func.count()).where(*_of_dags(dag_ids)).group_by(*group)
    return Counter({(dag, status, owners): n for dag, status, owners, n in catalog.database.rows(query)})


def reported_at(catalog: Catalog, dag_ids: Collection[str] | None) -> datetime | None:
    """The time of the oldest report that speaks of any of these DAGs."""
    (oldest,) = catalog.database.values(select(func.min(_tasks.reported_at)).where(*_of_dags(dag_ids)))
    return oldest and datetime.fromtimestamp(oldest / 1000, UTC)


def read_tasks(
    catalog: Catalog, dag_ids: Collection[str] | None
) -> tuple[Sequence[TaskRow], datetime | None]:
    """The reported tasks of these DAGs, and the time of the oldest report among them."""
    query = select(_tasks.dag_id, _tasks.status, _tasks.owners, _tasks.body).where(*_of_dags(dag_ids))
    return catalog.database.rows(query.order_by(_tasks.dag_id, _tasks.task_id)), reported_at(catalog, dag_ids)


def _of_dags(dag_ids: Collection[str] | None) -> list[Any]:
    return [] if dag_ids is None else [_tasks.dag_id.in_(list(dag_ids))]
