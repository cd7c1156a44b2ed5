"""Reads the history a page at a time. A stored result can be large, so none is read that is not shown."""

from collections.abc import Collection
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Table, func, select

from airflow_lineage_provider.catalog import tables
from airflow_lineage_provider.catalog.store import Catalog
from airflow_lineage_provider.model.history import Activity, RejectedEvent

T = TypeVar("T")
Page = tuple[list[T], int]
"""Some records, newest first, and the number on all pages."""

_activity = tables.activity.c


class HistoryReader:
    """Reads the stored results of the DAGs in `dag_ids`. With None it reads all, those of no DAG too."""

    def __init__(self, catalog: Catalog, dag_ids: Collection[str] | None = None) -> None:
        self._database = catalog.database
        self._dag_ids = dag_ids

    def latest_checks(self, offset: int, limit: int) -> Page[Activity]:
        """The last result of each pre-flight task."""
        latest = select(func.max(_activity.id)).where(_activity.kind == "check")
        latest = latest.group_by(_activity.dag_id, _activity.task_id).correlate(None)
        return self._page(tables.activity, Activity, offset, limit, _activity.id.in_(latest))

    def loads(self, offset: int, limit: int) -> Page[Activity]:
        return self._page(tables.activity, Activity, offset, limit, _activity.kind.in_(["load", "receive"]))

    def of_task(self, dag_id: str, task_id: str, limit: int) -> list[Activity]:
        task = (_activity.dag_id == dag_id, _activity.task_id == task_id)
        return self._page(tables.activity, Activity, 0, limit, *task)[0]

    def rejections(self, offset: int, limit: int) -> Page[RejectedEvent]:
        return self._page(tables.rejections, RejectedEvent, offset, limit)

    def _page(self, table: Table, kind: type[T], offset: int, limit: int, *conditions: Any) -> Page[T]:
        if self._dag_ids is not None:
            conditions = (*conditions, table.c.dag_id.in_(list(self._dag_ids)))
        query = select(table.c.body).where(*conditions).order_by(table.c.id.desc())
        bodies = self._database.values(query.offset(offset).limit(limit))
        (total,) = self._database.values(select(func.count()).select_from(table).where(*conditions))
        return [msgspec.json.decode(body, type=kind) for body in bodies], total
