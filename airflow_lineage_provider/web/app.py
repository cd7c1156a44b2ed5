"""The routes. All are GET, and all need Airflow's login."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from airflow.api_fastapi.core_api.security import GetUserDep, get_user
from fastapi import Depends, FastAPI, HTTPException, Path, Query, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import RedirectResponse

from airflow_lineage_provider import settings
from airflow_lineage_provider.graph import Direction
from airflow_lineage_provider.model import TaskRun
from airflow_lineage_provider.web import ROUTE, history_views, impact_view, search_view, team_views
from airflow_lineage_provider.web.access import may_read_plugins, narrowed, readable_dags
from airflow_lineage_provider.web.answers import answer, csv_answer, page_answer
from airflow_lineage_provider.web.catalog_view import CatalogView

Dags = Annotated[set[str] | None, Depends(readable_dags)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
Index = Annotated[int, Query(ge=-1, lt=2**31)]
Words = Annotated[str, Query(max_length=2000, pattern="^[^\\x00]*$")]
Key = Annotated[int, Path(ge=-(2**63), lt=2**63)]
Kind = Literal["d", "p"]

# FastAPI's own documentation routes would not get the dependency.
app = FastAPI(dependencies=[Depends(get_user)], openapi_url=None)


@app.exception_handler(HTTPException)
async def refuse(request: Request, error: HTTPException) -> Response:
    """Someone who is signed out gets the empty page, which offers to sign in."""
    if request.scope.get("endpoint") in (page, open_link):
        return page_answer(error.status_code)
    return await http_exception_handler(request, error)


@app.get("/")
def page() -> Response:
    return page_answer()


@app.get("/open")
def open_link(request: Request, user: GetUserDep, view: Words = "") -> Response:
    """A link for anyone. Airflow frames the page only for those who may read plugins.

    It leads to the address in `view`, or else to the result of the task that the query names.
    """
    address = view or f"result?{urlencode(request.query_params)}"
    return RedirectResponse(f"{f'../plugin/{ROUTE}' if may_read_plugins(user) else './'}#{address}")


@app.get("/api/overview")
def overview(dags: Dags, dag: Words = "") -> Response:
    return answer(dags, lambda catalog: team_views.overview(catalog, narrowed(dags, dag), settings.policy()))


@app.get("/api/coverage")
def coverage(
    dags: Dags, dag: Words = "", owner: Words = "", status: Words = "", offset: Offset = 0
) -> Response:
    return answer(
        dags,
        lambda catalog: team_views.coverage(
            catalog, narrowed(dags, dag), settings.policy(), owner, status, offset
        ),
    )


@app.get("/api/findings")
def findings(
    dags: Dags, dag: Words = "", owner: Words = "", severity: Words = "", offset: Offset = 0
) -> Response:
    return answer(dags, lambda catalog: team_views.findings(catalog, dags, dag, owner, severity, offset))


@app.get("/api/search")
def search(dags: Dags, kind: search_view.Kind = "datasets", text: Words = "") -> Response:
    return answer(dags, lambda catalog: search_view.search(catalog, dags, kind, text))


@app.get("/api/asset")
def asset(dags: Dags, connection: Words, name: Words) -> Response:
    return answer(dags, lambda catalog: search_view.asset(catalog, dags, connection, name))


@app.get("/api/catalog")
def datasets(dags: Dags, search: Words = "", offset: Offset = 0) -> Response:
    return answer(dags, lambda catalog: CatalogView(catalog, dags, settings.policy()).batch(search, offset))


@app.get("/api/inventory")
def totals(dags: Dags) -> Response:
    return answer(dags, lambda catalog: CatalogView(catalog, dags).inventory())


@app.get("/api/graph")
def whole_graph(dags: Dags, dag: Words = "") -> Response:
    return answer(
        dags, lambda catalog: CatalogView(catalog, dags, settings.policy()).whole(narrowed(dags, dag))
    )


@app.get("/api/graph/{kind}/{key}")
def graph(dags: Dags, kind: Kind, key: Key, column: Words = "") -> Response:
    return answer(
        dags, lambda catalog: CatalogView(catalog, dags, settings.policy()).around(kind, key, column)
    )


@app.get("/api/neighbours/{kind}/{key}")
def neighbours(
    dags: Dags, kind: Kind, key: Key, side: Direction = "downstream", offset: Offset = 0
) -> Response:
    return answer(dags, lambda catalog: CatalogView(catalog, dags).neighbours(kind, key, side, offset))


@app.get("/api/impact/{key}")
def impact(dags: Dags, key: Key, column: Words = "", direction: Direction = "downstream") -> Response:
    return answer(dags, lambda catalog: impact_view.nearest(catalog, dags, key, column, direction))


@app.get("/api/impact/{key}/csv")
def impact_csv(dags: Dags, key: Key, column: Words = "", direction: Direction = "downstream") -> Response:
    return answer(dags, lambda catalog: impact_view.as_csv(catalog, dags, key, column, direction), csv_answer)


@app.get("/api/checks")
def checks(dags: Dags, offset: Offset = 0, dag: Words = "", failed: bool = False) -> Response:
    return answer(dags, lambda catalog: history_views.checks(catalog, narrowed(dags, dag), offset, failed))


@app.get("/api/task")
def task(
    dags: Dags,
    dag: Words,
    task: Words,
    run: Words = "",
    map_index: Index = -1,
    try_number: Index = 0,
    result: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
) -> Response:
    wanted = TaskRun(dag, task, run, map_index, try_number)
    return answer(dags, lambda catalog: history_views.task_result(catalog, dags, wanted, result))


@app.get("/api/loads")
def loads(dags: Dags, offset: Offset = 0, dag: Words = "", failed: bool = False) -> Response:
    return answer(dags, lambda catalog: history_views.loads(catalog, narrowed(dags, dag), offset, failed))


@app.get("/api/rejections")
def rejections(dags: Dags, offset: Offset = 0) -> Response:
    return answer(dags, lambda catalog: history_views.rejections(catalog, dags, offset))
