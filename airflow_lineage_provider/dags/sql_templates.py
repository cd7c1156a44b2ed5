"""Renders a task's SQL before the task runs. What only its run can know becomes `sql.UNKNOWN`."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property, wraps
from typing import Any, NoReturn

from jinja2 import Environment, Template, TemplateNotFound
from jinja2.defaults import DEFAULT_NAMESPACE
from jinja2.runtime import Context
from jinja2.utils import missing

from airflow_lineage_provider.dags.options import run_params
from airflow_lineage_provider.dags.templates import LOOKUP, NotYetKnownError, Renderer
from airflow_lineage_provider.jinja import has_jinja
from airflow_lineage_provider.sql import UNKNOWN

_FILE = re.compile(r"[^\n]*\.sql")


class _Unknown:
    """Whatever is made of it is unknown too. A template that branches or loops on it cannot be rendered."""

    def _same(self, *_: object, **__: object) -> "_Unknown":
        return self

    def _refuse(self, *_: object) -> NoReturn:
        raise NotYetKnownError("the branch or the loop that its SQL's Jinja takes")

    __call__ = __getitem__ = __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _same
    __mod__ = __truediv__ = __floordiv__ = __neg__ = _same
    __bool__ = __iter__ = __contains__ = __len__ = __eq__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __hash__ = object.__hash__
    # The sandbox asks these of whatever a template calls.
    unsafe_callable = alters_data = False
    jinja_pass_arg = None

    def __getattr__(self, name: str) -> "_Unknown":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __format__(self, _: str) -> str:
        return UNKNOWN

    def __repr__(self) -> str:
        return UNKNOWN


_UNKNOWN = _Unknown()


def is_unknown(value: object) -> bool:
    return value is _UNKNOWN or (isinstance(value, str) and UNKNOWN in value.lower())


class _Context(Context):
    """Asks for a variable only when the template uses it, in whichever file."""

    def resolve_or_missing(self, key: str) -> Any:
        found = super().resolve_or_missing(key)
        return self.parent["__value"](key) if found is missing else found


class SqlTemplates:
    """The templates of one DAG. `context` is that of any of its running tasks.

    Without one, no function of the DAG's own is called, since it may reach a database.
    """

    def __init__(self, dag: Any, context: Mapping[str, Any] | None = None) -> None:
        self._dag, self._context = dag, context
        self._templates: dict[str, Template] = {}

    def render(self, value: object, task: Any, params: object = None) -> str:
        """An argument's text. `params` are those of one instance of a mapped task.

        Raises NotYetKnownError, or whatever a faulty template raises.
        """
        if not isinstance(value, str):
            return UNKNOWN
        if not _FILE.fullmatch(value) and not has_jinja(value):
            return value
        variables = {"__value": _Variables(task, params, self._context).value}
        if _FILE.fullmatch(value):
            try:
                return self._environment.get_template(value).render(variables)
            except TemplateNotFound as error:
                raise NotYetKnownError(f"{error.name!r} is not found here, so its SQL") from None
        if "{" in LOOKUP.sub("", value):
            return self._template(value).render(variables)
        # Compiling is the slow part, and a DAG's tasks tend to share their few expressions.
        return LOOKUP.sub(lambda match: self._template(match[0]).render(variables), value)

    def _template(self, source: str) -> Template:
        if source not in self._templates:
            self._templates[source] = self._environment.from_string(source)
        return self._templates[source]

    @cached_property
    def _environment(self) -> Environment:
        environment: Any = self._dag.get_template_env(force_sandboxed=True)
        environment.context_class = _Context
        if self._context is None:
            for name, value in environment.globals.items():
                if name not in DEFAULT_NAMESPACE and not isinstance(value, str | int | float | list | dict):
                    environment.globals[name] = _UNKNOWN
            environment.filters.update(dict.fromkeys(self._dag.user_defined_filters or (), _UNKNOWN._same))
        environment.filters = {name: _passing_unknown(each) for name, each in environment.filters.items()}
        environment.tests = {name: _passing_unknown(each) for name, each in environment.tests.items()}
        call = environment.call
        # A macro of the template's own is plain Jinja, and can give known text around an unknown argument.
        environment.call = lambda context, function, *args, **kwargs: (
            call if type(function).__module__.startswith("jinja2") else _passing_unknown(call)
        )(context, function, *args, **kwargs)
        return environment  # type: ignore[no-any-return]


def _passing_unknown(function: Callable[..., Any]) -> Callable[..., Any]:
    """`int` would make 0 of an unknown value, and `replace` could make a name of the marker."""

    def passing(*args: Any, **kwargs: Any) -> Any:
        values = (*args, *kwargs.values(), *(getattr(each, "__self__", None) for each in args))
        inner = (item for each in values if isinstance(each, list | tuple) for item in each)
        return _UNKNOWN if any(map(is_unknown, (*values, *inner))) else function(*args, **kwargs)

    return wraps(function, assigned=())(passing)


class _Variables:
    def __init__(self, task: Any, params: object, context: Mapping[str, Any] | None) -> None:
        self._task, self._params, self._context = task, params, context

    def value(self, name: str) -> Any:
        task, context = self._task, self._context
        if name == "params":
            if self._params is not None and not isinstance(self._params, Mapping):
                return _UNKNOWN
            given = run_params(task, context and context.get("dag_run")) | dict(self._params or {})
            # A param with no default is given when the DAG is triggered.
            is_set = str | int | float | list | tuple | dict | (None if context else bool)
            return {key: value if isinstance(value, is_set) else _UNKNOWN for key, value in given.items()}
        if name in ("dag", "task"):
            return _Known({"dag_id": task.dag_id} | ({"task_id": task.task_id} if name == "task" else {}))
        if context is None or name in ("ti", "task_instance", "conn"):
            return _UNKNOWN
        try:
            return Renderer(task, lambda: context).value(name) if name in context else _UNKNOWN
        except NotYetKnownError:
            return _UNKNOWN


class _Known(dict[str, Any]):
    def __missing__(self, _: str) -> _Unknown:
        return _UNKNOWN
