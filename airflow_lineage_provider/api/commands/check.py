"""Check events and DAG files."""

import os
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.answer import Answer, File, Files, paths, report_page
from airflow_lineage_provider.check import CheckResult, DatasetCollector, read_events
from airflow_lineage_provider.check import baseline as baselines
from airflow_lineage_provider.check.fix import fixed_file
from airflow_lineage_provider.check.tasks import add_dag_files, add_listed, add_running_dag
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Location
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.report.check import document
from airflow_lineage_provider.report.check_text import github_lines, lines
from airflow_lineage_provider.report.terminal import count

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog import Catalog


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
    with ExitStack() as stack:
        opened = None
        # The catalog and the reader of DAG files take as long to import as thousands of events to check.
        if catalog is not None or catalog_conn_id:
            from airflow_lineage_provider.catalog import open_for_reading

            opened = stack.enter_context(open_for_reading(catalog_location(catalog, catalog_conn_id)))
        known = baselines.read_baseline(os.fspath(baseline)) if baseline else None
        collector = DatasetCollector(policy := settings.policy(backend))
        if dags is not None:
            from airflow_lineage_provider.dagbag import read_dags

            location = opened.location if opened else None
            add_dag_files(collector, read_dags(dags, policy=policy, catalog=location, progress=progress))
        with fixed_file(Path(fix), paths(files), policy) if fix else nullcontext() as keep:
            left_out = read_events(collector, paths(files), keep, progress)
        result = collector.result(opened)
    without = f", without the {left_out:,} that could not be read" if left_out else ""
    notes = [f"Wrote the repaired events to {fix}{without}."] if fix else []
    if write_baseline:
        known = baselines.write_baseline(os.fspath(write_baseline), result)
        codes = Counter(sorted(entry.code for entry in known)).most_common()
        listed = ", ".join(f"{number:,} {code}" for code, number in codes)
        notes.append(
            f"Wrote {count(len(known), 'known problem')} to {write_baseline}{listed and ': '}{listed}."
        )
    if known is not None:
        result = baselines.without_known(result, known)
    return _answer(result, notes, html)


def preflight(
    task: Any, context: Mapping[str, Any], catalog: "Catalog | None", progress: Progress = no_progress
) -> Answer:
    """Check what a running `CorrelationCheckOperator` is given, or else its own DAG."""
    # It imports Airflow, which takes seconds.
    from airflow_lineage_provider.extraction import Context, extract, extract_listed

    collector, dag = DatasetCollector(settings.policy(task.backend)), task.get_dag()
    reading = Context(dag, collector.policy, catalog, lambda: context)
    if task.datasets is not None:
        where = Location(dag=task.dag_id, task=task.task_id)
        add_listed(collector, extract_listed(task.datasets, task, reading), where)
    elif task.events_file is None:
        tasks = [extract(each, reading) for each in dag.tasks]
        add_running_dag(
            collector, tasks, lambda name: dag.task_dict[name].get_flat_relative_ids(upstream=True)
        )
    read_events(collector, paths(task.events_file or ()), progress=progress)
    if task.acceldata_conn_id is None:
        return _answer(collector.result(catalog), [], task.html)
    from airflow_lineage_provider.connections.acceldata import ask_acceldata

    with ask_acceldata(task.acceldata_conn_id, collector.wanted_assets()) as asked:
        return _answer(collector.result(asked), [], task.html)


def _answer(result: CheckResult, notes: list[str], html: File | None) -> Answer:
    return Answer(
        lambda: document(result),
        not result.passed,
        notes + report_page(html, result),
        result,
        text=lambda: lines(result),
        github=lambda: github_lines(result),
    )
