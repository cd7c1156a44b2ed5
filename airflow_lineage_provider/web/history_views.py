"""The views of what the operators have stored."""

from collections.abc import Collection

from msgspec import to_builtins

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.graph_reader import GraphReader
from airflow_lineage_provider.catalog.history_reader import HistoryReader
from airflow_lineage_provider.model import Json
from airflow_lineage_provider.model.history import Activity
from airflow_lineage_provider.report.html.check import check_view

Dags = Collection[str] | None

_CHECKS = 5
_ROWS = 20
_RUNS = 100
_PAYLOAD = 10_000


def checks(catalog: Catalog, dags: Dags, offset: int) -> Json:
    found, total = HistoryReader(catalog, dags).latest_checks(offset, _CHECKS)
    return _page([_check(activity) for activity in found], offset, _CHECKS, total)


def task_result(catalog: Catalog, dags: Dags, dag: str, task: str, run: str, map_index: int) -> Json | None:
    """What that run of the task stored, or failing that its latest. Only a check has a view."""
    stored = HistoryReader(catalog, dags).of_task(dag, task, _RUNS)
    if not stored:
        return None
    chosen = next((a for a in stored if (a.task.run_id, a.task.map_index) == (run, map_index)), stored[0])
    found = {"kind": chosen.kind, **_run(chosen)}
    if chosen.kind == "check":
        found["runs"] = [_check(activity) for activity in stored if activity.kind == "check"]
        found["view"] = check_view(chosen.result)
    return found


def loads(catalog: Catalog, dags: Dags, offset: int) -> Json:
    found, total = HistoryReader(catalog, dags).loads(offset, _ROWS)
    instances: list[Json] = [
        {"name": name, "kind": owner.kind, "dag": owner.dag_id, "pending": catalog.outbox(name).pending()}
        for name, owner in GraphReader(catalog, dags).sources.items()
    ]
    rows = [{**_run(load), "kind": load.kind, "result": load.result | {"plan": None}} for load in found]
    return _page(rows, offset, _ROWS, total) | {"instances": sorted(instances, key=lambda i: -i["pending"])}


def rejections(catalog: Catalog, dags: Dags, offset: int) -> Json:
    found, total = HistoryReader(catalog, dags).rejections(offset, _ROWS)
    rows = [
        to_builtins(each) | {"payload": each.payload[:_PAYLOAD], "cut": len(each.payload) > _PAYLOAD}
        for each in found
    ]
    return _page(rows, offset, _ROWS, total)


def _page(rows: list[Json], offset: int, size: int, total: int) -> Json:
    return {"rows": rows, "offset": offset, "size": size, "total": total}


def _check(activity: Activity) -> Json:
    return {**_run(activity), "summary": activity.result["summary"]}


def _run(activity: Activity) -> Json:
    task = activity.task
    return {
        "dag": task.dag_id,
        "task": task.task_id,
        "run": task.run_id,
        "map_index": task.map_index,
        "at": activity.at.isoformat(),
    }
