"""Reads Airflow's own database, which of all this package only the page can do on Airflow 3."""

import os
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

from airflow.models.dag import DagModel
from airflow.models.dag_version import DagVersion
from airflow.models.dagbundle import DagBundleModel
from airflow.models.dagrun import DagRun
from airflow.models.errors import ParseImportError
from airflow.models.log import Log
from airflow.models.serialized_dag import SerializedDagModel
from airflow.models.taskinstance import TaskInstance
from airflow.models.taskinstancehistory import TaskInstanceHistory
from more_itertools import chunked, map_reduce
from sqlalchemy import func, select, tuple_

from airflow_lineage_provider.catalog import Task
from airflow_lineage_provider.model import TaskRun
from airflow_lineage_provider.web.views import Instance, Metadata

_KINDS = {
    "CorrelationCheckOperator": "check",
    "LineageCsvLoaderOperator": "load",
    "LineageEventReceiverOperator": "receive",
    "CatalogSyncOperator": "sync",
    "LineageCoverageOperator": "coverage",
}
_BATCH = 200
_ONE_PARSE = timedelta(seconds=10)
"""A DAG has left its file if another of that file was stored so much later."""
_PATIENCE = timedelta(days=3)
# Airflow 3.1 gives the whole path of a file whose DAG cannot be serialised.
_IS_BROKEN = (ParseImportError.bundle_name == DagModel.bundle_name) & (
    ParseImportError.filename.in_([DagModel.relative_fileloc, DagModel.fileloc])
)
_parsed: dict[str, tuple[str, dict[str, str | None]]] = {}
"""The hash and the tasks of each DAG's last version. Reading a version is slow."""


class AirflowMetadata(Metadata):
    def __init__(self, session: Any) -> None:
        self._session = session

    @cached_property
    def _listed(self) -> list[Any]:
        names = ("dag_id", "is_stale", "last_parsed_time", "bundle_name", "fileloc", "relative_fileloc")
        is_broken = select(1).where(_IS_BROKEN).exists().label("is_broken")
        query = select(*(getattr(DagModel, name) for name in names), is_broken, DagBundleModel.active)
        query = query.outerjoin(DagBundleModel, DagBundleModel.name == DagModel.bundle_name)
        return list(self._session.execute(query))

    @cached_property
    def _in_doubt(self) -> dict[str, str]:
        """The stale DAGs that may be back, with their files. A killed parse leaves no import error."""
        listed = [each for each in self._listed if each.last_parsed_time and each.fileloc]
        recent = datetime.now(UTC) - _PATIENCE
        parsed = map_reduce(listed, attrgetter("fileloc"), attrgetter("last_parsed_time"), max)
        # An API server may have no DAG files.
        files = map_reduce(listed, attrgetter("bundle_name"), attrgetter("fileloc"))
        is_seen = cache(lambda bundle: any(map(_exists, files[bundle])))
        return {
            each.dag_id: each.relative_fileloc or each.fileloc
            for each in listed
            if each.is_stale and each.active and not each.is_broken and each.last_parsed_time > recent
            if parsed[each.fileloc] - each.last_parsed_time < _ONE_PARSE
            if _exists(each.fileloc) or not is_seen(each.bundle_name)
        }

    @cached_property
    def dags(self) -> dict[str, dict[str, str | None]]:  # type: ignore[override]
        stale = {each.dag_id: each.is_stale for each in self._listed}
        # Any other DAG that is not listed may be another Airflow's.
        deleted = select(Log.dag_id).where(Log.event.in_(["delete_dag", "cli_dag_delete"])).distinct()
        gone = set(self._session.scalars(deleted)) - stale.keys()
        gone |= {each.dag_id for each in self._listed if each.is_stale and not each.is_broken}
        live = {dag: tasks for dag, tasks in self._last_versions() if not stale.get(dag, True)}
        return live | {dag: {} for dag in gone - self._in_doubt.keys()}

    def _last_versions(self) -> Iterator[tuple[str, dict[str, str | None]]]:
        model, run = SerializedDagModel, self._session.execute
        last = select(DagVersion.dag_id, func.max(DagVersion.version_number)).group_by(DagVersion.dag_id)
        query = select(model.dag_id, model.dag_hash, model.id).join(
            DagVersion, DagVersion.id == model.dag_version_id
        )
        versions = run(query.where(tuple_(DagVersion.dag_id, DagVersion.version_number).in_(last))).all()
        new = (key for dag, digest, key in versions if dag not in _parsed or _parsed[dag][0] != digest)
        for some in chunked(new, _BATCH):
            for (version,) in run(select(model).where(model.id.in_(some))):
                tasks = (task["__var"] for task in version.data["dag"]["tasks"])
                _parsed[version.dag_id] = version.dag_hash, {task["task_id"]: _kind(task) for task in tasks}
        return ((dag, _parsed[dag][1]) for dag, *_ in versions if dag in _parsed)

    def broken_files(self, dag_ids: Collection[str] | None) -> list[str]:
        query = select(ParseImportError.filename, DagModel.dag_id).outerjoin(DagModel, _IS_BROKEN)
        files = (*self._session.execute(query), *((file, dag) for dag, file in self._in_doubt.items()))
        return sorted({file for file, dag in files if dag_ids is None or dag in dag_ids})

    def last_runs(self, tasks: Collection[Task]) -> list[Instance]:
        task, found = (TaskInstance.dag_id, TaskInstance.task_id), list[Instance]()
        rank = func.rank().over(partition_by=task, order_by=(DagRun.run_after.desc(), DagRun.id.desc()))
        has_begun = func.coalesce(TaskInstance.state != "removed", TaskInstance.try_number > 0)
        query = (
            _instances(TaskInstance)
            .add_columns(rank.label("place"))
            .join(TaskInstance.dag_run)
            .where(has_begun)
        )
        # A task that runs often has too many instances to sort.
        for conditions in ([DagRun.run_after > datetime.now(UTC) - timedelta(days=2)], []):
            for some in chunked(set(tasks) - {each.task for each in found}, _BATCH):
                ranked = query.where(tuple_(*task).in_(some), *conditions).subquery()
                found += self._read(select(ranked).where(ranked.c.place == 1))
        return found

    def tries(self, runs: Collection[TaskRun]) -> dict[TaskRun, Instance]:
        found: dict[TaskRun, Instance] = {}
        for some in chunked({(run.dag_id, run.task_id, run.run_id, run.map_index) for run in runs}, _BATCH):
            for table in TaskInstanceHistory, TaskInstance:
                wanted = tuple_(table.dag_id, table.task_id, table.run_id, table.map_index).in_(some)
                for each in self._read(_instances(table).where(wanted)):
                    # A task that waits for its next try still has the number of its last.
                    if each.run not in found or each.state in ("success", "failed"):
                        found[each.run] = each
        return found

    def _read(self, query: Any) -> list[Instance]:
        rows = self._session.execute(query)
        return [Instance(TaskRun(*row[:5]), row.state or "cleared", row.updated_at) for row in rows]


def _exists(file: str) -> bool:
    """A DAG's file may be inside a ZIP file."""
    return any(map(os.path.isfile, (Path(file), *Path(file).parents)))


def _instances(table: Any) -> Any:
    return select(*(getattr(table, name) for name in (*TaskRun.__struct_fields__, "state", "updated_at")))


def _kind(task: dict[str, Any]) -> str | None:
    """A team's subclass is known only by its link."""
    return _KINDS.get(task["task_type"], "" if "Lineage" in task.get("_operator_extra_links", ()) else None)
