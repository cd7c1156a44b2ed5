"""What the listener is to do with one task, from Airflow's configuration, the DAG's tags and the params."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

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


@dataclass(frozen=True)
class Options:
    mode: Mode
    keep_declared: bool
    policy: Policy
    problems: tuple[Finding, ...]
    """One finding for each value that could not be used. A bad value never fails a task."""

    @property
    def repairs(self) -> bool:
        return self.mode in ("repair", "block")


def options_for(task: Any, policy: Policy | None = None, dag_run: Any = None) -> Options:
    """A running task needs no `dag_run`: Airflow has already written the run's conf into its params."""
    mode, problems = _mode(task, dag_run)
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
    return Options(mode, keep_declared, policy, tuple(findings))


def run_params(task: Any, dag_run: Any) -> dict[str, Any]:
    """The params that a task gets in that run. Airflow's own function would write them into the task."""
    return param_values(task.get_dag()) | param_values(task) | _overrides(dag_run)


def _mode(task: Any, dag_run: Any) -> tuple[Mode, list[str]]:
    dag = task.get_dag()
    # The running copy of a task holds all of the run's conf on Airflow 2, and the DAG's own does not.
    of_task = param_values(dag.task_dict.get(task.task_id, task) if dag else task).get(MODE_PARAM)
    of_dag = param_values(dag).get(MODE_PARAM)
    of_run = None if of_task is None and of_dag is None else _overrides(dag_run).get(MODE_PARAM)
    tags = (tag.partition(":") for tag in sorted(getattr(dag, "tags", None) or ()))
    of_tag = next((value for name, _, value in tags if name == MODE_PARAM), None)
    choices = {
        f"The run's {MODE_PARAM}": of_run,
        f"The param {MODE_PARAM} of task {task.task_id!r}": of_task,
        f"The param {MODE_PARAM} of DAG {task.dag_id!r}": of_dag,
        f"The tag {MODE_PARAM} of DAG {task.dag_id!r}": of_tag,
        f"[{SECTION}] mode": settings.option("mode"),
    }
    problems: dict[str, str] = {}
    for source, value in choices.items():
        if value is None:
            continue
        for mode in MODES:
            if str(value).strip().lower() == mode:
                return mode, list(problems.values())
        # A task inherits its DAG's params, so one mistake shows twice. The later source is the true one.
        problems[repr(value)] = f"{source} is {value!r} and is ignored; use off, warn, repair or block."
    return "warn", list(problems.values())


def _overrides(dag_run: Any) -> dict[str, Any]:
    if dag_run is None or not conf.getboolean("core", "dag_run_conf_overrides_params", fallback=True):
        return {}
    return dict(dag_run.conf or {})
