"""Record the events of any producer."""

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.answer import Answer, Files, paths
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.ingest.events import event_files, ingest_events
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.report import ingest as report


def ingest(
    events: Files,
    *,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
    progress: Progress = no_progress,
) -> Answer:
    """Record the OpenLineage events of any producer, from files or from folders of them."""
    files, policy, retention = event_files(paths(events)), settings.policy(), settings.retention()
    with Catalog(catalog_location(catalog, catalog_conn_id), create=True, policy=policy) as opened:
        result = ingest_events(opened, files, policy, retention, progress)
    return Answer(
        lambda: report.document(result), bool(result.error_count), text=lambda: report.lines(result)
    )
