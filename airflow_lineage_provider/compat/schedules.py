"""The Assets on which a DAG is scheduled. Airflow 2 calls them datasets."""

from collections.abc import Iterator
from typing import Any


def scheduling_assets(dag: Any) -> list[Any]:
    """Each has a `uri`, or is a reference with a `name`."""
    held = (getattr(dag.timetable, name, None) for name in ("asset_condition", "dataset_condition"))
    return [asset for condition in held for asset in _leaves(condition)]


def _leaves(condition: Any) -> Iterator[Any]:
    if hasattr(condition, "uri") or hasattr(condition, "name"):
        yield condition
    else:
        for each in getattr(condition, "objects", ()):
            yield from _leaves(each)
