"""Opens what a load needs, for the command and the operator alike."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog, MissingCatalogError
from airflow_lineage_provider.connections.files import create_file, is_local, open_file, workbook_name
from airflow_lineage_provider.connections.targets import open_targets
from airflow_lineage_provider.errors import LineageError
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
    annotate: Any = None,
    atlan_conn_id: str | None = None,
) -> Iterator[tuple[IngestResult, Catalog]]:
    """Load the file, and give the result while the catalog is still open.

    `annotate` is where the marked copy goes. True puts it beside the file.
    """
    fetch = partial(open_file, csv, storage_conn_id, region)
    # A mistyped path makes no catalog. The load then fails when it opens the file.
    is_absent = csv != "-" and is_local(csv) and not Path(csv).expanduser().exists()
    marked = _annotated_location(csv, annotate) if annotate else None
    with ExitStack() as stack:
        targets = stack.enter_context(
            open_targets(events, backend_conn_id, atlan_conn_id, dry_run=options.dry_run)
        )
        policy, notes = settings.policy(), []
        try:
            catalog = stack.enter_context(
                Catalog(catalog_location, create=not options.dry_run and not is_absent, policy=policy)
            )
        except MissingCatalogError:
            catalog = stack.enter_context(Catalog.in_memory())
            notes = [
                input_warning(
                    None, None, "The catalog does not exist yet, so this is the plan of a first load."
                )
            ]
        create = partial(create_file, marked, storage_conn_id, region) if marked else None
        result = load(fetch, redact(str(csv)), catalog, targets, options, policy, progress, create)
        result.annotated = workbook_name(marked) if marked else None
        result.warnings[:0] = notes
        if html:
            from airflow_lineage_provider.check.inspection import inspect_changes
            from airflow_lineage_provider.report.html import write_load_page

            write_load_page(
                html, result, inspect_changes(catalog, result.source, result.stored_changes, policy)
            )
        yield result, catalog


def _annotated_location(csv: Any, annotate: Any) -> Any:
    if annotate is True:
        if csv == "-":
            raise LineageError("Nothing is beside standard input. Give the annotated copy a path.")
        name = str(csv).rpartition("/")[2]
        beside = f"{PurePosixPath(name.removesuffix('.gz')).stem}.annotated.xlsx"
        return csv.removesuffix(name) + beside if isinstance(csv, str) else csv.with_name(beside)
    same_path = is_local(csv) and is_local(annotate) and _resolved(csv) == _resolved(annotate)
    if same_path or str(annotate) == str(csv):
        raise LineageError("The annotated copy would replace the file itself. Give it another name.")
    workbook_name(annotate)
    return annotate


def _resolved(path: Any) -> Path:
    return Path(path).expanduser().resolve()
