"""Lets a table that one task creates give its columns to the others, with no catalog."""

from collections.abc import Iterable, Mapping, Sequence

from more_itertools import map_reduce

from airflow_lineage_provider import gaps
from airflow_lineage_provider.model import DatasetId, JobId, TaskLineage
from airflow_lineage_provider.model.job import EVERY_COLUMN

Definitions = dict[DatasetId, tuple[str, ...]]


def created(tasks: Iterable[TaskLineage]) -> set[DatasetId]:
    """The tables that these tasks create, and that a crawl may so have missed."""
    return {each.dataset for task in tasks for each in task.job.writes if each.kind == "defines"}


def with_definitions(tasks: Iterable[TaskLineage], known: Definitions) -> Definitions:
    """A table that tasks create in two ways, or whose columns one of them changes, has no one answer."""
    shaping = map_reduce(
        (
            write
            for task in tasks
            for write in task.declared.writes
            if write.kind in ("defines", "alters", "renames", "drops") and write.columns
        ),
        lambda write: write.dataset,
        reducefunc=set,
    )
    found = {dataset: columns for dataset, columns in known.items() if dataset not in shaping}
    for dataset, (write, *others) in shaping.items():
        if not others and write.kind == "defines" and EVERY_COLUMN not in write.columns:
            found[dataset] = write.columns
    return found


def gaining(
    tasks: Iterable[TaskLineage], known: Mapping[DatasetId, Sequence[str]], now: Definitions
) -> set[JobId]:
    """The tasks with untraced or unnamed columns that use a table of which more is now known."""
    return {
        job.id
        for job in (task.declared for task in tasks)
        if any(each in now and now[each] != known.get(each) for each in job.datasets)
        and (
            any(gap.code == gaps.UNKNOWN_COLUMNS.code for gap in job.gaps)
            or any(write.kind == "fills" and EVERY_COLUMN in write.columns for write in job.writes)
        )
    }
