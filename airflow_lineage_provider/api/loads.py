"""Load a mapping file, and write one to fill in."""

import os
from typing import Any

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.answer import Answer, File
from airflow_lineage_provider.catalog import Catalog, MissingCatalogError
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.connections.files import create_file, workbook_name
from airflow_lineage_provider.connections.load import run_load
from airflow_lineage_provider.ingest.csv import LoadOptions
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.report import load as report
from airflow_lineage_provider.report.terminal import count, line


def load(
    csv: File,
    *,
    instance_id: str,
    job_namespace: str | None = None,
    storage_conn_id: str | None = None,
    region: str | None = None,
    events: File | None = None,
    backend_conn_id: str | None = None,
    atlan_conn_id: str | None = None,
    annotate: File | None = None,
    html: File | None = None,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Answer:
    """Load lineage from a CSV or .xlsx file, and send what has changed.

    :param options: The command's other flags, such as `dry_run=True` or `sheet="Orders"`. `rename` and
        `default` are dicts.
    """
    chosen = LoadOptions(
        instance_id=instance_id, job_namespace=job_namespace or settings.job_namespace(), **options
    )
    with run_load(
        os.fspath(csv),
        chosen,
        progress,
        catalog_location=catalog_location(catalog, catalog_conn_id),
        storage_conn_id=storage_conn_id,
        region=region,
        events=None if events is None else os.fspath(events),
        backend_conn_id=backend_conn_id,
        atlan_conn_id=atlan_conn_id,
        html=None if html is None else os.fspath(html),
        annotate=annotate and os.fspath(annotate),
    ) as (result, _):
        return Answer(lambda: report.document(result), result.failed, text=lambda: report.lines(result))


def template(
    out: File,
    *,
    instance_id: str | None = None,
    storage_conn_id: str | None = None,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> Answer:
    """Write a spreadsheet to fill in, empty or with an instance's current rows."""
    # It imports openpyxl, which the load of a CSV file does not wait for.
    from airflow_lineage_provider.ingest.csv.workbook.template import write_template

    out = os.fspath(out)
    name, policy = workbook_name(out), settings.policy()
    try:
        opened = Catalog(catalog_location(catalog, catalog_conn_id), policy=policy)
    except MissingCatalogError:
        if catalog or catalog_conn_id or instance_id:
            raise
        opened = Catalog.in_memory()
    with opened, create_file(out, storage_conn_id) as file:
        rows = write_template(file, opened, instance_id, policy)
        connections = len(opened.inventory.connections())
    summary = f": {count(rows, 'row')}, and {count(connections, 'connection')} to choose from"
    return Answer(
        lambda: {"file": name, "rows": rows, "connections": connections},
        text=lambda: [line((name, "bold"), summary)],
    )
