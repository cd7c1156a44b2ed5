"""Opens what a load needs, for the command and the operator alike."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog, MissingCatalogError
from airflow_lineage_provider.connections.files import open_file
from airflow_lineage_provider.connections.targets import open_targets
from airflow_lineage_provider.ingest.csv import LoadOptions, load
from airflow_lineage_provider.ingest.result import IngestResult, input_warning
from airflow_lineage_provider.progress import Progress
from airflow_lineage_provider.redaction import redact


@contextmanager
def run_load(
    csv: Any,
    options: LoadOptions,
    progress: Progress,
    *,
    catalog_location: str,
    storage_conn_id: str | None,
    region: str | None,
    events: str | None,
    backend_conn_id: str | None,
    html: str | None,
) -> Iterator[tuple[IngestResult, Catalog]]:
    """Load the file, and give the result while the catalog is still open."""
    with ExitStack() as stack:
        stream = stack.enter_context(open_file(csv, storage_conn_id, region))
        targets = [] if options.dry_run else stack.enter_context(open_targets(events, backend_conn_id))
        policy, notes = settings.policy(), []
        try:
            catalog = stack.enter_context(
                Catalog(catalog_location, create=not options.dry_run, policy=policy)
            )
        except MissingCatalogError:
            catalog = stack.enter_context(Catalog.in_memory())
            notes = [
                input_warning(
                    None, None, "The catalog does not exist yet, so this is the plan of a first load."
                )
            ]
        result = load(stream, redact(str(csv)), catalog, targets, options, policy, progress)
        result.warnings[:0] = notes
        if html:
            from airflow_lineage_provider.check.inspection import inspect_changes
            from airflow_lineage_provider.report.html import write_load_page

            write_load_page(
                html, result, inspect_changes(catalog, result.source, result.stored_changes, policy)
            )
        yield result, catalog
