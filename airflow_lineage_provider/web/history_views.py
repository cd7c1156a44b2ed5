"""The views of what the operators have stored."""

from collections.abc import Collection, Sequence

from msgspec import to_builtins

from airflow_lineage_provider.catalog import Catalog, HistoryReader, LatestRun
from airflow_lineage_provider.model import Json
from airflow_lineage_provider.model.history import Activity, TaskRun
from airflow_lineage_provider.report.html.check import check_view, fault_counts

Dags = Collection[str] | None

LOAD_KINDS = ("load", "receive")

_ROWS = 20
_RUNS = 100
_PAYLOAD = 10_000


def checks(catalog: Catalog, dags: Dags, offset: int, failed: bool = False) -> Json:
    """The last run of each pre-flight task."""
    reader = catalog.history.reader(dags)
    return _latest(reader, reader.latest("check"), offset, failed)


def task_result(catalog: Catalog, dags: Dags, wanted: TaskRun, key: int | None = None) -> Json | None:
    """The result with that key, or of that try. Failing that it is the task's latest, and not `exact`."""
    reader = catalog.history.reader(dags)
    recent = reader.of_task(wanted.dag_id, wanted.task_id, _RUNS)
    if not recent:
        return None
    candidates = reader.of_run(wanted, _RUNS) if key is None else reader.results([key])
    fitting = (
        (key, each)
        for key, each in candidates.items()
        if (each.task.dag_id, each.task.task_id) == (wanted.dag_id, wanted.task_id)
        if not wanted.try_number or each.task.try_number in (0, wanted.try_number)
    )
    exact = next(fitting, None)
    key, chosen = exact or _latest_of(reader, recent)
    found = _row(key, chosen) | {"exact": bool(exact)}
    found["runs"] = [_heading(*each) for each in sorted((recent | {key: chosen}).items(), reverse=True)]
    if chosen.kind == "check" and chosen.result:
        found["view"] = check_view(chosen.result)
    return found


def loads(catalog: Catalog, dags: Dags, offset: int, failed: bool = False) -> Json:
    """Recent loads and receives, or the tasks whose last one failed."""
    reader = catalog.history.reader(dags)
    if failed:
        page = _latest(reader, reader.latest(*LOAD_KINDS), offset, failed)
    else:
        found, total = reader.loads(offset, _ROWS)
        page = page_of([_row(*each) for each in found.items()], offset, _ROWS, total)
    instances = [
        {"name": source.name, "kind": source.kind, "dag": dag, "pending": waiting.total(), "targets": waiting}
        for source, dag, waiting in catalog.backlogs(dags)
    ]
    return page | {"instances": instances}


def rejections(catalog: Catalog, dags: Dags, offset: int) -> Json:
    found, total = catalog.history.reader(dags).rejections(offset, _ROWS)
    rows = [
        to_builtins(each) | {"payload": each.payload[:_PAYLOAD], "cut": len(each.payload) > _PAYLOAD}
        for each in found.values()
    ]
    return page_of(rows, offset, _ROWS, total)


def page_of(rows: list[Json], offset: int, size: int, total: int) -> Json:
    return {"rows": rows, "offset": offset, "size": size, "total": total}


def _latest(reader: HistoryReader, runs: Sequence[LatestRun], offset: int, failed: bool) -> Json:
    listed = [run for run in runs if run.state == "failed" or not failed]
    shown = listed[offset : offset + _ROWS]
    results = reader.results([run.key for run in shown])
    rows = [
        _row(run.key, results[run.key]) | {"indexes": run.indexes, "failed_indexes": run.failed}
        for run in shown
    ]
    return page_of(rows, offset, _ROWS, len(listed))


def _latest_of(reader: HistoryReader, recent: dict[int, Activity]) -> tuple[int, Activity]:
    """Of a mapped task, the worst index of its last run."""
    newest = next(iter(recent.values()))
    key = reader.latest(newest.kind, task=newest.task)[0].key
    return key, reader.results([key])[key]


def _row(key: int, activity: Activity) -> Json:
    """A coverage report speaks of other DAGs, so only the Coverage view shows it, with their rights."""
    row, result = _heading(key, activity), activity.result
    if activity.kind == "check" and result:
        return row | {"faults": fault_counts(result)}
    return row | {"result": result | {"plan": None}} if activity.kind in LOAD_KINDS and result else row


def _heading(key: int, activity: Activity) -> Json:
    task = activity.task
    return {
        "id": key,
        "kind": activity.kind,
        "state": activity.state,
        "error": activity.error,
        "dag": task.dag_id,
        "task": task.task_id,
        "run": task.run_id,
        "map_index": task.map_index,
        "try_number": task.try_number,
        "at": activity.at.isoformat(),
        **({"summary": activity.result.get("summary")} if activity.kind == "check" else {}),
    }
