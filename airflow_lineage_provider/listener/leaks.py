"""Tells which events need their credentials taken out.

Airflow's facets echo a task's Assets, its source code and its errors, and so whatever a name held.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from airflow_lineage_provider.dags.validator import TaskDataset
from airflow_lineage_provider.model.tree import map_strings
from airflow_lineage_provider.redaction import mask_secrets, redact, tree_may_hold_secret
from airflow_lineage_provider.validation import CREDENTIALS, Policy, strip_credentials


def holds_credentials(declared: TaskDataset, policy: Policy) -> bool:
    if CREDENTIALS.code in policy.ignore:
        return strip_credentials(declared.resolved) is not declared.resolved
    return any(finding.code == CREDENTIALS.code for finding in declared.findings)


def shows_credentials(event: Any) -> bool:
    """For what no finding covers: an Asset that Airflow cleaned, a command, SQL, prose or an error."""
    facets = (*(event.run.facets or {}).values(), *(event.job.facets or {}).values())
    datasets = (*(event.inputs or ()), *(event.outputs or ()))
    suspects = datasets if tree_may_hold_secret(datasets) else ()
    texts = _echoes(event, suspects)
    return any(redact(text) != text for text in texts) or any(map(_has_secret, (*facets, *suspects)))


def _has_secret(part: Any) -> bool:
    return tree_may_hold_secret(part) and map_strings(part, lambda text, _: mask_secrets(text)) is not part


def _echoes(event: Any, datasets: Iterable[Any]) -> Iterator[str]:
    for dataset in datasets:
        yield from (str(dataset.namespace), str(dataset.name))
    task = getattr((event.run.facets or {}).get("airflow"), "task", {})
    yield from (str(task.get(side)) for side in ("inlets", "outlets"))
    code = getattr((event.job.facets or {}).get("sourceCode"), "sourceCode", None) or ""
    yield from (word for word in code.split() if "://" in word)
