"""The routes, and who may see what. All are GET, and all need Airflow's login."""

import json
import logging
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from inspect import Parameter, Signature, signature
from typing import Annotated, Any
from urllib.parse import urlencode

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import AccessView, DagDetails
from airflow.api_fastapi.core_api.security import GetUserDep, get_user
from airflow.models.dag import DagModel
from airflow.utils.session import create_session
from fastapi import Depends, FastAPI, HTTPException, Path, Query, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import RedirectResponse
from sqlalchemy import select

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.report.html.page import render
from airflow_lineage_provider.web import ROUTE, graph_views, history_views, search_views, team_views
from airflow_lineage_provider.web.metadata import AirflowMetadata
from airflow_lineage_provider.web.states import show_last_runs
from airflow_lineage_provider.web.views import Metadata

log = logging.getLogger(__name__)

_VIEWS: dict[str, Callable[..., object]] = {
    "overview": team_views.overview,
    "coverage": team_views.coverage,
    "findings": team_views.findings,
    "search": search_views.search,
    "asset": search_views.asset,
    "catalog": graph_views.batch,
    "inventory": graph_views.inventory,
    "graph": graph_views.whole,
    "graph/{kind}/{key}": graph_views.around,
    "neighbours/{kind}/{key}": graph_views.neighbours,
    "impact/{key}": graph_views.impact,
    "impact/{key}/csv": graph_views.impact_csv,
    "checks": history_views.checks,
    "task": history_views.task_result,
    "loads": history_views.loads,
    "rejections": history_views.rejections,
}
_FIRST_VIEWS = {"overview", "coverage", "findings", "checks", "loads", "graph", "inventory"}
"""A tab opens with one of these."""

Words = Annotated[str, Query(max_length=2000, pattern="^[^\\x00]*$")]
# What a request may give for a view's parameter of this name. Any text is `Words`.
_BOUNDS = {
    "key": Annotated[int, Path(ge=-(2**63), lt=2**63)],
    "offset": Annotated[int, Query(ge=0, lt=2**31)],
    "map_index": Annotated[int, Query(ge=-1, lt=2**31)],
    "try_number": Annotated[int, Query(ge=-1, lt=2**31)],
    "result": Annotated[int | None, Query(ge=0, lt=2**63)],
}
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_NOT_FOUND = "There is no such record, or it belongs to a DAG that you may not read."
# No DAG can have this ID, so only a right to DAGs in general covers it.
_ANY_DAG = DagDetails(id="(any DAG)")

# FastAPI's own documentation routes would not get the dependency.
app = FastAPI(dependencies=[Depends(get_user)], openapi_url=None)


def readable_dags(user: GetUserDep) -> set[str] | None:
    manager = get_auth_manager()
    readable = manager.get_authorized_dag_ids(user=user)
    with create_session() as session:
        known = set(session.scalars(select(DagModel.dag_id).where(DagModel.bundle_name.is_not(None))))
    if known <= readable and manager.is_authorized_dag(method="GET", user=user, details=_ANY_DAG):
        return None
    return readable


def metadata() -> Iterator[Metadata]:
    with create_session(scoped=False) as session:
        yield AirflowMetadata(session)


def _follow(airflow: Metadata) -> bool:
    """Tell the catalog which tasks Airflow has. It needs to write, and so can fail, only if they differ."""
    try:
        with Catalog(catalog_location(), policy=settings.policy(), wait=2) as catalog:
            catalog.gone.update(airflow.dags, settings.job_namespace(), datetime.now(UTC))
    except (LineageError, OSError) as error:
        log.warning("The Lineage page cannot tell the catalog which tasks have gone. %s", error)
        return False
    return True


@app.exception_handler(HTTPException)
async def refuse(request: Request, error: HTTPException) -> Response:
    """Someone who is signed out gets the empty page, which offers to sign in."""
    if request.scope.get("endpoint") not in (page, open_link):
        return await http_exception_handler(request, error)
    empty = page()
    empty.status_code = error.status_code
    return empty


@app.get("/")
def page() -> Response:
    html, policy = render("Lineage", {}, live=True)
    headers = {"Content-Security-Policy": f"{policy}; frame-ancestors 'self'"}
    return Response(html, 200, _HEADERS | headers, "text/html")


@app.get("/open")
def open_link(request: Request, user: GetUserDep, view: Words = "") -> Response:
    """A link for anyone. Airflow frames the page only for those who may read plugins.

    It leads to the address in `view`, or else to the result of the task that the query names.
    """
    address = view or f"result?{urlencode(request.query_params)}"
    is_framed = get_auth_manager().is_authorized_view(access_view=AccessView.PLUGINS, user=user)
    return RedirectResponse(f"{f'../plugin/{ROUTE}' if is_framed else './'}#{address}")


def _endpoint(path: str, view: Callable[..., object]) -> Callable[..., Response]:
    """FastAPI reads from a signature what to take from a request, so the endpoint gets the view's."""

    given = signature(view).parameters

    def answer(dags: set[str] | None, airflow: Metadata, **parameters: Any) -> Response:
        parameters |= {"airflow": airflow} if "airflow" in given else {}
        basis = {"is_behind": settings.has_catalog() and not _follow(airflow)} if path in _FIRST_VIEWS else {}
        try:
            # A catalog that was named must exist. Until the default one does, it reads as an empty one.
            catalog = Catalog(catalog_location()) if settings.has_catalog() else Catalog.in_memory()
            with catalog, catalog.snapshot():
                found = view(catalog, dags, **parameters)
        except (LineageError, OSError) as error:
            # The message names the database's host or file.
            return _json({"detail": str(error) if dags is None else "The catalog cannot be read."}, 503)
        if isinstance(found, str):
            name = {"Content-Disposition": 'attachment; filename="impact.csv"'}
            return Response(found.encode(errors="replace"), 200, _HEADERS | name, "text/csv")
        if not isinstance(found, dict):
            return _json({"detail": _NOT_FOUND}, 404)
        show_last_runs(found, airflow)
        return _json(found | basis)

    own = [
        Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=Annotated[Any, Depends(give)])
        for name, give in (("dags", readable_dags), ("airflow", metadata))
    ]
    asked = (_bounded(each) for name, each in given.items() if name not in ("catalog", "dags", "airflow"))
    answer.__signature__ = Signature([*own, *asked])  # type: ignore[attr-defined]
    return answer


def _bounded(parameter: Parameter) -> Parameter:
    kind = parameter.annotation
    return parameter.replace(annotation=Words if kind is str else _BOUNDS.get(parameter.name, kind))


def _json(body: object, status: int = 200) -> Response:
    return Response(json.dumps(body, separators=(",", ":")), status, _HEADERS, "application/json")


for _path, _view in _VIEWS.items():
    app.add_api_route(f"/api/{_path}", _endpoint(_path, _view))
