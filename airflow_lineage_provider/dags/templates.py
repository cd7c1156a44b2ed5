"""Renders the Jinja in a declared dataset."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from jinja2 import Environment, meta

from airflow_lineage_provider.compat import MappedOperator
from airflow_lineage_provider.compat import redact as mask_known_secrets
from airflow_lineage_provider.dags.options import run_params
from airflow_lineage_provider.jinja import has_jinja
from airflow_lineage_provider.model.tree import map_strings, with_fields
from airflow_lineage_provider.validation import is_asset, strip_credentials
from airflow_lineage_provider.validation.entities import entity_fields

GetContext = Callable[[], Mapping[str, Any]]

# Airflow masks a password such as "postgres" wherever it stands, so only these expressions are suspected.
_SENSITIVE = re.compile(r"(?i)passw|passphrase|secret|token|(api|access|private)_?key|authorization")
_MASK = "***"
LOOKUP = re.compile(r"\{\{ *[\w.]+ *\}\}")
# A description may well talk about Jinja, so only the facets that name a dataset or its place are rendered.
_NAMING_FACETS = ("catalog", "columnLineage", "dataSource", "symlinks")
_PER_TASK_INSTANCE = {
    "asset_state_store",
    "expanded_ti_count",
    "inlet_events",
    "inlets",
    "map_index_template",
    "outlet_events",
    "outlets",
    "task_instance_key_str",
    "task_reschedule_count",
    "task_state_store",
}


class NotYetKnownError(Exception):
    """A value exists only once its task runs. That is no fault of the dataset."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is known only when the task runs")


class Renderer:
    """Renders for one task, with the context of any task of its run. With none, no Jinja is known yet."""

    def __init__(self, task: Any, get_context: GetContext | None) -> None:
        self._task, self._get_context = task, get_context
        self._rendered: dict[str, str] = {}
        self._has_masked = False

    def render(self, obj: Any) -> Any:
        """A rendered copy of a dataset, an Asset or a URI; the object itself if it holds no Jinja."""
        rendered = self._render(obj)
        # OpenLineage masks no secret in a name, and we can take one out only where a URL keeps credentials.
        if self._has_masked and repr(strip_credentials(rendered)).count(_MASK) > repr(obj).count(_MASK):
            raise ValueError("it would put a secret into the name")
        return rendered

    def _render(self, obj: Any) -> Any:
        if isinstance(obj, str | dict):
            return map_strings(obj, self._text)
        if is_asset(obj):
            return with_fields(obj, uri=self._text(obj.uri)) if has_jinja(obj.uri) else obj
        if fields := entity_fields(obj):
            written = {field: getattr(obj, field) for field in fields}
            rendered = map_strings(written, self._text)
            return obj if rendered is written else with_fields(obj, **rendered)
        if not (hasattr(obj, "namespace") and hasattr(obj, "facets")):
            return obj
        facets = obj.facets if isinstance(obj.facets, dict) else {}
        old = [obj.namespace, obj.name, {key: facets[key] for key in _NAMING_FACETS if key in facets}]
        if not old[2] and "{" not in f"{obj.namespace}{obj.name}":
            return obj
        new: list[Any] = map_strings(old, self._text)
        return obj if new is old else with_fields(obj, namespace=new[0], name=new[1], facets=facets | new[2])

    def _text(self, text: str, label: str = "") -> str:
        if not has_jinja(text):
            return text
        if self._get_context is None:
            raise NotYetKnownError("what its Jinja gives")
        if "{" in LOOKUP.sub("", text):
            return self._evaluate(text)
        # Compiling is the slow part, and a task's names tend to share their few expressions.
        return LOOKUP.sub(lambda match: self._evaluate(match[0]), text)

    def _evaluate(self, source: str) -> str:
        if source not in self._rendered:
            environment = self._environment
            if _SENSITIVE.search(source):
                environment, self._has_masked = environment.overlay(finalize=mask_known_secrets), True
            tree = environment.parse(source)
            names = meta.find_undeclared_variables(tree)
            values = {name: self.value(name) for name in names if name in self._context}
            self._rendered[source] = environment.from_string(tree).render(values)
        return self._rendered[source]

    @cached_property
    def _environment(self) -> Environment:
        # Not the task's: with `render_template_as_native_obj`, a table called 2024 would become a number.
        environment: Environment = self._task.dag.get_template_env(force_sandboxed=True)
        return environment

    @cached_property
    def _context(self) -> Mapping[str, Any]:
        return self._get_context() if self._get_context else {}

    def value(self, name: str) -> Any:
        """What the variable is for this task, or will be if the context is another task's."""
        running = self._context.get("task")
        if running is None or running.task_id == self._task.task_id:
            return self._context[name]
        if name in _PER_TASK_INSTANCE:
            raise NotYetKnownError(name)
        if name in ("ti", "task_instance"):
            return _Partly(name, self._instance_attribute)
        if name == "task":
            return _Partly(name, self._task_attribute)
        return self._params() if name == "params" else self._context[name]

    def _params(self) -> dict[str, Any]:
        if isinstance(self._task, MappedOperator):
            expanded = self._task.expand_input.value
            if not isinstance(expanded, dict) or "params" in expanded:
                raise NotYetKnownError("params")
        return run_params(self._task, self._context.get("dag_run"))

    def _instance_attribute(self, name: str) -> Any:
        if name == "run_id":
            return self._context["run_id"]
        if name in ("dag_id", "task_id"):
            return getattr(self._task, name)
        raise NotYetKnownError(f"ti.{name}")

    def _task_attribute(self, name: str) -> Any:
        task = self._task
        if name == "params":
            return self._params()
        is_fixed = not isinstance(task, MappedOperator) and name not in task.template_fields
        if is_fixed or name in ("dag", "dag_id", "owner", "task_id", "task_type"):
            return getattr(task, name)
        raise NotYetKnownError(f"task.{name}")


class _Partly:
    """Stands in for an object of which only some attributes are known."""

    def __init__(self, name: str, attribute: Callable[[str], Any]) -> None:
        self._name, self._attribute = name, attribute

    def __getattr__(self, name: str) -> Any:
        return self._attribute(name)

    def __str__(self) -> str:
        raise NotYetKnownError(self._name)
