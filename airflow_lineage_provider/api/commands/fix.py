"""Repair the literal datasets in DAG files."""

from collections.abc import Sequence

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.answer import Answer, File, Files, paths
from airflow_lineage_provider.check.rewrite import Rewrite, python_files, rewrite_source
from airflow_lineage_provider.files.atomic import replacing
from airflow_lineage_provider.report import fix as report


def fix(dags: Files, *, diff: bool = False) -> Answer:
    """Repair the literal datasets in these Python files and folders. With `diff`, only show the changes."""
    rewrites = run(paths(dags), write=not diff)
    has_errors = any(finding.severity == "error" for each in rewrites for finding in each.left)
    return Answer(
        lambda: report.document(rewrites, written=not diff),
        has_errors or (diff and any(each.fixed for each in rewrites)),
        text=lambda: report.lines(rewrites, written=not diff),
    )


def run(files: Sequence[File], *, write: bool = True) -> list[Rewrite]:
    """Repair the literal datasets in these Python files and folders. No file is imported."""
    policy = settings.policy()
    rewrites = [rewrite_source(str(file), file.read_bytes(), policy) for file in python_files(paths(files))]
    for each in rewrites:
        if write and each.after != each.before:
            with replacing(each.path) as file:
                file.write(each.after)
    return rewrites
