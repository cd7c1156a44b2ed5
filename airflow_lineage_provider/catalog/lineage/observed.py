"""Records what runs were seen to do. Observed lineage is never queued: its producer has sent it already."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
from more_itertools import chunked, map_reduce
from msgspec.structs import replace
from sqlalchemy import select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import Database, among, to_json
from airflow_lineage_provider.catalog.lineage.job_writer import JobWriter
from airflow_lineage_provider.catalog.lineage.mapped import claim_rows
from airflow_lineage_provider.graph import Outcome
from airflow_lineage_provider.graph.runs import RunHistory, disturbed, first_gone, in_time, without_lineage
from airflow_lineage_provider.model import Job, Observation, Run, keys

# Each job of a batch takes one of PostgreSQL's locks.
_BATCH = 500
_DAY = 86_400_000

_jobs, _runs, _findings, _gone = tables.jobs.c, tables.runs.c, tables.findings.c, tables.gone.c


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
        self._largest = 0
        """The size of the largest history that this `record` has written."""

    def record(
        self, observations: Iterable[Observation], retention: Retention | None = None
    ) -> dict[int, Outcome]:
        """Store the runs, a batch at a time. Returns what became of each job, by its key."""
        retention = retention or Retention()
        outcomes: dict[int, Outcome] = {}
        waiting, self._largest = iter(observations), 0
        while batch := self._next_batch(waiting):
            by_job = map_reduce(batch, lambda seen: keys.job_key(seen.job.id))
            for some in map(dict, chunked(by_job.items(), _BATCH)):
                with self._database.writing_jobs(some):
                    # A run adds to its task's history, even if that was set aside.
                    jobs = (own[0].job for own in some.values())
                    self.bring_back((job.dag, job.task, job.id.namespace) for job in jobs if job.task)
                    for key, outcome in self._record(some, max(retention.runs, 1)).items():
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
                jobs = self.completed({key: rows.decode_job(body) for key, body in found})
                self._writer.remove(jobs)
                self._writer.delete_rows_of(jobs, tables.runs, tables.findings, tables.claims)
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

    def completed(self, stored: Mapping[int, Job]) -> dict[int, Job]:
        """The jobs of these stored bodies. A mapped task's lineage is that of its current runs together."""
        bare = [key for key, job in stored.items() if job.origin and not job.datasets]
        mapped = select(_jobs.id).where(among(_jobs.id, bare), _jobs.newest_index >= 0)
        query = select(_runs.job_id, _runs.id, _runs.body, _runs.lineage)
        query = query.where(_runs.job_id.in_(mapped), _runs.lineage.is_not(None))
        histories = self._runs(query) if bare else {}
        return {**stored, **{key: history.job(stored[key]) for key, history in histories.items()}}

    def histories(
        self, jobs: Collection[int], indexes: Collection[int] | None = None
    ) -> defaultdict[int, RunHistory]:
        """The jobs' histories, or only those of some map indexes."""
        if not jobs:
            return defaultdict(RunHistory)

        def wanted(columns: Any, *more: Any) -> Any:
            query = select(columns.job_id, columns.id, columns.body, *more).where(among(columns.job_id, jobs))
            return query if indexes is None else query.where(among(columns.map_index, indexes))

        histories = self._runs(wanted(_runs, _runs.lineage))
        for job, key, body in self._database.rows(wanted(_findings)):
            histories[job].findings[key] = rows.decode_finding(body)
        return histories

    def _runs(self, query: Any) -> defaultdict[int, RunHistory]:
        histories = defaultdict[int, RunHistory](RunHistory)
        for job, key, body, lineage in self._database.rows(query):
            histories[job].runs[key] = rows.decode_run(body)
            if lineage:
                histories[job].lineage[key] = rows.decode_job(lineage)
        return histories

    def restore(
        self, jobs: Mapping[int, Job], histories: Mapping[int, RunHistory], connection: str | None = None
    ) -> None:
        """Store jobs that the catalog lacks, with their histories. Views name their connection."""
        last_runs = {key: _last(*history.runs.values()) for key, history in histories.items() if history.runs}
        self._writer.add_observed(
            jobs, last_runs, _now(), keys.key(connection) if connection else tables.NO_OWNER
        )
        self._write_histories({}, histories)

    def bring_back(self, tasks: Iterable[tuple[str | None, str | None, str]]) -> None:
        """Store again the jobs of the tasks that were set aside, unless they have been recorded since."""
        for dag, task, namespace in tasks:
            own = _gone.namespace == namespace, _gone.dag_id == dag, _gone.task_id == task
            for job, history in self.set_aside(*own):
                if not self._database.values(
                    select(_jobs.id).where(_jobs.id == (key := keys.job_key(job.id)))
                ):
                    self.restore({key: job}, {key: history})

    def set_aside(self, *conditions: Any) -> Iterator[tuple[Job, RunHistory]]:
        query = select(_gone.body).where(_gone.body.is_not(None), *conditions)
        for body in self._database.values(query.order_by(*tables.gone.primary_key)):
            yield msgspec.json.decode(body, type=tuple[Job, RunHistory])

    def _next_batch(self, waiting: Iterator[Observation]) -> list[Observation]:
        """A batch rewrites a job's history, so it is at least as large. A long run then takes linear time."""
        batch, size = [], 0
        for seen in waiting:
            batch.append(replace(seen, job=self._writer.intake.admit(seen.job)))
            if (size := size + _size(seen.job)) >= self._largest and len(batch) >= _BATCH:
                break
        return batch

    def _record(self, by_job: Mapping[int, list[Observation]], keep: int) -> dict[int, Outcome]:
        query = select(_jobs.id, _jobs.dag_id, _jobs.body, _jobs.last_run, _jobs.digest, _jobs.newest_index)
        stored = {}
        dags = {key: {seen.job.dag for seen in some} for key, some in by_job.items()}
        for key, dag, *row in self._database.rows(query.where(among(_jobs.id, by_job))):
            # `a.b` + `c` and `a` + `b.c` are one job's name, and one DAG must not show the other's runs.
            if dag and any(seen.job.task and seen.job.dag != dag for seen in by_job[key]):
                self.forget(_jobs.id == key)
            else:
                stored[key] = row
                dags[key].add(dag)
        earlier, histories = self._advance(by_job, {key: row[-1] for key, row in stored.items()}, keep)
        outcomes: dict[int, Outcome] = {}
        created, last_runs, marks, now = {}, {}, [], _now()
        for key, observations in by_job.items():
            history, (body, last_run, digest, was) = histories[key], stored.get(key) or (None,) * 4
            old, latest = body and rows.decode_job(body), max(observations, key=lambda seen: seen.run.at)
            before = last_run and in_time(rows.decode_run(last_run))
            last_runs[key] = _last(*history.runs.values(), *filter(None, [before]))
            self._largest = max(self._largest, sum(map(_size, history.lineage.values())))
            job = history.job(old if old and before and before.at > latest.run.at else latest.job)
            # A job that several DAGs start, such as a Spark application, belongs to none.
            job = replace(job, dag=None) if len(dags[key]) > 1 and not job.task else job
            index = newest.map_index if (newest := history.newest()) else -1
            was_mapped, is_mapped = was is not None and was >= 0, index >= 0
            kept = without_lineage(job) if is_mapped else job
            # The rows of a mapped task and those of a plain one never stand side by side.
            if was_mapped:
                self._claim(key, earlier[key], history)
            if old:
                changed = self._writer.update_observed(
                    key, old, kept, digest, is_claimed=was_mapped and is_mapped
                )
                if is_mapped or was_mapped:
                    changed = job != earlier[key].job(old)
                outcomes[key] = "updated" if changed else "unchanged"
            else:
                created[key], outcomes[key] = kept, "created"
            if is_mapped and not was_mapped:
                self._claim(key, earlier[key], history)
            if old or is_mapped:
                marks.append((to_json(last_runs[key]), now, index, key))
        self._writer.add_observed(created, last_runs, now)
        self._database.update(tables.jobs, ("last_run", "recorded_at", "newest_index"), marks)
        self._write_histories(earlier, histories)
        return outcomes

    def _advance(
        self, by_job: Mapping[int, list[Observation]], newest: Mapping[int, int | None], keep: int
    ) -> tuple[Mapping[int, RunHistory], Mapping[int, RunHistory]]:
        """Each job's history before and after its observations, with only the map indexes that they affect.

        `newest` has the index of each stored job's newest good run, or None where that is not noted.
        """
        indexes = {seen.run.map_index for some in by_job.values() for seen in some}
        indexes |= {-1, *(index for index in newest.values() if index is not None)}
        noted = [key for key, index in newest.items() if index is not None]
        earlier = self.histories(noted, indexes)
        earlier |= self.histories(newest.keys() - set(noted))
        later = {key: earlier[key].after(some, keep) for key, some in by_job.items()}
        more, bounds = defaultdict[int, set[int]](set), {}
        for key in noted:
            before, after = earlier[key].newest(), later[key].newest()
            if span := disturbed(before, after):
                inside = _runs.job_id == key, _runs.map_index.between(span[0], span[-1])
                more[key].update(self._database.values(select(_runs.map_index).where(*inside).distinct()))
            if after and after != before and (bound := first_gone(after)) is not None:
                bounds[key] = bound
        for bound, jobs in map_reduce(bounds, bounds.__getitem__).items():
            gone = among(_findings.job_id, jobs), _findings.map_index >= bound, _findings.is_open
            for key, index in self._database.rows(select(_findings.job_id, _findings.map_index).where(*gone)):
                more[key].add(index)
        for key, others in more.items():
            if others - indexes:
                earlier |= self.histories([key], indexes | others)
                later[key] = earlier[key].after(by_job[key], keep)
        return earlier, later

    def _claim(self, key: int, earlier: RunHistory, later: RunHistory) -> None:
        indexes = {run.map_index for history in (earlier, later) for run in history.runs.values()}
        claim_rows(self._database, key, indexes, later, self._writer.aliases)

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
    return not record.closed_at, rows.milliseconds(record.last_seen), to_json(record), record.map_index


def _size(job: Job) -> int:
    return 1 + len(job.datasets) + len(job.columns)


def _last(*runs: Run) -> Run:
    return max(runs, key=lambda run: run.at)


def _now() -> int:
    return time.time_ns() // 1_000_000
