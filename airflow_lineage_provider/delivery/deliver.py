"""Sends what is pending, and acknowledges a change only after its target has accepted it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import compress

from msgspec import structs

from airflow_lineage_provider.catalog import RUN_EVENTS, Catalog, PendingChange, PendingPage, Queue, by_length
from airflow_lineage_provider.delivery.target import Delivery, Receipt, Target
from airflow_lineage_provider.linking import Linker
from airflow_lineage_provider.model import DatasetId, DatasetRecord, Job, LineageSource, keys
from airflow_lineage_provider.progress import Progress, no_progress

MAX_REFUSALS_KEPT = 1000
_FIELD_LENGTH = 50
"""About how many characters a column adds to an event."""
_NOT_SHOWN = (
    "The reason is not shown, since it may quote a process that does not belong to this DAG. "
    "To see it, run the command in a terminal with the same ID."
)


def deliver(
    catalog: Catalog, source: LineageSource, targets: Sequence[Target], progress: Progress = no_progress
) -> Delivery:
    """Send the source's pending changes to each target. The caller holds `catalog.lock(source.name)`."""
    outbox = catalog.outbox(source.name)
    queues = outbox.open(targets)
    outbox.note_used(queues)
    if not targets:
        return Delivery(pending=outbox.pending())
    result = Delivery(
        pending=sum(queue.pending() for queue in queues),
        destination=" and ".join(each.label for each in targets),
    )
    total = result.pending
    for target, queue in zip(targets, queues, strict=True) if total else ():
        for names, receipt in _receipts(source, target, queue, Linker(catalog.inventory)):
            result.sent += sum(receipt.accepted)
            result.skipped |= {names(index): reason for index, reason in receipt.skipped.items()}
            total -= RUN_EVENTS * len(receipt.skipped)
            result.pending = total - result.sent
            if len(result.refused) < MAX_REFUSALS_KEPT:
                result.refused |= {names(index): reason for index, reason in sorted(receipt.refused.items())}
            progress("Sending events", result.sent, total)
            if receipt.stopped:
                result.stopped = receipt.stopped
                break
    return result


def _receipts(
    source: LineageSource, target: Target, queue: Queue, linker: Linker
) -> Iterator[tuple[Callable[[int], str], Receipt]]:
    """Each page's receipt, once it is acknowledged, with a function that names what is at a place in it."""
    pages = (
        (page, target.prepare(source, page, datasets))
        for stored in queue.pages(target.page_size)
        for page, datasets in _with_schemas(stored, linker)
    )
    is_whole = True
    for page, receipt in _sent(pages):
        outcomes = list(zip(page, receipt.accepted, strict=True))
        completed = [change.key for change, accepted in outcomes if accepted == change.events]
        queue.acknowledge(
            completed, [change.key for change, accepted in outcomes if 0 < accepted < change.events]
        )
        is_whole &= len(completed) + len(receipt.skipped) == len(page)
        others = {at for at, change in enumerate(page) if source.dag_id and change.dag != source.dag_id}
        if others and target.inventory:
            target.inventory.conceal()
        yield partial(_job_name, source, page, others), _concealed(receipt, others)
    # A dataset can go only once no job there uses it.
    for records in queue.deprecated_datasets(target.page_size) if is_whole and target.removes else ():
        receipt = target.remove(source, records)
        removed = compress(records, receipt.accepted)
        queue.acknowledge_datasets([keys.dataset_key(record.id) for record in removed])
        yield [str(record.id) for record in records].__getitem__, receipt


def _with_schemas(page: PendingPage, linker: Linker) -> Iterator[PendingPage]:
    """With the catalog's columns of outputs and of column lineage, and in parts if those make it too long."""
    changes, records = page
    refs = (ref for change in changes for ref in _described(change.job))
    known = linker.columns(records.get(ref) or DatasetRecord(ref) for ref in refs)
    if not known:
        yield page
        return
    for some in by_length(
        changes, lambda change: _FIELD_LENGTH * sum(len(known.get(ref, ())) for ref in _described(change.job))
    ):
        yield [structs.replace(change, schemas=known) for change in some], records


def _described(job: Job) -> Sequence[DatasetId]:
    return job.datasets if job.columns else job.outputs


def _job_name(source: LineageSource, page: list[PendingChange], others: set[int], index: int) -> str:
    return "(a process that is not this DAG's)" if index in others else source.job_name(page[index].job)


def _concealed(receipt: Receipt, others: set[int]) -> Receipt:
    """A DAG sends all that its source has pending, and whoever may read the DAG sees the result."""
    refused, skipped = (
        {at: _NOT_SHOWN if at in others else why for at, why in reasons.items()}
        for reasons in (receipt.refused, receipt.skipped)
    )
    stopped = _NOT_SHOWN if others and receipt.stopped else receipt.stopped
    return replace(receipt, refused=refused, skipped=skipped, stopped=stopped)


def _sent(
    pages: Iterator[tuple[list[PendingChange], Callable[[], Receipt]]],
) -> Iterator[tuple[list[PendingChange], Receipt]]:
    """Sends one page at a time, and prepares the next while it waits."""
    sender = ThreadPoolExecutor(1)
    try:
        ready = next(pages, None)
        while ready:
            page, sending = ready[0], sender.submit(ready[1])
            ready = next(pages, None)
            yield page, sending.result()
    finally:
        # After an interrupt, closing the target is what ends a send.
        sender.shutdown(wait=False)
