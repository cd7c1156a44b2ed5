"""The result of a sync."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from airflow_lineage_provider.crawlers.sync import SyncResult
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.report.terminal import count, line


def document(result: SyncResult) -> dict[str, Any]:
    return {
        "crawled_at": result.crawled_at.isoformat(),
        "connections": [
            {
                "name": synced.connection.name,
                "type": synced.connection.type,
                "namespace": synced.connection.namespace and redact(synced.connection.namespace),
                **{key: getattr(synced, key) for key in ("assets", "added", "removed", "columns", "views")},
                "some_removed": list(synced.some_removed),
                "warnings": list(synced.warnings),
            }
            for synced in result.synced
        ],
        "refused": [{"name": name, "assets": assets} for name, assets in result.refused],
    }


def lines(result: SyncResult, force: str) -> Iterator[Text]:
    """`force` is how the reader would force a sync."""
    for synced in result.synced:
        counts = f"{count(synced.assets, 'asset')}, {synced.added:,} added, {synced.removed:,} removed"
        if synced.columns or synced.views:
            counts += f"; {count(synced.columns, 'column')}, lineage of {count(synced.views, 'view')}"
        yield line((synced.connection.name, "bold"), f"  {synced.connection.type}  {counts}")
        for name in synced.some_removed:
            yield line((f"  - {name}", "red"))
        if unnamed := synced.removed - len(synced.some_removed):
            yield line(f"  and {unnamed:,} more")
        for warning in synced.warnings:
            yield line("  ", ("warning", "yellow"), f"  {warning}")
    if result.refused:
        yield line(("refused", "red"), f"  {refusal(result, force)}")


def refusal(result: SyncResult, force: str) -> str:
    emptied = ", ".join(f"{name!r}, which has {count(assets, 'asset')}" for name, assets in result.refused)
    return (
        f"The crawl found nothing for {emptied}, so the catalog is unchanged. "
        f"Check the patterns and what the credentials may read. If it is right, sync with {force}."
    )
