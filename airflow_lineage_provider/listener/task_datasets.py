"""The inlets or the outlets of a running task. They are only read, since the task's body reads them too."""

from typing import Any

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat.tasks import airflows_dataset
from airflow_lineage_provider.extraction import Context
from airflow_lineage_provider.extraction.extractors.declared import ARGUMENTS
from airflow_lineage_provider.extraction.merge import DatasetSet
from airflow_lineage_provider.model import Side


class TaskDatasets:
    def __init__(self, task: Any, side: Side, context: Context) -> None:
        self._task, self._side, self._seen = task, side, context.seen
        self._states: dict[int, object] | None = None
        # On Airflow 2 the `outlets` in a body's context are the DAG's own list, and the task's are a copy.
        written = getattr(task.dag.task_dict.get(task.task_id, task), ARGUMENTS[side])
        self._written = written if isinstance(written, list) else []
        self._length, self._appended = len(self._written), context.appended.setdefault(side, [])

    def refresh(self) -> bool:
        """Whether the body has added, removed or changed a dataset. A changed one is validated again."""
        listed = getattr(self._task, ARGUMENTS[self._side])
        self._appended[:] = [] if listed is self._written else self._written[self._length :]
        objects = (*(listed if isinstance(listed, list) else [listed]), *self._appended)
        before, self._states = self._states, {id(obj): _state(obj) for obj in objects}
        for key, state in (before or {}).items():
            if self._states.get(key) != state:
                self._seen.pop((self._side, key), None)
        return self._states != before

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


def _state(obj: object) -> object:
    if not isinstance(obj, Dataset):
        return obj
    facets = obj.facets.values() if isinstance(obj.facets, dict) else ()
    return obj.namespace, obj.name, *map(id, facets)
