"""Everything in a catalog, as the JSON that `catalog import` reads back."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import to_builtins
from sqlalchemy import select

from airflow_lineage_provider.catalog import rows, tables
from airflow_lineage_provider.catalog.outbox import DEFAULT_TARGET, UNCLAIMED
from airflow_lineage_provider.catalog.store import Catalog
from airflow_lineage_provider.model import Connection, Json, LineageSource, keys
from airflow_lineage_provider.model.json import dataset_json, job_json, run_json

_jobs, _datasets, _pending = tables.jobs.c, tables.datasets.c, tables.pending.c


def export(catalog: Catalog) -> Json:
    """Everything in the catalog, as plain values in a stable order."""
    with catalog.snapshot():
        sources = catalog.sources().values()
        processes = (process for source in sources for process in _processes(catalog, source))
        datasets = (dataset for source in sources for dataset in _datasets_of(catalog, source))
        return {
            "connections": [_connection(catalog, connection) for connection in catalog.mirror.connections()],
            "instances": [_instance(catalog, source) for source in sources],
            "processes": sorted(processes, key=lambda p: (p["owner"], p["name"])),
            "jobs": sorted(_observed(catalog), key=lambda job: (job["namespace"] or "", job["name"])),
            "datasets": sorted(datasets, key=lambda d: (d["namespace"], d["name"], d["owner"])),
            "rejected_events": to_builtins(catalog.history.rejections()),
            "history": to_builtins(catalog.history.activity()),
        }


def _connection(catalog: Catalog, connection: Connection) -> Json:
    entry: Json = to_builtins(connection)
    if entry.pop("crawled", False):
        entry["assets"] = list(catalog.mirror.assets(connection.name))
    if columns := dict(catalog.mirror.columns(connection.name)):
        entry["columns"] = to_builtins(columns)
    return entry


def _instance(catalog: Catalog, source: LineageSource) -> Json:
    entry: Json = to_builtins(source)
    queues = catalog.outbox(source.name).queues()
    # An import gives an instance with no `targets` one queue, which its usual target then takes.
    if list(queues) not in ([UNCLAIMED], [DEFAULT_TARGET]):
        entry["targets"] = [{"name": queue.target, "removes": queue.removes} for queue in queues.values()]
    return entry


def _waiting(catalog: Catalog, source: LineageSource, *, datasets: bool) -> defaultdict[int, Json]:
    """By a record's key, the targets that have not accepted it, each with any earlier version of it."""
    waiting: defaultdict[int, Json] = defaultdict(dict)
    for target, queue in catalog.outbox(source.name).queues().items():
        query = select(_pending.record_id, _pending.previous)
        for key, previous in catalog.database.rows(
            query.where(_pending.queue_id == queue.key, _pending.is_dataset == datasets)
        ):
            waiting[key][target] = previous and job_json(rows.decode_job(previous))
    return waiting


def _processes(catalog: Catalog, source: LineageSource) -> Iterator[Json]:
    waiting, for_all = (
        _waiting(catalog, source, datasets=False),
        dict.fromkeys(catalog.outbox(source.name).queues()),
    )
    query = select(_jobs.id, _jobs.status, _jobs.body, _jobs.dag_id).where(
        _jobs.owner_id == keys.key(source.name)
    )
    for page in catalog.database.pages(query, _jobs.id):
        for key, status, body, dag in page:
            job = rows.decode_job(body)
            yield {
                "name": job.name,
                "owner": source.name,
                "status": status,
                "description": None,
                "expression": None,
                **job_json(job),
                **({} if dag == source.dag_id else {"dag": dag}),
                "pending": key in waiting,
                **({"pending_for": waiting[key]} if waiting.get(key, for_all) != for_all else {}),
            }


def _datasets_of(catalog: Catalog, source: LineageSource) -> Iterator[Json]:
    waiting = _waiting(catalog, source, datasets=True)
    query = select(_datasets.id, *rows.DATASET_COLUMNS).where(_datasets.owner_id == keys.key(source.name))
    for page in catalog.database.pages(query, _datasets.id):
        for key, *row in page:
            record = rows.decode_dataset(row)
            yield {
                **dataset_json(record.id),
                "owner": source.name,
                "status": record.status,
                "connection": record.connection,
                **(to_builtins(record.details) or {}),
                **({"pending_for": list(waiting[key])} if key in waiting else {}),
            }


def _observed(catalog: Catalog) -> Iterator[Json]:
    connections = {keys.key(each.name): each.name for each in catalog.mirror.connections()}
    query = select(_jobs.id, _jobs.owner_id, _jobs.body, _jobs.last_run).where(_jobs.recorded_at.is_not(None))
    for page in catalog.database.pages(query, _jobs.id, 500):
        histories = catalog.observed.histories(row[0] for row in page)
        for key, owner, body, last_run in page:
            job, history = rows.decode_job(body), histories[key]
            runs = sorted(history.runs.items(), key=lambda each: each[1].order, reverse=True)
            yield {
                "name": job.name,
                "namespace": job.namespace,
                "origin": job.origin,
                "dag": job.dag,
                "task": job.task,
                "owners": [],
                **job_json(job),
                **({"connection": connections[owner]} if owner in connections else {}),
                "last_run": last_run and run_json(rows.decode_run(last_run)),
                "runs": [
                    to_builtins(run)
                    | ({"lineage": job_json(history.lineage[at])} if at in history.lineage else {})
                    for at, run in runs
                ],
                "findings": [to_builtins(history.findings[at]) for at in sorted(history.findings)],
            }
