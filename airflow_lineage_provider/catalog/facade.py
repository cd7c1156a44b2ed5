"""An open catalog."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Self

from airflow_lineage_provider.catalog.db import rows
from airflow_lineage_provider.catalog.db.database import Database
from airflow_lineage_provider.catalog.db.engines import MEMORY, WAIT_SECONDS
from airflow_lineage_provider.catalog.forget import forget
from airflow_lineage_provider.catalog.history.coverage import CoverageReports
from airflow_lineage_provider.catalog.history.findings import Findings
from airflow_lineage_provider.catalog.history.gone import GoneTasks
from airflow_lineage_provider.catalog.history.results import History
from airflow_lineage_provider.catalog.inventory.assets import Inventory
from airflow_lineage_provider.catalog.lineage.aliases import upgrade_aliases
from airflow_lineage_provider.catalog.lineage.job_writer import JobWriter
from airflow_lineage_provider.catalog.lineage.load_cache import LoadCache
from airflow_lineage_provider.catalog.lineage.observed import ObservedJobs
from airflow_lineage_provider.catalog.lineage.owned import OwnedRecords
from airflow_lineage_provider.catalog.lineage.unit_of_work import FindCrawled, UnitOfWork
from airflow_lineage_provider.catalog.outbox.backlog import Backlog, read_backlogs
from airflow_lineage_provider.catalog.outbox.queues import Outbox, QueueOwner
from airflow_lineage_provider.catalog.queries.graph import GraphReader
from airflow_lineage_provider.graph import GraphDiff
from airflow_lineage_provider.model import LineageSource
from airflow_lineage_provider.redaction import refuse_credentials

if TYPE_CHECKING:
    from airflow_lineage_provider.validation import Policy


class Catalog:
    """This package's own database: crawled assets, the lineage graph, and what is left to deliver.

    Use it as a context manager. The location is a SQLite file or a database URL. Only writers pass `create`,
    so that a typo in the location cannot pass a check. The `policy` says which names are one dataset, and
    `wait` how many seconds to wait for another writer. Without `upgrade`, a catalog of an older format
    is read as if upgraded, and is left as it was.
    """

    def __init__(
        self,
        location: str,
        *,
        create: bool = False,
        policy: "Policy | None" = None,
        wait: float = WAIT_SECONDS,
        upgrade: bool = True,
    ) -> None:
        self.location = None if location == MEMORY else location
        """Where another process can open it. It may hold a password."""
        self.database = Database(location, create, wait)
        self.label = self.database.label
        """Where it is, without credentials."""
        self.writer = JobWriter(self.database, policy)
        self.inventory = Inventory(self.database)
        self.history = History(self.database)
        self.findings = Findings(self.database)
        self.coverage = CoverageReports(self.database)
        self.load_cache = LoadCache(self.database)
        self.observed = ObservedJobs(self.database, self.writer)
        self.gone = GoneTasks(self.database, self.observed)
        try:
            self.database.migrate(create, self._fill_new_columns, keep=upgrade)
        except BaseException:
            self.database.close()
            raise

    def _fill_new_columns(self, earlier_format: str) -> None:
        if earlier_format < "0002":
            self.writer.index_all()
        else:
            upgrade_aliases(self)
        self.history.index_all()
        for source in self.sources():
            self.owned(source).record_kept_namespaces()

    @classmethod
    def in_memory(cls, policy: "Policy | None" = None) -> Self:
        return cls(MEMORY, create=True, policy=policy)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def sources(self) -> dict[str, LineageSource]:
        return rows.read_sources(self.database)

    def owned(self, source: str) -> OwnedRecords:
        return OwnedRecords(self.database, source)

    def graph(self, dag_ids: Collection[str] | None = None) -> GraphReader:
        return GraphReader(self, dag_ids)

    def backlogs(self, dag_ids: Collection[str] | None = None) -> list[Backlog]:
        return read_backlogs(self.database, dag_ids)

    def outbox(self, source: str) -> Outbox:
        return Outbox(self.database, source)

    forget = forget

    def snapshot(self) -> AbstractContextManager[None]:
        """Every read inside sees the same state."""
        return self.database.reading()

    def transaction(self) -> AbstractContextManager[None]:
        """Every write inside commits together, or none does. Other writers wait, so keep it short."""
        return self.database.writing()

    def lock(self, source: str) -> AbstractContextManager[None]:
        """Hold it around a write and its delivery, so that two runs of one source do not interleave."""
        return self.database.lock(source)

    @contextmanager
    def unit_of_work(
        self,
        source: LineageSource,
        changes: GraphDiff | None = None,
        *,
        crawled: FindCrawled = lambda records: set(),
        targets: Sequence[QueueOwner] = (),
        dry_run: bool = False,
    ) -> Iterator[UnitOfWork]:
        """The source's records in one transaction. It adds what it changes to `changes`."""
        refuse_credentials(source)
        with self.snapshot() if dry_run else self.transaction():
            writes = self.database.writes
            yield UnitOfWork(self.database, self.writer, source, changes or GraphDiff(), crawled, dry_run)
            if self.database.writes != writes:
                self.load_cache.forget()
            if not dry_run:
                self.outbox(source.name).open(targets)
