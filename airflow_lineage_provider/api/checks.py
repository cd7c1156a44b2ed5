"""Check events and DAG files."""

import os
from contextlib import ExitStack
from pathlib import Path

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.answer import Answer, File, Files, paths, report_notes
from airflow_lineage_provider.catalog.file import open_for_reading
from airflow_lineage_provider.check import DatasetCollector, read_events
from airflow_lineage_provider.check import baseline as baselines
from airflow_lineage_provider.check.fix import fixed_file
from airflow_lineage_provider.connections.catalog import named_catalog
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.report.check import document
from airflow_lineage_provider.report.check_text import github_lines, lines
from airflow_lineage_provider.report.terminal import count


def check(
    files: Files = (),
    *,
    dags: File | None = None,
    backend: str | None = None,
    baseline: File | None = None,
    write_baseline: File | None = None,
    fix: File | None = None,
    html: File | None = None,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
    progress: Progress = no_progress,
) -> Answer:
    """Validate the datasets of event files or DAG files. With a catalog, also say whether they link."""
    files = paths(files)
    if not files and dags is None:
        raise LineageError("There is nothing to check. Give a FILE of events, or --dags FOLDER.")
    if fix and not files:
        raise LineageError(
            "--fix repairs events, so it needs a FILE. For DAG files, run `airflow-lineage fix`."
        )
    known = baselines.read_baseline(os.fspath(baseline)) if baseline else None
    collector = DatasetCollector(settings.policy(backend))
    with ExitStack() as stack:
        location = named_catalog(catalog, catalog_conn_id)
        opened = None if location is None else stack.enter_context(open_for_reading(location))
        if dags is not None:
            # It imports Airflow, which takes seconds.
            from airflow_lineage_provider.dags.collect import add_dag_folder

            add_dag_folder(collector, os.fspath(dags), opened)
        notes = _add_files(collector, files, fix, progress)
        result = collector.result(opened)
    if write_baseline:
        known = baselines.write_baseline(os.fspath(write_baseline), result)
        notes.append(f"Wrote {count(len(known), 'known problem')} to {write_baseline}.")
    if known is not None:
        result = baselines.without_known(result, known)
    if html:
        from airflow_lineage_provider.report.html import write_check_page

        write_check_page(Path(html), document(result))
    return Answer(
        lambda: document(result),
        not result.passed,
        notes + report_notes(html),
        text=lambda: lines(result),
        github=lambda: github_lines(result),
    )


def _add_files(
    collector: DatasetCollector, files: list[str], fix: File | None, progress: Progress
) -> list[str]:
    with ExitStack() as stack:
        keep = stack.enter_context(fixed_file(Path(fix), files, collector.policy)) if fix else None
        left_out = read_events(collector, files, keep, progress)
    without = f", without the {left_out:,} that could not be read" if left_out else ""
    return [f"Wrote the repaired events to {fix}{without}."] if fix else []
