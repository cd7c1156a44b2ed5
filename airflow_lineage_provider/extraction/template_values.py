"""What each name in a task's template stands for: in a file, or seen from a running task."""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from jinja2.utils import missing

from airflow_lineage_provider.compat import MappedOperator
from airflow_lineage_provider.extraction.lookups import Lookups, is_sensitive
from airflow_lineage_provider.extraction.options import run_params
from airflow_lineage_provider.extraction.unknown import UNKNOWN_VALUE, PartlyKnown
from airflow_lineage_provider.model import StandIn

_PER_TASK_INSTANCE = re.compile(
    r"(asset|task)_state_store|(in|out)let(s|_events)|expanded_ti_count|map_index_template"
    r"|task_(instance_key_str|reschedule_count)"
)
_CONNECTION_FIELDS = ("conn_id", "conn_type", "host", "login", "port", "schema")


class TemplateValues:
    """`params` are those of one instance of a mapped task, and `run` is any running task's context."""

    def __init__(self, task: Any, params: object, run: Mapping[str, Any] | None, lookups: Lookups) -> None:
        self._task, self._own_params, self._run, self._lookups = task, params, run, lookups
        self.stand_ins: list[StandIn] = []
        """Those that the template has asked for."""

    def value(self, name: str) -> Any:
        run = self._run
        if run is not None and getattr(run.get("task"), "task_id", self._task.task_id) == self._task.task_id:
            return run.get(name, missing)
        if name == "params":
            return self._params()
        if name == "task":
            return PartlyKnown(self._task_attribute)
        if name in ("ti", "task_instance"):
            ids = {"dag_id": self._task.dag_id, "task_id": self._task.task_id}
            return PartlyKnown(_unknown, run_id=self.value("run_id"), **ids)
        if run is not None:
            return UNKNOWN_VALUE if _PER_TASK_INSTANCE.fullmatch(name) else run.get(name, missing)
        if name == "var":
            as_text, as_json = (_looked_up(partial(self._variable, read)) for read in (str, json.loads))
            return PartlyKnown(_unknown, value=as_text, json=as_json)
        if name == "conn":
            return _looked_up(self._connection)
        return PartlyKnown(_unknown, dag_id=self._task.dag_id) if name == "dag" else UNKNOWN_VALUE

    def known(self, value: Any) -> Any:
        """A value that the DAG file gave. A template must not branch on a stand-in's text."""
        if stand_in := self._lookups.stand_ins and self._lookups.stand_in_of(repr(value)):
            self.stand_ins.append(stand_in)
            return UNKNOWN_VALUE
        return value

    def _params(self) -> Any:
        task, own = self._task, self._own_params
        if own is None and isinstance(task, MappedOperator):
            expanded = task.expand_input.value
            own = {} if isinstance(expanded, dict) and "params" not in expanded else UNKNOWN_VALUE
        if own is not None and not isinstance(own, Mapping):
            return UNKNOWN_VALUE
        given = run_params(task, self._run and self._run.get("dag_run")) | dict(own or {})
        # A param with no default is given when the DAG is triggered.
        is_set = str | int | float | list | tuple | dict | (None if self._run else bool)
        return {
            key: self.known(value) if isinstance(value, is_set) else UNKNOWN_VALUE
            for key, value in given.items()
        }

    def _task_attribute(self, name: str) -> Any:
        task = self._task
        if name == "params":
            return self._params()
        # In a file, a property or a method could reach a database.
        is_fixed = (
            not isinstance(task, MappedOperator)
            and name not in task.template_fields
            and (self._run is not None or isinstance(vars(task).get(name), str | int))
        )
        if is_fixed or name in ("dag_id", "owner", "task_id", "task_type"):
            return self.known(getattr(task, name))
        return self.value("dag") if name == "dag" else UNKNOWN_VALUE

    def _variable(self, read: Callable[[str], Any], name: str, *default: Any) -> Any:
        if is_sensitive(name):
            return UNKNOWN_VALUE
        value = self._lookups.variable(name)
        if value is None:
            return default[0] if default else self._missing(StandIn("variable", name))
        return _without_secrets(read(value))

    def _connection(self, conn_id: str, *default: Any) -> Any:
        connection = self._lookups.connection(conn_id)
        if connection is None:
            return default[0] if default else self._missing(StandIn("connection", conn_id))
        fields = {name: getattr(connection, name) for name in _CONNECTION_FIELDS}
        return PartlyKnown(_unknown, extra_dejson=_without_secrets(connection.extra_dejson), **fields)

    def _missing(self, stand_in: StandIn) -> Any:
        self._lookups.stand_in(stand_in)
        self.stand_ins.append(stand_in)
        return UNKNOWN_VALUE


def _unknown(_: str) -> Any:
    return UNKNOWN_VALUE


def _looked_up(find: Callable[..., Any]) -> PartlyKnown:
    """As Airflow's `var.value` and `conn`, which have a `get` beside their keys."""
    return PartlyKnown(find, get=lambda name, *default, **named: find(name, *default, *named.values()))


def _without_secrets(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {
        key: UNKNOWN_VALUE if is_sensitive(key) else _without_secrets(item) for key, item in value.items()
    }
