"""Say which tasks have lineage that links."""

from functools import partial

from airflow_lineage_provider.api.answer import Answer, File, report_page
from airflow_lineage_provider.api.known_tasks import known_tasks, last_known, validated
from airflow_lineage_provider.api.opening import optional_catalog, read_files
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.check.coverage import Coverage, with_runs
from airflow_lineage_provider.model import DagFiles
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.report import coverage as report


def coverage(
    dags: File | None = None,
    *,
    fail_under: float | None = None,
    tasks: bool = False,
    html: File | None = None,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
    progress: Progress = no_progress,
) -> Answer:
    """Give the status of every task in these DAG files, or with no files, of every task in the catalog."""
    with optional_catalog(catalog, catalog_conn_id, is_needed=dags is None) as opened:
        # A fingerprint only says whether a recorded run still holds.
        read = partial(read_files, with_fingerprints=opened.graph().count_jobs("task") > 0, progress=progress)
        found = run(opened, None if dags is None else read(dags, opened))
    failed, notes = any(each.has_failed for each in found.unread), report_page(html, found)
    if fail_under is not None and not found.reaches(fail_under):
        failed = True
        notes.append(report.shortfall(found, fail_under))
    return Answer(
        lambda: report.document(found), failed, notes, text=lambda: report.lines(found, with_tasks=tasks)
    )


def run(catalog: Catalog, files: DagFiles | None = None) -> Coverage:
    """The tasks of the files, each completed by its runs. With no files, those that the catalog knows."""
    with catalog.snapshot():
        if files is None:
            return Coverage(known_tasks(catalog).tasks())
        tasks = with_runs(files.tasks, catalog.graph().tasks(), catalog.findings.read())
        return Coverage(validated(catalog, tasks) + last_known(catalog, files), files.unread, files.stand_ins)
