"""What the listener is to do with one task, from Airflow's configuration, the DAG's tags and the params."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from airflow_lineage_provider import settings
from airflow_lineage_provider.compat import conf
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.extraction.exemptions import param_values, silenced
from airflow_lineage_provider.model import Finding
from airflow_lineage_provider.provider_info import SECTION
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation import BAD_OPTION, Policy

Mode = Literal["off", "warn", "repair", "block"]
MODES: tuple[Mode, ...] = get_args(Mode)
MODE_PARAM = "lineage_mode"

T = TypeVar("T")


class Options(NamedTuple):
    mode: Mode
    keep_declared: bool
    policy: Policy
    problems: tuple[Finding, ...]
    """One finding for each value that could not be used. A bad value never fails a task."""
    captures: bool = False

    @property
    def repairs(self) -> bool:
        return self.mode in ("repair", "block")


def options_for(task: Any, policy: Policy | None = None, dag_run: Any = None) -> Options:
    """A running task needs no `dag_run`: Airflow has already written the run's conf into its params."""
    problems: list[str] = []
    modes: dict[str, Mode] = {each: each for each in MODES}
    mode = _choice(task, dag_run, "mode", modes, "off, warn, repair or block", problems) or "warn"
    captures = _choice(task, dag_run, "capture", settings.SWITCH, "True or False", problems)
    try:
        keep_declared = settings.flag("keep_declared")
    except LineageError as error:
        keep_declared = True
        problems.append(f"{error} Declared datasets are kept.")
    try:
        policy = policy or settings.policy()
    except LineageError as error:
        policy = Policy()
        problems.append(f"{error} The default rules apply, and no task is blocked.")
        # The unreadable value may be the very one that excuses this task's errors.
        mode = "repair" if mode == "block" else mode
    codes, unusable = silenced(task)
    problems += unusable
    policy = replace(policy, ignore={*policy.ignore, *codes}) if codes else policy
    findings = (each for text in problems for each in policy.finding(BAD_OPTION, redact(text), "correct it"))
    return Options(mode, keep_declared, policy, tuple(findings), bool(captures) and mode != "off")


def run_params(task: Any, dag_run: Any) -> dict[str, Any]:
    """The params that a task gets in that run. Airflow's own function would write them into the task."""
    return param_values(task.get_dag()) | param_values(task) | _overrides(dag_run)


def _choice(
    task: Any, dag_run: Any, option: str, values: Mapping[str, T], usable: str, problems: list[str]
) -> T | None:
    """The first usable value of an option that a param and a tag can set too. A bare tag means `true`."""
    dag, param = task.get_dag(), f"lineage_{option}"
    # The running copy of a task holds all of the run's conf on Airflow 2, and the DAG's own does not.
    of_task = param_values(dag.task_dict.get(task.task_id, task) if dag else task).get(param)
    of_dag = param_values(dag).get(param)
    of_run = None if of_task is None and of_dag is None else _overrides(dag_run).get(param)
    tags = (tag.partition(":") for tag in sorted(getattr(dag, "tags", None) or ()))
    bare = "true" if "true" in values else ""
    of_tag = next((value if colon else bare for name, colon, value in tags if name == param), None)
    choices = {
        f"The run's {param}": of_run,
        f"The param {param} of task {task.task_id!r}": of_task,
        f"The param {param} of DAG {task.dag_id!r}": of_dag,
        f"The tag {param} of DAG {task.dag_id!r}": of_tag,
        f"[{SECTION}] {option}": settings.option(option),
    }
    unusable, chosen = dict[str, str](), None
    for source, value in choices.items():
        if value is not None:
            if (chosen := values.get(str(value).strip().lower())) is not None:
                break
            # A task inherits its DAG's params, so one mistake shows twice. The later source is the true one.
            unusable[repr(value)] = f"{source} is {value!r} and is ignored; use {usable}."
    problems += unusable.values()
    return chosen


def _overrides(dag_run: Any) -> dict[str, Any]:
    if dag_run is None or not conf.getboolean("core", "dag_run_conf_overrides_params", fallback=True):
        return {}
    return dict(dag_run.conf or {})
