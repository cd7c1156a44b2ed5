"""A task's declared inlets and outlets: what is wrong with each, and what its mode emits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from more_itertools import map_reduce

from airflow_lineage_provider.compat.tasks import declared_inlets, declared_outlets, names_upstream_task
from airflow_lineage_provider.dags.options import Options, options_for
from airflow_lineage_provider.dags.validator import Locate, TaskDataset, TaskValidator
from airflow_lineage_provider.model import DatasetId, Finding, Location
from airflow_lineage_provider.model.tree import dataset_id
from airflow_lineage_provider.redaction.values import redact_dataset
from airflow_lineage_provider.validation import (
    CREDENTIALS,
    Policy,
    as_dataset,
    check_columns,
    is_asset,
    repair,
)

__all__ = [
    "SIDES",
    "TaskDataset",
    "column_findings",
    "declared_datasets",
    "judge_declared",
    "listed_datasets",
    "pair_assets",
    "places",
    "task_validator",
]

SIDES = ("inlets", "outlets")


def declared_datasets(
    task: Any, context: Mapping[str, Any] | None = None, policy: Policy | None = None
) -> list[TaskDataset]:
    """Each inlet and outlet of a task, mapped or not, as the listener will treat it.

    `context` is that of any running task of the same DAG run. Without one, Jinja and `from_connection`
    placeholders are left `pending`. Nothing is logged, and the task is not changed.
    """
    return judge_declared(task, task_validator(task, context, policy))


def judge_declared(task: Any, judge: TaskValidator, others: Sequence[TaskDataset] = ()) -> list[TaskDataset]:
    """`others` are the datasets that the task's events will have besides, such as the tables of its SQL."""
    declared = [each for side in SIDES for each in _judge_all(places(task, side), judge)]
    used = [*declared, *others]
    if not declared or any(each.pending for each in used):
        return declared
    inputs, outputs = (
        [each.emitted for each in used if each.emitted and each.is_output == side] for side in (False, True)
    )
    found = map_reduce(
        check_columns(inputs, outputs, judge.options.policy), lambda each: id(each[1]), lambda each: each[2]
    )
    return [
        replace(each, findings=(*each.findings, *more), remaining=(*each.remaining, *more))
        if (more := found.pop(id(each.emitted), None))
        else each
        for each in declared
    ]


def column_findings(inputs: Sequence[Any], outputs: Sequence[Any], policy: Policy) -> list[Finding]:
    """What is wrong with the columns of the datasets that one event will have."""
    return [
        finding.at(Location(position=place), redact_dataset(dataset_id(dataset)))
        for place, dataset, finding in check_columns(inputs, outputs, policy)
    ]


def listed_datasets(
    objects: Iterable[object],
    task: Any,
    context: Mapping[str, Any] | None = None,
    policy: Policy | None = None,
) -> list[TaskDataset]:
    """Judge a loose list as if the task declared it. Their places are `datasets[0]` and so on."""
    return _judge_all(_flat(objects, "datasets"), task_validator(task, context, policy))


def places(task: Any, side: str) -> list[tuple[str, object]]:
    """Each declared object with its place. Nested lists and tuples, which Airflow drops whole, are opened."""
    objects = declared_inlets(task) if side == "inlets" else declared_outlets(task)
    return [
        (place, obj)
        for place, obj in _flat(_as_written(objects), side)
        if side == "outlets" or not names_upstream_task(task, obj)
    ]


def pair_assets(side: list[TaskDataset], options: Options) -> list[TaskDataset]:
    """An Asset that stands beside its own Dataset is there to schedule. The Dataset gives the lineage."""
    if not any(is_asset(declared.source) for declared in side):
        return side
    datasets = {
        _repaired_identity(declared, options.policy): declared
        for declared in side
        if (declared.emitted or declared.pending) and not is_asset(declared.source)
    }
    datasets.pop(None, None)

    def paired(asset: TaskDataset) -> TaskDataset:
        dataset = datasets.get(_repaired_identity(asset, options.policy))
        if dataset is None:
            return asset
        leaks = tuple(finding for finding in asset.findings if finding.code == CREDENTIALS.code)
        if options.mode == "off":
            return replace(asset, findings=leaks, remaining=leaks, emitted=asset.emitted or dataset.emitted)
        return replace(asset, findings=leaks, remaining=(), emitted=dataset.emitted)

    return [paired(declared) if is_asset(declared.source) else declared for declared in side]


def _repaired_identity(declared: TaskDataset, policy: Policy) -> DatasetId | None:
    dataset = as_dataset(declared.resolved) or declared.emitted
    if dataset is None:
        return None
    repaired = repair(dataset, policy, templates=True)
    return dataset_id(repaired)


def task_validator(
    task: Any, context: Mapping[str, Any] | None, policy: Policy | None, locate: Locate | None = None
) -> TaskValidator:
    if context is None:
        return TaskValidator(task, options_for(task, policy), None, locate)
    return TaskValidator(task, options_for(task, policy, context.get("dag_run")), lambda: context)


def _judge_all(objects: Iterable[tuple[str, object]], judge: TaskValidator) -> list[TaskDataset]:
    return pair_assets([judge.declared(obj, place) for place, obj in objects], judge.options)


def _as_written(objects: Any) -> list[object]:
    """Undo what Airflow does to an argument that is not a list."""
    if not isinstance(objects, list | tuple | set):
        return [objects] if objects else []
    items = list(objects)
    if len(items) == 1 and isinstance(items[0], tuple | set) and _is_group(items[0]):
        return list(items[0])  # Airflow 2 wraps it in a list.
    if len(items) > 1 and all(isinstance(item, str) and len(item) == 1 for item in items):
        return ["".join(items)]  # Airflow 3 splits a string.
    return items


def _flat(objects: Iterable[object], place: str) -> Iterator[tuple[str, object]]:
    for index, obj in enumerate(objects):
        if isinstance(obj, list | tuple | set) and _is_group(obj):
            yield from _flat(obj, f"{place}[{index}]")
        else:
            yield f"{place}[{index}]", obj


def _is_group(items: Iterable[object]) -> bool:
    """Several datasets, as opposed to the words of one, such as a namespace and a name."""
    return all(not isinstance(item, str) or "://" in item for item in items)
