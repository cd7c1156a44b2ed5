"""The one place that gives a result its state, which is that of its task instance in Airflow."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from more_itertools import map_reduce

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog, Stored, Task
from airflow_lineage_provider.model import Json, Run, keys
from airflow_lineage_provider.model.json import run_json
from airflow_lineage_provider.web.views import Dags, Instance, Metadata

_URGENCY = {"failed": 0, "partial": 1, "success": 3, "skipped": 4}


class Outcome(NamedTuple):
    """One try of one map index. It may have stored no result, or Airflow may have forgotten it."""

    kind: str
    result: Stored | None
    instance: Instance | None

    @property
    def state(self) -> str:
        return state_of(self.result and self.result.state, self.instance)


def state_of(verdict: str | None, instance: Instance | None) -> str:
    """`partial` is a success whose result has faults. If Airflow has no such try, the result tells."""
    if instance is None:
        return verdict or "unknown"
    return "partial" if instance.state == "success" and verdict not in (None, "success") else instance.state


def latest(
    catalog: Catalog, dags: Dags, airflow: Metadata, kinds: Collection[str], only: Task | None = None
) -> list[list[Outcome]]:
    """Of each task of these kinds, the map indexes of its newest DAG run. The worst come first."""
    stored = map_reduce(catalog.history.reader(dags).stored(*kinds), lambda each: (each.dag_id, each.task_id))
    kind_of = {task: results[0].kind for task, results in stored.items()}
    for dag, tasks in airflow.dags.items():
        for name, kind in tasks.items() if dags is None or dag in dags else ():
            if kind in kinds:
                kind_of[dag, name] = kind
            elif kind != "":
                kind_of.pop((dag, name), None)
    wanted = kind_of.keys() - catalog.gone.tasks(airflow.dags)
    wanted = kind_of.keys() & {only} if only else wanted
    instances, found = map_reduce(airflow.last_runs(wanted), lambda each: each.task), []
    for task in sorted(wanted):
        outcomes = _outcomes(kind_of[task], stored.get(task, ()), instances.get(task, ()))
        # A dry run stores nothing here, and nor does a task with another catalog.
        if task in stored or any(each.state == "failed" for each in outcomes):
            found.append(sorted(outcomes, key=_urgency))
    return sorted(found, key=lambda outcomes: _urgency(outcomes[0]))


def show_last_runs(answer: Json, airflow: Metadata) -> None:
    """Give the tasks among a view's nodes or rows their last run in Airflow, which a recording may lack."""
    listed, namespace = (*answer.get("nodes", {}).values(), *answer.get("rows", ())), settings.job_namespace()
    jobs = (each for each in listed if isinstance(each, dict) and each.get("origin") == "task")
    own = {(job["dag"], job["task"]): job for job in jobs if job.get("namespace") == namespace}
    for task, instances in map_reduce(airflow.last_runs(own), lambda each: each.task).items():
        run, state, at = min(instances, key=lambda each: _URGENCY.get(each.state, 2))
        last = Run(run.run_id, "running", at, try_number=run.try_number, map_index=run.map_index)
        own[task]["last_run"] = run_json(last) | {"state": state}


def _outcomes(kind: str, results: Sequence[Stored], instances: Sequence[Instance]) -> list[Outcome]:
    run_key = keys.key(instances[0].run.run_id) if instances else results and results[0].run_key
    newest = {each.map_index: each for each in reversed(results) if each.run_key == run_key}
    outcomes = []
    for each in instances:
        result = newest.get(each.run.map_index)
        is_own = result and result.try_number in (0, each.run.try_number)
        outcomes.append(Outcome(kind, result if is_own else None, each))
    return outcomes or [Outcome(kind, each, None) for each in newest.values()]


def _urgency(outcome: Outcome) -> tuple[int, bool, int]:
    return _URGENCY.get(outcome.state, 2), bool(outcome.result), -outcome.result.id if outcome.result else 0
