"""Makes two versions of a team's files comparable. What one side cannot see is neither added nor removed."""

from collections import Counter
from collections.abc import Iterator

from airflow_lineage_provider import gaps
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.graph.union import union
from airflow_lineage_provider.model import DagFile, DagFiles, DatasetId, Gap, Job, JobId, TaskLineage

Tasks = dict[JobId, TaskLineage]

_HIDING_NOTHING_KNOWN = (gaps.UNKNOWN_OPERATOR.code, gaps.UNRESOLVED_CONNECTION.code)


def comparable(before: DagFiles, after: DagFiles) -> tuple[list[Job], list[Job], list[str]]:
    """The jobs before and after, and a sentence for each part of the change that cannot be known."""
    _refuse_new_failures(before, after)
    was, now = ({task.job.id: task for task in side.tasks} for side in (before, after))
    notes = [*_unseen(before, was, after, now), *_unseen(after, now, before, was)]
    digests = {file.path: file.digest for file in before.files}
    notes += (
        f"{file.path} changed, and {file.hiding[0]} may hide some of its tasks."
        for file in after.files
        if file.hiding and file.digest != digests.get(file.path)
    )
    old, new = ({key: task.declared for key, task in side.items()} for side in (was, now))
    for key in was | now:
        gained, lost = (
            _hiding(now.get(key)) - _hiding(was.get(key)),
            _hiding(was.get(key)) - _hiding(now.get(key)),
        )
        notes += _notes(was.get(key), now.get(key), list(gained), list(lost))
        if key in was and key in now:
            # What a task no longer shows may only have become unknown. It then counts as still there.
            new[key] = union([was[key].declared, new[key]]) if gained else new[key]
            if any(code == gaps.STAND_IN.code for code, _ in lost):
                old[key] = union([now[key].declared, old[key]])
    return list(old.values()), list(new.values()), notes


def not_known(task: TaskLineage) -> Iterator[str]:
    for code, name in list(_hiding(task))[:1]:
        yield f"The lineage of {task.job.name} is not wholly known: {_why(task, code, name)}."
    yield from _unresolved(task)


def _refuse_new_failures(before: DagFiles, after: DagFiles) -> None:
    paths, earlier = {file.path for file in after.files}, {file.path: file for file in before.files}
    for file in after.files:
        was, unread = earlier.get(file.path, DagFile(file.path)), file.unread
        for gone in (each.name for each in file.stand_ins if each.kind == "module"):
            if gone in was.own_modules or any(each.startswith(f"{gone}.") for each in was.own_modules):
                raise LineageError(
                    f"{file.path} still imports {gone}, which the change removes. Correct the import."
                )
        # A file that fails as it did may have been moved. Its error may quote a path or the time.
        alike = (each for each in before.files if each is was or each.path not in paths)
        if (
            unread
            and unread.has_failed
            and not any(
                each.unread
                and (each.unread.cause == unread.cause or (each.digest and each.digest == file.digest))
                for each in alike
            )
        ):
            raise LineageError(
                f"{unread.location} cannot be imported: {unread.cause.rstrip('.')}. Its tasks would look "
                f"removed, so first {unread.fix}."
            )


def _unseen(side: DagFiles, tasks: Tasks, other: DagFiles, others: Tasks) -> Iterator[str]:
    """Give this side the tasks that the other has in a file which this side could not read as well."""
    theirs = {file.path: file for file in other.files}
    # A file that only this side has may be any of those that only the other has, under a new name.
    paths = {file.path for file in side.files}
    moved = tuple(task for file in other.files if file.path not in paths for task in file.tasks)
    for file in side.files:
        their_file = theirs.get(file.path) or DagFile(file.path, tasks=moved if file.unread else ())
        more = [each for each in file.hiding if each not in their_file.hiding]
        if file.unread or more:
            why = file.unread.cause.rstrip(".") if file.unread else f"{more[0]} may hide it"
            for key in (task.job.id for task in their_file.tasks if task.job.id not in tasks):
                tasks[key] = others[key]
                yield f"{key.name} cannot be compared, as one version of {file.path} is not known: {why}."


def _hiding(task: TaskLineage | None) -> Counter[tuple[str, DatasetId | None]]:
    """The code of each gap that hides a dataset, with the template of that dataset's name if it has one."""
    if task is None:
        return Counter()
    named = [(each.gap, each.name if any(each.name) else None) for each in task.datasets if each.gap]
    own: list[tuple[Gap, DatasetId | None]] = [
        *named,
        *((gap, None) for gap in task.job.gaps if gap not in dict(named)),
    ]
    return Counter(
        (gap.code, name) for gap, name in own if gap.hides_datasets and gap.code not in _HIDING_NOTHING_KNOWN
    )


def _why(task: TaskLineage, code: str, name: DatasetId | None) -> str:
    message = next(gap.message for gap in task.job.gaps if gap.code == code).rstrip(".")
    return f"{name}: {message}" if name else message


def _notes(
    was: TaskLineage | None,
    now: TaskLineage | None,
    gained: list[tuple[str, DatasetId | None]],
    lost: list[tuple[str, DatasetId | None]],
) -> Iterator[str]:
    if now:
        yield from (f"{now.job.name} gains lineage that is not known: {_why(now, *each)}." for each in gained)
    if was:
        yield from (f"{was.job.name} loses lineage that was not known: {_why(was, *each)}." for each in lost)
    task = now or was
    if task and not (was and now and was.job.fingerprint == now.job.fingerprint):
        kept = (
            gap for gap in task.job.gaps if gap.hides_datasets and gap.code != gaps.UNRESOLVED_CONNECTION.code
        )
        if not gained and not lost and (gap := next(kept, None)):
            what = "changed" if was and now else "is new" if now else "is gone"
            yield f"{task.job.name} {what}, and its lineage is not wholly known: {gap.message.rstrip('.')}."
        yield from _unresolved(was or task)


def _unresolved(task: TaskLineage) -> list[str]:
    return [
        f"Some tables are known only by their Airflow connection, so readers may be missed: {gap.message}."
        for gap in task.job.gaps
        if gap.code == gaps.UNRESOLVED_CONNECTION.code
    ][:1]
