"""Records what runs were seen to do. Observed lineage is never queued: its producer has sent it already."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from more_itertools import chunked
from sqlalchemy import or_, select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import Database, among, to_json
from airflow_lineage_provider.catalog.lineage.job_writer import JobWriter
from airflow_lineage_provider.graph import Outcome
from airflow_lineage_provider.graph.runs import RunHistory
from airflow_lineage_provider.model import Job, Observation, Run, keys

# Each job of a batch takes one of PostgreSQL's locks.
_BATCH = 500
_DAY = 86_400_000

_jobs, _runs, _findings = tables.jobs.c, tables.runs.c, tables.findings.c


@dataclass(frozen=True)
class Retention:
    runs: int = 20
    """How many runs are kept for each job and map index."""
    days: int = 400
    """A job that has not been recorded for so long is forgotten."""


class ObservedJobs:
    """Each job's rows are its own, so writers of different jobs never wait for each other on PostgreSQL."""

    def __init__(self, database: Database, writer: JobWriter) -> None:
        self._database, self._writer = database, writer

    def record(
        self, observations: Iterable[Observation], retention: Retention | None = None
    ) -> dict[int, Outcome]:
        """Store the runs, a batch at a time. Returns what became of each job, by its key."""
        retention = retention or Retention()
        outcomes: dict[int, Outcome] = {}
        for batch in chunked(observations, _BATCH):
            by_job = defaultdict(list)
            for seen in batch:
                admitted = Observation(self._writer.intake.admit(seen.job), seen.run, seen.findings)
                by_job[keys.job_key(admitted.job.id)].append(admitted)
            with self._database.writing_jobs(by_job):
                for key, outcome in self._record(by_job, max(retention.runs, 1)).items():
                    if outcomes.get(key, "unchanged") == "unchanged":
                        outcomes[key] = outcome
        # Only a new job makes the catalog grow, so only then is it worth looking for old ones.
        if "created" in outcomes.values():
            self.forget(_jobs.owner_id == tables.NO_OWNER, _jobs.recorded_at < _now() - retention.days * _DAY)
        return outcomes

    def forget(self, *conditions: Any) -> int:
        """Delete the observed jobs that meet the conditions, with their runs and findings.

        Returns how many.
        """
        wanted = (_jobs.recorded_at.is_not(None), *conditions)
        forgotten = 0
        for some in chunked(self._database.values(select(_jobs.id).where(*wanted)), _BATCH):
            with self._database.writing_jobs(some):
                found = self._database.rows(
                    select(_jobs.id, _jobs.body).where(among(_jobs.id, some), *wanted)
                )
                jobs = {key: rows.decode_job(body) for key, body in found}
                self._writer.remove(jobs)
                self._writer.delete_rows_of(jobs, tables.runs, tables.findings)
            forgotten += len(jobs)
        return forgotten

    def replace_views(self, connection: str, views: Iterable[Job]) -> int:
        """Store a connection's views, and count them. A view that two connections list goes to the last."""
        count, is_view = 0, _jobs.origin == "view"
        with self._database.writing():
            self.forget(is_view, _jobs.owner_id == keys.key(connection))
            for some in chunked(map(self._writer.intake.admit, views), 500):
                jobs = {keys.job_key(job.id): job for job in some}
                self.forget(is_view, among(_jobs.id, jobs))
                for taken in self._database.values(select(_jobs.id).where(among(_jobs.id, jobs))):
                    del jobs[taken]
                self.restore(jobs, {}, connection)
                count += len(jobs)
        return count

    def histories(
        self, jobs: Iterable[int], indexes: Iterable[int] | None = None
    ) -> defaultdict[int, RunHistory]:
        """The jobs' histories.

        With `indexes`, other map indexes come with only the runs that hold lineage.
        """
        listed, histories = list(jobs), defaultdict[int, RunHistory](RunHistory)
        wanted = select(_runs.job_id, _runs.id, _runs.body, _runs.lineage).where(among(_runs.job_id, listed))
        if indexes is not None:
            wanted = wanted.where(or_(among(_runs.map_index, indexes), _runs.lineage.is_not(None)))
        for job, key, body, lineage in self._database.rows(wanted):
            histories[job].runs[key] = rows.decode_run(body)
            if lineage:
                histories[job].lineage[key] = rows.decode_job(lineage)
        found = select(_findings.job_id, _findings.id, _findings.body).where(among(_findings.job_id, listed))
        for job, key, body in self._database.rows(found):
            histories[job].findings[key] = rows.decode_finding(body)
        return histories

    def restore(
        self, jobs: Mapping[int, Job], histories: Mapping[int, RunHistory], connection: str | None = None
    ) -> None:
        """Store jobs that the catalog lacks, with their histories. Views name their connection."""
        last_runs = {key: _last_run(history) for key, history in histories.items() if history.runs}
        self._writer.add_observed(
            jobs, last_runs, _now(), keys.key(connection) if connection else tables.NO_OWNER
        )
        self._write_histories({}, histories)

    def _record(self, by_job: Mapping[int, list[Observation]], keep: int) -> dict[int, Outcome]:
        query = select(_jobs.id, _jobs.body, _jobs.last_run, _jobs.digest).where(among(_jobs.id, by_job))
        stored = {key: rest for key, *rest in self._database.rows(query)}
        indexes = {seen.run.map_index for observations in by_job.values() for seen in observations}
        histories = self.histories(by_job, indexes)
        earlier = {
            key: RunHistory(dict(each.runs), dict(each.lineage), dict(each.findings))
            for key, each in histories.items()
        }
        outcomes: dict[int, Outcome] = {}
        created, last_runs = {}, {}
        for key, observations in by_job.items():
            histories[key].record(observations, keep)
            body, last_run, digest = stored.get(key) or (None, None, None)
            old, newest = body and rows.decode_job(body), max(observations, key=lambda seen: seen.run.at)
            before = last_run and rows.decode_run(last_run)
            last_runs[key] = max(
                [*histories[key].runs.values(), *filter(None, [before])], key=lambda run: run.at
            )
            job = histories[key].job(old if old and before and before.at > newest.run.at else newest.job)
            if not old:
                created[key], outcomes[key] = job, "created"
            else:
                outcomes[key] = (
                    "updated" if self._writer.update_observed(key, old, job, digest) else "unchanged"
                )

        now = _now()
        self._writer.add_observed(created, last_runs, now)
        known = [(to_json(run), now, key) for key, run in last_runs.items() if key not in created]
        self._database.update(tables.jobs, ("last_run", "recorded_at"), known)
        self._write_histories(earlier, histories)
        return outcomes

    def _write_histories(
        self, earlier: Mapping[int, RunHistory], histories: Mapping[int, RunHistory]
    ) -> None:
        for table, values, row in (
            (tables.runs, _runs_of, _run_row),
            (tables.findings, _findings_of, _finding_row),
        ):
            old, new = values(earlier), values(histories)
            self._database.delete(table, [key for key, value in old.items() if new.get(key) != value])
            self._database.insert(
                table, [(*key, *row(value)) for key, value in new.items() if old.get(key) != value]
            )


def _runs_of(histories: Mapping[int, RunHistory]) -> dict[tuple[int, int], Any]:
    return {
        (job, key): (run, each.lineage.get(key))
        for job, each in histories.items()
        for key, run in each.runs.items()
    }


def _run_row(value: Any) -> tuple[Any, ...]:
    run, lineage = value
    return run.map_index, to_json(run), lineage and to_json(lineage)


def _findings_of(histories: Mapping[int, RunHistory]) -> dict[tuple[int, int], Any]:
    return {(job, key): record for job, each in histories.items() for key, record in each.findings.items()}


def _finding_row(record: Any) -> tuple[Any, ...]:
    return not record.closed_at, rows.milliseconds(record.last_seen), to_json(record)


def _last_run(history: RunHistory) -> Run:
    return max(history.runs.values(), key=lambda run: run.at)


def _now() -> int:
    return time.time_ns() // 1_000_000
