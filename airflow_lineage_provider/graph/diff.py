"""What differs between two states of a graph."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from msgspec import Struct

from airflow_lineage_provider.model import ColumnEdge, DatasetDetails, DatasetId, Job

Outcome = Literal["created", "restored", "updated", "unchanged", "deprecated"]

# Datasets come before their jobs, so nobody knows yet which of them the kept changes will use.
_DETAILS_PER_CHANGE = 20


class Fact(NamedTuple):
    """One thing that a job says."""

    kind: Literal["input", "output", "description", "sql", "column"]
    value: DatasetId | ColumnEdge | str


class JobChange(Struct, frozen=True):
    outcome: Outcome
    before: Job | None
    after: Job | None

    @property
    def job(self) -> Job:
        job = self.after or self.before
        assert job
        return job

    def facts(self) -> dict[Fact, Literal["added", "removed", "kept"]]:
        """Everything that either version of the job says, and what became of it."""
        before, after = _facts(self.before), _facts(self.after)
        return {
            fact: "added" if fact not in before else "kept" if fact in after else "removed"
            for fact in before | after
        }


class DatasetChange(Struct, frozen=True):
    outcome: Outcome
    dataset: DatasetId


@dataclass
class GraphDiff:
    """Exact counts, and the changes themselves up to `limit` of each outcome."""

    limit: int = 1000
    jobs: Counter[Outcome] = field(default_factory=Counter)
    datasets: Counter[Outcome] = field(default_factory=Counter)
    job_changes: list[JobChange] = field(default_factory=list)
    dataset_changes: list[DatasetChange] = field(default_factory=list)
    unwritten_details: dict[DatasetId, DatasetDetails] = field(default_factory=dict)
    """What a dry run would have stored about datasets, crawled ones too, which are no change."""

    @classmethod
    def between(cls, before: Iterable[Job], after: Iterable[Job]) -> Self:
        """Every change from one set of jobs to another."""
        old, new = {job.id: job for job in before}, {job.id: job for job in after}
        changes = cls(limit=len(old) + len(new))
        for job in old | new:
            if old.get(job) == new.get(job):
                changes.jobs["unchanged"] += 1
            else:
                changes.add_job(old.get(job), new.get(job))
        return changes

    def add_job(self, before: Job | None, after: Job | None, *, restored: bool = False) -> None:
        """Note a job that is new, has changed or has gone."""
        outcome: Outcome = (
            "deprecated" if not after else "updated" if before else "restored" if restored else "created"
        )
        self.jobs[outcome] += 1
        if self.jobs[outcome] <= self.limit:
            self.job_changes.append(JobChange(outcome, before, after))

    def add_dataset(self, outcome: Outcome, dataset: DatasetId) -> None:
        self.datasets[outcome] += 1
        if self.datasets[outcome] <= self.limit:
            self.dataset_changes.append(DatasetChange(outcome, dataset))

    def add_unwritten(self, dataset: DatasetId, details: DatasetDetails) -> None:
        if len(self.unwritten_details) < _DETAILS_PER_CHANGE * self.limit:
            self.unwritten_details[dataset] = details


def _facts(job: Job | None) -> dict[Fact, None]:
    if job is None:
        return {}
    return dict.fromkeys(
        [
            *(Fact("input", dataset) for dataset in job.inputs),
            *(Fact("output", dataset) for dataset in job.outputs),
            *([Fact("description", job.description)] if job.description else []),
            *([Fact("sql", job.sql)] if job.sql else []),
            *(Fact("column", edge) for edge in job.columns),
        ]
    )
