"""The catalog file: what a user writes by hand, and what an export adds to it."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from airflow_lineage_provider.catalog.outbox.queues import UNCLAIMED
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.documents import read_documents
from airflow_lineage_provider.model import (
    Column,
    Connection,
    DatasetDetails,
    DatasetId,
    DatasetRecord,
    DatasetStatus,
    FindingRecord,
    Job,
    LineageSource,
    Run,
    Status,
)
from airflow_lineage_provider.model.history import Activity, DayCoverage, RejectedEvent
from airflow_lineage_provider.naming import store_for, store_named, stores
from airflow_lineage_provider.redaction import redact, redact_job, redact_record

S = TypeVar("S", bound=Struct)
J = TypeVar("J", bound=Job)
Name = Annotated[str, Meta(pattern=r"\S")]


class ConnectionEntry(Struct, forbid_unknown_fields=True):
    name: Name
    type: Name
    namespace: str | None = None
    properties: dict[str, Any] | None = None
    unknown_properties: tuple[str, ...] = ()
    crawled_at: datetime | None = None
    default_database: str | None = None
    default_schema: str | None = None
    airflow_conn_ids: tuple[str, ...] = ()
    assets: list[str | int] | None = None
    columns: dict[str, list[str | Column]] = {}
    definitions: dict[str, list[str]] = {}

    def __post_init__(self) -> None:
        """An in-house store is not known outside its DAGs, so any type goes with a namespace."""
        self.type = self.type.strip().lower()
        if store := store_named(self.type) or store_for(self.type):
            self.type = store.key
        elif self.type != "custom" and not self.namespace:
            nearest = get_close_matches(self.type, [store.key for store in stores()], 1)
            advice = repr(nearest[0]) if nearest else "a store's name, such as 'redshift', or 'custom'"
            raise ValueError(f"the type {redact(self.type)!r} is unknown; use {advice}")

    def listed(self) -> Iterator[str]:
        """The assets. An S3 folder may be written with its last slash, and an object as its URI."""
        names = map(str, self.assets or ())
        return (name.removeprefix("s3://").strip("/") for name in names) if self.type == "s3" else names

    def listed_columns(self) -> Iterator[tuple[str, list[Column]]]:
        for asset, columns in self.columns.items():
            yield asset, [Column(each) if isinstance(each, str) else each for each in columns]

    def connection(self) -> Connection:
        at = self.crawled_at
        return Connection(
            self.name,
            self.type,
            self.namespace or None,
            dict(_flattened("", self.properties or {})),
            self.unknown_properties,
            crawled=self.assets is not None,
            crawled_at=at.replace(tzinfo=at.tzinfo or UTC) if at else None,
            default_database=self.default_database,
            default_schema=self.default_schema,
            airflow_conn_ids=self.airflow_conn_ids,
        )


class ProcessEntry(Job, frozen=True, kw_only=True, forbid_unknown_fields=True):
    owner: Name
    dag: str | UnsetType | None = UNSET  # type: ignore[assignment]
    """That of its instance, unless it is given. None says that it belongs to no DAG."""
    status: Status = "active"
    pending: bool = False
    """A target has not accepted its last change."""
    pending_for: dict[str, Job | None] | None = None
    """Those targets, if not all, each with the earlier edges that it may still have."""

    def job(self) -> Job:
        return replace(_narrowed(self, Job), origin=None, source=None, namespace=None, dag=None, task=None)


class TargetEntry(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    removes: bool = False
    is_idle: bool = False


class InstanceEntry(LineageSource, frozen=True):
    targets: tuple[TargetEntry, ...] = (TargetEntry(UNCLAIMED),)

    def source(self) -> LineageSource:
        return _narrowed(self, LineageSource)


class RunEntry(Run, frozen=True):
    lineage: Job | None = None

    def run(self) -> Run:
        return _narrowed(self, Run)


class JobEntry(Job, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An observed job."""

    connection: str | None = None
    """The connection of a view."""
    last_run: Run | None = None
    runs: tuple[RunEntry, ...] = ()
    findings: tuple[FindingRecord, ...] = ()

    def job(self) -> Job:
        return replace(_narrowed(self, Job), origin=self.origin or "event", source=None)

    def lineage_of(self, run: Job) -> Job:
        """A file may leave out of a run's lineage whose it is."""
        whose = {name: getattr(self, name) for name in ("origin", "namespace", "dag", "task")}
        return run if run.origin else replace(run, **whose)


def _narrowed(entry: Struct, base: type[S]) -> S:
    return base(*(getattr(entry, field) for field in base.__struct_fields__))


class DatasetEntry(DatasetDetails, frozen=True, kw_only=True, forbid_unknown_fields=True):
    namespace: Name
    name: Name
    owner: Name
    status: DatasetStatus = "active"
    connection: str | None = None
    dag: str | None = None
    """The DAG that received its details."""
    pending_for: tuple[str, ...] = ()
    """The targets that have yet to remove it."""

    def record(self) -> DatasetRecord:
        details = _narrowed(self, DatasetDetails)
        ref = DatasetId(self.namespace, self.name)
        return DatasetRecord(
            ref, self.connection, None if details == DatasetDetails() else details, self.status
        )


class _Reported(Struct):
    dag: str | None
    task: str | None
    status: str
    owners: list[str]
    operator: str | None = None
    file: str | None = None


class ReportedTask(Struct, forbid_unknown_fields=True):
    """A task as the latest coverage report saw it."""

    reporter: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
    reported_at: datetime
    task: dict[str, Any]
    namespace: str | None = None

    def __post_init__(self) -> None:
        msgspec.convert(self.task, _Reported)
        msgspec.convert({"name": "", "inputs": (), "outputs": ()} | self.task, Job)


class CatalogFile(Struct, forbid_unknown_fields=True):
    connections: list[ConnectionEntry] = []
    instances: list[InstanceEntry] = []
    processes: list[ProcessEntry] = []
    jobs: list[JobEntry] = []
    gone: list[JobEntry] = []
    datasets: list[DatasetEntry] = []
    rejected_events: list[RejectedEvent] = []
    history: list[Activity] = []
    coverage: list[DayCoverage] = []
    coverage_report: list[ReportedTask] = []


def read_catalog_file(path: str | Path) -> CatalogFile:
    """The file's documents as one."""
    documents = read_documents(path, numbers_as_text=True)
    if not any(documents):
        raise LineageError(f"{path} is empty. A catalog file starts with `connections:`.")
    whole = CatalogFile()
    for document in documents:
        try:
            part = msgspec.convert(document, CatalogFile, strict=False)
            msgspec.json.encode(part)
        except msgspec.ValidationError as error:
            raise LineageError(f"{path} is not a catalog file: {redact(str(error))[:300]}.") from None
        except (UnicodeError, TypeError, OverflowError):
            raise LineageError(
                f"{path} holds a value that cannot be stored. Write it as text, in quotes."
            ) from None
        for section in CatalogFile.__struct_fields__:
            getattr(whole, section).extend(getattr(part, section))
    _check(whole, path)
    for section in CatalogFile.__struct_fields__:
        try:
            setattr(whole, section, [_redacted(entry) for entry in getattr(whole, section)])
        except msgspec.ValidationError:
            raise LineageError(
                f"{path}: a name under `{section}` is only a credential. Give it a name."
            ) from None
    return whole


def _redacted(entry: Struct) -> Struct:
    if isinstance(entry, JobEntry):
        runs = (
            replace(redact_record(run), lineage=run.lineage and _with_owners(run.lineage))
            for run in entry.runs
        )
        return replace(_with_owners(entry), runs=tuple(runs))
    if not isinstance(entry, ConnectionEntry):
        return redact_record(entry)
    # The assets may be millions, and the inventory sees to the properties and the SQL.
    cleaned = redact_record(replace(entry, assets=None, properties=None, definitions={}))
    return replace(
        cleaned,
        definitions={redact(name): texts for name, texts in entry.definitions.items()},
        assets=entry.assets and [redact(str(name)) for name in entry.assets],
        properties={redact(key): value for key, value in _flattened("", entry.properties or {})},
    )


def _with_owners(job: J) -> J:
    """In any other text, the owner `user:ann@example.com` would be a login."""
    own = redact_job(_narrowed(job, Job))
    return replace(redact_record(job), owners=own.owners, dataset_facets=own.dataset_facets)


def _check(file: CatalogFile, path: str | Path) -> None:
    for kind, names in (
        ("connection", [entry.name for entry in file.connections]),
        ("instance", [owner.name for owner in file.instances]),
        ("process", [f"{entry.owner}: {entry.name}" for entry in file.processes]),
    ):
        if repeated := [name for name, times in Counter(names).items() if times > 1]:
            raise LineageError(f"{path} has the {kind} {redact(repeated[0])!r} twice. Keep one.")
    refs = {ref for entry in (*file.processes, *file.jobs, *file.gone) for ref in entry.datasets}
    refs.update(DatasetId(entry.namespace, entry.name) for entry in file.datasets)
    for ref in refs:
        if not (ref.namespace.strip() and ref.name.strip()):
            raise LineageError(f"{path}: the dataset {redact(str(ref))!r} needs a namespace and a name.")
        if redact(ref.namespace) != ref.namespace:
            raise LineageError(f"{path}: the dataset {redact(str(ref))!r} holds a credential. Remove it.")
    for text in chain(map(str, refs), _column_texts(file)):
        if text and "\0" in text:
            raise LineageError(f"{path}: {redact(text)[:80]!r} holds a NUL character. Remove it.")


def _column_texts(file: CatalogFile) -> Iterator[str | None]:
    """What is stored in a column of its own and not inside JSON. PostgreSQL takes no NUL there."""
    yield from (text for entry in file.datasets for text in (entry.connection, entry.dag))
    yield from (
        each.task.get(key) for each in file.coverage_report for key in ("dag", "task", "status", "operator")
    )
    yield from (each.namespace for each in file.coverage_report)
    yield from (text for entry in file.gone for text in (entry.task, entry.namespace))
    yield from (name for entry in file.connections for name in entry.definitions)
    yield from (rejection.dag_id for rejection in file.rejected_events)
    for activity in file.history:
        yield from (activity.kind, activity.task.dag_id, activity.task.task_id)


def _flattened(key: str, value: object) -> Iterator[tuple[str, str]]:
    """Nested properties as flat dotted keys, such as `pubsub.topics.0`."""
    if isinstance(value, dict | list):
        for part, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(f"{key}.{part}" if key else str(part), item)
    elif value is not None:
        yield key, str(value).lower() if isinstance(value, bool) else str(value)
