"""Works out a job's lineage and its open findings from its runs, in whatever order they arrive."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from more_itertools import map_reduce, unique_everseen
from msgspec.structs import replace

from airflow_lineage_provider.graph.current import rounds, side_by_side, unreplaced, work
from airflow_lineage_provider.graph.union import union
from airflow_lineage_provider.model import FindingRecord, Job, Observation, Run, keys
from airflow_lineage_provider.model.job import LINEAGE_FIELDS
from airflow_lineage_provider.model.tree import dataset_id

# The events of one run may disagree, as when Spark reports a failure after a COMPLETE. The last of these
# wins.
_STATES = ("running", "skipped", "success", "failed")
# A producer that gives its local time with no zone is ahead by less than this.
_CLOCK_SKEW = timedelta(days=1)


@dataclass
class RunHistory:
    """The remembered runs and findings of one job, each by its key."""

    runs: dict[int, Run] = field(default_factory=dict)
    lineage: dict[int, Job] = field(default_factory=dict)
    """What a run read and wrote, for each run that gives the job's lineage or may come to."""
    findings: dict[int, FindingRecord] = field(default_factory=dict)

    def record(self, observations: Sequence[Observation], keep: int) -> None:
        """Take in runs or their events, close findings, and forget all but `keep` runs of each map index."""
        runs = map_reduce(self.runs, lambda key: self.runs[key].map_index)
        findings = map_reduce(self.findings, lambda key: self.findings[key].map_index)
        for index, some in map_reduce(observations, lambda seen: seen.run.map_index).items():
            # Each index is worked on alone, so that its cost does not grow with the others.
            own = RunHistory(
                {key: self.runs.pop(key) for key in runs.get(index, ())},
                {key: self.lineage.pop(key) for key in runs.get(index, ()) if key in self.lineage},
                {key: self.findings.pop(key) for key in findings.get(index, ())},
            )
            own._record_index(some, keep)
            self.runs |= own.runs
            self.lineage |= own.lineage
            self.findings |= own.findings
        if self.findings and (current := [self.runs[key] for key in self.current()]):
            newest, live = current[-1], {run.map_index for run in current}
            for key, record in self.findings.items():
                if (
                    not record.closed_at
                    and record.last_seen < newest.at
                    and _is_gone(record.map_index, newest, live)
                ):
                    self.findings[key] = replace(record, closed_at=newest.at)

    def current(self) -> list[int]:
        """The runs that give the job's lineage, oldest first."""
        if not (newest := self.newest()):
            return []
        live = {self.runs[key].map_index for key in self.lineage if _adds_to(self.runs[key], newest)}
        indexes = map_reduce(self.runs, lambda key: self.runs[key].map_index)
        found = (key for index in live for key in unreplaced(indexes[index], self.runs, self.lineage))
        return sorted(found, key=lambda key: (self.runs[key].order, self.runs[key].map_index))

    def newest(self) -> Run | None:
        """The newest good run. It decides which map indexes the task has."""
        good = (self.runs[key] for key in self.lineage if self.runs[key].gives_lineage)
        return max(good, key=lambda run: (run.order, run.map_index), default=None)

    def after(self, observations: Sequence[Observation], keep: int) -> "RunHistory":
        later = RunHistory(dict(self.runs), dict(self.lineage), dict(self.findings))
        later.record(observations, keep)
        return later

    def job(self, about: Job) -> Job:
        """The job with the lineage of its current runs. `about` gives its name, DAG and owners."""
        lineage = side_by_side([self.lineage[key] for key in self.current()] or [Job(about.name, (), ())])
        owners = about.owners or lineage.owners
        return replace(about, owners=owners, **{name: getattr(lineage, name) for name in LINEAGE_FIELDS})

    def _record_index(self, observations: Sequence[Observation], keep: int) -> None:
        """For a history that holds one map index, as do the methods below."""
        self.runs = {key: in_time(run) for key, run in self.runs.items()}
        kept = sorted(run.at for run in self.runs.values())[-keep:]
        whole = {_try(run) for run in self.runs.values() if run.is_whole}
        # The listener has recorded some runs itself.
        new = (seen for seen in observations if seen.run.is_whole or _try(seen.run) not in whole)
        for key, events in map_reduce(new, lambda seen: run_key(seen.run)).items():
            # A run older than all that are kept may have been counted.
            if len(kept) == keep and key not in self.runs and all(seen.run.at < kept[0] for seen in events):
                self._add(key, [replace(seen, findings=()) for seen in events])
            else:
                self._add(key, events)
        self._settle(keep)

    def _add(self, key: int, events: Sequence[Observation]) -> None:
        """Add up the events of one run at once, since each sum costs as much as all that it has named."""
        old = self.runs.get(key)
        events = [replace(seen, run=in_time(seen.run, old)) for seen in events]
        known = [Observation(self.lineage.get(key, events[0].job), old)] if old else []
        said = sorted([*known, *events], key=lambda seen: seen.run.at)
        run = replace(
            max((seen.run for seen in said), key=lambda each: (_STATES.index(each.state), each.at)),
            is_continuous=any(seen.run.is_continuous for seen in said),
            is_provisional=any(seen.run.is_provisional for seen in said),
            parent=max(seen.run.parent for seen in said),
            started_by=max(seen.run.started_by for seen in said),
            repeats_since=min(filter(None, (seen.run.repeats_since for seen in said)), default=None),
        )
        counted = set(old.finding_keys if old else ())
        for seen in events:
            for finding in seen.findings:
                new = FindingRecord(finding, seen.run.at, seen.run.at, map_index=run.map_index)
                self._note(finding_key(new), new, is_counted=finding_key(new) in counted)
                counted.add(finding_key(new))
        # What any event of a run showed, the whole run has had.
        for each in filter(self.findings.__contains__, counted):
            record = self.findings[each]
            self.findings[each] = replace(record, last_seen=max(record.last_seen, run.at), closed_at=None)
        jobs = [seen.job for seen in said]
        self.lineage[key] = jobs[0] if len(jobs) == 1 else (_latest if run.is_continuous else union)(jobs)
        self.runs[key] = replace(run, finding_keys=tuple(sorted(counted)))

    def _note(self, key: int, new: FindingRecord, *, is_counted: bool) -> None:
        if old := self.findings.get(key):
            latest = new if new.last_seen >= old.last_seen else old
            new = replace(
                latest, first_seen=min(old.first_seen, new.first_seen), count=old.count + (not is_counted)
            )
        self.findings[key] = new

    def _settle(self, keep: int) -> None:
        runs, lineage = self.runs, self.lineage
        ordered = rounds(runs, runs)
        good = {
            key: work(runs[key], lineage[key])
            for own in ordered
            for key in own
            if key in lineage and runs[key].gives_lineage
        }
        is_open = {key for key, run in runs.items() if run.state == "running" and not run.is_continuous}
        lasting = set(unreplaced(good, runs, lineage))
        recent = sorted(runs, key=lambda key: (runs[key].at, runs[key].order))[-keep:]
        # A later event may yet say that a round has failed in part, and then earlier rounds count again.
        needed = {*lasting, *recent}
        for own in ordered[:keep]:
            needed.update(unique_everseen(own, lambda key: key if key in is_open else good.get(key)))
        self._settle_findings(runs[recent[0]].at if len(runs) > keep else None)
        is_final = all(runs[key].is_whole for key in good)
        self.runs = {key: run for key, run in runs.items() if key in needed}
        # Where the number of indexes is unknown, even a failed run shows that its index is still there.
        shown = {key for key in needed - good.keys() if runs[key].map_index >= 0 and not runs[key].map_length}
        wanted = needed & (is_open | shown | (lasting if is_final else good.keys()))
        self.lineage = {key: job for key, job in lineage.items() if key in wanted}
        # Of a run that two newer ones repeat, the datasets are enough.
        for same in map_reduce(filter(wanted.__contains__, good), good.__getitem__).values():
            for key in same[2:]:
                job = lineage[key]
                self.lineage[key] = replace(job, columns=(), dataset_facets=(), sql=None, description=None)

    def _settle_findings(self, oldest: datetime | None) -> None:
        clean = sorted(run.at for run in self.runs.values() if run.state == "success" and run.is_checked)
        current = unreplaced(self.runs, self.runs, self.lineage) if self.findings else ()
        live = {finding for key in current for finding in self.runs[key].finding_keys}
        for key, record in list(self.findings.items()):
            if key in live:
                self.findings[key] = replace(record, closed_at=None)
            elif oldest and record.last_seen < oldest:
                del self.findings[key]
            elif not record.closed_at and (later := bisect_right(clean, record.last_seen)) < len(clean):
                self.findings[key] = replace(record, closed_at=clean[later])


def in_time(run: Run, known: Run | None = None) -> Run:
    """A time in the future would outrank every later run, so it becomes the time when it was first heard."""
    if run.at <= (now := datetime.now(UTC)) + _CLOCK_SKEW:
        return run
    return replace(run, at=known.at if known and known.is_provisional else now, is_provisional=True)


def without_lineage(job: Job) -> Job:
    return RunHistory().job(job)


def disturbed(before: Run | None, after: Run | None) -> range:
    """The map indexes that may start or cease to count when a job's newest good run changes."""
    if before is None or before == after:
        return range(0)
    if after and after.order >= before.order and (before.map_index < 0) == (after.map_index < 0):
        lengths = before.map_length, after.map_length
        if after.map_index < 0 or (lengths == (None, None) and before.id == after.id):
            return range(0)
        if lengths[0] is not None and lengths[1] is not None:
            return range(*sorted((lengths[0], lengths[1])))
    return range(-1, 2**31 - 1)


def first_gone(newest: Run) -> int | None:
    """The lowest map index that the task no longer has, where that is known."""
    return 0 if newest.map_index < 0 else newest.map_length


def run_key(run: Run) -> int:
    # `airflow dags test` uses a run's ID and try again, so a whole run is also told apart by its end.
    return keys.key(
        f"{run.id}\0{run.try_number}\0{run.map_index}\0{run.at.timestamp() if run.is_whole else ''}"
    )


def finding_key(record: FindingRecord) -> int:
    finding = record.finding
    return keys.key(f"{record.map_index}\0{finding.code}\0{finding.dataset!s}")


def _try(run: Run) -> tuple[str, int]:
    return run.id, run.try_number


def _latest(jobs: Sequence[Job]) -> Job:
    """A stream names what it reads and writes now.

    Adding up every file that it ever wrote would have no end.
    """
    inputs = next((job.inputs for job in reversed(jobs) if job.inputs), ())
    outputs = next((job.outputs for job in reversed(jobs) if job.outputs), ())
    both, read, written = union(jobs), set(inputs), set(outputs)
    used = read | written
    return replace(
        both,
        inputs=inputs,
        outputs=outputs,
        columns=tuple(edge for edge in both.columns if edge.source in read and edge.target in written),
        dataset_facets=tuple(said for said in both.dataset_facets if dataset_id(said) in used),
    )


def _adds_to(run: Run, newest: Run) -> bool:
    """Whether the run shows that its map index still counts beside the newest run of any."""
    if run.map_index < 0 or newest.map_index < 0:
        return run.map_index == newest.map_index
    return run.id == newest.id if newest.map_length is None else run.map_index < newest.map_length


def _is_gone(index: int, newest: Run, live: set[int]) -> bool:
    """Whether the task no longer has this map index."""
    if index in live:
        return False
    return (index < 0) != (newest.map_index < 0) or (
        newest.map_length is not None and index >= newest.map_length
    )
