"""An OpenLineage target, and the sink that carries its events."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from airflow_lineage_provider.catalog.outbox.queues import DEFAULT_TARGET, PendingChange
from airflow_lineage_provider.delivery.target import Receipt
from airflow_lineage_provider.delivery.targets.openlineage.events import EventEncoder
from airflow_lineage_provider.model import DatasetId, DatasetRecord, LineageSource


class Sink(Protocol):
    label: str
    """The destination, without credentials."""
    page_size: int

    def send(self, runs: Sequence[Sequence[bytes]]) -> Receipt:
        """Send each run's events in order."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class OpenLineageTarget:
    sink: Sink
    name: str = DEFAULT_TARGET
    removes = False

    @property
    def label(self) -> str:
        return self.sink.label

    @property
    def page_size(self) -> int:
        return self.sink.page_size

    def prepare(
        self,
        source: LineageSource,
        changes: Sequence[PendingChange],
        datasets: Mapping[DatasetId, DatasetRecord],
    ) -> Callable[[], Receipt]:
        encoder = EventEncoder(source)
        return partial(self.sink.send, [encoder.encode(change, datasets) for change in changes])

    def remove(self, source: LineageSource, datasets: Sequence[DatasetRecord]) -> Receipt:
        """No run event can remove a dataset. The last event of each of its jobs has already left it out."""
        return Receipt([1] * len(datasets))
