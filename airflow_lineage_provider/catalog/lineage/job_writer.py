"""Writes a job's row together with the rows that follow from it: edges, column edges and aliases."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import delete, select, update

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import Database, among, to_json
from airflow_lineage_provider.catalog.lineage.aliases import implied
from airflow_lineage_provider.catalog.lineage.job_update import (
    Alias,
    alias_row,
    dataset_rows,
    edge_row,
    flow_rows,
    update_rows,
)
from airflow_lineage_provider.model import Job, LineageSource, Run, Status, keys

if TYPE_CHECKING:
    from airflow_lineage_provider.intake import Intake
    from airflow_lineage_provider.validation import Policy

_jobs = tables.jobs.c


class JobWriter:
    """Every job is written here, once `intake` has admitted it. Call it inside a transaction."""

    def __init__(self, database: Database, policy: "Policy | None") -> None:
        self._database, self._policy = database, policy

    @cached_property
    def intake(self) -> "Intake":
        # It imports the OpenLineage client, which is slow, and a reader of the catalog needs neither.
        from airflow_lineage_provider.intake import Intake

        return Intake(self._policy)

    def aliases(self, job: Job) -> list[Alias]:
        return [*self.intake.aliases(job), *implied(job)]

    def add_owned(
        self,
        source: LineageSource,
        jobs: Mapping[int, Job],
        status: Status = "active",
        bodies: Mapping[int, str] | None = None,
    ) -> None:
        """Insert a source's jobs by key. The source writes its own records of their datasets.

        `bodies` has their JSON, if the caller has made it already.
        """
        owner, kind, dag = keys.key(source.name), source.kind, source.dag_id
        listed = [
            (key, owner, status, bodies[key] if bodies else to_json(job), kind, job.name, dag, *[None] * 4)
            for key, job in jobs.items()
        ]
        self._database.insert(tables.jobs, listed)
        if status == "active":
            self._index(jobs)

    def add_observed(
        self, jobs: Mapping[int, Job], last_runs: Mapping[int, Run], now: int, owner: int = tables.NO_OWNER
    ) -> None:
        """Insert observed jobs by key, each with a record of each of its datasets."""
        listed = []
        for key, job in jobs.items():
            about = key, owner, "active", to_json(job), job.origin, job.name, job.dag
            last_run = to_json(last_runs[key]) if key in last_runs else None
            listed.append((*about, last_run, now, _digest(job, self.aliases(job)), None))
        self._database.insert(tables.jobs, listed)
        self._database.insert(
            tables.datasets, [row for key, job in jobs.items() for row in dataset_rows(key, job)]
        )
        self._index(jobs)

    def update_observed(
        self, key: int, old: Job, new: Job, digest: int | None, *, is_claimed: bool = False
    ) -> bool:
        """Store the new version of an observed job. Returns False if the stored `digest` is still right.

        If its rows are claimed by its map indexes, they are left alone.
        """
        aliases = self.aliases(new)
        if (changed := _digest(new, aliases)) == digest:
            return False
        columns = ("owner_id", "body", "origin", "dag_id", "digest")
        self._database.update(
            tables.jobs, columns, [(tables.NO_OWNER, to_json(new), new.origin, new.dag, changed, key)]
        )
        if not is_claimed:
            update_rows(self._database, key, old, new, aliases)
        return True

    def remove(self, jobs: Mapping[int, Job]) -> None:
        """Delete stored jobs by key. Their runs and findings stay."""
        if jobs:
            self._unindex(jobs)
            observed = ((key, job) for key, job in jobs.items() if job.origin)
            self._database.delete(
                tables.datasets, [row[:2] for each in observed for row in dataset_rows(*each)]
            )
            self._database.execute(delete(tables.jobs).where(among(_jobs.id, jobs)))

    def deprecate(self, jobs: Mapping[int, Job]) -> None:
        self._unindex(jobs)
        self._database.execute(update(tables.jobs).where(among(_jobs.id, jobs)).values(status="deprecated"))

    def index_all(self) -> None:
        """Write again all that follows from the bodies of owned jobs, as a migration needs."""
        for source in rows.read_sources(self._database).values():
            query = select(_jobs.id, _jobs.status, _jobs.body).where(_jobs.owner_id == keys.key(source.name))
            for page in self._database.pages(query, _jobs.id):
                jobs = {key: rows.decode_job(body) for key, _, body in page}
                about = [
                    (source.kind, job.name.replace("\0", ""), source.dag_id, key) for key, job in jobs.items()
                ]
                self._database.update(tables.jobs, ("origin", "name", "dag_id"), about)
                self._index({key: jobs[key] for key, status, _ in page if status == "active"})

    def _index(self, jobs: Mapping[int, Job]) -> None:
        columns = [
            (key, position, *edge_row(edge))
            for key, job in jobs.items()
            for position, edge in enumerate(job.columns)
        ]
        aliases = [alias_row(key, alias) for key, job in jobs.items() for alias in self.aliases(job)]
        self._database.insert(tables.flows, [row for each in jobs.items() for row in flow_rows(*each)])
        self._database.insert(tables.column_edges, columns)
        self._database.insert(tables.aliases, aliases)

    def _unindex(self, jobs: Mapping[int, Job]) -> None:
        self._database.delete(tables.flows, [row for each in jobs.items() for row in flow_rows(*each)])
        self.delete_rows_of(jobs, tables.column_edges, tables.aliases)

    def delete_rows_of(self, jobs: Collection[int], *holders: Any) -> None:
        for table in holders if jobs else ():
            self._database.execute(delete(table).where(among(table.c.job_id, jobs)))


def _digest(job: Job, aliases: object) -> int:
    """It changes with the job, and with what the user's policy makes of its names."""
    return keys.key(to_json((job, aliases)))
