"""List what was found in recorded runs."""

from collections.abc import Sequence
from datetime import UTC, datetime

from airflow_lineage_provider.api.answer import Answer
from airflow_lineage_provider.catalog import open_for_reading
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.report import findings as report


def findings(
    *,
    since: datetime | None = None,
    dag: str | Sequence[str] | None = None,
    owner: str | None = None,
    closed: bool = False,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> Answer:
    """List what was found in recorded runs. A `since` with no time zone is taken as UTC."""
    since = since and since.replace(tzinfo=since.tzinfo or UTC)
    dag_ids = [dag] if isinstance(dag, str) else dag
    with open_for_reading(catalog_location(catalog, catalog_conn_id)) as opened:
        found = opened.findings.read(since=since, dag_ids=dag_ids, owner=owner, closed=closed)
        recorded = opened.findings.count_recorded_jobs()
    return Answer(
        lambda: report.document(found) | {"recorded_jobs": recorded},
        any(record.finding.severity == "error" and not record.closed_at for _, record in found),
        text=lambda: report.lines(found, recorded),
    )
