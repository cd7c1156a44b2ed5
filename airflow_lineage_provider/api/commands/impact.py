"""List all that a table or a column affects."""

from collections.abc import Iterator
from dataclasses import replace

from rich.text import Text

from airflow_lineage_provider import gaps
from airflow_lineage_provider.api.answer import Answer, File, report_page
from airflow_lineage_provider.api.opening import direction_of, optional_catalog, read_files
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.queries.team_graph import TeamGraph
from airflow_lineage_provider.graph import Direction
from airflow_lineage_provider.graph.changes import not_known
from airflow_lineage_provider.graph.completion import completed, superseded, with_assets
from airflow_lineage_provider.graph.impact import Impact, find_impact
from airflow_lineage_provider.model import DagFiles, TaskLineage
from airflow_lineage_provider.naming import store_for
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.report import impact as report


def impact(
    dataset: str,
    *,
    column: str | None = None,
    direction: Direction = "downstream",
    dags: File | None = None,
    html: File | None = None,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
    progress: Progress = no_progress,
) -> Answer:
    """List all that lies downstream or upstream of a table or a column."""
    direction = direction_of(direction)
    with optional_catalog(catalog, catalog_conn_id, is_needed=dags is None) as opened:
        files = (
            DagFiles("") if dags is None else read_files(dags, opened, with_models=True, progress=progress)
        )
        found = run(opened, files, dataset, column, direction)
    return Answer(
        lambda: report.document(found),
        notes=report_page(html, found),
        text=lambda: report.lines(found),
        csv=lambda: map(Text, report.csv_text(found).splitlines()),
    )


def run(catalog: Catalog, files: DagFiles, dataset: str, column: str | None, direction: Direction) -> Impact:
    with catalog.snapshot():
        reader = catalog.graph()
        recorded = {(job.dag, job.task): job for job in reader.tasks()}
        outdated, schedules = superseded(recorded.values(), files), files.schedules
        awaited = {each for job in schedules for each in job.inputs}
        jobs, unseen = list(schedules), []
        for task in files.lineages:
            whole = completed(task, recorded.get((task.job.dag, task.job.task)))
            if any(gap.hides_datasets for gap in whole.declared.gaps):
                unseen.append(whole)
            jobs.append(with_assets(whole.declared, task, awaited))
        graph = TeamGraph(reader, jobs, outdated)
        found = find_impact(graph, graph.find(dataset), column, direction)
    unseen = list(_bearing_on(found, unseen))
    blank = sum(not job.datasets and not job.exempt for key, job in recorded.items() if key not in outdated)
    unread = (f"{each.location} cannot be read: {each.cause.rstrip('.')}." for each in files.unread)
    notes = dict.fromkeys(note for task in unseen for note in not_known(task))
    notes |= {f"{e.gap.message}: {e.gap.fix}.": None for e in files.files if e.gap and not e.unread}
    return replace(found, unknown=[*unread, *notes], unseen_tasks=len(unseen) + blank)


def _bearing_on(found: Impact, tasks: list[TaskLineage]) -> Iterator[TaskLineage]:
    """Less those that only read an unknown file, unless the walk could go on through that file."""
    reached = {job.id for job, _ in found.jobs}
    stores = (store_for(each.namespace) for each in (found.dataset, *found.datasets) if each.namespace)
    has_files = any(store and not store.sql_dialect for store in stores)
    for task in tasks:
        may_matter = has_files if found.direction == "downstream" else task.job.id in reached
        if may_matter or {gap.code for gap in task.declared.gaps if gap.hides_datasets} != {
            gaps.UNKNOWN_SOURCE.code
        }:
            yield task
