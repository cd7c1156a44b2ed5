"""Fill, export and tidy the catalog."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.answer import Answer, File, Files, paths
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.exchange.exporting import export_text
from airflow_lineage_provider.catalog.exchange.file_format import read_catalog_file
from airflow_lineage_provider.catalog.exchange.importing import store
from airflow_lineage_provider.catalog.forget import forget as forget_in
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.crawlers.selection import Selection
from airflow_lineage_provider.crawlers.source import CrawlSource, texts
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.atomic import replacing
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.report.terminal import count, line


def import_catalog(file: File, *, catalog: str | None = None, catalog_conn_id: str | None = None) -> Answer:
    """Store the connections of a catalog file, or restore an export."""
    read = read_catalog_file(os.fspath(file))
    with Catalog(catalog_location(catalog, catalog_conn_id), create=True, policy=settings.policy()) as opened:
        imported = store(opened, read)
    stored = f"{count(imported.connections, 'connection')} with {count(imported.assets, 'asset')}"
    added = f", and {count(imported.processes, 'process', 'processes')}," if read.processes else ""
    summary = line(f"Imported {stored}{added} into {opened.database.label}.")
    return Answer(lambda: asdict(imported), text=lambda: [summary])


def export_catalog(
    output: File | Callable[[Iterator[str]], object],
    *,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> None:
    """Write everything in the catalog as JSON. An export may be large, so it is streamed and not returned.

    :param output: The file to replace once the export is whole, or a function such as a file's `writelines`.
    """
    with (
        Catalog(catalog_location(catalog, catalog_conn_id)) as opened,
        closing(export_text(opened)) as pieces,
    ):
        if callable(output):
            output(pieces)
        elif Path(output).expanduser().resolve() == Path(opened.database.label).expanduser().resolve():
            raise LineageError(f"{output} is the catalog itself. Write the export to another file.")
        else:
            with replacing(os.fspath(output)) as file:
                file.writelines(map(str.encode, pieces))


def sync(
    source: str,
    *,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    force: bool = False,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Answer:
    """Crawl a real system into the catalog.

    :param options: The source's own arguments, as `CatalogSyncOperator` takes them, such as `conn_id`.
    """
    # These import Airflow and OpenLineage, which the other functions do not wait for.
    from airflow_lineage_provider.connections.sources import sync_source
    from airflow_lineage_provider.report import sync as report

    chosen = CrawlSource.of(source, options)
    selection = Selection(texts(include, "include"), texts(exclude, "exclude"))
    location = catalog_location(catalog, catalog_conn_id)
    result = sync_source(chosen, selection, location, force=force, progress=progress)
    return Answer(
        lambda: report.document(result), bool(result.refused), text=lambda: report.lines(result, "--force")
    )


def ingest(
    events: Files,
    *,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
    progress: Progress = no_progress,
) -> Answer:
    """Record the OpenLineage events of any producer, from files or from folders of them."""
    # These import the OpenLineage client, which the other functions can do without.
    from airflow_lineage_provider.ingest.events import event_files, ingest_events
    from airflow_lineage_provider.report import ingest as report

    files, policy, retention = event_files(paths(events)), settings.policy(), settings.retention()
    with Catalog(catalog_location(catalog, catalog_conn_id), create=True, policy=policy) as opened:
        result = ingest_events(opened, files, policy, retention, progress)
    return Answer(
        lambda: report.document(result), bool(result.error_count), text=lambda: report.lines(result)
    )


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
        gone = forget_in(opened, dag=dag, job=job, connection=connection, target=target)
    parts = [count(number, what.removesuffix("s")) for what, number in gone.items() if number]
    return Answer(lambda: gone, text=lambda: [line(f"Forgot {' and '.join(parts)}.")])
