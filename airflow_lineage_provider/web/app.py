"""The routes. All are GET, and all need Airflow's login."""

import json
from collections.abc import Callable
from typing import Annotated, Any, Literal

from airflow.api_fastapi.core_api.security import get_user
from fastapi import Depends, FastAPI, Path, Query, Response

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog, MissingCatalogError
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import TaskRun
from airflow_lineage_provider.report.html.page import render
from airflow_lineage_provider.web import history_views
from airflow_lineage_provider.web.access import readable_dags
from airflow_lineage_provider.web.catalog_view import CatalogView

Dags = Annotated[set[str] | None, Depends(readable_dags)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
Words = Annotated[str, Query(max_length=500, pattern="^[^\\x00]*$")]

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

# FastAPI's own documentation routes would not get the dependency.
app = FastAPI(dependencies=[Depends(get_user)], openapi_url=None)


@app.get("/")
def page() -> Response:
    found = render("Lineage", {}, live=True)
    policy = {"Content-Security-Policy": f"{found.policy}; frame-ancestors 'self'"}
    return Response(found.html, media_type="text/html", headers=_HEADERS | policy)


@app.get("/api/catalog")
def datasets(dags: Dags, search: Words = "", offset: Offset = 0) -> Response:
    return _answer(dags, lambda catalog: CatalogView(catalog, dags, settings.policy()).batch(search, offset))


@app.get("/api/inventory")
def totals(dags: Dags) -> Response:
    return _answer(dags, lambda catalog: CatalogView(catalog, dags).inventory())


@app.get("/api/graph/{kind}/{key}")
def graph(dags: Dags, kind: Literal["d", "p"], key: Annotated[int, Path(ge=-(2**63), lt=2**63)]) -> Response:
    return _answer(dags, lambda catalog: CatalogView(catalog, dags, settings.policy()).around(kind, key))


@app.get("/api/checks")
def checks(dags: Dags, offset: Offset = 0) -> Response:
    return _answer(dags, lambda catalog: history_views.checks(catalog, dags, offset))


@app.get("/api/task")
def task(dags: Dags, dag: Words, task: Words, run: Words = "", map_index: int = -1) -> Response:
    return _answer(
        dags, lambda catalog: history_views.task_result(catalog, dags, TaskRun(dag, task, run, map_index))
    )


@app.get("/api/loads")
def loads(dags: Dags, offset: Offset = 0) -> Response:
    return _answer(dags, lambda catalog: history_views.loads(catalog, dags, offset))


@app.get("/api/rejections")
def rejections(dags: Dags, offset: Offset = 0) -> Response:
    return _answer(dags, lambda catalog: history_views.rejections(catalog, dags, offset))


def _answer(dags: set[str] | None, read: Callable[[Catalog], Any]) -> Response:
    try:
        with _open() as catalog, catalog.snapshot():
            found = read(catalog)
    except (LineageError, OSError) as error:
        # The message names the database's host or file.
        return _json({"detail": str(error) if dags is None else "The catalog cannot be read."}, 503)
    if found is None:
        return _json(
            {"detail": "There is no such record, or it belongs to a DAG that you may not read."}, 404
        )
    return _json(found)


def _open() -> Catalog:
    """With no catalog yet, every view is that of an empty one."""
    try:
        return Catalog(catalog_location())
    except MissingCatalogError:
        return Catalog.in_memory()


def _json(body: object, status: int = 200) -> Response:
    return Response(json.dumps(body, separators=(",", ":")), status, _HEADERS, "application/json")
