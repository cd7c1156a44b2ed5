"""Keeps the edges that each job of a file of events has now, and drops those that a later run was without."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from airflow_lineage_provider.check.collector import CollectedDataset
from airflow_lineage_provider.model import JobId, Json
from airflow_lineage_provider.model.tree import text_at

Edge = tuple[CollectedDataset, bool]
"""A dataset, and whether the job writes it."""

_RUNS_HELD = 200


@dataclass
class _Run:
    at: float
    edges: set[Edge] = field(default_factory=set)
    ended: set[str] = field(default_factory=set)


class CurrentEdges:
    """A job has the edges of its newest run that completed, and of any run after that one.

    The events of a run add up, in whatever order they come, and so do the indexes of a mapped task.
    """

    def __init__(self) -> None:
        self._runs: defaultdict[JobId, dict[str, _Run]] = defaultdict(dict)

    def saw(self, job: JobId, event: Json, edges: list[Edge]) -> None:
        runs, time = self._runs[job], text_at(event, "eventTime")
        name = text_at(event, "run", "facets", "airflow", "dagRun", "run_id") or text_at(
            event, "run", "runId"
        )
        at = _seconds(time)
        run = runs.setdefault(name or time, _Run(at))
        run.at = max(run.at, at)
        run.edges.update(edges)
        # An event with no run states the job's lineage whole.
        kind = "COMPLETE" if event.get("run") is None else text_at(event, "eventType").upper()
        if kind in ("COMPLETE", "FAIL", "ABORT"):
            run.ended.add(kind)
            if len(runs) % _RUNS_HELD == 0:
                since = _newest_complete(runs)
                self._runs[job] = {
                    key: each for key, each in runs.items() if each.at >= since or not each.ended
                }

    def connect(self) -> None:
        """Name each job among the readers and writers of its datasets."""
        for job, runs in self._runs.items():
            since = _newest_complete(runs)
            for run in runs.values():
                for dataset, is_output in run.edges if run.at >= since else ():
                    (dataset.writers if is_output else dataset.readers).add(job)


def _newest_complete(runs: dict[str, _Run]) -> float:
    return max((run.at for run in runs.values() if run.ended == {"COMPLETE"}), default=float("-inf"))


def _seconds(time: str) -> float:
    """Events that have no time count as of one moment, so none of them replaces another."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(time)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return float("-inf")
