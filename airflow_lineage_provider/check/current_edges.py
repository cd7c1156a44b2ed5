"""Finds the datasets that each job of a file of events has now, by the rule that the catalog follows."""

from collections import defaultdict
from contextlib import suppress

from msgspec.structs import replace

from airflow_lineage_provider.check.collector import CollectedDataset
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.events.reader import read_run
from airflow_lineage_provider.graph.runs import RunHistory
from airflow_lineage_provider.model import DatasetId, Job, JobId, Json, Observation

_RUNS_HELD = 500


class CurrentEdges:
    """A job that never ran well has all that it named, since a check is also for a run that only began."""

    def __init__(self) -> None:
        self._named: defaultdict[JobId, set[tuple[CollectedDataset, bool]]] = defaultdict(set)
        self._waiting: defaultdict[JobId, list[Observation]] = defaultdict(list)
        self._histories: defaultdict[JobId, RunHistory] = defaultdict(RunHistory)

    def saw(self, job: Job, event: Json, edges: list[tuple[CollectedDataset, bool]]) -> None:
        """An edge is a dataset, and whether the job writes it."""
        inputs = tuple([each.id for each, is_output in edges if not is_output])
        outputs = tuple([each.id for each, is_output in edges if is_output])
        self._named[key := job.id].update(edges)
        job, waiting = replace(job, inputs=inputs, outputs=outputs), self._waiting[key]
        with suppress(LineageError):
            waiting.append(Observation(job, read_run(event, job)))
        if len(waiting) == _RUNS_HELD:
            self._histories[key].record(self._waiting.pop(key), _RUNS_HELD)

    def connect(self) -> None:
        """Name each job among the readers and writers of its datasets."""
        for job, named in self._named.items():
            current = self._current(job, {(each.id, is_output) for each, is_output in named})
            for each, is_output in named:
                if (each.id, is_output) in current:
                    (each.writers if is_output else each.readers).add(job)

    def _current(self, job: JobId, named: set[tuple[DatasetId, bool]]) -> set[tuple[DatasetId, bool]]:
        waiting = self._waiting.pop(job, [])
        said = {seen.job for seen in waiting}
        # Where every event names all the datasets, it does not matter which runs count.
        if job not in self._histories and all(_edges(each) == named for each in said):
            return named
        history = self._histories.pop(job, RunHistory())
        history.record(waiting, _RUNS_HELD)
        runs = [history.lineage[key] for key in history.current()]
        return {edge for run in runs for edge in _edges(run)} if runs else named


def _edges(job: Job) -> set[tuple[DatasetId, bool]]:
    return {(name, False) for name in job.inputs} | {(name, True) for name in job.outputs}
