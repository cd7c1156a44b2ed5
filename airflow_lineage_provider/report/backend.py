"""The names that a backend will give the datasets of a check."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from airflow_lineage_provider.check.backend import BackendView
from airflow_lineage_provider.report.terminal import line

_MAX_LINES = 50


def backend_json(view: BackendView | None, limit: int | None = None) -> dict[str, Any]:
    """The key that a backend adds to a check's document."""
    if view is None:
        return {}
    return {"backend": {"name": view.name, "datasets": [each._asdict() for each in view.datasets[:limit]]}}


def backend_lines(view: BackendView | None) -> Iterator[Text]:
    if view is None or not view.datasets:
        return
    yield line((f"In {view.name}:", "bold"))
    for each in view.datasets[:_MAX_LINES]:
        target = (each.appears_as, "green") if each.appears_as else ("no known name", "dim")
        yield line(f"  {each.namespace} {each.name}  ->  ", target)
    if len(view.datasets) > _MAX_LINES:
        yield line(f"  ... and {len(view.datasets) - _MAX_LINES:,} more, which --format json lists")
    yield line()
