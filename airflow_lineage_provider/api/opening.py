"""What several commands open first: a catalog that may not exist, and a folder of DAG files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.answer import File
from airflow_lineage_provider.catalog import Catalog, open_for_reading
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.graph import DIRECTIONS, Direction
from airflow_lineage_provider.model import DagFiles, TaskLineage


@contextmanager
def optional_catalog(
    location: str | None, conn_id: str | None, *, is_needed: bool = False
) -> Iterator[Catalog]:
    """The catalog that is named, else the configured one, else an empty one."""
    if location is None and not (conn_id or is_needed or settings.has_catalog()):
        with Catalog.in_memory(settings.policy()) as empty:
            yield empty
    else:
        with open_for_reading(catalog_location(location, conn_id), settings.policy()) as opened:
            yield opened


def read_files(dags: File, catalog: Catalog, *, may_be_empty: bool = False, **options: Any) -> DagFiles:
    """The folder's tasks, with their jobs as the catalog would store them. `read_dags` has the options."""
    from airflow_lineage_provider.dagbag import read_dags

    files = read_dags(dags, catalog=catalog.location, **options)
    if files.is_empty and not may_be_empty:
        raise LineageError(f"{dags} holds no DAG. Give the folder with the DAG files.")
    admit = catalog.writer.intake.admit

    def admitted(task: TaskLineage) -> TaskLineage:
        job = admit(task.job)
        return replace(task, job=job, declared=job if task.declared == task.job else admit(task.declared))

    own = (
        replace(each, tasks=tuple(map(admitted, each.tasks)), models=tuple(map(admitted, each.models)))
        for each in files.files
    )
    return replace(files, files=tuple(own))


def direction_of(direction: Direction) -> Direction:
    if direction not in DIRECTIONS:
        raise LineageError(f"direction is {direction!r}; use 'downstream' or 'upstream'.")
    return direction
