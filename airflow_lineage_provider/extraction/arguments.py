"""A task's class and arguments, whether it is plain, mapped or a stand-in. No property is read."""

import inspect
import itertools
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from airflow_lineage_provider.compat import MappedOperator
from airflow_lineage_provider.extraction.unknown import UNKNOWN_VALUE


class Arguments(dict[str, Any]):
    is_open = False
    """Whether another task makes more of them, so that any name may be among those."""

    def __missing__(self, name: str) -> Any:
        if self.is_open:
            return UNKNOWN_VALUE
        raise KeyError(name)

    def given(self, name: str) -> Any:
        return self[name] if self.is_open else self.get(name)


def operator_class(task: Any) -> type:
    kind: type = task.operator_class if isinstance(task, MappedOperator) else type(task)
    return kind


def module_of(kind: type) -> str:
    """For a stand-in, it is the module or the package that is missing."""
    return str(vars(kind)["stand_in"].name) if "stand_in" in vars(kind) else kind.__module__


def is_airflows(kind: type) -> bool:
    return module_of(kind).startswith("airflow.")


def airflow_classes(task: Any) -> list[type]:
    """The task's class and its bases, as far as they are Airflow's or a provider's. The nearest is first."""
    return list(filter(is_airflows, operator_class(task).__mro__))


def overrides_execute(task: Any, base: type) -> bool:
    """Whether a team's subclass has put code of its own in the place of this base's."""
    below = itertools.takewhile(lambda kind: kind is not base, operator_class(task).__mro__)
    return any("execute" in vars(kind) and not is_airflows(kind) for kind in below)


def python_callable(task: Any) -> Any:
    fixed = task.partial_kwargs if isinstance(task, MappedOperator) else vars(task)
    own = getattr(task, "python_callable", None) if isinstance(task, MappedOperator) else None
    return fixed.get("python_callable") or own


def argument_sets(task: Any) -> Iterator[Arguments]:
    """One for a plain task, and one for each instance of a mapped one. `params` are an instance's own."""
    kind, is_mapped = operator_class(task), isinstance(task, MappedOperator)
    if not is_mapped and not hasattr(kind, "stand_in"):
        yield Arguments(vars(task).get("_BaseOperator__init_kwargs", {}) | vars(task), params=None)
        return
    # An operator takes its own arguments from `default_args` only when it is made.
    of_dag, of_group = (getattr(holder, "default_args", {}) for holder in (task.dag, task.task_group))
    shared = {**of_dag, **of_group}
    if is_mapped:
        parameters = _parameters(kind)
        defaults = {name: value for name, value in parameters.items() if value is not inspect.Parameter.empty}
        fixed = {name: shared[name] for name in shared.keys() & parameters} | task.partial_kwargs
        expanded = task.expand_input.value
    else:
        own = vars(task)
        defaults, fixed = {}, shared | own.get("stand_in_defaults", {}) | own
        expanded = own.get("stand_in_expanded", {})
    yield from _expanded(defaults, fixed | {"params": None}, expanded)


def callable_argument_sets(task: Any) -> Iterator[Arguments]:
    """What a Python task's callable is given, by the names of its parameters."""
    defaults, names = {}, list[str]()
    with suppress(TypeError, ValueError):
        parameters = inspect.signature(python_callable(task)).parameters
        defaults = {name: each.default for name, each in parameters.items() if each.default is not each.empty}
        names = [name for name, each in parameters.items() if each.kind <= each.POSITIONAL_OR_KEYWORD]
    expanded = getattr(task, "op_kwargs_expand_input", None) if isinstance(task, MappedOperator) else None
    for each in argument_sets(task):
        listed, named = each.given("op_args") or (), each.given("op_kwargs") or {}
        if not isinstance(listed, list | tuple) or not isinstance(named, Mapping):
            yield from _expanded({}, {}, UNKNOWN_VALUE)
        else:
            fixed = dict(zip(names, listed, strict=False)) | dict(named)
            yield from _expanded(defaults, fixed, expanded.value if expanded else {})


def as_table(value: Any) -> Any:
    """A pod's operator makes a list of objects of the `env_vars` that it is given. A secret has no value."""
    if not isinstance(value, list) or not any(type(each).__name__ == "V1EnvVar" for each in value):
        return value
    pairs = ((getattr(each, "name", ""), getattr(each, "value", None)) for each in value)
    return {name: UNKNOWN_VALUE if text is None else text for name, text in pairs if isinstance(name, str)}


def _expanded(defaults: dict[str, Any], fixed: dict[str, Any], given: Any) -> Iterator[Arguments]:
    if isinstance(given, Mapping):
        lists = (values if isinstance(values, list | tuple) else [UNKNOWN_VALUE] for values in given.values())
        given = [dict(zip(given, values, strict=True)) for values in itertools.product(*lists)]
    for own in given if isinstance(given, list | tuple) else [given]:
        if isinstance(own, dict):
            yield Arguments(defaults | fixed | own)
        else:
            arguments = Arguments(fixed, params=UNKNOWN_VALUE)
            arguments.is_open = True
            yield arguments


@cache
def _parameters(kind: type) -> dict[str, Any]:
    """Those of all its constructors, each with its default."""
    constructors = (vars(base).get("__init__") for base in reversed(kind.__mro__))
    return {
        name: each.default
        for constructor in filter(inspect.isfunction, constructors)
        for name, each in inspect.signature(constructor).parameters.items()
    }
