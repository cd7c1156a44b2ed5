"""The inlets or the outlets of a running task, kept in step with the task's own list."""

from typing import Any

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat import MappedOperator
from airflow_lineage_provider.compat.tasks import airflows_dataset
from airflow_lineage_provider.dags.declared import pair_assets, places
from airflow_lineage_provider.dags.validator import TaskDataset, TaskValidator
from airflow_lineage_provider.datasets import connection_id
from airflow_lineage_provider.listener.merge import DatasetSet


class TaskDatasets:
    def __init__(self, task: Any, side: str, judge: TaskValidator) -> None:
        self._task, self._side, self._judge = task, side, judge
        self._known: dict[int, TaskDataset] = {}
        """By the id of each object that was declared, and of the one that took its place."""
        self._last_read: set[int] = set()
        self._copy: list[Any] = []
        """The list that the DAG's own operator was given in place of the running task's."""
        self._copied = 0
        self.declared: list[TaskDataset] = []

    def read(self) -> bool:
        """Judge the objects not seen before: all at first, then those that the body added.

        Returns whether anything changed.
        """
        # On Airflow 3.0, the `task` in the body's context is the DAG's own operator.
        if added := self._copy[self._copied :]:
            getattr(self._task, self._side).extend(added)
            del self._copy[self._copied :]
        # A placeholder that could not be resolved has left the task's list, but its finding stands.
        current = {id(item): item for item in self._known.values() if _is_removed(item)}
        for place, obj in places(self._task, self._side):
            if self._judge.options.mode == "off" and connection_id(obj) is None:
                continue
            item = self._known.get(id(obj)) or self._judge.declared(obj, place)
            self._known[id(obj)] = current[id(item)] = item
            if item.emitted:
                self._known.setdefault(id(item.emitted), item)
        if current.keys() == self._last_read:
            return False
        self._last_read = set(current)
        self.declared = pair_assets(list(current.values()), self._judge.options)
        return True

    def write(self, *, with_converted: bool) -> None:
        """Put each Dataset into the task as it is to be emitted. Assets and all other objects stay.

        `with_converted` appends the datasets made from those other objects, for Airflow to find by itself.
        """
        task, side = self._task, self._side
        # An operator that was never expanded is the DAG's own, shared by all its task instances.
        if isinstance(task, MappedOperator):
            return
        old = getattr(task, side)
        new = self.swapped(old)
        if with_converted:
            emitted = DatasetSet(map(airflows_dataset, new))
            new += [item.emitted for item in self.declared if item.emitted and item.emitted not in emitted]
        if not isinstance(old, list):
            setattr(task, side, new)
            return
        # The list must stay the one in the task's context, to which the body may append. The DAG's own
        # operator shares it too, and gets a copy, so that the next try starts from what was written.
        original = task.dag.task_dict.get(task.task_id, task)
        if original is not task and getattr(original, side) is old:
            self._copy, self._copied = list(old), len(old)
            setattr(original, side, self._copy)
        old[:] = new

    def swapped(self, objects: list[Any]) -> list[Any]:
        """The objects, with each declared Dataset as it is to be emitted."""
        swapped = []
        for obj in objects:
            item = self._known.get(id(obj)) if isinstance(obj, Dataset) else None
            if item is None or item.emitted:
                swapped.append(item.emitted if item else obj)
        return swapped

    def others(self, extracted: list[Any]) -> list[Any]:
        """Those of an event's datasets that Airflow did not take from this list."""
        extracted = [dataset for dataset in extracted if id(dataset) not in self._known]
        sources = [item.source for item in self.declared if not isinstance(item.source, Dataset)]
        converted = DatasetSet(map(airflows_dataset, sources if extracted else ()))
        return [dataset for dataset in extracted if dataset not in converted]


def _is_removed(item: TaskDataset) -> bool:
    return item.emitted is None and isinstance(item.source, Dataset)
