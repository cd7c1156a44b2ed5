"""The job that stands for a task."""

from typing import Any

from airflow_lineage_provider.extraction.exemptions import exemption, silenced
from airflow_lineage_provider.extraction.operator_rules import callable_names
from airflow_lineage_provider.jinja import STAND_IN
from airflow_lineage_provider.model import Job
from airflow_lineage_provider.redaction import mask_secrets


def dag_owners(dag: Any) -> tuple[str, ...]:
    """A DAG's or a task's. Airflow's default owner counts only where it names no other."""
    # Cut at its commas, a credential would no longer look like one.
    owners = {name.strip() for name in mask_secrets(str(dag.owner)).split(",")} - {""}
    owners = {name for name in owners if not STAND_IN.search(name)}
    return tuple(sorted(owners - {"airflow"} or owners))


def task_job(task: Any, namespace: str, owners: tuple[str, ...]) -> Job:
    """The task's job, with no lineage yet. `owners` are its DAG's, which count if it names none."""
    own = dag_owners(task) if task.owner else ()
    return Job(
        f"{task.dag_id}.{task.task_id}",
        (),
        (),
        owners=owners if own in ((), ("airflow",)) else own,
        exempt=exemption(task),
        silenced=tuple(sorted(silenced(task)[0])),
        operator=task.operator_name,
        callable=next(iter(callable_names(task)), None),
        origin="task",
        namespace=namespace,
        dag=task.dag_id,
        task=task.task_id,
    )
