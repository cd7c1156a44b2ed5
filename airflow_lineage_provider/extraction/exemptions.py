"""Which tasks need no lineage, and which findings an author has silenced."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from airflow_lineage_provider import validation
from airflow_lineage_provider.extraction.arguments import is_airflows, operator_class
from airflow_lineage_provider.extraction.operator_rules import team_rule
from airflow_lineage_provider.redaction import redact

EXEMPT_PARAM = "lineage_exempt"
SILENCE_PARAM = "lineage_ignore"

_ALWAYS = {r"(Empty|Dummy)Operator": "it is an empty operator", r"BaseSensorOperator": "it is a sensor"}
BY_DEFAULT = {
    r"\w+Sensor": "it is a sensor",
    r"BranchMixIn|BaseBranchOperator|Branch(Python|DateTime|DayOfWeek)Operator|ShortCircuitOperator"
    r"|LatestOnlyOperator": "it only decides which tasks run",
    r"TriggerDagRunOperator|ExternalTaskMarker|HITLOperator": "it only starts or waits for other work",
    r"(Email|SlackAPI|SlackAPIPost|SlackWebhook|DiscordWebhook|Telegram|Dingding|SnsPublish|SesEmail"
    r"|Opsgenie\w+Alert)Operator": "it only sends a message",
    r"((GKE|Dataproc|Eks|Ecs)(Create|Delete|Start|Stop|Scale|Update)(Cluster|Nodegroup|FargateProfile)"
    r"|Redshift(Create|Pause|Resume)Cluster|Rds(Start|Stop)Db|EmrTerminateJobFlow|EmrModifyCluster"
    r"|EmrServerless(Create|Stop|Delete)Application|(EC2|ComputeEngine)(Start|Stop|Reboot)Instance"
    r"|(S3|GCS)CreateBucket|BigQueryCreateEmptyDataset)Operator": "it only manages infrastructure",
}
"""By the name of a class of Airflow's. Such a task counts once it is seen to use a dataset."""
_OWN_OPERATORS = "airflow_lineage_provider.operators."
_OWN_THAT_MOVE_DATA = _OWN_OPERATORS + "spark"


def exemption(task: Any, *, has_datasets: bool = False) -> str | None:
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
    if match := team_rule(task):
        return match.rule.exempt and redact(match.rule.exempt)
    return _by_class(operator_class(task), has_datasets or bool(task.inlets or task.outlets))


@lru_cache(maxsize=1024)
def _by_class(kind: type, has_datasets: bool) -> str | None:
    # Cosmos's sensors stand for dbt's models.
    if any(base.__module__.startswith("cosmos.") for base in kind.__mro__):
        return None
    for base in kind.__mro__:
        if base.__module__.startswith(_OWN_OPERATORS) and base.__module__ != _OWN_THAT_MOVE_DATA:
            return "it is one of this provider's tasks"
        for pattern, reason in (_ALWAYS if has_datasets else _ALWAYS | BY_DEFAULT).items():
            if is_airflows(base) and re.fullmatch(pattern, base.__name__):
                return reason
    return None


def silenced(task: Any) -> tuple[frozenset[str], list[str]]:
    """The codes that the task's param silences, and a sentence for each entry that cannot be used."""
    said = param_values(task).get(SILENCE_PARAM) or {}
    subject = f"The param {SILENCE_PARAM} of task {task.task_id!r}"
    if not isinstance(said, Mapping):
        return frozenset(), [f'{subject} is ignored; map each code to a reason, as in {{"no_asset": "why"}}.']
    problems = {
        code: f"{subject} has the unknown code {code!r}."
        if code not in validation.RULES
        else f"{subject} gives no reason for {code}, so it is not silenced."
        for code, reason in said.items()
        if code not in validation.RULES or not isinstance(reason, str) or not reason.strip()
    }
    return frozenset(said.keys() - problems.keys()), list(problems.values())


def param_values(holder: Any) -> dict[str, Any]:
    """A task's or a DAG's params. Looking one up would validate it, which is slow and can raise."""
    params: Mapping[str, Any] = getattr(holder, "params", None) or {}
    return {key: getattr(param, "value", param) for key, param in params.items()}
