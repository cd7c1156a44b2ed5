"""Compares two versions of a team's jobs: the edges that come and go, and what that breaks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from airflow_lineage_provider.graph.diff import GraphDiff, JobChange
from airflow_lineage_provider.graph.impact import JobIndex
from airflow_lineage_provider.model import ColumnEdge, DatasetId, Job, StandIn, UnreadFile
from airflow_lineage_provider.model.tree import dataset_id, list_at, text_at

Side = Literal["input", "output"]


class Edge(NamedTuple):
    """A job's use of a table, or of one of its columns."""

    job: str
    side: Side
    dataset: DatasetId
    column: str | None


class Break(NamedTuple):
    """A table or a column that is no longer written, and the jobs that still read it."""

    dataset: DatasetId
    column: str | None
    readers: Sequence[Job]
    may_read: Sequence[Job] = ()
    """Those of the readers that read the table, and whose columns are not known."""


@dataclass(frozen=True)
class ChangeReview:
    added: Sequence[Edge]
    removed: Sequence[Edge]
    rewired: Sequence[Edge]
    """Output columns that now come from other columns."""
    breaking: Sequence[Break]
    unknown: Sequence[str]
    """What could not be compared, each as a sentence."""
    unread: Sequence[UnreadFile] = ()
    stand_ins: Mapping[StandIn, int] = field(default_factory=dict)


def review_change(
    before: Iterable[Job], after: Iterable[Job], index: JobIndex, unknown: Sequence[str] = ()
) -> ChangeReview:
    """`index` holds every job that exists after the change. All datasets are given as their nodes."""
    added: list[Edge] = []
    removed: list[Edge] = []
    rewired: list[Edge] = []
    notes = list(unknown)
    for change in GraphDiff.between(before, after).job_changes:
        old, new = _edges(change.before), _edges(change.after)
        hidden = {
            (edge.side, edge.dataset)
            for edge in old.values()
            if edge.column and _lost_columns(change.after, edge)
        }
        notes += [
            f"{change.job.name} no longer says which columns of {dataset} it uses."
            for _, dataset in sorted(hidden)
        ]
        added += [new[key] for key in new.keys() - old.keys()]
        removed += [
            edge for key, edge in old.items() if key not in new and (edge.side, edge.dataset) not in hidden
        ]
        rewired += _rewired(change, {key: edge for key, edge in new.items() if key in old})
    gone = {_key(edge)[1:]: edge for edge in removed if edge.side == "output"}
    breaking = _breaks(_in_order(gone.values()), index)
    return ChangeReview(
        _in_order(added), _in_order(removed), _in_order(rewired), breaking, list(dict.fromkeys(notes))
    )


def columns_of(job: Job, side: Side, dataset: DatasetId) -> dict[str, str]:
    """The columns that the job reads from the dataset or writes to it, by lower-case name.

    Empty if unknown.
    """
    if side == "input":
        names = [edge.source_column for edge in job.columns if edge.source == dataset]
    else:
        names = [edge.target_column for edge in job.columns if edge.target == dataset]
    for said in job.dataset_facets:
        if dataset_id(said) == dataset:
            names += [text_at(column, "name") for column in list_at(said, "facets", "schema", "fields")]
    return {name.lower(): name for name in names if name}


def _edges(job: Job | None) -> dict[tuple[Side, DatasetId, str], Edge]:
    if job is None:
        return {}
    sides: dict[Side, tuple[DatasetId, ...]] = {"input": job.inputs, "output": job.outputs}
    edges = (
        Edge(job.name, side, dataset, column)
        for side, datasets in sides.items()
        for dataset in datasets
        for column in (None, *columns_of(job, side, dataset).values())
    )
    return {_key(edge): edge for edge in edges}


def _key(edge: Edge) -> tuple[Side, DatasetId, str]:
    return edge.side, edge.dataset, (edge.column or "").lower()


def _in_order(edges: Iterable[Edge]) -> list[Edge]:
    return sorted(edges, key=lambda edge: (edge.job, _key(edge)))


def _lost_columns(job: Job | None, edge: Edge) -> bool:
    """Whether the job still uses the dataset, but with columns that are no longer known."""
    if job is None or edge.dataset not in (job.inputs if edge.side == "input" else job.outputs):
        return False
    return not columns_of(job, edge.side, edge.dataset)


def _rewired(change: JobChange, kept: Mapping[tuple[Side, DatasetId, str], Edge]) -> Collection[Edge]:
    moved = (fact.value for fact, fate in change.facts().items() if fate != "kept")
    keys = {
        ("output", each.target, each.target_column.lower()) for each in moved if isinstance(each, ColumnEdge)
    }
    return [edge for key, edge in kept.items() if edge.column and key in keys]


def _breaks(gone: Sequence[Edge], index: JobIndex) -> list[Break]:
    datasets = list({edge.dataset for edge in gone})
    writers, readers = index.users(datasets, "upstream"), index.users(datasets, "downstream")
    breaks = []
    for _, _, dataset, column in gone:
        writing, reading = (
            writers.get(dataset, ()),
            sorted(readers.get(dataset, ()), key=lambda job: job.name),
        )
        if column is None and not writing:
            breaks.append(Break(dataset, None, reading))
        elif column and writing and not any(_may_use(job, "output", dataset, column) for job in writing):
            reading = [job for job in reading if _may_use(job, "input", dataset, column)]
            breaks.append(
                Break(
                    dataset,
                    column,
                    reading,
                    [job for job in reading if column.lower() not in columns_of(job, "input", dataset)],
                )
            )
    return [each for each in breaks if each.readers]


def _may_use(job: Job, side: Side, dataset: DatasetId, column: str) -> bool:
    known = columns_of(job, side, dataset)
    return not known or job.has_column_gaps or column.lower() in known
