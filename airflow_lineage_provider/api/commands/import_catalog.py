"""Store a catalog file, or restore an export."""

import os
from dataclasses import asdict

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.answer import Answer, File
from airflow_lineage_provider.catalog import Catalog, read_catalog_file, store
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.report.terminal import count, line


def import_catalog(file: File, *, catalog: str | None = None, catalog_conn_id: str | None = None) -> Answer:
    """Store the connections of a catalog file, or restore an export."""
    read = read_catalog_file(os.fspath(file))
    with Catalog(catalog_location(catalog, catalog_conn_id), create=True, policy=settings.policy()) as opened:
        imported = store(opened, read)
    stored = f"{count(imported.connections, 'connection')} with {count(imported.assets, 'asset')}"
    added = f", and {count(imported.processes, 'process', 'processes')}," if read.processes else ""
    summary = line(f"Imported {stored}{added} into {opened.label}.")
    return Answer(lambda: asdict(imported), text=lambda: [summary])
