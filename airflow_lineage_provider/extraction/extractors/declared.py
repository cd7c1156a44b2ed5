"""The inlets and outlets that a task declares."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from airflow_lineage_provider.compat.tasks import (
    declared_inlets,
    declared_outlets,
    inherited_from,
    is_never_run,
    names_upstream_task,
)
from airflow_lineage_provider.extraction.context import Context
from airflow_lineage_provider.extraction.options import Options
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.extraction.validator import TaskValidator
from airflow_lineage_provider.model import SIDES, DatasetId, Side, TaskDataset
from airflow_lineage_provider.model.tree import dataset_id
from airflow_lineage_provider.validation import CREDENTIALS, Policy, repair
from airflow_lineage_provider.validation.engine.declared import DROPPED_BY_AIRFLOW, connection_id
from airflow_lineage_provider.validation.engine.identity import UNRENDERED_JINJA

ARGUMENTS: dict[Side, str] = {"inputs": "inlets", "outputs": "outlets"}

Listed = list[tuple[str, object]]
"""Objects, each after its position."""
Inherited = list[tuple[str, object, Any]]
"""The position of an inlet that names upstream tasks, with each outlet that it stands for, and its task."""


def add_declared(reading: TaskReading) -> None:
    if not reading.is_own:
        return
    for side in SIDES:
        objects, inherited = _objects(reading.task, side, reading.context.appended.get(side, ()))
        if reading.context.is_running:
            datasets = _validated_once(reading, side, objects, inherited)
        else:
            datasets = [reading.validator.written(obj, position, side) for position, obj in objects]
            datasets += (_inherit(reading.context, *each) for each in inherited)
            if datasets and is_never_run(reading.task):
                datasets = [_never_emitted(each, reading.options.policy) for each in datasets]
        reading.datasets += _pair_assets(datasets, reading.options)


def extract_listed(objects: Iterable[object], task: Any, context: Context) -> list[TaskDataset]:
    """A loose list, as if the task declared it. The positions are `datasets[0]` and so on."""
    validator = TaskValidator(task, context)
    datasets = [validator.written(obj, position, "inputs") for position, obj in _flat(objects, "datasets")]
    return _pair_assets(datasets, context.options(task))


def _objects(task: Any, side: Side, appended: Iterable[object] = ()) -> tuple[Listed, Inherited]:
    """Nested lists, which Airflow drops whole, are opened."""
    objects = declared_inlets(task) if side == "inputs" else declared_outlets(task)
    listed, inherited = Listed(), Inherited()
    for position, obj in _flat((*_as_written(objects), *appended), ARGUMENTS[side]):
        if side == "inputs" and names_upstream_task(task, obj):
            for upstream in inherited_from(task, obj):
                inherited += ((position, outlet, upstream) for _, outlet in _objects(upstream, "outputs")[0])
        else:
            listed.append((position, obj))
    return listed, inherited


def _inherit(context: Context, position: str, outlet: object, upstream: Any) -> TaskDataset:
    """Its Jinja means what it does in the task that declares it, and its findings are that task's."""
    dataset = TaskValidator(upstream, context).written(outlet, position, "inputs")
    # A name that only the other task's own run can render, as with a map index, is lost here alone.
    lost = tuple(
        dataclasses.replace(each, severity="warning")
        for each in dataset.remaining
        if context.run and each.code == UNRENDERED_JINJA.code
    )
    return replace(dataset, findings=lost, remaining=lost)


def _never_emitted(dataset: TaskDataset, policy: Policy) -> TaskDataset:
    message = "Airflow 2 does not run an empty task that has only inlets, so the task sends no event"
    found = policy.finding(DROPPED_BY_AIRFLOW, message, "use a task that runs, such as an empty @task")
    findings = (*found, *dataset.findings)
    is_dropped = bool(dataset.emitted) or dataset.is_dropped
    return replace(dataset, emitted=None, is_dropped=is_dropped, findings=findings, remaining=findings)


def _validated_once(
    reading: TaskReading, side: Side, objects: Listed, inherited: Inherited
) -> list[TaskDataset]:
    """All objects at a running task's first event, and then those that its body has added."""
    context, current = reading.context, dict[int, TaskDataset]()
    # Airflow has put copies of the inherited outlets among the task's inlets.
    owners = {name: task for _, outlet, task in inherited if all(name := dataset_id(outlet))}
    before = Context(context.dag, context.policy, run=context.run, budget=context.budget)
    for position, obj in objects:
        if reading.options.mode == "off" and connection_id(obj) is None:
            continue
        if (side, id(obj)) not in context.seen:
            owner = owners.get(dataset_id(obj)) if owners else None
            context.seen[side, id(obj)] = (
                obj,
                _inherit(before, position, obj, owner)
                if owner
                else reading.validator.written(obj, position, side),
            )
        current[id(obj)] = context.seen[side, id(obj)][1]
    return list(current.values())


def _pair_assets(side: list[TaskDataset], options: Options) -> list[TaskDataset]:
    """An Asset that stands beside its own Dataset is there to schedule. The Dataset gives the lineage."""
    if not any(each.is_asset for each in side):
        return side
    datasets = {
        _repaired_name(each, options.policy): each
        for each in side
        if (each.emitted or each.gap) and not each.is_asset
    }
    datasets.pop(None, None)

    def paired(asset: TaskDataset) -> TaskDataset:
        dataset = datasets.get(_repaired_name(asset, options.policy))
        if dataset is None:
            return asset
        leaks = tuple(finding for finding in asset.findings if finding.code == CREDENTIALS.code)
        if options.mode == "off":
            return replace(asset, findings=leaks, remaining=leaks, emitted=asset.emitted or dataset.emitted)
        return replace(asset, findings=leaks, remaining=(), emitted=dataset.emitted)

    return [paired(each) if each.is_asset else each for each in side]


def _repaired_name(declared: TaskDataset, policy: Policy) -> DatasetId | None:
    dataset = declared.written or declared.emitted
    return dataset_id(repair(dataset, policy, templates=True)) if dataset else None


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


def _flat(objects: Iterable[object], position: str) -> Iterator[tuple[str, object]]:
    for index, obj in enumerate(objects):
        if isinstance(obj, list | tuple | set) and _is_group(obj):
            yield from _flat(obj, f"{position}[{index}]")
        else:
            yield f"{position}[{index}]", obj


def _is_group(items: Iterable[object]) -> bool:
    """Several datasets, as opposed to the words of one, such as a namespace and a name."""
    return all(not isinstance(item, str) or "://" in item for item in items)
