"""Atlan as a delivery target."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from airflow_lineage_provider.catalog import Catalog, PendingChange
from airflow_lineage_provider.delivery.changes import TargetChanges
from airflow_lineage_provider.delivery.target import (
    Contents,
    Delivery,
    Receipt,
    Stored,
    Survey,
    Target,
    TargetError,
)
from airflow_lineage_provider.delivery.targets.atlan.client import AtlanClient, AtlanError
from airflow_lineage_provider.delivery.targets.atlan.comparison import Comparison
from airflow_lineage_provider.delivery.targets.atlan.instance import PAGE_SIZE, Instance, NotArchivedError
from airflow_lineage_provider.model import DatasetId, DatasetRecord, LineageSource

_NO_FILE = "Atlan gets them with the next file that loads, since a file says what to create."
_NOT_SWEPT = "Bad rows keep anything from being archived. Mend them, and run with reconcile."


class AtlanTarget(Target):
    removes = True
    page_size = PAGE_SIZE
    inventory: TargetChanges
    _instance: Instance
    _comparison: Comparison

    def __init__(self, client: AtlanClient, conn_id: str) -> None:
        # The same connection may also be a target for events.
        self.name, self.label = f"atlan:{conn_id}", f"Atlan at {client.origin}"
        self.inventory, self._client = TargetChanges(), client
        self._held: str | None = _NO_FILE
        """Why everything stays pending in this run."""

    def begin(
        self, catalog: Catalog, source: LineageSource, contents: Contents | None = None
    ) -> Survey | None:
        self._dry_run, self._held = bool(contents and contents.dry_run), None
        connections, earlier = catalog.inventory.connections(), catalog.sources().get(source.name, source)
        self._instance = Instance(self._client, source, connections, self.inventory, dry_run=self._dry_run)
        if contents:
            self._instance.check_tag(earlier)
            self._comparison = Comparison(self, self._instance, catalog, contents)
            return self._comparison.survey()
        if earlier.kind == source.kind and earlier.connection and earlier.connection != source.connection:
            self._instance.disown(catalog.owned(source.name).job_dags())
            self._instance.leave(earlier.connection)
        return None

    def finish(self, stored: Stored) -> Delivery | None:
        if stored.is_refused:
            self._held = _NO_FILE
            return None
        if stored.has_bad_rows and self._comparison.reconciles:
            self.inventory.warn(_NOT_SWEPT)
        try:
            self._comparison.sweep(stored)
        except NotArchivedError as error:
            raise TargetError(f"{error} Then run with reconcile.") from None
        except AtlanError as error:
            if self._dry_run:
                raise
            # The queue stays full, and that makes the next run reconcile again.
            self._held = str(error)
        return self._comparison.plan()

    def prepare(
        self,
        source: LineageSource,
        changes: Sequence[PendingChange],
        datasets: Mapping[DatasetId, DatasetRecord],
    ) -> Callable[[], Receipt]:
        return partial(self._receipt, lambda: self._instance.send(changes, datasets), len(changes))

    def remove(self, source: LineageSource, datasets: Sequence[DatasetRecord]) -> Receipt:
        return self._receipt(lambda: self._instance.remove(datasets), len(datasets))

    def _receipt(self, send: Callable[[], Receipt], size: int) -> Receipt:
        try:
            return Receipt([0] * size, stopped=self._held) if self._held else send()
        except AtlanError as error:
            return Receipt([0] * size, stopped=str(error))
