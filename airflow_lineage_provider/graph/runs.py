"""Works out a job's lineage and its open findings from its runs, in whatever order they arrive."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from airflow_lineage_provider.graph.union import union
from airflow_lineage_provider.model import FindingRecord, Job, Observation, Run, keys

# The events of one run may disagree, as when Spark reports a failure after a COMPLETE. The later of these
# wins.
_STATES = ("running", "skipped", "failed", "success")


@dataclass
class RunHistory:
    """The remembered runs and findings of one job, each by its key."""

    runs: dict[int, Run] = field(default_factory=dict)
    lineage: dict[int, Job] = field(default_factory=dict)
    """What a run read and wrote, for each run that gives the job's lineage or may come to."""
    findings: dict[int, FindingRecord] = field(default_factory=dict)

    def add(self, seen: Observation) -> None:
        run, job, key = seen.run, seen.job, run_key(seen.run)
        old = self.runs.get(key)
        if not run.is_whole and any(each.is_whole and _same_try(each, run) for each in self.runs.values()):
            return  # These are the events of a run that the listener has recorded.
        if old:
            run = max(old, run, key=lambda each: (_STATES.index(each.state), each.at))
            run = replace(run, is_continuous=old.is_continuous or seen.run.is_continuous)
            job = union([self.lineage[key], job]) if key in self.lineage else job
        self.runs[key], self.lineage[key] = run, job
        if run.state != "running" and not (old and old.state != "running"):
            records = (FindingRecord(each, run.at, run.at, map_index=run.map_index) for each in seen.findings)
            for key, record in {finding_key(record): record for record in records}.items():
                self._count(key, record)

    def settle(self, indexes: Iterable[int], keep: int) -> None:
        """Close findings and forget what is old, for these map indexes.

        `keep` is how many runs each keeps.
        """
        live = {self.runs[key].map_index for key in self.current()}
        for index in indexes:
            own = sorted((key for key, run in self.runs.items() if run.map_index == index), key=self._order)
            giving = [key for key in own if self.runs[key].gives_lineage][-1:]
            for key in own[: own.index(giving[0])] if giving else ():
                self.lineage.pop(key, None)
            self._settle_findings(index, [self.runs[key] for key in own], keep)
            for key in set(own[:-keep]) - set(giving):
                del self.runs[key]
                self.lineage.pop(key, None)
        newest = max(
            (run for run in self.runs.values() if run.gives_lineage), key=lambda run: run.order, default=None
        )
        for key, record in self.findings.items():
            if (
                newest
                and not record.closed_at
                and record.last_seen < newest.at
                and _is_gone(record.map_index, newest, live)
            ):
                self.findings[key] = replace(record, closed_at=newest.at)

    def current(self) -> list[int]:
        """The runs that give the job's lineage, oldest first: the newest good one of each map index."""
        good = sorted((key for key in self.lineage if self.runs[key].gives_lineage), key=self._order)
        if not good:
            return []
        newest = self.runs[good[-1]]
        by_index = {self.runs[key].map_index: key for key in good}
        return sorted((key for key in by_index.values() if _adds_to(self.runs[key], newest)), key=self._order)

    def job(self, about: Job) -> Job:
        """The job with the lineage of its current runs. `about` gives its name, DAG and owners."""
        lineage = union([self.lineage[key] for key in self.current()] or [Job(about.name, (), ())])
        said = ("inputs", "outputs", "columns", "dataset_facets", "sql")
        owners = about.owners or lineage.owners
        return replace(about, owners=owners, **{name: getattr(lineage, name) for name in said})

    def _order(self, key: int) -> tuple[datetime, datetime, str]:
        return self.runs[key].order

    def _count(self, key: int, new: FindingRecord) -> None:
        if old := self.findings.get(key):
            latest = new if new.last_seen >= old.last_seen else old
            new = replace(latest, first_seen=min(old.first_seen, new.first_seen), count=old.count + 1)
        self.findings[key] = new

    def _settle_findings(self, index: int, runs: list[Run], keep: int) -> None:
        clean = [run.at for run in runs if run.state == "success" and run.is_checked]
        oldest = min(run.at for run in runs[-keep:]) if len(runs) > keep else None
        for key, record in list(self.findings.items()):
            if record.map_index != index:
                continue
            if oldest and record.last_seen < oldest:
                del self.findings[key]
            elif not record.closed_at:
                closed_at = min((at for at in clean if at > record.last_seen), default=None)
                self.findings[key] = replace(record, closed_at=closed_at)


def run_key(run: Run) -> int:
    # `airflow dags test` uses a run's ID and try again, so a whole run is also told apart by its end.
    return keys.key(
        f"{run.id}\0{run.try_number}\0{run.map_index}\0{run.at.timestamp() if run.is_whole else ''}"
    )


def finding_key(record: FindingRecord) -> int:
    finding = record.finding
    return keys.key(f"{record.map_index}\0{finding.code}\0{finding.dataset!s}")


def _same_try(first: Run, second: Run) -> bool:
    return (first.id, first.try_number, first.map_index) == (second.id, second.try_number, second.map_index)


def _adds_to(run: Run, newest: Run) -> bool:
    """Whether the run of one map index still counts beside the newest run of any."""
    if run.map_index < 0 or newest.map_index < 0:
        return run is newest
    return run.id == newest.id if newest.map_length is None else run.map_index < newest.map_length


def _is_gone(index: int, newest: Run, live: set[int]) -> bool:
    """Whether the task no longer has this map index."""
    if index in live:
        return False
    return (index < 0) != (newest.map_index < 0) or (
        newest.map_length is not None and index >= newest.map_length
    )
