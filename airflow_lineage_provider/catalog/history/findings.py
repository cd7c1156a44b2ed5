"""Reads what was found in recorded runs."""

from collections.abc import Collection
from datetime import datetime

from msgspec.structs import replace
from sqlalchemy import func, select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import Database, among
from airflow_lineage_provider.model import DatasetId, FindingRecord, Job

_findings, _jobs = tables.findings.c, tables.jobs.c


class Findings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(
        self,
        *,
        since: datetime | None = None,
        dag_ids: Collection[str] | None = None,
        owner: str | None = None,
        closed: bool = False,
    ) -> list[tuple[Job, FindingRecord]]:
        """Each open finding with its job, errors first. Those of a mapped task's indexes are added up.

        :param since: Only findings that a run has had since then.
        :param dag_ids: Only findings in these DAGs.
        :param owner: Only findings in jobs of this owner, in any case.
        :param closed: Also the findings that a later run was free of.
        """
        query = select(_findings.job_id, _findings.body).join_from(
            tables.findings, tables.jobs, _findings.job_id == _jobs.id
        )
        query = query.where(*([] if closed else [_findings.is_open]))
        query = query.where(*tables.of_dags(_jobs, dag_ids))
        merged: dict[tuple[int, str, DatasetId | None], FindingRecord] = {}
        with self._database.reading():
            for job, body in self._database.rows(query):
                record = rows.decode_finding(body)
                key = job, record.finding.code, record.finding.dataset
                merged[key] = _added(merged[key], record) if key in merged else record
            bodies = self._database.rows(
                select(_jobs.id, _jobs.body).where(among(_jobs.id, {key[0] for key in merged}))
            )
        jobs = {key: rows.decode_job(body) for key, body in bodies}
        found = [
            (jobs[job], record)
            for (job, *_), record in merged.items()
            if since is None or record.last_seen >= since
            if owner is None or owner.lower() in map(str.lower, jobs[job].owners)
        ]
        return sorted(
            found,
            key=lambda each: (
                each[1].finding.severity,
                each[0].name,
                each[1].finding.code,
                str(each[1].finding.dataset),
            ),
        )

    def count_recorded_jobs(self, dag_ids: Collection[str] | None = None) -> int:
        """How many jobs have a recorded run. With none, an empty list of findings says nothing."""
        query = select(func.count()).where(_jobs.last_run.is_not(None), *tables.of_dags(_jobs, dag_ids))
        return int(self._database.values(query.where(_jobs.origin != "dbt"))[0])


def _added(first: FindingRecord, second: FindingRecord) -> FindingRecord:
    return replace(
        max(first, second, key=lambda record: record.last_seen),
        first_seen=min(first.first_seen, second.first_seen),
        count=first.count + second.count,
        closed_at=first.closed_at and second.closed_at and max(first.closed_at, second.closed_at),
        map_index=-1,
    )
