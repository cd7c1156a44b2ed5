"""Turns the model's values into rows and back."""

import time
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import select, update

from airflow_lineage_provider.catalog.db import tables
from airflow_lineage_provider.catalog.db.database import Database, to_json
from airflow_lineage_provider.model import (
    DatasetDetails,
    DatasetId,
    DatasetRecord,
    FindingRecord,
    Job,
    LineageSource,
    Run,
    keys,
)

decode_job = msgspec.json.Decoder(Job).decode
decode_run = msgspec.json.Decoder(Run).decode
decode_finding = msgspec.json.Decoder(FindingRecord).decode
_decode_details = msgspec.json.Decoder(DatasetDetails).decode

_datasets, _sources = tables.datasets.c, tables.sources.c
DATASET_COLUMNS = (
    _datasets.namespace,
    _datasets.name,
    _datasets.connection,
    _datasets.details,
    _datasets.status,
)


def decode_dataset(row: Iterable[Any]) -> DatasetRecord:
    """From the values of `DATASET_COLUMNS`."""
    namespace, name, connection, details, status = row
    return DatasetRecord(DatasetId(namespace, name), connection, details and _decode_details(details), status)


def dataset_row(
    key: int, owner_key: int, record: DatasetRecord, status: str, dag: str | None = None
) -> tuple[Any, ...]:
    details = record.details and to_json(record.details)
    return key, owner_key, status, record.id.namespace, record.id.name, record.connection, details, dag


def read_sources(database: Database) -> dict[str, LineageSource]:
    sources = (
        msgspec.json.decode(body, type=LineageSource) for body in database.values(select(_sources.body))
    )
    return {source.name: source for source in sorted(sources, key=lambda source: source.name)}


def write_source(database: Database, source: LineageSource) -> None:
    key, body = keys.key(source.name), to_json(source)
    if not database.execute(update(tables.sources).where(_sources.id == key).values(body=body)):
        database.insert(tables.sources, [(key, body, 0, None)])


def tick(database: Database, source: str) -> int:
    """The time of a new change: after the COMPLETE of the last one, even if this machine's clock lags."""
    this_source = _sources.id == keys.key(source)
    (last,) = database.values(select(_sources.clock).where(this_source))
    now: int = max(time.time_ns() // 1_000_000, last + 2)
    database.execute(update(tables.sources).where(this_source).values(clock=now))
    return now


def milliseconds(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)
