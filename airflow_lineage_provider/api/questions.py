"""Ask about a team's lineage, from DAG files and from the catalog."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from rich.text import Text

from airflow_lineage_provider import team
from airflow_lineage_provider.api.answer import Answer, File, Files, paths, report_notes
from airflow_lineage_provider.catalog.file import open_for_reading
from airflow_lineage_provider.catalog.findings import count_recorded_jobs, read_findings
from airflow_lineage_provider.catalog.graph_reader import GraphReader
from airflow_lineage_provider.catalog.team_graph import TeamGraph
from airflow_lineage_provider.connections.catalog import catalog_location, named_catalog
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.graph import DIRECTIONS, Direction

# Each function imports its own report, since some of them bring OpenLineage's client with them.


def coverage(
    dags: File | None = None,
    *,
    fail_under: float | None = None,
    html: File | None = None,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> Answer:
    """Give the status of every task in these DAG files, or with no files, of every task that has run."""
    from airflow_lineage_provider.report import coverage as report

    found = team.coverage(_path(dags), catalog=named_catalog(catalog, catalog_conn_id))
    if html:
        from airflow_lineage_provider.report.html import write_coverage_page

        write_coverage_page(Path(html), found)
    failed, notes = bool(found.problems), report_notes(html)
    if fail_under is not None and not found.reaches(fail_under):
        failed = True
        notes.append(report.shortfall(found, fail_under))
    return Answer(lambda: report.document(found), failed, notes, text=lambda: report.lines(found))


def impact(
    dataset: str,
    *,
    column: str | None = None,
    direction: Direction = "downstream",
    dags: File | None = None,
    html: File | None = None,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> Answer:
    """List all that lies downstream or upstream of a table or a column."""
    from airflow_lineage_provider.report import impact as report

    location = named_catalog(catalog, catalog_conn_id)
    found = team.impact(
        dataset, column=column, direction=_direction(direction), dags=_path(dags), catalog=location
    )
    if html:
        from airflow_lineage_provider.report.html import write_impact_page

        write_impact_page(Path(html), found)
    return Answer(
        lambda: report.document(found),
        notes=report_notes(html),
        text=lambda: report.lines(found),
        csv=lambda: map(Text, report.csv_text(found).splitlines()),
    )


def diff(
    before: File,
    after: File | None = None,
    *,
    base: str | None = None,
    fail_on: Literal["breaking"] | None = None,
    html: File | None = None,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> Answer:
    """Show what lineage a change adds, removes and breaks. Give two folders, or one and a git ref."""
    from airflow_lineage_provider.report import diff as report

    if fail_on not in (None, "breaking"):
        raise LineageError(f"fail_on is {fail_on!r}; use 'breaking'.")
    location = named_catalog(catalog, catalog_conn_id)
    if after is not None and base is None:
        review = team.diff(Path(before), Path(after), catalog=location)
    elif after is None and base is not None:
        review = team.diff_from(base, Path(before), catalog=location)
    else:
        raise LineageError("Give two folders, or one folder and --base GIT_REF.")
    if html:
        from airflow_lineage_provider.report.html import write_diff_page

        write_diff_page(Path(html), review)
    return Answer(
        lambda: report.document(review),
        bool(fail_on and review.breaking),
        report_notes(html),
        text=lambda: report.lines(review),
        markdown=lambda: map(Text, report.markdown(review)),
    )


def fix(dags: Files, *, diff: bool = False) -> Answer:
    """Repair the literal datasets in these Python files and folders. With `diff`, only show the changes."""
    from airflow_lineage_provider.report import fix as report

    rewrites = team.fix(paths(dags), write=not diff)
    has_errors = any(finding.severity == "error" for each in rewrites for finding in each.left)
    return Answer(
        lambda: report.document(rewrites, written=not diff),
        has_errors or (diff and any(each.fixed for each in rewrites)),
        text=lambda: report.lines(rewrites, written=not diff),
    )


def findings(
    *,
    since: datetime | None = None,
    dag: str | Sequence[str] | None = None,
    owner: str | None = None,
    closed: bool = False,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> Answer:
    """List what was found in recorded runs. A `since` with no time zone is taken as UTC."""
    from airflow_lineage_provider.report import findings as report

    since = since and since.replace(tzinfo=since.tzinfo or UTC)
    dag_ids = [dag] if isinstance(dag, str) else dag
    with open_for_reading(catalog_location(catalog, catalog_conn_id)) as opened:
        found = read_findings(opened, since=since, dag_ids=dag_ids, owner=owner, closed=closed)
        recorded = count_recorded_jobs(opened)
    return Answer(
        lambda: report.document(found) | {"recorded_jobs": recorded},
        any(record.finding.severity == "error" and not record.closed_at for _, record in found),
        text=lambda: report.lines(found, recorded),
    )


def lineage(
    dataset: str,
    *,
    direction: Direction | None = None,
    depth: int | None = None,
    limit: int = 200,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> Answer:
    """Show the jobs and datasets on both sides of a dataset, up to `limit` of them on each side."""
    from airflow_lineage_provider.report import lineage as report

    directions = [_direction(direction)] if direction else DIRECTIONS
    with open_for_reading(catalog_location(catalog, catalog_conn_id)) as opened, opened.snapshot():
        reader = GraphReader(opened)
        found = reader.trace(TeamGraph(reader).find(dataset), directions, limit, depth)
    return Answer(
        lambda: report.document(found), text=lambda: report.tree(found), mermaid=lambda: report.mermaid(found)
    )


def _path(folder: File | None) -> Path | None:
    return None if folder is None else Path(folder)


def _direction(direction: Direction) -> Direction:
    if direction not in DIRECTIONS:
        raise LineageError(f"direction is {direction!r}; use 'downstream' or 'upstream'.")
    return direction
