"""Answers for a whole team: which tasks link, what a dataset affects, and what a change will break.

`api` offers them to users. Each function takes the `catalog` as a SQLite file, a PostgreSQL URL or a catalog
file. The default is the configured one, or none at all if that does not exist and DAG files are given.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.engines import MEMORY
from airflow_lineage_provider.catalog.file import open_for_reading
from airflow_lineage_provider.catalog.findings import read_findings
from airflow_lineage_provider.catalog.graph_reader import GraphReader
from airflow_lineage_provider.catalog.team_graph import TeamGraph
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.connections.git import folder_at
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.atomic import replacing
from airflow_lineage_provider.graph import Direction
from airflow_lineage_provider.graph.breaking import ChangeReview, after_change, review_change, unplaced_notes
from airflow_lineage_provider.graph.impact import Impact, find_impact
from airflow_lineage_provider.model import Finding, TaskLineage

if TYPE_CHECKING:
    from airflow_lineage_provider.check.coverage import Coverage
    from airflow_lineage_provider.check.rewrite import Rewrite

Folder = str | Path


def coverage(dags: Folder | None = None, *, catalog: str | None = None) -> "Coverage":
    """The status of every task in these DAG files, or with no files, of every task that has run."""
    # These import OpenLineage's client, which would take a quarter of the time of `impact`.
    from airflow_lineage_provider.check.coverage import Coverage, judge_tasks, with_runs
    from airflow_lineage_provider.linking import Linker

    with _opened(catalog, is_needed=dags is None) as opened:
        in_files, failures = (None, []) if dags is None else _read(dags, opened)
        with opened.snapshot():
            tasks = with_runs(in_files, GraphReader(opened).tasks(), read_findings(opened))
            linker = Linker(opened.mirror) if opened.mirror.connections() else None
            return Coverage(judge_tasks(tasks, linker, settings.policy()), failures)


def impact(
    dataset: str,
    *,
    column: str | None = None,
    direction: Direction = "downstream",
    dags: Folder | None = None,
    catalog: str | None = None,
) -> Impact:
    """All that lies downstream or upstream of a dataset or a column, in the catalog and the DAG files."""
    with _opened(catalog, is_needed=dags is None) as opened:
        tasks, failures = ([], []) if dags is None else _read(dags, opened)
        with opened.snapshot():
            reader = GraphReader(opened)
            ran = {(job.dag, job.task) for job in (reader.tasks() if tasks else ()) if job.datasets}
            # A run has named in full what a file names only by its connection.
            has_run = [(task, (task.job.dag, task.job.task) in ran) for task in tasks]
            graph = TeamGraph(reader, [task.job if is_run else task.intended for task, is_run in has_run])
            found = find_impact(graph, graph.find(dataset), column, direction)
    unknown = [note for task, is_run in has_run if not is_run for note in _not_known(task)]
    return dataclasses.replace(found, unknown=[*map(_unread, failures), *dict.fromkeys(unknown)])


def diff(before: Folder, after: Folder, *, catalog: str | None = None) -> ChangeReview:
    """The lineage that the second folder adds and removes, and the readers that this breaks."""
    with _opened(catalog, is_needed=False) as opened:
        old, unread = _read(before, opened, may_be_empty=True)
        new, failures = _read(after, opened, may_be_empty=True)
        if failures:
            raise LineageError(f"{_unread(failures[0])} Its tasks would look removed, so mend it first.")
        if not old and not new:
            raise LineageError(f"Neither {after} nor the folder that it is compared with holds a DAG.")
        old_jobs = [task.intended for task in old]
        new_jobs, notes = after_change(old, new)
        with opened.snapshot():
            graph = TeamGraph(GraphReader(opened), new_jobs, {(j.dag, j.task) for j in old_jobs}, old_jobs)
            sides = map(graph.as_nodes, old_jobs), map(graph.as_nodes, new_jobs)
            return review_change(*sides, graph, [*map(_unread, unread), *notes])


def diff_from(base: str, dags: Folder, *, catalog: str | None = None) -> ChangeReview:
    """The `diff` from the folder at a git ref to the folder as it is. The working tree is not touched."""
    with folder_at(Path(dags), base) as before:
        return diff(before, dags, catalog=catalog)


def fix(paths: Sequence[Folder], *, write: bool = True) -> list["Rewrite"]:
    """Repair the literal datasets in these Python files and folders. No file is imported."""
    from airflow_lineage_provider.check.rewrite import python_files, rewrite_source

    policy = settings.policy()
    rewrites = [rewrite_source(str(file), file.read_bytes(), policy) for file in python_files(paths)]
    for each in rewrites:
        if write and each.after != each.before:
            with replacing(each.path) as file:
                file.write(each.after)
    return rewrites


@contextmanager
def _opened(location: str | None, *, is_needed: bool) -> Iterator[Catalog]:
    if location is None and not is_needed and not settings.has_catalog():
        with Catalog(MEMORY, create=True, policy=settings.policy()) as empty:
            yield empty
    else:
        with open_for_reading(catalog_location(location), settings.policy()) as opened:
            yield opened


def _read(
    folder: Folder, catalog: Catalog, *, may_be_empty: bool = False
) -> tuple[list[TaskLineage], list[Finding]]:
    """The folder's tasks, and the files that cannot be imported."""
    # It imports Airflow, which takes seconds.
    from airflow_lineage_provider.dags.tasks import read_tasks

    tasks, failures = read_tasks(folder, catalog, settings.policy())
    if not tasks and not failures and not may_be_empty:
        raise LineageError(f"{folder} holds no DAG. Give the folder with the DAG files.")
    return tasks, failures


def _unread(failure: Finding) -> str:
    return f"{failure.location} cannot be imported: {failure.message.rstrip('.')}."


def _not_known(task: TaskLineage) -> Iterator[str]:
    if task.unknown:
        yield f"The lineage of {task.job.name} is not wholly known: {task.unknown[0].rstrip('.')}."
    yield from unplaced_notes(task)
