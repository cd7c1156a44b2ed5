"""Takes a dataset's credentials out of the rest of an event.

Airflow's facets echo a task's Assets, its source code and its errors, and so whatever a name held.
"""

from collections.abc import Iterator
from typing import Any

from airflow_lineage_provider.dags.validator import TaskDataset
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation import CREDENTIALS, Policy, strip_credentials


def holds_credentials(declared: TaskDataset, policy: Policy) -> bool:
    if CREDENTIALS.code in policy.ignore:
        return strip_credentials(declared.resolved) is not declared.resolved
    return any(finding.code == CREDENTIALS.code for finding in declared.findings)


def shows_credentials(event: Any) -> bool:
    """For what no finding covers: an Asset that Airflow cleaned itself, or one that the body emitted."""
    return any(redact(text) != text for text in _echoes(event))


def _echoes(event: Any) -> Iterator[str]:
    for dataset in (*(event.inputs or ()), *(event.outputs or ())):
        yield from (str(dataset.namespace), str(dataset.name))
    task = getattr((event.run.facets or {}).get("airflow"), "task", {})
    yield from (str(task.get(side)) for side in ("inlets", "outlets"))
    code = getattr((event.job.facets or {}).get("sourceCode"), "sourceCode", None) or ""
    yield from (word for word in code.split() if "://" in word)
