"""Take out what no longer exists."""

from collections.abc import Sequence

from more_itertools import always_iterable

from airflow_lineage_provider.api.answer import Answer
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.report.terminal import count, line


def forget(
    *,
    dag: str | Sequence[str] | None = None,
    job: str | Sequence[str] | None = None,
    connection: str | Sequence[str] | None = None,
    target: str | Sequence[str] | None = None,
    namespace: str | Sequence[str] | None = None,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> Answer:
    """Forget deleted DAGs, jobs, connections or delivery targets. If one is not there, nothing is forgotten.

    :param namespace: That of the jobs, where a name is in several.
    """
    dags, jobs, connections, targets = (
        list(always_iterable(each)) for each in (dag, job, connection, target)
    )
    if not (dags or jobs or connections or targets):
        raise LineageError("Say what to forget: give --dag, --job, --connection or --target.")
    if namespace is not None and not jobs:
        raise LineageError("--namespace says which job is meant, so it needs --job.")
    if len(namespaces := set(always_iterable(namespace))) > 1:
        raise LineageError("Give one --namespace at a time. Nothing was forgotten.")
    with Catalog(catalog_location(catalog, catalog_conn_id)) as opened:
        gone = opened.forget(
            dags=dags,
            jobs=jobs,
            connections=connections,
            targets=targets,
            namespace=min(namespaces, default=None),
        )
    parts = [count(number, what.removesuffix("s")) for what, number in gone.items() if number]
    return Answer(lambda: gone, text=lambda: [line(f"Forgot {' and '.join(parts)}.")])
