"""Take out what no longer exists."""

from airflow_lineage_provider.api.answer import Answer
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.report.terminal import count, line


def forget(
    *,
    dag: str | None = None,
    job: str | None = None,
    connection: str | None = None,
    target: str | None = None,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> Answer:
    """Forget a deleted DAG, job, connection or delivery target. If one is not there, nothing is forgotten."""
    if all(name is None for name in (dag, job, connection, target)):
        raise LineageError("Say what to forget: give --dag, --job, --connection or --target.")
    with Catalog(catalog_location(catalog, catalog_conn_id)) as opened:
        gone = opened.forget(dag=dag, job=job, connection=connection, target=target)
    parts = [count(number, what.removesuffix("s")) for what, number in gone.items() if number]
    return Answer(lambda: gone, text=lambda: [line(f"Forgot {' and '.join(parts)}.")])
