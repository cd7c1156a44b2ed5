"""Stores a batch of process events, and sends what changed."""

from collections.abc import Sequence

from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.delivery import Target, deliver
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.ingest.process_events.batch import Batch
from airflow_lineage_provider.ingest.result import IngestResult
from airflow_lineage_provider.linking import Linker
from airflow_lineage_provider.model import LineageSource
from airflow_lineage_provider.model.job import DEFAULT_RECEIVER_ID
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.redaction import refuse_credentials


def receiver_source(receiver_id: str, job_namespace: str, dag_id: str | None = None) -> LineageSource:
    if not receiver_id.strip() or not receiver_id.isprintable():
        raise LineageError(
            f"The receiver ID is empty or not printable. The default is {DEFAULT_RECEIVER_ID}."
        )
    source = LineageSource(receiver_id, "receiver", job_namespace, dag_id=dag_id)
    refuse_credentials(source)
    return source


def receive(
    catalog: Catalog,
    source: LineageSource,
    batch: Batch,
    targets: Sequence[Target],
    *,
    file: str,
    connection: str | None = None,
    resend: bool = False,
    progress: Progress = no_progress,
) -> IngestResult:
    """The caller holds `catalog.lock(source.name)`. When this returns, the catalog has committed.

    The source remembers its `connection`, which holds its processes in a target.
    """
    result = IngestResult(
        file, source.name, batch.events, skipped=batch.skipped, errors=batch.errors, warnings=batch.warnings
    )
    stored = catalog.sources().get(source.name)
    source = replace(source, connection=connection or (stored or source).connection)
    for target in targets:
        target.begin(catalog, source)
        result.in_target = result.in_target or target.inventory
    with catalog.unit_of_work(
        source, result.changes, crawled=Linker(catalog.inventory).crawled, targets=targets
    ) as work:
        records = list(batch.assets_over(work.stored.datasets_among(batch.details) if stored else {}))
        work.put_datasets(records, {each.id for each in records if each.details != batch.details[each.id]})
        work.put_jobs(batch.jobs(source.name), batch.over)
        catalog.history.reject(replace(rejection, dag_id=source.dag_id) for rejection in batch.rejections)
        if resend:
            catalog.outbox(source.name).enqueue_all(targets)
    result.delivery = deliver(catalog, source, targets, progress)
    return result
