"""Compares two versions of a team's jobs: the edges that come and go, and what that breaks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from airflow_lineage_provider.graph.breaks import Break, Order, Table, find_breaks
from airflow_lineage_provider.graph.edges import Edge, compare_edges, in_order
from airflow_lineage_provider.graph.graph import DIRECTIONS
from airflow_lineage_provider.graph.impact import JobIndex
from airflow_lineage_provider.graph.usage import Usage
from airflow_lineage_provider.model import DatasetId, Job, JobId, StandIn, UnreadFile
from airflow_lineage_provider.model.task import ASSETS


class Version(NamedTuple):
    """The jobs of a team's files, with each dataset as its node."""

    jobs: Sequence[Job]
    order: Order


@dataclass(frozen=True)
class ChangeReview:
    added: Sequence[Edge]
    removed: Sequence[Edge]
    rewired: Sequence[Edge]
    """Output columns that now come from other columns."""
    breaking: Sequence[Break]
    unknown: Sequence[str]
    """What could not be compared, each as a sentence that names its job."""
    unread: Sequence[UnreadFile] = ()
    stand_ins: Mapping[StandIn, int] = field(default_factory=dict)


def review_change(
    before: Version,
    after: Version,
    index: JobIndex,
    unknown: Sequence[str] = (),
    is_crawled: Callable[[DatasetId], bool | None] = lambda dataset: None,
) -> ChangeReview:
    """`index` has the jobs outside the files. `is_crawled` gives None where no crawl can tell."""
    was, now = ({job.id: Usage(job) for job in side.jobs} for side in (before, after))
    added, removed, rewired = list[Edge](), list[Edge](), list[Edge]()
    doubts, reordered = dict[JobId, list[str]](), before.order.changed_dags(after.order)
    touched = {dataset for each in now.values() if each.job.dag in reordered for dataset in each.writes}
    for job in was | now:
        first, second = was.get(job), now.get(job)
        if first and second and first.job == second.job:
            continue
        touched.update(dataset for each in (first, second) if each for dataset in (*each.reads, *each.writes))
        change = compare_edges(first, second)
        added += change.added
        removed += change.removed
        rewired += change.rewired
        doubts[job] = change.unknown
    datasets = sorted(touched)
    outside: dict[JobId, Job] = {
        job.id: job for side in DIRECTIONS for jobs in index.users(datasets, side).values() for job in jobs
    }
    others = [Usage(job) for job in outside.values() if job.id not in was and job.id not in now]
    tables = (
        _tables(datasets, [*side.values(), *others], own.order) for side, own in ((was, before), (now, after))
    )
    pairs = list(zip(*tables, strict=True))
    left = {
        each.job.id
        for one, _ in pairs
        for each in one.users
        if one.definers and one.dataset in each.writes
        if each.job.id in now and one.dataset not in now[each.job.id].writes
    }
    breaking = [each for one, other in pairs for each in _breaks(one, other, is_crawled, left)]
    # A DAG that is listed for a table need not be listed again for that table's Asset.
    told = {job.id for each in breaking if each.dataset.namespace != ASSETS for job in each.readers}
    breaking = [
        each
        for each in breaking
        if each.dataset.namespace != ASSETS or any(job.id not in told for job in each.readers)
    ]
    # A break says better why a job cannot be traced.
    broken = {job.id for each in breaking for job in each.readers if job.id not in each.may_read}
    notes = [*unknown, *(note for job, own in doubts.items() if job not in broken for note in own)]
    return ChangeReview(
        in_order(added), in_order(removed), in_order(rewired), breaking, list(dict.fromkeys(notes))
    )


def _tables(datasets: Collection[DatasetId], jobs: Iterable[Usage], order: Order) -> list[Table]:
    users = defaultdict(list)
    for each in jobs:
        for dataset in each.reads.keys() | each.writes.keys():
            users[dataset].append(each)
    return [Table(dataset, users[dataset], order) for dataset in datasets]


def _breaks(
    old: Table, new: Table, is_crawled: Callable[[DatasetId], bool | None], left: Collection[JobId]
) -> list[Break]:
    """The jobs in `left` no longer write a table that a task creates. Their new one needs creating too."""
    failing = [each for each in new.needing_it() if each.job.reads or each.job.writes]
    if failing and not old.users and not new.makers and not (found := is_crawled(new.dataset)):
        moved = [each for each in failing if each.job.id in left and new.dataset in each.writes]
        if failing := moved if found is None else failing:
            return [new.broken("", None, failing, "undefined")]
    return find_breaks(old, new)
