"""Makes two versions of a team's files comparable. What one side cannot see is neither added nor removed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from airflow_lineage_provider import gaps
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.graph.bare_names import placed_as_before, still_named, unproven_moves
from airflow_lineage_provider.graph.claims import outdated_claims
from airflow_lineage_provider.graph.completion import TaskKey, is_completed_by, last_seen_readers, with_assets
from airflow_lineage_provider.graph.union import union
from airflow_lineage_provider.graph.usage import restricted, tidied
from airflow_lineage_provider.jinja import Mask, fill_holes, has_jinja
from airflow_lineage_provider.model import DagFile, DagFiles, DatasetId, Gap, Job, JobId, TaskLineage

Tasks = dict[JobId, TaskLineage]

# A stale manifest is told once for its project, and not for each of its tasks.
_HIDING_NOTHING_KNOWN = (
    gaps.UNKNOWN_OPERATOR.code,
    gaps.UNRESOLVED_CONNECTION.code,
    gaps.STALE_MANIFEST.code,
)
_OF_TEMPLATES = (gaps.RUN_ONLY.code, gaps.STAND_IN.code, gaps.SLOW_TEMPLATE.code, gaps.UNKNOWN_MODELS.code)
_NAMED_TASKS = 3


class UnknownChange(NamedTuple):
    """A part of a change that cannot be known."""

    sentence: str
    last_run: Job | None = None


def comparable(
    before: DagFiles, after: DagFiles, recorded: Mapping[TaskKey, Job]
) -> tuple[list[Job], list[Job], list[UnknownChange]]:
    """The jobs before and after. A recorded run adds what the earlier file does not show."""
    _refuse_new_failures(before, after)
    was, now = ({task.job.id: task for task in side.lineages} for side in (before, after))
    notes = [*_unseen(before, was, after, now), *_unseen(after, now, before, was), *_hidden(before, after)]
    notes += dict.fromkeys([*_unseen_models(before, was, after), *_unseen_models(after, now, before)])
    unknown_changes, earlier = list(map(UnknownChange, notes)), _earlier_selves(was, now)
    awaited = {each for side in (before, after) for job in side.schedules for each in job.inputs}
    old, new = (
        {key: with_assets(task.declared, task, awaited) for key, task in side.items()} for side in (was, now)
    )
    pairs = [
        *((earlier.get(key), key) for key in now),
        *((key, None) for key in was.keys() - earlier.values()),
    ]
    # A task that one side has lent to the other is already told as unseen.
    untold = {key for key, task in now.items() if task is not was.get(key)}
    for old_key, key in pairs:
        first, second = was[old_key] if old_key else None, now[key] if key else None
        ran = recorded.get((first.job.dag, first.job.task)) if first else None
        own = [UnknownChange(note, ran) for note in _notes(first, second)]
        if first and second:
            own += map(UnknownChange, unproven_moves(first.declared, second.declared))
            old[first.job.id], new[second.job.id] = _aligned(
                first, old[first.job.id], second, new[second.job.id]
            )
        unknown_changes += own
        if own and key:
            untold.discard(key)
        if first and ran and is_completed_by(first, ran):
            named = {*first.declared.datasets}
            more = restricted(ran, lambda each: each not in named)  # noqa: B023 - it is called at once
            old[first.job.id] = union([more, old[first.job.id]])
            if second and (
                second.job.gaps or second.job.fingerprint == first.job.fingerprint or not first.job.gaps
            ):
                new[second.job.id] = union([more, new[second.job.id]])
    readers = dict(last_seen_readers(after.tasks, recorded, old.values(), new.values()))
    unknown_changes += map(UnknownChange, readers.values())
    unknown_changes.sort(key=lambda each: each.sentence)
    unknown_changes += (
        UnknownChange(sentence, recorded.get((task.job.dag, task.job.task)))
        for task, sentence in outdated_claims(before, after, untold - readers.keys())
    )
    unread = {file.path for file in after.files if file.unread}
    kept = [job for file in before.files if file.path in unread for job in file.schedules]
    return [*old.values(), *before.schedules], [*new.values(), *kept, *after.schedules], unknown_changes


def not_known(task: TaskLineage) -> Iterator[str]:
    for code, name in list(_hiding(task))[:1]:
        yield f"The lineage of {task.job.name} is not wholly known: {_why(task, code, name)}."
    for gap in task.job.gaps:
        if gap.code == gaps.UNRESOLVED_CONNECTION.code:
            yield f"Some tables are known only by their Airflow connection: {gap.message}."


def _earlier_selves(was: Tasks, now: Tasks) -> dict[JobId, JobId]:
    """A task that only has a new name is the same task."""
    gone: dict[str | None, list[JobId]] = {}
    for key in (key for key in was if key not in now):
        gone.setdefault(was[key].job.fingerprint, []).append(key)
    found = {key: key for key in now if key in was}
    return found | {
        key: alike.pop(0)
        for key, task in now.items()
        if key not in was and (alike := gone.get(task.job.fingerprint))
    }


def _aligned(was: TaskLineage, old: Job, now: TaskLineage, new: Job) -> tuple[Job, Job]:
    """A dataset that a task no longer names is still there only if a new template could be it."""
    gained = [name for code, name in _hiding(now) - _hiding(was) if code in _OF_TEMPLATES]
    lost = [name for code, name in _hiding(was) - _hiding(now) if code == gaps.STAND_IN.code]
    old_names, new_names = {*old.datasets}, {*new.datasets}
    hidden = restricted(old, lambda each: each not in new_names and _could_be(gained, each))
    shown = restricted(new, lambda each: each not in old_names and _could_be(lost, each))
    resolved = {name for name in lost if any(_could_be([name], each) for each in shown.datasets)}
    if hidden.datasets or resolved:
        new = union([hidden, restricted(old, resolved.__contains__), new])
    if old.reads != new.reads:
        is_same = was.job.fingerprint == now.job.fingerprint
        new = placed_as_before(old, new, is_same_sql=is_same)
        # What dbt reads is not in the text of its task or its model alone.
        if is_same and "dbt" not in new.known_by:
            new = replace(new, reads=(*new.reads, *still_named(old, new)))
    return union([shown, old]) if shown.datasets else old, new


def _could_be(templates: Iterable[DatasetId | None], dataset: DatasetId) -> bool:
    """None stands for a name of which nothing is known. Two templates are one only if they are equal."""
    return any(
        each is None
        or (not has_jinja(str(dataset)) and re.fullmatch(_pattern(each), str(dataset), re.IGNORECASE))
        for each in templates
    )


def _pattern(template: DatasetId) -> str:
    text = str(template) if template.namespace else template.name
    return ".*".join(map(re.escape, re.split("\0+", fill_holes(Mask().hide(text), "\0"))))


def _hidden(before: DagFiles, after: DagFiles) -> Iterator[str]:
    digests = {file.path: file.digest for file in before.files}
    for file in (each for each in after.files if each.digest != digests.get(each.path)):
        if file.hiding:
            tasks = ", ".join(file.dag_ids) or "its DAGs"
            yield f"{file.path} changed, and {file.hiding[0]} may hide some tasks of {tasks}."
        elif file.unread:
            yield f"{file.path} changed, and cannot be read: {file.unread.cause.rstrip('.')}."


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
        failed = [(each.unread.cause, each.digest or None) for each in alike if each.unread]
        if unread and unread.has_failed and not any(c == unread.cause or d == file.digest for c, d in failed):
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


def _unseen_models(side: DagFiles, jobs: Tasks, other: DagFiles) -> Iterator[str]:
    """A dbt project with no manifest gets the other side's models. Unchanged files then prove no change."""
    theirs = {file.path: file for file in other.files}
    for file in (each for each in side.files if each.gap):
        their_file = theirs.get(file.path, DagFile(file.path))
        jobs |= {} if file.models else {each.job.id: each for each in their_file.models}
        if (gap := file.gap) and (
            file.models or file.unread or not file.digest or file.digest != their_file.digest
        ):
            names = [task.job.name for task in side.tasks if gap in task.job.gaps]
            more = f" and {len(names) - _NAMED_TASKS:,} more tasks" * (len(names) > _NAMED_TASKS)
            runners = f", which {', '.join(names[:_NAMED_TASKS])}{more} may run," * bool(names)
            yield f"The models of {file.path}{runners} cannot be compared: {gap.message}. Next, {gap.fix}."


def _hiding(task: TaskLineage | None) -> Counter[tuple[str, DatasetId | None]]:
    """The code of each gap that hides a dataset, with the template of that dataset's name if it has one."""
    if task is None:
        return Counter()
    named = [(each.gap, tidied(each.name) if any(each.name) else None) for each in task.datasets if each.gap]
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


def _notes(was: TaskLineage | None, now: TaskLineage | None) -> Iterator[str]:
    gained, lost = _hiding(now) - _hiding(was), _hiding(was) - _hiding(now)
    # The file that a load reads hides nothing that it writes, but it may be an input that seems to have gone.
    source = gaps.UNKNOWN_SOURCE.code
    del lost[source, None]
    if not (was and now and {*was.declared.inputs} - {*now.declared.inputs}):
        del gained[source, None]
    if now:
        yield from (f"{now.job.name} gains lineage that is not known: {_why(now, *each)}." for each in gained)
    if was:
        yield from (f"{was.job.name} loses lineage that was not known: {_why(was, *each)}." for each in lost)
    if was and now and was.unseen and now.unseen and was.unseen != now.unseen:
        yield (
            f"{now.job.name} changed in what the manifest does not show: dbt's target, its variables, "
            "or a model that the task builds in another schema."
        )
    task = now or was
    if not task or gained or lost or (was and now and was.job.fingerprint == now.job.fingerprint):
        return
    what = "changed" if was and now else "is new" if now else "is gone"
    own = (gap for each in (now, was) if each for gap in each.job.gaps if gap.code != source)
    found = (gap for gap in own if now or gap.hides_datasets)
    unresolved = gaps.UNRESOLVED_CONNECTION.code
    if gap := min(found, key=lambda gap: (not gap.hides_datasets, gap.code == unresolved), default=None):
        why = "its lineage is not wholly known"
        if gap.code == unresolved:
            why = "its tables are known only by their Airflow connection"
        yield f"{task.job.name} {what}, and {why}: {gap.message.rstrip('.')}."
