"""Which tasks need no lineage, and which findings an author has silenced."""

from collections.abc import Mapping
from typing import Any

from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation import RULES

EXEMPT_PARAM = "lineage_exempt"
SILENCE_PARAM = "lineage_ignore"

_BY_CLASS = {"EmptyOperator": "it is an empty operator", "BaseSensorOperator": "it is a sensor"}
_OWN_OPERATORS = "airflow_lineage_provider.operators."


def exemption(task: Any) -> str | None:
    """Why the task needs no lineage, if it does not. A task's param decides before its DAG's tag."""
    params = param_values(task)
    if EXEMPT_PARAM in params:
        said = params[EXEMPT_PARAM]
        if said is None or str(said).strip().lower() in ("", "false"):
            return None
        return "its author exempted it" if said is True else redact(str(said))
    for name, _, reason in (tag.partition(":") for tag in sorted(task.dag.tags or ())):
        if name == EXEMPT_PARAM:
            return redact(reason.strip()) or "its DAG is exempt"
    kind = task.operator_class
    for base in kind.__mro__ if isinstance(kind, type) else ():
        if base.__module__.startswith(_OWN_OPERATORS):
            return "it is one of this provider's tasks"
        if base.__module__.startswith("airflow.") and base.__name__ in _BY_CLASS:
            return _BY_CLASS[base.__name__]
    return None


def silenced(task: Any) -> tuple[frozenset[str], list[str]]:
    """The codes that the task's param silences, and a sentence for each entry that cannot be used."""
    said = param_values(task).get(SILENCE_PARAM) or {}
    subject = f"The param {SILENCE_PARAM} of task {task.task_id!r}"
    if not isinstance(said, Mapping):
        return frozenset(), [f'{subject} is ignored; map each code to a reason, as in {{"no_asset": "why"}}.']
    problems = {
        code: f"{subject} has the unknown code {code!r}."
        if code not in RULES
        else f"{subject} gives no reason for {code}, so it is not silenced."
        for code, reason in said.items()
        if code not in RULES or not isinstance(reason, str) or not reason.strip()
    }
    return frozenset(said.keys() - problems.keys()), list(problems.values())


def param_values(holder: Any) -> dict[str, Any]:
    """A task's or a DAG's params. Looking one up would validate it, which is slow and can raise."""
    params: Mapping[str, Any] = getattr(holder, "params", None) or {}
    return {key: getattr(param, "value", param) for key, param in params.items()}
