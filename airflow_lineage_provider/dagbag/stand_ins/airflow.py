"""Answers for Airflow's database, and keeps Airflow from refusing a stand-in as an argument."""

import json
from collections.abc import Callable, Collection, Iterable
from functools import wraps
from typing import Any

from airflow_lineage_provider.compat import DAG, AirflowNotFoundException, BaseOperator, find, task
from airflow_lineage_provider.compat.dag_files import CONNECTION_GETTERS, EXPANDING_CLASSES, VARIABLE_CLASSES
from airflow_lineage_provider.dagbag.stand_ins.operators import BASE_ARGUMENTS
from airflow_lineage_provider.dagbag.stand_ins.usage import Usage, own_caller
from airflow_lineage_provider.dagbag.stand_ins.value import Value
from airflow_lineage_provider.model import StandIn

_NO_DEFAULT = object()
_KEPT = ("dag_id", "task_id", "owner", "inlets", "outlets")


def install(usage: Usage) -> None:
    _answer_for_variables(usage)
    _answer_for_connections(usage)
    _stand_in_for_decorators(usage)
    _expand_over_stand_ins(usage)
    make_task, make_dag = type(BaseOperator).__call__, DAG.__init__
    made: list[Any] = []

    def new_task(kind: type, *args: Any, **kwargs: Any) -> Any:
        kwargs, before = _without_settings(usage, kwargs, BASE_ARGUMENTS), usage.branched_on
        count = len(made)
        made.append(task := make_task(kind, *args, **kwargs))
        # A constructor decides nothing for other tasks, unless it makes them.
        if usage.branched_on and not before and len(made) == count + 1:
            usage.branched_in[id(task)], usage.branched_on = usage.branched_on, None
        return task

    @wraps(make_dag)
    def new_dag(dag: Any, *args: Any, **kwargs: Any) -> None:
        make_dag(dag, *args, **_without_settings(usage, kwargs, kwargs))

    type(BaseOperator).__call__ = new_task  # type: ignore[method-assign, assignment]
    DAG.__init__ = new_dag  # type: ignore[method-assign, assignment]


def _without_settings(usage: Usage, arguments: dict[str, Any], settings: Collection[str]) -> dict[str, Any]:
    """A stand-in is no schedule, date or number, and such a setting has no part in lineage."""
    kept = {
        name: value
        for name, value in arguments.items()
        if not isinstance(value, Value) or name in _KEPT or name not in settings
    }
    if isinstance(defaults := arguments.get("default_args"), Value):
        # They may have named a database or a schema.
        usage.branch_on(defaults._stand_in)
    elif isinstance(defaults, dict):
        kept["default_args"] = _without_settings(usage, defaults, BASE_ARGUMENTS)
    return kept


def _expand_over_stand_ins(usage: Usage) -> None:
    """Airflow maps a task over a list, and never over a text."""

    def taking_stand_ins(expand: Callable[..., Any]) -> Callable[..., Any]:
        def expand_over_one(mappable: Any, *args: Any, **kwargs: Any) -> Any:
            for each in args:
                # As the argument of `expand_kwargs`, it may have given any argument of the task.
                if isinstance(each, Value):
                    usage.branch_on(each._stand_in)
            listed: Iterable[Any] = ([{}] if isinstance(each, Value) else each for each in args)
            named = {name: [each] if isinstance(each, Value) else each for name, each in kwargs.items()}
            return expand(mappable, *listed, **named)

        return expand_over_one

    for kind in filter(None, (find(*homes) for homes in EXPANDING_CLASSES)):
        kind.expand, kind.expand_kwargs = map(taking_stand_ins, (kind.expand, kind.expand_kwargs))


def _answer_for_variables(usage: Usage) -> None:
    def get(key: str, default: Any = _NO_DEFAULT, deserialize_json: bool = False, **named: Any) -> Any:
        default = named.get("default_var", default)
        usage.note_asking()
        if (behind := usage.lookups.stand_in_of(key)) or isinstance(key, Value):
            return Value(usage, behind or StandIn("variable", key), key, is_result=True)
        if (value := usage.lookups.variable(key)) is not None:
            return json.loads(value) if deserialize_json else value
        if default is None and not usage.is_retry:
            usage.has_fallen_back = True
        if default is not _NO_DEFAULT and (default is not None or not usage.is_retry):
            usage.defaulted[key] = None
            return default
        if usage.falls_back(own_caller(), "KeyError"):
            raise KeyError(f"Variable {key} does not exist")
        return Value(usage, StandIn("variable", key), is_result=deserialize_json)

    for kind in filter(None, map(find, VARIABLE_CLASSES)):
        kind.get = kind.setdefault = staticmethod(get)
        kind.set = kind.update = kind.delete = staticmethod(lambda *_, **__: None)


def _answer_for_connections(usage: Usage) -> None:
    def get(conn_id: str, *_: object, **__: object) -> Any:
        usage.note_asking()
        if (connection := usage.lookups.connection(conn_id)) is not None:
            return connection
        # The caller is a hook, whose caller is often the team's code.
        if usage.falls_back(own_caller() or own_caller(2), "AirflowNotFoundException", "AirflowException"):
            raise AirflowNotFoundException(f"The conn_id `{conn_id}` isn't defined")
        stand_in = usage.lookups.stand_in_of(conn_id) or StandIn("connection", conn_id)
        return _Connection(Value(usage, stand_in), conn_id)

    for home, name in CONNECTION_GETTERS:
        if kind := find(home):
            setattr(kind, name, staticmethod(get))


class _Connection:
    """A hook reads its fields too, so it is no plain `Value`."""

    def __init__(self, value: Value, conn_id: str) -> None:
        self._value, self.conn_id = value, conn_id

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return {} if name == "extra_dejson" and not own_caller() else self._value._part(f".{name}")


def _stand_in_for_decorators(usage: Usage) -> None:
    """`@task.docker` and its like come with their providers."""
    kind: Any = type(task)
    real = kind.__getattr__

    def attribute(collection: Any, name: str) -> Any:
        try:
            return real(collection, name)
        except (AttributeError, ImportError):
            if name.startswith("_") or not own_caller():
                raise
        usage.lookups.stand_in(StandIn("module", f"airflow.decorators.task.{name}", is_member=True))
        return _as_python_task

    kind.__getattr__ = attribute


def _as_python_task(function: Callable[..., Any] | None = None, **kwargs: Any) -> Any:
    decorate = task(**{name: kwargs[name] for name in kwargs.keys() & {*BASE_ARGUMENTS, "multiple_outputs"}})
    return decorate(function) if function else decorate
