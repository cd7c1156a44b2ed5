"""What completes the tasks of DAG files: their recorded runs, and the Assets that start other DAGs."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from airflow_lineage_provider import gaps
from airflow_lineage_provider.model import DagFiles, DatasetId, Job, TaskLineage
from airflow_lineage_provider.model.task import ASSETS

TaskKey = tuple[str | None, str | None]


def is_completed_by(task: TaskLineage, ran: Job) -> bool:
    """Whether the run may show what the file cannot. What it only took from an older file is out of date."""
    if any(gap.hides_datasets and gap.code != gaps.UNKNOWN_OPERATOR.code for gap in task.job.gaps):
        return True
    return "sql" not in task.job.known_by and (not ran.known_by or bool({"run", "capture"} & {*ran.known_by}))


def superseded(recorded: Iterable[Job], *versions: DagFiles) -> set[TaskKey]:
    """The recorded tasks for which the files speak: all those of each DAG that was read whole."""
    files = [file for version in versions for file in version.files]
    dags = {dag for file in files if not file.hiding and not file.unread for dag in file.dag_ids}
    own = {(task.job.dag, task.job.task) for file in files for task in file.tasks}
    return own | {(job.dag, job.task) for job in recorded if job.dag in dags}


def with_assets(job: Job, task: TaskLineage, awaited: Collection[DatasetId]) -> Job:
    """With those of the task's Asset outlets that a DAG is scheduled on."""
    own = (
        DatasetId(ASSETS, each.name.name)
        for each in task.datasets
        if each.is_asset and each.side == "outputs"
    )
    assets = [each for each in own if each in awaited]
    return replace(job, outputs=(*job.outputs, *assets)) if assets else job
