"""The Lineage page in Airflow's API server. Task processes import this too, so it imports next to nothing."""

from typing import Any
from urllib.parse import quote

ROUTE = "lineage"

# Airflow does not recolour it, so it has to show on the light, the dark and the selected background.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="#fff" stroke="#2f8fe8" '
    'stroke-width="2">'
    '<path fill="none" d="M8 5c5 0 3 7 8 7M8 19c5 0 3-7 8-7"/>'
    '<circle cx="5" cy="5" r="3"/><circle cx="5" cy="19" r="3"/><circle cx="19" cy="12" r="3"/></svg>'
)


class LazyApp:
    """An ASGI application that imports FastAPI and the catalog at its first request."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        from airflow_lineage_provider.web.app import app

        await app(scope, receive, send)


APP = {"name": "Lineage", "url_prefix": f"/{ROUTE}", "app": LazyApp()}
VIEW = {
    "name": "Lineage",
    "destination": "nav",
    "url_route": ROUTE,
    # Relative to the UI's base, so that it holds under a path prefix.
    "href": f"{ROUTE}/",
    "icon": f"data:image/svg+xml,{quote(_ICON)}",
    "nav_top_level": True,
}
DAG_VIEW = {
    "name": "Lineage",
    "destination": "dag",
    "url_route": f"{ROUTE}-dag",
    "href": f"{ROUTE}/#dag?dag={{DAG_ID}}",
    "icon": VIEW["icon"],
}
