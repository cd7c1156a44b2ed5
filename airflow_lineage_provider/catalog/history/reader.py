"""Reads the history a page at a time. A stored result can be large, so none is read that is not shown."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple, TypeVar, get_args

import msgspec
from sqlalchemy import Table, select

from airflow_lineage_provider.catalog.db import tables
from airflow_lineage_provider.catalog.db.database import Database, among
from airflow_lineage_provider.model import keys
from airflow_lineage_provider.model.history import Activity, ActivityState, RejectedEvent, TaskRun

T = TypeVar("T")
Listed = tuple[dict[int, T], int]
"""Some records by their keys, newest first, and the number on all pages."""

_activity = tables.activity.c
_WORST_FIRST = get_args(ActivityState)


class LatestRun(NamedTuple):
    """How a task's last run went. Of a mapped task, the last try of every index counts."""

    state: ActivityState
    key: int
    """The result that stands for the run: its worst."""
    indexes: int
    failed: int


class HistoryReader:
    """Reads the stored results of the DAGs in `dag_ids`. With None it reads all, those of no DAG too."""

    def __init__(self, database: Database, dag_ids: Collection[str] | None = None) -> None:
        self._database = database
        self._dag_ids = dag_ids

    def latest(self, *kinds: str, task: TaskRun | None = None) -> list[LatestRun]:
        """The last run of each task that stores these kinds of result, or of one. The worst come first."""
        names = ("id", "dag_id", "task_id", "run_key", "map_index", "state")
        query = select(*(_activity[name] for name in names))
        if task:
            query = query.where(_activity.dag_id == task.dag_id, _activity.task_id == task.task_id)
        found = self._database.rows(
            query.where(_activity.kind.in_(kinds), *tables.of_dags(_activity, self._dag_ids))
        )
        last_runs: dict[tuple[str, str], int] = {}
        results: defaultdict[tuple[str, str], dict[int, tuple[ActivityState, int]]] = defaultdict(dict)
        for key, dag, name, run, index, state in sorted(map(tuple, found), reverse=True):
            if last_runs.setdefault((dag, name), run) == run:
                results[dag, name].setdefault(index, (state, key))
        runs = (
            LatestRun(
                *min(own.values(), key=_urgency),
                len(own),
                sum(state == "failed" for state, _ in own.values()),
            )
            for own in results.values()
        )
        return sorted(runs, key=lambda run: _urgency((run.state, run.key)))

    def results(self, wanted: Collection[int]) -> dict[int, Activity]:
        return self._page(tables.activity, Activity, 0, len(wanted), among(_activity.id, wanted))[0]

    def loads(self, offset: int, limit: int) -> Listed[Activity]:
        return self._page(tables.activity, Activity, offset, limit, _activity.kind.in_(["load", "receive"]))

    def of_task(self, dag_id: str, task_id: str, limit: int) -> dict[int, Activity]:
        task = (_activity.dag_id == dag_id, _activity.task_id == task_id)
        return self._page(tables.activity, Activity, 0, limit, *task)[0]

    def of_run(self, run: TaskRun, limit: int) -> dict[int, Activity]:
        """The results of every try of that run and map index."""
        conditions = (
            *(_activity.dag_id == run.dag_id, _activity.task_id == run.task_id),
            *(_activity.run_key == keys.key(run.run_id), _activity.map_index == run.map_index),
        )
        return self._page(tables.activity, Activity, 0, limit, *conditions)[0]

    def rejections(self, offset: int, limit: int) -> Listed[RejectedEvent]:
        return self._page(tables.rejections, RejectedEvent, offset, limit)

    def _page(self, table: Table, kind: type[T], offset: int, limit: int, *conditions: Any) -> Listed[T]:
        conditions = (*conditions, *tables.of_dags(table.c, self._dag_ids))
        listed = sorted(self._database.values(select(table.c.id).where(*conditions)), reverse=True)
        wanted = listed[offset : offset + limit]
        bodies = dict(
            map(tuple, self._database.rows(select(table.c.id, table.c.body).where(among(table.c.id, wanted))))
        )
        return {key: msgspec.json.decode(bodies[key], type=kind) for key in wanted}, len(listed)


def _urgency(result: tuple[ActivityState, int]) -> tuple[int, int]:
    state, key = result
    return _WORST_FIRST.index(state), -key
