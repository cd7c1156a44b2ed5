"""Everything in a catalog, as the JSON that `catalog import` reads back."""

import json
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from heapq import merge
from operator import itemgetter
from typing import Any

from more_itertools import peekable
from msgspec import to_builtins
from sqlalchemy import Table, select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import among, by_length, length_of
from airflow_lineage_provider.catalog.facade import Catalog
from airflow_lineage_provider.catalog.outbox.queues import DEFAULT_TARGET, UNCLAIMED, Queue
from airflow_lineage_provider.files.json_writer import Members, json_pieces
from airflow_lineage_provider.graph.runs import RunHistory
from airflow_lineage_provider.model import Connection, Job, Json, LineageSource, keys
from airflow_lineage_provider.model.json import dataset_json, job_json, run_json

_jobs, _datasets, _pending = tables.jobs.c, tables.datasets.c, tables.pending.c
_defined, _queues = tables.crawled_definitions.c, tables.queues.c


def export_text(catalog: Catalog) -> Generator[str, None, None]:
    """Everything in the catalog, in a stable order, piece by piece, so that memory does not grow with it."""
    with catalog.snapshot():
        sources = list(catalog.sources().values())
        sections = {
            "connections": (_connection(catalog, each) for each in catalog.inventory.connections()),
            "instances": (_instance(catalog, source) for source in sources),
            "processes": (process for source in sources for process in _processes(catalog, source)),
            "jobs": _observed(catalog),
            "datasets": merge(
                *(_datasets_of(catalog, source) for source in sources), key=itemgetter("namespace", "name")
            ),
            "rejected_events": _newest_first(catalog, tables.rejections),
            "history": _newest_first(catalog, tables.activity),
            "coverage": map(to_builtins, catalog.coverage.days()),
            "coverage_report": catalog.coverage.reported(),
        }
        if gone := peekable(catalog.observed.set_aside()):
            sections["gone"] = (_with_history(*each) for each in gone)
        yield from json_pieces(Members(sections.items()))
        yield "\n"


def _job(job: Job) -> Json:
    """The public keys, and then every field as the struct has it, so that none is lost."""
    return {**job_json(job), **to_builtins(job)}


def _connection(catalog: Catalog, connection: Connection) -> Members:
    entry: Json = to_builtins(connection)
    if entry.pop("crawled", False):
        entry["assets"] = catalog.inventory.assets(connection.name)
    if columns := peekable(catalog.inventory.columns(connection.name)):
        entry["columns"] = Members((asset, to_builtins(listed)) for asset, listed in columns)
    query = select(_defined.name, _defined.body).where(_defined.connection_id == keys.key(connection.name))
    if pages := peekable(catalog.database.pages(query, _defined.name, 500)):
        entry["definitions"] = Members((name, json.loads(body)) for page in pages for name, body in page)
    return Members(entry.items())


def _instance(catalog: Catalog, source: LineageSource) -> Json:
    entry: Json = to_builtins(source)
    query = select(_queues.target, _queues.removes, _queues.is_idle).order_by(_queues.target)
    queues = catalog.database.rows(query.where(_queues.owner_id == keys.key(source.name)))
    # An import gives an instance with no `targets` one queue, which its usual target then takes.
    if len(queues) != 1 or queues[0].is_idle or queues[0].target not in (UNCLAIMED, DEFAULT_TARGET):
        entry["targets"] = [
            {"name": name, "removes": removes, "is_idle": bool(is_idle)} for name, removes, is_idle in queues
        ]
    return entry


def _waiting(
    catalog: Catalog, queues: dict[str, Queue], records: list[int], *, datasets: bool
) -> defaultdict[int, Json]:
    """By a record's key, the targets that have not accepted it, each with any earlier version of it."""
    waiting: defaultdict[int, Json] = defaultdict(dict)
    query = select(_pending.record_id, _pending.previous).where(
        _pending.is_dataset == datasets, among(_pending.record_id, records)
    )
    for target, queue in queues.items():
        for key, previous in catalog.database.rows(query.where(_pending.queue_id == queue.key)):
            waiting[key][target] = previous and _job(rows.decode_job(previous))
    return waiting


def _in_order(catalog: Catalog, query: Any, listed: Sequence[int]) -> list[Any]:
    """The rows that have these keys, in that order. The key is the query's first column."""
    found = catalog.database.rows(query.where(among(query.selected_columns[0], listed)))
    by_key = {row[0]: row for row in found}
    return [by_key[key] for key in listed]


def _processes(catalog: Catalog, source: LineageSource) -> Iterator[Json]:
    queues = catalog.outbox(source.name).queues()
    for_all = dict.fromkeys(queues)
    lengths = select(_jobs.id, length_of(_jobs.body)).where(_jobs.owner_id == keys.key(source.name))
    query = select(_jobs.id, _jobs.status, _jobs.body, _jobs.dag_id)
    for listed in catalog.database.sorted_keys(lengths, _jobs.name):
        waiting = _waiting(catalog, queues, listed, datasets=False)
        for key, status, body, dag in _in_order(catalog, query, listed):
            job = rows.decode_job(body)
            yield {
                "name": job.name,
                "owner": source.name,
                "status": status,
                "description": None,
                "expression": None,
                **_job(job),
                **({} if dag == source.dag_id else {"dag": dag}),
                "pending": key in waiting,
                **({"pending_for": waiting[key]} if waiting.get(key, for_all) != for_all else {}),
            }


def _datasets_of(catalog: Catalog, source: LineageSource) -> Iterator[Json]:
    queues, own = catalog.outbox(source.name).queues(), _datasets.owner_id == keys.key(source.name)
    lengths = select(_datasets.id, length_of(_datasets.details)).where(own)
    query = select(_datasets.id, _datasets.dag_id, *rows.DATASET_COLUMNS).where(own)
    for listed in catalog.database.sorted_keys(lengths, _datasets.namespace, _datasets.name):
        waiting = _waiting(catalog, queues, listed, datasets=True)
        for key, dag, *row in _in_order(catalog, query, listed):
            record = rows.decode_dataset(row)
            yield {
                **dataset_json(record.id),
                "owner": source.name,
                "status": record.status,
                "connection": record.connection,
                **({"dag": dag} if dag else {}),
                **(to_builtins(record.details) or {}),
                **({"pending_for": list(waiting[key])} if key in waiting else {}),
            }


def _newest_first(catalog: Catalog, table: Table) -> Iterator[Json]:
    lengths = catalog.database.rows(select(table.c.id, length_of(table.c.body)).order_by(table.c.id.desc()))
    for some in by_length(lengths, itemgetter(1)):
        for _, body in _in_order(catalog, select(table.c.id, table.c.body), [key for key, _ in some]):
            yield json.loads(body)


def _observed_keys(catalog: Catalog) -> Iterator[list[int]]:
    """A job's namespace has no column, so these are sorted here."""
    query = select(_jobs.id, _jobs.body).where(_jobs.recorded_at.is_not(None))
    names = []
    for page in catalog.database.bounded_pages(query, _jobs.id, length_of(_jobs.body)):
        for key, body in page:
            job = rows.decode_job(body)
            names.append((job.namespace or "", job.name, key, len(body)))
    return ([name[2] for name in some] for some in by_length(sorted(names), itemgetter(3), 500))


def _observed(catalog: Catalog) -> Iterator[Json]:
    connections = {keys.key(each.name): each.name for each in catalog.inventory.connections()}
    query = select(_jobs.id, _jobs.owner_id, _jobs.body, _jobs.last_run)
    for listed in _observed_keys(catalog):
        histories = catalog.observed.histories(listed)
        found = _in_order(catalog, query, listed)
        jobs = catalog.observed.completed({key: rows.decode_job(body) for key, _, body, _ in found})
        for key, owner, _, last_run in found:
            yield _with_history(jobs[key], histories[key], last_run, connections.get(owner))


def _with_history(job: Job, history: RunHistory, last_run: str = "", connection: str | None = None) -> Json:
    runs = sorted(history.runs.items(), key=lambda each: each[1].order, reverse=True)
    return {
        "name": job.name,
        "namespace": job.namespace,
        "origin": job.origin,
        "dag": job.dag,
        "task": job.task,
        "owners": [],
        **_job(job),
        **({"connection": connection} if connection else {}),
        "last_run": run_json(rows.decode_run(last_run)) if last_run else None,
        "runs": [
            to_builtins(run) | ({"lineage": _job(history.lineage[at])} if at in history.lineage else {})
            for at, run in runs
        ],
        "findings": [to_builtins(history.findings[at]) for at in sorted(history.findings)],
    }
