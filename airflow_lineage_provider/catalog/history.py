"""Recent operator results and rejected process events, both with bounded retention."""

from collections.abc import Collection, Iterable
from typing import Any

import msgspec
from sqlalchemy import Table, delete, func, insert, select

from airflow_lineage_provider.catalog import tables
from airflow_lineage_provider.catalog.database import Database, to_json
from airflow_lineage_provider.model import keys
from airflow_lineage_provider.model.history import Activity, RejectedEvent

MAX_ACTIVITY = 10_000
MAX_REJECTIONS = 10_000


class History:
    """Lists are newest first. `dag_ids` narrows one to those DAGs; None means everything."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, activity: Activity, keep: int) -> None:
        """Store a result, and forget all but the newest `keep` of its task."""
        table, task = tables.activity, activity.task
        values = {"kind": activity.kind, "dag_id": task.dag_id, "task_id": task.task_id}
        with self._database.writing():
            self._database.execute(insert(table).values(body=to_json(activity), **values))
            self._trim(table, keep, table.c.dag_id == task.dag_id, table.c.task_id == task.task_id)
            self._trim(table, MAX_ACTIVITY)

    def activity(
        self, kind: str | None = None, dag_ids: Collection[str] | None = None, limit: int | None = None
    ) -> list[Activity]:
        query = _newest(tables.activity, dag_ids, limit)
        if kind:
            query = query.where(tables.activity.c.kind == kind)
        return [msgspec.json.decode(body, type=Activity) for body in self._database.values(query)]

    def reject(self, rejections: Iterable[RejectedEvent]) -> None:
        """Store refused events. One that is read again from the same position is stored once."""
        table = tables.rejections
        with self._database.writing():
            (last,) = self._database.values(select(func.coalesce(func.max(table.c.id), 0)))
            rows = [
                (key, keys.key(f"{each.position}\0{each.payload}"), each.dag_id, to_json(each))
                for key, each in enumerate(rejections, last + 1)
            ]
            self._database.insert(table, rows)
            self._trim(table, MAX_REJECTIONS)

    def rejections(
        self, dag_ids: Collection[str] | None = None, limit: int | None = None
    ) -> list[RejectedEvent]:
        bodies = self._database.values(_newest(tables.rejections, dag_ids, limit))
        return [msgspec.json.decode(body, type=RejectedEvent) for body in bodies]

    def forget(self, dag_id: str) -> int:
        """Delete a DAG's stored results, and return how many there were."""
        self._database.execute(delete(tables.coverage).where(tables.coverage.c.dag_id == dag_id))
        return self._database.execute(delete(tables.activity).where(tables.activity.c.dag_id == dag_id))

    def _trim(self, table: Table, keep: int, *conditions: Any) -> None:
        newest_stale = select(table.c.id).where(*conditions).order_by(table.c.id.desc()).offset(keep).limit(1)
        for cut in self._database.values(newest_stale):
            self._database.execute(delete(table).where(table.c.id <= cut, *conditions))


def _newest(table: Table, dag_ids: Collection[str] | None, limit: int | None) -> Any:
    query = select(table.c.body).order_by(table.c.id.desc()).limit(limit)
    return query if dag_ids is None else query.where(table.c.dag_id.in_(list(dag_ids)))
