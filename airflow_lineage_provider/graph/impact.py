"""Finds everything that a table or a column affects, or that affects it. It is never cut off."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Protocol

from more_itertools import map_reduce

from airflow_lineage_provider.graph.dbt_tasks import is_model, runs_dbt, without_models
from airflow_lineage_provider.graph.graph import DIRECTIONS, Direction
from airflow_lineage_provider.model import DatasetId, Job, JobId, Read
from airflow_lineage_provider.model.job import EVERY_COLUMN


class JobIndex(Protocol):
    """Jobs by the datasets that they use."""

    def users(self, nodes: Sequence[DatasetId], direction: Direction) -> Mapping[DatasetId, Sequence[Job]]:
        """The jobs that read each node (downstream) or write it (upstream). Their datasets are nodes."""


@dataclass
class Reach:
    """How much of a dataset is affected."""

    depth: int
    columns: dict[str, str] = field(default_factory=dict)
    """By lower-case name, since producers disagree on case."""
    rows: bool = False
    """The column decides which rows it has, so all of it is affected."""
    table_level: bool = False
    """On the way here only table lineage is known, so any column may be affected."""

    def gain(self, other: "Reach") -> bool:
        """Add what another path reaches, and return whether any of it is new."""
        before = len(self.columns), self.rows, self.table_level
        self.columns = other.columns | self.columns
        self.rows |= other.rows
        self.table_level |= other.table_level
        return before != (len(self.columns), self.rows, self.table_level)


@dataclass(frozen=True)
class Impact:
    dataset: DatasetId
    column: str | None
    direction: Direction
    datasets: dict[DatasetId, Reach]
    jobs: list[tuple[Job, int]]
    """Each with its depth, nearest first."""
    is_column_known: bool
    """False if no job next to the dataset names the column, as when it is mistyped."""
    close_column: str | None
    """For a column that is not known, the known one that looks most like it."""
    unknown: Sequence[str] = ()
    """Why the answer may be incomplete, each as a sentence."""
    unseen_tasks: int = 0
    """How many tasks may use datasets that are not known."""


def find_impact(index: JobIndex, dataset: DatasetId, column: str | None, direction: Direction) -> Impact:
    start = Reach(0, {column.lower(): column}) if column else Reach(0, table_level=True)
    reached, frontier, depth = {dataset: start}, [dataset], 0
    jobs: dict[JobId, tuple[Job, int]] = {}
    steps = _Steps(index, direction)
    while frontier:
        depth += 1
        grown: dict[DatasetId, None] = {}
        for job, is_hit, beyond in steps.beyond({node: reached[node] for node in frontier}, depth):
            if is_hit:
                jobs.setdefault(job.id, (job, depth))
            for other, reach in beyond.items():
                if reached.setdefault(other, reach) is reach or reached[other].gain(reach):
                    grown[other] = None
        frontier = list(grown)
    del reached[dataset]
    nearest_first = sorted(jobs.values(), key=lambda each: (each[1], each[0].name))
    named = _named_columns(index, dataset) if column else {}
    if not column or column.lower() in named:
        return Impact(dataset, column, direction, reached, nearest_first, True, None)
    close = next((named[name] for name in get_close_matches(column.lower(), named, 1)), None)
    return Impact(dataset, column, direction, reached, nearest_first, False, close)


class _Steps:
    """A task that runs dbt is affected with any of its models, and does not join their tables."""

    def __init__(self, index: JobIndex, direction: Direction) -> None:
        self._index, self._direction = index, direction
        self._own_parts: dict[JobId, Job] = {}
        self._reads: dict[JobId, Mapping[DatasetId, list[Read]]] = {}
        """Of those parts. One task may test thousands of tables."""

    def beyond(
        self, nodes: Mapping[DatasetId, Reach], depth: int
    ) -> Iterator[tuple[Job, bool, dict[DatasetId, Reach]]]:
        built, is_down = list[DatasetId](), self._direction == "downstream"
        users = self._index.users(list(nodes), self._direction)
        self._tasks_among(users)
        for node, jobs in users.items():
            for job in jobs:
                own = self._own_parts[job.id] if runs_dbt(job) else job
                if is_down or own is job or node in own.outputs:
                    reads = job.reads if own is job else self._reads[job.id].get(node, ())
                    is_hit, found = _through(
                        own if is_down else job, reads, node, nodes[node], is_down, depth
                    )
                    built += job.outputs if is_hit and is_model(job) else ()
                    yield job, is_hit, found
        for task in self._tasks_among(self._writers(built)):
            others = self._own_parts[task.id].outputs if is_down else ()
            yield task, True, {each: Reach(depth, table_level=True) for each in others}

    def _tasks_among(self, users: Mapping[DatasetId, Sequence[Job]]) -> Iterable[Job]:
        """The tasks that run dbt. One look-up finds the own parts of all."""
        tasks = {job.id: job for jobs in users.values() for job in jobs if runs_dbt(job)}
        new = [task for key, task in tasks.items() if key not in self._own_parts]
        writers = self._writers([each for task in new for each in task.outputs])
        for task in new:
            models = [job for each in task.outputs for job in writers.get(each, ()) if is_model(job)]
            self._own_parts[task.id] = without_models(task, models)
            self._reads[task.id] = map_reduce(task.reads, lambda each: each.dataset)
        return tasks.values()

    def _writers(self, datasets: Sequence[DatasetId]) -> Mapping[DatasetId, Sequence[Job]]:
        return self._index.users(datasets, "upstream") if datasets else {}


def _through(
    job: Job, reads: Sequence[Read], node: DatasetId, reach: Reach, is_down: bool, depth: int
) -> tuple[bool, dict[DatasetId, Reach]]:
    """Whether the job is affected, and what of each dataset on its other side."""
    reads = [each for each in reads if each.dataset == node] if is_down else []
    if not is_down and not job.inputs and job.kinds.get(node, "fills") not in ("fills", "changes"):
        return False, {}
    if is_down and (reads or node not in job.inputs):
        used = {name.lower() for each in reads for name in each.columns}
        is_whole = reach.table_level or reach.rows or EVERY_COLUMN in used
        if not (reads and is_whole) and used.isdisjoint(reach.columns):
            # It fails if a column that it sets is gone, but what it writes does not depend on the column.
            own_writes = (each for each in job.writes if each.dataset == node and each.kind == "changes")
            changed = {name.lower() for each in own_writes for name in each.columns}
            return bool(changed) and (reach.table_level or not changed.isdisjoint(reach.columns)), {}
    others = job.beyond([node], is_down)
    own = [] if reach.table_level else [e for e in job.columns if (e.source if is_down else e.target) == node]
    if not own or job.has_column_gaps:
        return True, {other: Reach(depth, table_level=True) for other in others}

    # A job may know the columns of some of its datasets and not of others.
    described = {edge.target if is_down else edge.source for edge in job.columns}
    beyond = {other: Reach(depth, table_level=True) for other in others if other not in described}
    for edge in own:
        ends = (edge.source, edge.source_column), (edge.target, edge.target_column)
        (_, near), (other, far) = ends if is_down else ends[::-1]
        # Upstream, an edge with no near column chooses the rows, and so affects every column.
        if reach.rows or not near or near.lower() in reach.columns:
            found = beyond.setdefault(other, Reach(depth))
            found.rows |= not far or (is_down and reach.rows)
            if far:
                found.columns.setdefault(far.lower(), far)
    # A count depends on the rows of a table, and on none of its columns. DISTINCT depends on all that it has.
    if reads and (reach.rows or any(each.merges_rows for each in reads)):
        for other in others:
            beyond.setdefault(other, Reach(depth)).rows = True
    # A job that writes the table may set the column from no other, as it does a constant.
    return bool(beyond or reads) or not is_down, beyond


def _named_columns(index: JobIndex, dataset: DatasetId) -> dict[str, str]:
    """The dataset's columns in the lineage of the jobs next to it, by lower-case name."""
    return {
        column.lower(): column
        for side in DIRECTIONS
        for job in index.users([dataset], side).get(dataset, ())
        for table, column in (
            *((edge.source, edge.source_column) for edge in job.columns),
            *((edge.target, edge.target_column) for edge in job.columns),
            *((read.dataset, name) for read in job.reads for name in read.columns),
            *((write.dataset, name) for write in job.writes for name in write.columns),
        )
        if table == dataset and column not in ("", EVERY_COLUMN)
    }
