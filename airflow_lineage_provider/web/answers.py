"""Opens the catalog for one request, and turns what was read into a response."""

import json
from collections.abc import Callable
from typing import Any

from fastapi import Response

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.report.html.page import render

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_NOT_FOUND = "There is no such record, or it belongs to a DAG that you may not read."


def page_answer(status: int = 200) -> Response:
    found = render("Lineage", {}, live=True)
    policy = {"Content-Security-Policy": f"{found.policy}; frame-ancestors 'self'"}
    return Response(found.html, status, _HEADERS | policy, "text/html")


def json_answer(body: object, status: int = 200) -> Response:
    return Response(json.dumps(body, separators=(",", ":")), status, _HEADERS, "application/json")


def csv_answer(text: str) -> Response:
    name = {"Content-Disposition": 'attachment; filename="impact.csv"'}
    return Response(text.encode(errors="replace"), 200, _HEADERS | name, "text/csv")


def answer(
    dags: set[str] | None, read: Callable[[Catalog], Any], respond: Callable[[Any], Response] = json_answer
) -> Response:
    """`read` gives None for what does not exist or may not be seen."""
    try:
        with _open() as catalog, catalog.snapshot():
            found = read(catalog)
    except (LineageError, OSError) as error:
        # The message names the database's host or file.
        return json_answer({"detail": str(error) if dags is None else "The catalog cannot be read."}, 503)
    return json_answer({"detail": _NOT_FOUND}, 404) if found is None else respond(found)


def _open() -> Catalog:
    """A catalog that was named must exist. Until the default one does, every view is that of an empty one."""
    return Catalog(catalog_location()) if settings.has_catalog() else Catalog.in_memory()
