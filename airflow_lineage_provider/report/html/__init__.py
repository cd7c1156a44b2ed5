"""One view of datasets, their faults and their lineage. Here it is a file; `web` serves it in Airflow."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from airflow_lineage_provider.check.inspection import Inspection
from airflow_lineage_provider.files.atomic import replacing
from airflow_lineage_provider.ingest.result import IngestResult
from airflow_lineage_provider.model import Json
from airflow_lineage_provider.report.html.check import check_view
from airflow_lineage_provider.report.html.load import load_view
from airflow_lineage_provider.report.html.page import render


def write_check_page(path: str | Path, document: Mapping[str, Any]) -> None:
    """From the JSON document of a check."""
    _write(path, "Lineage check", check_view(document))


def write_load_page(path: str | Path, result: IngestResult, found: Inspection) -> None:
    """The changes of a load or a receive, made or only planned, with the catalog around them."""
    view = load_view(result, found)
    _write(path, f"{'Plan for' if result.dry_run else 'Load of'} {result.source}", view)


def _write(path: str | Path, title: str, view: Json) -> None:
    page = render(title, {"at": datetime.now(UTC).isoformat(), "view": view})
    with replacing(path) as file:
        file.write(page.html.encode(errors="replace"))
