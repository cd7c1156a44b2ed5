"""Crawl a real system into the catalog."""

from collections.abc import Sequence
from typing import Any

from airflow_lineage_provider.api.answer import Answer
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.connections.sources import SOURCES, Scope, read_options, texts
from airflow_lineage_provider.crawlers.selection import Selection
from airflow_lineage_provider.crawlers.sync import declared_namespaces
from airflow_lineage_provider.crawlers.sync import sync as sync_crawls
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.report import sync as report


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
    options = read_options(source, options)
    selection = Selection(texts(include, "include"), texts(exclude, "exclude"))
    location = catalog_location(catalog, catalog_conn_id)
    crawls = SOURCES[source](Scope(selection, declared_namespaces(location)), **options)
    result = sync_crawls(location, crawls, selection, force=force, progress=progress)
    return Answer(
        lambda: report.document(result),
        bool(result.refused),
        text=lambda: report.lines(result, "--force"),
        result=result,
    )
