"""Stores the lineage of a connection's views."""

from collections.abc import Iterable

from more_itertools import chunked
from sqlalchemy import select

from airflow_lineage_provider.catalog.db import tables
from airflow_lineage_provider.catalog.db.database import among
from airflow_lineage_provider.catalog.facade import Catalog
from airflow_lineage_provider.model import Job, keys

_jobs = tables.jobs.c


def replace_views(catalog: Catalog, connection: str, views: Iterable[Job]) -> int:
    """Returns how many there are. A view that two connections list belongs to the last one synced."""
    count, is_view = 0, _jobs.origin == "view"
    with catalog.transaction():
        catalog.observed.forget(is_view, _jobs.owner_id == keys.key(connection))
        for some in chunked(map(catalog.writer.intake.admit, views), 500):
            jobs = {keys.job_key(job.id): job for job in some}
            catalog.observed.forget(is_view, among(_jobs.id, jobs))
            for taken in catalog.database.values(select(_jobs.id).where(among(_jobs.id, jobs))):
                del jobs[taken]
            catalog.observed.restore(jobs, {}, connection)
            count += len(jobs)
    return count
