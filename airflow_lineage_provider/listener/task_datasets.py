"""The inlets or the outlets of a running task, kept in step with the task's own list."""

from typing import Any

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat import MappedOperator
from airflow_lineage_provider.compat.tasks import airflows_dataset
from airflow_lineage_provider.extraction import Context
from airflow_lineage_provider.extraction.extractors.declared import ARGUMENTS
from airflow_lineage_provider.extraction.merge import DatasetSet
from airflow_lineage_provider.model import Side


class TaskDatasets:
    def __init__(self, task: Any, side: Side, context: Context) -> None:
        self._task, self._side, self._argument, self._seen = task, side, ARGUMENTS[side], context.seen
        self._copy: list[Any] = []
        """The list that the DAG's own operator was given in place of the running task's."""
        self._copied = 0

    def take_added(self) -> None:
        """On Airflow 3.0, the `task` in the body's context is the DAG's own operator."""
        if added := self._copy[self._copied :]:
            getattr(self._task, self._argument).extend(added)
            del self._copy[self._copied :]

    def write(self, converted: list[Any]) -> None:
        """Put each Dataset into the task as it is to be emitted. Assets and all other objects stay.

        Those of `converted` that Airflow would not find by itself are appended.
        """
        task, side = self._task, self._argument
        # An operator that was never expanded is the DAG's own, shared by all its task instances.
        if isinstance(task, MappedOperator):
            return
        old = getattr(task, side)
        new = self.swapped(old)
        if converted:
            emitted = DatasetSet(map(airflows_dataset, new))
            new += [each for each in converted if each not in emitted]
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
            seen = self._seen.get((self._side, id(obj))) if isinstance(obj, Dataset) else None
            if seen is None or seen[1].emitted:
                swapped.append(seen[1].emitted if seen else obj)
        return swapped

    def others(self, extracted: list[Any]) -> list[Any]:
        """Those of an event's datasets that Airflow did not take from this list."""
        extracted = [dataset for dataset in extracted if (self._side, id(dataset)) not in self._seen]
        own = (obj for obj, each in (self._seen.values() if extracted else ()) if each.side == self._side)
        converted = DatasetSet(airflows_dataset(obj) for obj in own if not isinstance(obj, Dataset))
        return [dataset for dataset in extracted if dataset not in converted]
