"""Check events and DAG files."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.answer import Answer, File, Files, paths, report_notes
from airflow_lineage_provider.catalog import Catalog, open_for_reading
from airflow_lineage_provider.check import CheckResult, DatasetCollector, read_events
from airflow_lineage_provider.check import baseline as baselines
from airflow_lineage_provider.check.fix import fixed_file
from airflow_lineage_provider.check.tasks import add_dag_files, add_listed, add_running_dag
from airflow_lineage_provider.connections.catalog import named_catalog
from airflow_lineage_provider.dagbag import read_dags
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Location
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.report.check import document
from airflow_lineage_provider.report.check_text import github_lines, lines
from airflow_lineage_provider.report.terminal import count


class RunningDag(NamedTuple):
    """A running task, which checks its own DAG or else the given datasets."""

    task: Any
    context: Mapping[str, Any]
    datasets: Sequence[object] | None = None


@dataclass(frozen=True)
class CheckOptions:
    files: Sequence[str] = ()
    dags: File | None = None
    running: RunningDag | None = None
    backend: str | None = None
    baseline: File | None = None
    write_baseline: File | None = None
    fix: File | None = None
    html: File | None = None
    acceldata_conn_id: str | None = None
    """Ask ADOC whether the datasets link, and not the catalog."""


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
    if not paths(files) and dags is None:
        raise LineageError("There is nothing to check. Give a FILE of events, or --dags FOLDER.")
    if fix and not files:
        raise LineageError(
            "--fix repairs events, so it needs a FILE. For DAG files, run `airflow-lineage fix`."
        )
    options = CheckOptions(paths(files), dags, None, backend, baseline, write_baseline, fix, html)
    location = named_catalog(catalog, catalog_conn_id)
    with nullcontext() if location is None else open_for_reading(location) as opened:
        result, notes = run(options, opened, progress)
    return Answer(
        lambda: document(result),
        not result.passed,
        notes,
        text=lambda: lines(result),
        github=lambda: github_lines(result),
    )


def run(
    options: CheckOptions, catalog: Catalog | None, progress: Progress = no_progress
) -> tuple[CheckResult, list[str]]:
    """The result, and a note for each file that was written. With no catalog, it only validates."""
    known = baselines.read_baseline(os.fspath(options.baseline)) if options.baseline else None
    collector = DatasetCollector(settings.policy(options.backend))
    if options.dags is not None:
        location = catalog.location if catalog else None
        files = read_dags(options.dags, policy=collector.policy, catalog=location, progress=progress)
        add_dag_files(collector, files)
    if options.running:
        _add_running(collector, options.running, catalog)
    notes = _add_files(collector, options.files, options.fix, progress)
    if options.acceldata_conn_id is None:
        result = collector.result(catalog)
    else:
        from airflow_lineage_provider.connections.acceldata import ask_acceldata

        with ask_acceldata(options.acceldata_conn_id, collector.wanted_assets()) as asked:
            result = collector.result(asked)
    if options.write_baseline:
        known = baselines.write_baseline(os.fspath(options.write_baseline), result)
        notes.append(f"Wrote {count(len(known), 'known problem')} to {options.write_baseline}.")
    if known is not None:
        result = baselines.without_known(result, known)
    if options.html:
        from airflow_lineage_provider.report.html import write_check_page

        write_check_page(Path(options.html), document(result))
    return result, notes + report_notes(options.html)


def _add_running(collector: DatasetCollector, running: RunningDag, catalog: Catalog | None) -> None:
    # It imports Airflow, which takes seconds.
    from airflow_lineage_provider.extraction import Context, extract, extract_listed

    task, dag = running.task, running.task.get_dag()
    context = Context(dag, collector.policy, catalog, lambda: running.context)
    if running.datasets is not None:
        where = Location(dag=task.dag_id, task=task.task_id)
        add_listed(collector, extract_listed(running.datasets, task, context), where)
    else:
        tasks = [extract(each, context) for each in dag.tasks]
        add_running_dag(
            collector, tasks, lambda name: dag.task_dict[name].get_flat_relative_ids(upstream=True)
        )


def _add_files(
    collector: DatasetCollector, files: Sequence[str], fix: File | None, progress: Progress
) -> list[str]:
    with ExitStack() as stack:
        keep = stack.enter_context(fixed_file(Path(fix), files, collector.policy)) if fix else None
        left_out = read_events(collector, files, keep, progress)
    without = f", without the {left_out:,} that could not be read" if left_out else ""
    return [f"Wrote the repaired events to {fix}{without}."] if fix else []
