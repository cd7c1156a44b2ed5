"""One assertion for the test suite of a DAG repository."""

import os
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from airflow_lineage_provider import settings
from airflow_lineage_provider.check import CheckResult, DatasetCollector
from airflow_lineage_provider.check.tasks import add_dag_files
from airflow_lineage_provider.compat import DAG
from airflow_lineage_provider.dagbag import read_dags
from airflow_lineage_provider.extraction import Context, extract
from airflow_lineage_provider.model import DagFile, DagFiles, Location
from airflow_lineage_provider.report.terminal import printable
from airflow_lineage_provider.validation import BAD_OPTION, DAG_IMPORT_FAILED, Policy

__all__ = ["assert_valid_lineage"]


def assert_valid_lineage(
    dags: DAG | str | os.PathLike[str], *, strict: bool = False, policy: Policy | None = None
) -> None:
    """Fail if a dataset has an error, or a DAG file cannot be imported, as `check --dags` would.

    :param dags: A DAG, a DAG file or a folder of them. No task runs, and no Airflow database is needed.
    :param strict: Fail on warnings too.
    :param policy: Which findings count. By default, as `[lineage_provider]` says.
    """
    __tracebackhide__ = True
    policy = policy or settings.policy()
    if isinstance(dags, DAG):
        files = _of_dag(dags, policy)
    elif isinstance(dags, str | os.PathLike):
        files = read_dags(dags, policy=policy)
    else:
        raise TypeError(
            f"dags must be a DAG or a path, not a {type(dags).__name__}. Call a @dag function first."
        )
    if files.is_empty:
        raise AssertionError(f"{dags} holds no DAG, so nothing was checked.")
    collector = DatasetCollector(policy)
    add_dag_files(collector, files)
    if faults := [printable(line) for line in _faults(collector.result(), strict)]:
        raise AssertionError("\n".join(["The declared lineage is not valid.", *faults]))


def _of_dag(dag: Any, policy: Policy) -> DagFiles:
    context = Context(dag, policy)
    tasks = tuple(replace(extract(task, context), location=Location(dag.fileloc)) for task in dag.tasks)
    return DagFiles(dag.fileloc, (DagFile(".", (dag.dag_id,), tasks),))


def _faults(result: CheckResult, strict: bool) -> Iterator[str]:
    found = [(each.location or Location(), each) for each in result.problems]
    found += (
        (location, finding)
        for dataset in result.datasets
        for finding, locations in dataset.findings.items()
        for location in locations
    )
    for location, finding in found:
        if finding.code == DAG_IMPORT_FAILED.code:
            yield f"{location}  cannot be imported: {finding.message}"
        elif strict or finding.severity == "error" or finding.code == BAD_OPTION.code:
            yield "  ".join(location.parts)
            yield f"  {finding.severity}  {finding.code}  {finding.message}"
        else:
            continue
        yield f"  fix  {finding.fix}"
