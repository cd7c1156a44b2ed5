"""Takes out of the catalog what no longer exists in Airflow or in a source system."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlalchemy import select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import keys
from airflow_lineage_provider.redaction import redact

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog.facade import Catalog

_jobs = tables.jobs.c


def forget(
    catalog: "Catalog",
    *,
    dags: Sequence[str] = (),
    jobs: Sequence[str] = (),
    connections: Sequence[str] = (),
    targets: Sequence[str] = (),
    namespace: str | None = None,
) -> dict[str, int]:
    """Forget each thing that is named, and count what went. If one is not there, nothing is forgotten.

    :param dags: A DAG's tasks with their runs and findings, and the results of its operators. What it loaded
        stays.
    :param jobs: A task's or an ingested job's name.
    :param connections: A connection with its crawled assets and views.
    :param targets: A delivery target, with all that is still pending for it.
    :param namespace: That of the jobs.
    """
    gone = dict.fromkeys(("jobs", "results", "connections", "queues"), 0)

    def count(what: str, name: str, **numbers: int) -> None:
        if not any(numbers.values()):
            raise LineageError(f"The catalog has no {what} {redact(name)!r}, so nothing was forgotten.")
        gone.update({key: gone[key] + number for key, number in numbers.items()})

    with catalog.transaction():
        # A job may also go with its DAG, so each is looked for before anything is deleted.
        found = [_job_key(catalog, job, namespace) for job in dict.fromkeys(jobs)]
        for dag in dict.fromkeys(dags):
            count(
                "record of the DAG",
                dag,
                jobs=catalog.observed.forget(_jobs.dag_id == dag),
                results=catalog.history.forget(dag),
            )
        gone["jobs"] += catalog.observed.forget(_jobs.id.in_(found))
        for connection in dict.fromkeys(connections):
            views = catalog.observed.forget(_jobs.origin == "view", _jobs.owner_id == keys.key(connection))
            count("connection", connection, connections=catalog.inventory.forget(connection), jobs=views)
        for target in dict.fromkeys(targets):
            queues = sum(catalog.outbox(name).forget(target) for name in catalog.sources())
            count("queue for the target", target, queues=queues)
    return gone


def _job_key(catalog: "Catalog", name: str, namespace: str | None) -> int:
    query = select(_jobs.id, _jobs.body).where(_jobs.name == name, _jobs.recorded_at.is_not(None))
    found = {rows.decode_job(body).id.namespace: int(key) for key, body in catalog.database.rows(query)}
    fitting = [key for each, key in found.items() if namespace in (None, each)]
    if len(fitting) == 1:
        return fitting[0]
    if not found:
        raise LineageError(
            f"The catalog has no recorded or ingested job {redact(name)!r}, so nothing was forgotten."
        )
    raise LineageError(
        f"The job {redact(name)!r} is in {' and '.join(map(repr, sorted(found)))}, so nothing was forgotten. "
        "Choose its namespace with --namespace."
    )
