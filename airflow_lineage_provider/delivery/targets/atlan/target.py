"""Atlan as a delivery target."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.outbox.queues import PendingChange
from airflow_lineage_provider.delivery.target import Receipt, Target
from airflow_lineage_provider.delivery.targets.atlan.client import AtlanClient, AtlanError
from airflow_lineage_provider.delivery.targets.atlan.instance import PAGE_SIZE, Instance
from airflow_lineage_provider.model import DatasetId, DatasetRecord, LineageSource


class AtlanTarget:
    """Call `begin` before anything is delivered."""

    removes = True
    page_size = PAGE_SIZE
    _instance: Instance

    def __init__(self, client: AtlanClient, conn_id: str) -> None:
        # The same connection may also be a target for events.
        self.name, self.label = f"atlan:{conn_id}", f"Atlan at {client.origin}"
        self._client = client
        self._held: str | None = None

    def begin(self, catalog: Catalog, source: LineageSource, *, dry_run: bool = False) -> Instance:
        """Check that Atlan has the source's connection, and start its run."""
        self._instance = Instance(self._client, source, catalog.inventory.connections(), dry_run=dry_run)
        return self._instance

    def hold(self, reason: str) -> None:
        """Leave everything pending in this run."""
        self._held = reason

    def prepare(
        self,
        source: LineageSource,
        changes: Sequence[PendingChange],
        datasets: Mapping[DatasetId, DatasetRecord],
    ) -> Callable[[], Receipt]:
        return partial(self._receipt, partial(self._instance.send, changes, datasets), len(changes))

    def remove(self, source: LineageSource, datasets: Sequence[DatasetRecord]) -> Receipt:
        return self._receipt(partial(self._instance.remove, datasets), len(datasets))

    def _receipt(self, send: Callable[[], Receipt], size: int) -> Receipt:
        try:
            return Receipt([0] * size, stopped=self._held) if self._held else send()
        except AtlanError as error:
            return Receipt([0] * size, stopped=str(error))


def atlan_among(targets: Iterable[Target]) -> AtlanTarget | None:
    return next((target for target in targets if isinstance(target, AtlanTarget)), None)
