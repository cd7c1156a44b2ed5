"""Takes out of the catalog what no longer exists in Airflow or in a source system."""

from typing import TYPE_CHECKING

from airflow_lineage_provider.catalog.db import tables
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import keys
from airflow_lineage_provider.redaction import redact

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog.facade import Catalog

_jobs = tables.jobs.c


def forget(
    catalog: "Catalog",
    *,
    dag: str | None = None,
    job: str | None = None,
    connection: str | None = None,
    target: str | None = None,
) -> dict[str, int]:
    """Forget each thing that is named, and count what went. If one is not there, nothing is forgotten.

    :param dag: A DAG's tasks with their runs and findings, and the results of its operators. What it loaded
        stays.
    :param job: A task's or an ingested job's name.
    :param connection: A connection with its crawled assets and views.
    :param target: A delivery target, with all that is still pending for it.
    """
    gone = dict.fromkeys(("jobs", "results", "connections", "queues"), 0)

    def count(what: str, name: str, **numbers: int) -> None:
        if not any(numbers.values()):
            raise LineageError(f"The catalog has no {what} {redact(name)!r}, so nothing was forgotten.")
        gone.update({key: gone[key] + number for key, number in numbers.items()})

    with catalog.transaction():
        if dag is not None:
            count(
                "record of the DAG",
                dag,
                jobs=catalog.observed.forget(_jobs.dag_id == dag),
                results=catalog.history.forget(dag),
            )
        if job is not None:
            count("recorded or ingested job", job, jobs=catalog.observed.forget(_jobs.name == job))
        if connection is not None:
            views = catalog.observed.forget(_jobs.origin == "view", _jobs.owner_id == keys.key(connection))
            count("connection", connection, connections=catalog.inventory.forget(connection), jobs=views)
        if target is not None:
            count(
                "queue for the target",
                target,
                queues=sum(catalog.outbox(name).forget(target) for name in catalog.sources()),
            )
    return gone
