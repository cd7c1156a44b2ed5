"""What completes the tasks of DAG files: their recorded runs, and the Assets that start other DAGs."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec.structs import replace

from airflow_lineage_provider import gaps
from airflow_lineage_provider.graph.union import union
from airflow_lineage_provider.model import DagFiles, DatasetId, Job, JobId, TaskLineage
from airflow_lineage_provider.model.task import ASSETS

TaskKey = tuple[str | None, str | None]


_SHOWN = 3


def is_completed_by(task: TaskLineage, ran: Job) -> bool:
    """Whether the run may show what the file cannot, and was a run of the task as it is now."""
    return _may_add(task, ran) and _is_unchanged(task.job, ran)


def is_last_seen(task: TaskLineage, ran: Job) -> bool:
    """Whether the run has shown what the file cannot, but the task has changed since."""
    is_read = {*task.job.known_by} - {"declared"} and not any(gap.hides_datasets for gap in task.job.gaps)
    return (
        not is_read and _may_add(task, ran) and bool(_unnamed(task, ran)) and not _is_unchanged(task.job, ran)
    )


def completed(task: TaskLineage, ran: Job | None) -> TaskLineage:
    """The task with what its run adds. If that was only last seen, it is a gap."""
    if ran and is_last_seen(task, ran):
        names = _unnamed(task, ran)
        shown = ", ".join(map(str, names[:_SHOWN])) + (" and others" if names[_SHOWN:] else "")
        gap = gaps.RUN_ONLY.gap(
            f"it has changed since it was last seen to use {shown}", fix="let it run again"
        )
        job, declared = (replace(each, gaps=(gap, *each.gaps)) for each in (task.job, task.declared))
        return replace(task, job=job, declared=declared)
    if not ran or not is_completed_by(task, ran):
        return task
    if not ran.datasets:
        job = replace(task.job, gaps=task.job.gaps if task.job.datasets else (*ran.gaps, *task.job.gaps))
        return replace(task, job=job, has_run=True)
    # A run has named in full what a file names only in part.
    job = replace(union([ran, task.job]), gaps=ran.gaps, exempt=ran.exempt and task.job.exempt)
    return replace(
        task,
        job=job,
        declared=job,
        datasets=tuple(each for each in task.datasets if not each.gap),
        has_run=True,
    )


def last_seen_readers(
    tasks: Iterable[TaskLineage], recorded: Mapping[TaskKey, Job], old: Iterable[Job], new: Iterable[Job]
) -> Iterator[tuple[JobId, str]]:
    """A sentence for each task that was last seen to read something which a change writes differently."""
    before, after = ({job.id: job for job in side} for side in (old, new))
    changed = {
        dataset
        for one, other in ((before, after), (after, before))
        for key, job in one.items()
        if job != other.get(key)
        for dataset in job.kinds
    }
    for task in tasks:
        ran = recorded.get((task.job.dag, task.job.task))
        if ran and (read := sorted(changed.intersection(ran.inputs))) and is_last_seen(task, ran):
            said = f"{task.job.name} was last seen to read {read[0]}, and has not run since it changed."
            yield task.job.id, said


def _may_add(task: TaskLineage, ran: Job) -> bool:
    """What a run only took from an older file is out of date."""
    if "capture" in ran.known_by or any(
        gap.hides_datasets and gap.code != gaps.UNKNOWN_OPERATOR.code for gap in task.job.gaps
    ):
        return True
    return "sql" not in task.job.known_by and (not ran.known_by or "run" in ran.known_by)


def _unnamed(task: TaskLineage, ran: Job) -> list[DatasetId]:
    return [each for each in dict.fromkeys(ran.outputs + ran.inputs) if each not in task.declared.datasets]


def _is_unchanged(written: Job, ran: Job) -> bool:
    """An ingested run has no fingerprint, so nothing says that it is out of date."""
    parts = set(written.fingerprint_parts)
    return ran.fingerprint in (None, written.fingerprint) or bool(
        parts and parts <= set(ran.fingerprint_parts)
    )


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
