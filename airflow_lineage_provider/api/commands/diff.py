"""Show what a change to DAG files does to lineage."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from rich.text import Text

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.answer import Answer, File, report_page
from airflow_lineage_provider.api.opening import optional_catalog, read_files
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.queries.team_graph import TeamGraph
from airflow_lineage_provider.dagbag.git import folder_at
from airflow_lineage_provider.dagbag.project import Project
from airflow_lineage_provider.dagbag.sql_files import unused_changes
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.graph.breaking import ChangeReview, Version, review_change
from airflow_lineage_provider.graph.breaks import Order
from airflow_lineage_provider.graph.changes import UnknownChange, comparable
from airflow_lineage_provider.graph.completion import superseded
from airflow_lineage_provider.graph.dbt_tasks import is_model, runs_dbt, unbuilt, with_models
from airflow_lineage_provider.jinja import has_jinja
from airflow_lineage_provider.linking import Linker
from airflow_lineage_provider.model import DagFiles, DatasetId, Job
from airflow_lineage_provider.model.json import dataset_json
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.report import diff as report


def diff(
    before: File,
    after: File | None = None,
    *,
    base: str | None = None,
    fail_on: Literal["breaking", "unknown"] | None = None,
    html: File | None = None,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
    progress: Progress = no_progress,
) -> Answer:
    """Show what lineage a change adds, removes and breaks. Give two folders, or one and a git ref."""
    if fail_on not in (None, "breaking", "unknown"):
        raise LineageError(f"fail_on is {fail_on!r}; use 'breaking' or 'unknown'.")
    if (after is None) == (base is None):
        raise LineageError("Give two folders, or one folder and --base GIT_REF.")
    with ExitStack() as stack:
        opened = stack.enter_context(optional_catalog(catalog, catalog_conn_id))
        new = Path(before if after is None else after)
        old = Path(before) if base is None else stack.enter_context(folder_at(new, base))
        # A file of the base is shown by its path in the working tree.
        read = partial(read_files, catalog=opened, may_be_empty=True, with_models=True)
        projects = Project.of(old, new), Project.of(new, old)
        was, now = (
            read(shown, project=project, progress=partial(_of_side, progress, side))
            for side, shown, project in zip(("before", "after"), (before, new), projects, strict=True)
        )
        review = run(opened, was, now, unused_changes(projects[0], was, projects[1], now))
    return Answer(
        lambda: report.document(review),
        bool((fail_on and review.breaking) or (fail_on == "unknown" and review.unknown)),
        report_page(html, review),
        text=lambda: report.lines(review),
        markdown=lambda: map(Text, report.markdown(review)),
    )


def run(catalog: Catalog, before: DagFiles, after: DagFiles, unused: Iterable[str] = ()) -> ChangeReview:
    if before.is_empty and after.is_empty:
        raise LineageError(f"Neither {after.folder} nor the folder that it is compared with holds a DAG.")
    with catalog.snapshot():
        reader, linker = catalog.graph(), Linker(catalog.inventory, settings.policy().backend)
        recorded = {(job.dag, job.task): job for job in reader.tasks()}
        old, new, unknown_changes = comparable(before, after, recorded)
        unknown_changes += map(UnknownChange, unused)
        graph = TeamGraph(reader, new, superseded(recorded.values(), before, after), old)
        old, new = (list(map(graph.as_nodes, side)) for side in (old, new))
        old, new = with_models(old, new, missing := unbuilt(old, new))
        review = review_change(
            Version(old, Order(before.tasks)),
            Version(new, Order(after.tasks)),
            graph,
            [each.sentence + _last_run(graph, each.last_run) for each in unknown_changes],
            partial(_is_crawled, linker, missing),
        )
    unread = {file.path: file.unread for side in (before, after) for file in side.files if file.unread}
    review = _without_repeats(review, [*old, *new])
    return replace(review, unread=list(unread.values()), stand_ins={**before.stand_ins, **after.stand_ins})


def _of_side(progress: Progress, side: str, step: str, done: int, total: int | None) -> None:
    progress(f"{step} {side} the change", done, total)


def _without_repeats(review: ChangeReview, jobs: list[Job]) -> ChangeReview:
    """A model's columns are listed for the model, and not again for each task that runs it."""
    tables = {each for job in jobs if is_model(job) for each in job.datasets}
    tasks = {job.name for job in jobs if runs_dbt(job)}
    added, removed = (
        [edge for edge in edges if not (edge.column and edge.job in tasks and edge.dataset in tables)]
        for edges in (review.added, review.removed)
    )
    return replace(review, added=added, removed=removed)


def _is_crawled(linker: Linker, missing: set[DatasetId], dataset: DatasetId) -> bool | None:
    link = linker.link(dataset_json(dataset))
    is_absent = dataset in missing or (link.reason == "no_asset" and not has_jinja(dataset.name))
    return link.status == "linked" or (False if is_absent else None)


def _last_run(graph: TeamGraph, ran: Job | None) -> str:
    if not ran or not ran.outputs:
        return ""
    outputs = graph.as_nodes(ran).outputs
    readers = {job.name for jobs in graph.users(outputs, "downstream").values() for job in jobs} - {ran.name}
    read = f", which is read by {', '.join(sorted(readers))}" if readers else ""
    return f" Its last run wrote {', '.join(map(str, outputs))}{read}."
