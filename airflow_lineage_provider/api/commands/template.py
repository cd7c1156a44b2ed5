"""Write a spreadsheet to fill in."""

import os

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.answer import Answer, File
from airflow_lineage_provider.catalog import Catalog, MissingCatalogError
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.connections.files import create_file, workbook_name
from airflow_lineage_provider.ingest.csv.workbook.template import write_template
from airflow_lineage_provider.report.terminal import count, line


def template(
    out: File,
    *,
    instance_id: str | None = None,
    storage_conn_id: str | None = None,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> Answer:
    """Write a spreadsheet to fill in, empty or with an instance's current rows."""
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
