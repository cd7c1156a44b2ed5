"""What delivery needs from a target."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from airflow_lineage_provider.catalog.outbox.queues import PendingChange, QueueOwner
from airflow_lineage_provider.model import DatasetId, DatasetRecord, LineageSource


@dataclass
class Receipt:
    """What became of a page of changes."""

    accepted: list[int]
    """How many events of each change were confirmed."""
    refused: dict[int, str] = field(default_factory=dict)
    """Why a change, by its place in the page, was refused."""
    stopped: str | None = None
    """Why it is no use sending more."""
    skipped: dict[int, str] = field(default_factory=dict)
    """Why a change waits for an asset that the target lacks. It stays queued, and is no failure."""


class Target(QueueOwner, Protocol):
    """A system that lineage is delivered to."""

    @property
    def label(self) -> str:
        """Where it is, without credentials."""

    @property
    def page_size(self) -> int:
        """How many changes to send between two writes to the catalog. A crash repeats at most this many."""

    def prepare(
        self,
        source: LineageSource,
        changes: Sequence[PendingChange],
        datasets: Mapping[DatasetId, DatasetRecord],
    ) -> Callable[[], Receipt]:
        """Get a page ready. The function that is returned sends it, in another thread."""

    def remove(self, source: LineageSource, datasets: Sequence[DatasetRecord]) -> Receipt:
        """Take out datasets that the source has deprecated. Only a target that `removes` is asked to."""
