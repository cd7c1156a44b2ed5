"""Finds the tasks whose code has changed behind a rule or a declaration that has stayed the same."""

from collections.abc import Collection, Iterator

from airflow_lineage_provider.model import DagFiles, JobId, TaskLineage

_SOURCES = {
    "rule": "its rule, which is the same",
    "declared": "its inlets and outlets, which are the same",
}


def outdated_claims(
    before: DagFiles, after: DagFiles, among: Collection[JobId]
) -> Iterator[tuple[TaskLineage, str]]:
    """Each task as it was, with a sentence. A new task may be one that is gone, under another name."""
    was, now = ({task.job.id: task for task in side.tasks} for side in (before, after))
    gone = [task for key, task in was.items() if key not in now]
    for key, task in now.items():
        if key not in among or not (claim := task.claim):
            continue
        alike = {
            each.claim[1]: each
            for each in ([was[key]] if key in was else gone)
            if each.claim and each.claim[0] == claim[0] and (key in was or _is_like(each, task))
        }
        if alike and claim[1] not in alike:
            source = next((text for way, text in _SOURCES.items() if way in task.job.known_by), None)
            yield (
                next(iter(alike.values())),
                f"{task.job.name} changed, but its lineage comes from {source or 'its arguments'}. "
                "Check that its code uses no other dataset.",
            )


def _is_like(gone: TaskLineage, new: TaskLineage) -> bool:
    return gone.declared.datasets == new.declared.datasets
