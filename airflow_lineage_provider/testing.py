"""One assertion for the test suite of a DAG repository."""

import os
from collections.abc import Iterator

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import settings
from airflow_lineage_provider.compat import DAG
from airflow_lineage_provider.dags.folder import DagFolder, Declaration, read_dag, read_dag_folder
from airflow_lineage_provider.model import Finding, Location
from airflow_lineage_provider.model.tree import dataset_id
from airflow_lineage_provider.report.terminal import printable
from airflow_lineage_provider.validation import Policy, split_identities

__all__ = ["assert_valid_lineage"]


def assert_valid_lineage(
    dags: DAG | str | os.PathLike[str], *, strict: bool = False, policy: Policy | None = None
) -> None:
    """Fail if a declared dataset has an error, or a DAG file cannot be imported.

    :param dags: A DAG, a DAG file or a folder of them. No task runs, and no Airflow database is needed.
    :param strict: Fail on warnings too.
    :param policy: Which findings count. By default, as `[lineage_provider]` says.
    """
    __tracebackhide__ = True
    policy = policy or settings.policy()
    if isinstance(dags, DAG):
        folder = read_dag(dags, policy)
    elif isinstance(dags, str | os.PathLike):
        folder = read_dag_folder(dags, policy)
    else:
        raise TypeError(
            f"dags must be a DAG or a path, not a {type(dags).__name__}. Call a @dag function first."
        )
    if not folder.dag_ids and not folder.has_failures:
        raise AssertionError(f"{dags} holds no DAG, so nothing was checked.")
    if faults := [printable(line) for line in _faults(folder, policy, strict)]:
        raise AssertionError("\n".join(["The declared lineage is not valid.", *faults]))


def _faults(folder: DagFolder, policy: Policy, strict: bool) -> Iterator[str]:
    for problem in folder.problems:
        yield (
            f"{problem.location}  cannot be imported: {problem.message}"
            if problem.location
            else problem.message
        )
    for declaration, finding in _findings(folder, policy):
        if strict or finding.severity == "error":
            task = f"{declaration.dag_id}.{declaration.task_id}"
            yield f"{Location(declaration.file, declaration.line)}  {task}  {declaration.declared.place}"
            yield f"  {finding.severity}  {finding.code}  {finding.message}"
            yield f"  fix  {finding.fix}"


def _findings(folder: DagFolder, policy: Policy) -> Iterator[tuple[Declaration, Finding]]:
    for declaration in folder.declarations:
        yield from ((declaration, finding) for finding in declaration.declared.findings)
    named = [
        (declaration, dataset_id(dataset))
        for declaration in folder.declarations
        if not declaration.declared.pending and isinstance(dataset := declaration.declared.resolved, Dataset)
    ]
    splits = split_identities((identity for _, identity in named), policy)
    yield from ((declaration, splits[identity]) for declaration, identity in named if identity in splits)
