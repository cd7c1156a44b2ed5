"""What delivery needs from a target."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field

from airflow_lineage_provider.catalog import Catalog, PendingChange
from airflow_lineage_provider.delivery.changes import TargetChanges
from airflow_lineage_provider.model import DatasetId, DatasetRecord, Job, LineageSource


@dataclass
class Receipt:
    """What became of a page of changes."""

    accepted: list[int]
    """How many events of each change were confirmed."""
    refused: dict[int, str] = field(default_factory=dict)
    """Why a change, by its position in the page, was refused."""
    stopped: str | None = None
    """Why it is no use sending more."""
    skipped: dict[int, str] = field(default_factory=dict)
    """Why a change waits for an asset that the target lacks. It stays queued, and is no failure."""


@dataclass
class Delivery:
    sent: int = 0
    pending: int = 0
    destination: str | None = None
    """None when there was no transport to try."""
    refused: dict[str, str] = field(default_factory=dict)
    """The reason, by job name."""
    stopped: str | None = None
    skipped: dict[str, str] = field(default_factory=dict)
    """Why a job, by its name, waits for an asset. Its events do not count as pending."""

    @property
    def failed(self) -> bool:
        return self.pending > 0 and self.destination is not None


@dataclass
class Contents:
    """All that a source has in one run, as a mapping file says it. A receiver knows only what is new."""

    datasets: Callable[[], Iterator[DatasetRecord]]
    """An active one may be created."""
    job_keys: Container[int]
    dry_run: bool
    reconcile: bool
    is_refused: bool
    adopt: bool = False
    """Whether what carries the source's name in a target is its own, whichever catalog made it."""


@dataclass
class Survey:
    """What a target with an `inventory` holds of those contents."""

    name: str
    covers: Callable[[DatasetRecord], bool]
    """Whether the target, and not a crawl, says if a dataset exists."""
    others: Set[DatasetId]
    """The datasets that exist there, and that others made."""
    own: Set[DatasetId]
    jobs: int
    """How many jobs of the source a reconciliation found there."""
    strays: Sequence[int | None]
    """The keys of those that the contents lack."""
    note: Callable[[Job, bool], None]
    """Takes each job as the catalog has it, and whether it has changed."""


@dataclass(frozen=True)
class Stored:
    """How far the catalog took the contents."""

    is_refused: bool
    has_bad_rows: bool
    held: Set[int]
    """The keys of jobs that the contents lack, and that must stay all the same."""


class TargetError(Exception):
    """A target kept something that should have gone. The run goes on."""


class Target(ABC):
    """A system that lineage is delivered to. A run calls `begin`, stores, calls `finish`, and delivers."""

    name: str
    """That of its queue."""
    removes: bool
    """Whether it can take out a dataset."""
    label: str
    """Where it is, without credentials."""
    page_size: int
    """How many changes to send between two writes to the catalog. A crash repeats at most this many."""
    inventory: TargetChanges | None = None
    """What the run has changed in the target's own assets. None if it only takes events."""

    def begin(
        self, catalog: Catalog, source: LineageSource, contents: Contents | None = None
    ) -> Survey | None:
        """Raises LineageError if the source cannot be delivered there."""
        return None

    def finish(self, stored: Stored) -> Delivery | None:
        """Take out what the contents lack. A dry run returns the plan of its delivery."""
        return None

    @abstractmethod
    def prepare(
        self,
        source: LineageSource,
        changes: Sequence[PendingChange],
        datasets: Mapping[DatasetId, DatasetRecord],
    ) -> Callable[[], Receipt]:
        """Get a page ready. The function that is returned sends it, in another thread."""

    def remove(self, source: LineageSource, datasets: Sequence[DatasetRecord]) -> Receipt:
        """Take out datasets that the source has deprecated. Only a target that `removes` is asked to."""
        return Receipt([1] * len(datasets))
