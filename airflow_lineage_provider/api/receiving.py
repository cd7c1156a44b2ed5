"""Receive process events from files."""

import os

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.answer import Answer, File, Files, paths
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.connections.receive import begin_receiving
from airflow_lineage_provider.connections.targets import open_targets
from airflow_lineage_provider.ingest import process_events
from airflow_lineage_provider.ingest.process_events import DEFAULT_NAMESPACE, DEFAULT_RECEIVER_ID
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.report import atlan
from airflow_lineage_provider.report import load as report


def receive(
    files: Files,
    *,
    input_namespace: str = DEFAULT_NAMESPACE,
    topic_namespace: str = DEFAULT_NAMESPACE,
    replace_flows: bool = False,
    receiver_id: str = DEFAULT_RECEIVER_ID,
    job_namespace: str | None = None,
    events: File | None = None,
    backend_conn_id: str | None = None,
    atlan_conn_id: str | None = None,
    connection: str | None = None,
    resend: bool = False,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
    progress: Progress = no_progress,
) -> Answer:
    """Take process events from files into the catalog, and send what has changed."""
    source = process_events.receiver_source(receiver_id, job_namespace or settings.job_namespace())
    location, names = catalog_location(catalog, catalog_conn_id), paths(files)
    batch = process_events.Batch(input_namespace, topic_namespace, replace_flows=replace_flows)
    for name in names:
        batch.add_file(name, progress)
    shown = names[0] if len(names) == 1 else f"{len(names)} files"
    with (
        open_targets(
            None if events is None else os.fspath(events), backend_conn_id, atlan_conn_id
        ) as targets,
        Catalog(location, create=True, policy=settings.policy()) as opened,
        opened.lock(source.name),
    ):
        source, in_atlan = begin_receiving(opened, source, targets, connection)
        result = process_events.receive(
            opened, source, batch, targets, file=shown, resend=resend, progress=progress
        )
    return Answer(
        lambda: report.document(result) | atlan.document(in_atlan),
        result.failed,
        text=lambda: [*report.lines(result, "event"), *atlan.lines(in_atlan)],
    )
