"""Finds the datasets that each job of a file of events has now, by the rule that the catalog follows."""

from collections import defaultdict
from contextlib import suppress

from msgspec.structs import replace

from airflow_lineage_provider.check.collector import CollectedDataset
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.events.reader import read_run
from airflow_lineage_provider.graph.runs import RunHistory
from airflow_lineage_provider.model import Job, JobId, Json, Observation
from airflow_lineage_provider.model.tree import dataset_id

_RUNS_HELD = 500


class CurrentEdges:
    """A job that never ran well has all that it named, since a check is also for a run that only began."""

    def __init__(self) -> None:
        self._named: defaultdict[JobId, set[tuple[CollectedDataset, bool]]] = defaultdict(set)
        self._waiting: defaultdict[JobId, list[Observation]] = defaultdict(list)
        self._histories: defaultdict[JobId, RunHistory] = defaultdict(RunHistory)

    def saw(self, job: Job, event: Json, edges: list[tuple[CollectedDataset, bool]]) -> None:
        """An edge is a dataset, and whether the job writes it."""
        self._named[job.id].update(edges)
        inputs, outputs = (
            tuple(dataset_id(each.dataset) for each, is_output in edges if is_output is side)
            for side in (False, True)
        )
        job, waiting = replace(job, inputs=inputs, outputs=outputs), self._waiting[job.id]
        with suppress(LineageError):
            waiting.append(Observation(job, read_run(event, job)))
        if len(waiting) == _RUNS_HELD:
            self._histories[job.id].record(self._waiting.pop(job.id), _RUNS_HELD)

    def connect(self) -> None:
        """Name each job among the readers and writers of its datasets."""
        for job, named in self._named.items():
            history = self._histories.pop(job, RunHistory())
            history.record(self._waiting.pop(job, []), _RUNS_HELD)
            runs = [history.lineage[key] for key in history.current()]
            current = {(name, False) for run in runs for name in run.inputs}
            current |= {(name, True) for run in runs for name in run.outputs}
            for each, is_output in named:
                if not runs or (dataset_id(each.dataset), is_output) in current:
                    (each.writers if is_output else each.readers).add(job)
