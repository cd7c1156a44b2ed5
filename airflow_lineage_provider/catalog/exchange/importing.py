"""Imports a catalog file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from more_itertools import chunked, map_reduce
from msgspec import UNSET
from msgspec.structs import replace
from sqlalchemy import select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import BATCH, among, to_json
from airflow_lineage_provider.catalog.db.engines import is_catalog_file
from airflow_lineage_provider.catalog.exchange.file_format import (
    CatalogFile,
    InstanceEntry,
    JobEntry,
    ProcessEntry,
    read_catalog_file,
)
from airflow_lineage_provider.catalog.facade import Catalog
from airflow_lineage_provider.catalog.history.coverage import task_row
from airflow_lineage_provider.catalog.history.results import MAX_ACTIVITY
from airflow_lineage_provider.graph.runs import RunHistory, finding_key, run_key
from airflow_lineage_provider.model import DatasetRecord, LineageSource, Status, keys

if TYPE_CHECKING:
    from airflow_lineage_provider.validation import Policy

T = TypeVar("T")

_jobs = tables.jobs.c


@dataclass(frozen=True)
class Imported:
    connections: int
    assets: int
    processes: int
    """Those that were added. One that the catalog has already is left as it is."""


@contextmanager
def open_for_reading(location: str, policy: "Policy | None" = None) -> Iterator[Catalog]:
    """A SQLite file, a database URL or a catalog file. Nothing is created."""
    if is_catalog_file(location):
        with Catalog.in_memory(policy) as catalog:
            import_file(catalog, Path(location).expanduser())
            catalog.location = location
            yield catalog
    else:
        with Catalog(location, policy=policy) as catalog:
            yield catalog


def import_file(catalog: Catalog, path: str | Path) -> Imported:
    return store(catalog, read_catalog_file(path))


def store(catalog: Catalog, file: CatalogFile) -> Imported:
    """Replace the connections that the file names, and add the other records that the catalog lacks."""
    with catalog.transaction():
        catalog.load_cache.forget()
        for entry in file.connections:
            listed = entry.listed(), entry.listed_columns(), entry.definitions.items()
            catalog.inventory.replace(entry.connection(), *listed)
        added = _store_owned(catalog, file)
        _store_observed(catalog, file.gone, have_gone=True)
        _store_observed(catalog, file.jobs)
        catalog.coverage.store_days(file.coverage)
        catalog.coverage.restore(
            task_row(each.task, each.reporter, round(each.reported_at.timestamp() * 1000), each.namespace)
            for each in file.coverage_report
        )
        catalog.history.reject(reversed(file.rejected_events))
        known = set(map(to_json, catalog.history.activity())) if file.history else set()
        for activity in reversed(file.history):
            if to_json(activity) not in known:
                catalog.history.record(activity, keep=MAX_ACTIVITY)
        assets = sum(catalog.inventory.count(entry.name) for entry in file.connections)
    return Imported(len(file.connections), assets, added)


def _store_owned(catalog: Catalog, file: CatalogFile) -> int:
    database, known = catalog.database, catalog.sources()
    named = {entry.owner for entry in file.processes} | {entry.owner for entry in file.datasets}
    entries = {name: InstanceEntry(name) for name in named}
    entries |= {entry.name: entry for entry in file.instances}
    for name in entries.keys() - known.keys():
        rows.write_source(database, entries[name].source())
        outbox, targets = catalog.outbox(name), entries[name].targets
        added = [(outbox.add(each.name, each.removes), each.is_idle) for each in targets]
        outbox.note_used([queue for queue, is_idle in added if not is_idle])
    for some in chunked(file.datasets, BATCH):
        database.insert(
            tables.datasets, [_dataset_row(entry.owner, entry.record(), entry.dag) for entry in some]
        )
    for entry in file.datasets:
        for name in entry.pending_for:
            if queue := catalog.outbox(entry.owner).queues().get(name):
                queue.enqueue_datasets(
                    [keys.dataset_key(entry.record().id)], rows.tick(database, entry.owner)
                )
    for name in entries.keys() - known.keys():
        catalog.owned(name).record_kept_namespaces()
    sources = catalog.sources()
    groups = map_reduce(
        file.processes,
        lambda entry: (
            entry.owner,
            entry.status,
            entries[entry.owner].dag_id if entry.dag is UNSET else entry.dag,
        ),
    )
    return sum(
        _add_processes(catalog, replace(sources[owner], dag_id=dag), status, some)
        for (owner, status, dag), group in groups.items()
        for some in chunked(group, BATCH)
    )


def _add_processes(
    catalog: Catalog, source: LineageSource, status: Status, entries: list[ProcessEntry]
) -> int:
    database, admit = catalog.database, catalog.writer.intake.admit
    admitted = ((admit(entry.job()), entry) for entry in entries)
    new = _lacking(
        catalog, {keys.owned_job_key(source.name, job.name): (job, entry) for job, entry in admitted}
    )
    catalog.writer.add_owned(source, {key: job for key, (job, _) in new.items()}, status)
    used = (dataset for job, _ in new.values() for dataset in job.datasets if status == "active")
    database.insert(
        tables.datasets,
        [_dataset_row(source.name, DatasetRecord(each, status="referenced")) for each in used],
    )
    for target, queue in catalog.outbox(source.name).queues().items():
        waiting = {
            key: (entry.pending_for or {}).get(target)
            for key, (_, entry) in new.items()
            if entry.pending and (entry.pending_for is None or target in entry.pending_for)
        }
        if waiting:
            queue.enqueue(
                waiting, rows.tick(database, source.name), {key: job for key, job in waiting.items() if job}
            )
    return len(new)


def _store_observed(catalog: Catalog, entries: list[JobEntry], *, have_gone: bool = False) -> None:
    admit = catalog.writer.intake.admit
    for connection, group in map_reduce(entries, lambda entry: entry.connection).items():
        for some in chunked(group, BATCH):
            admitted = ((admit(entry.job()), entry) for entry in some)
            new = _lacking(catalog, {keys.job_key(job.id): (job, entry) for job, entry in admitted})
            histories = {
                key: RunHistory(
                    {run_key(each): each.run() for each in entry.runs},
                    {
                        run_key(each): admit(entry.lineage_of(each.lineage))
                        for each in entry.runs
                        if each.lineage
                    },
                    {finding_key(record): record for record in entry.findings},
                )
                for key, (_, entry) in new.items()
            }
            catalog.observed.restore({key: job for key, (job, _) in new.items()}, histories, connection)
            if have_gone:
                tasks = {
                    (job.dag or "", job.task or "", job.id.namespace): key for key, (job, _) in new.items()
                }
                catalog.gone.set_aside(tasks, rows.milliseconds(datetime.now(UTC)))


def _lacking(catalog: Catalog, by_key: dict[int, T]) -> dict[int, T]:
    stored = set(catalog.database.values(select(_jobs.id).where(among(_jobs.id, by_key))))
    return {key: value for key, value in by_key.items() if key not in stored}


def _dataset_row(source: str, record: DatasetRecord, dag: str | None = None) -> tuple[Any, ...]:
    return rows.dataset_row(keys.dataset_key(record.id), keys.key(source), record, record.status, dag)
