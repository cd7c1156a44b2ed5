"""Tells a table that got a new name from one that took another's place."""

from collections.abc import Iterable, Set
from typing import TYPE_CHECKING, NamedTuple

from airflow_lineage_provider.model import DatasetId, Job
from airflow_lineage_provider.model.tree import dataset_id, get

if TYPE_CHECKING:
    from airflow_lineage_provider.graph.runs import RunHistory


class Rename(NamedTuple):
    old: DatasetId
    new: DatasetId


def renames(job: Job) -> list[Rename]:
    return [
        Rename(old, dataset_id(said))
        for said in job.dataset_facets
        if (earlier := get(said.facets, "lifecycleStateChange", "previousIdentifier"))
        if (old := dataset_id(earlier)) in job.inputs and dataset_id(said) in job.outputs
    ]


def is_one_table(old: Set[DatasetId], new: Set[DatasetId], users: "Iterable[RunHistory]") -> bool:
    """Whether one run was the last to use the old names and the first to use the new ones.

    That is not so for a staging table that replaces its target, for a swap, or for a name that is used again.
    """
    both, before, after = [], [], []
    for history in users:
        for key, job in history.lineage.items():
            has_old, has_new = (not names.isdisjoint(job.datasets) for names in (old, new))
            if not (run := history.runs[key]).gives_lineage:
                continue
            if has_old and has_new:
                # A task's earlier runs have given up their lineage, and may have done the same.
                others = (history.runs[each] for each in history.runs.keys() - history.lineage.keys())
                is_repeated = run.repeats_since or any(each.gives_lineage for each in others)
                if is_repeated or not (old.isdisjoint(job.outputs) and new.isdisjoint(job.inputs)):
                    return False
                both.append(run.at)
            elif has_old:
                before.append(run.at)
            elif has_new:
                after.append(run.repeats_since or run.at)
    return len(both) == 1 and all(at < both[0] for at in before) and all(at > both[0] for at in after)
