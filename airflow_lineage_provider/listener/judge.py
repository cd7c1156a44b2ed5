"""What is wrong with one dataset of a task, and what the task's mode emits for it."""

from dataclasses import dataclass, replace
from typing import Any

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.datasets import connection_id
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.hooks.database import Database
from airflow_lineage_provider.listener.hook_points import airflows_dataset
from airflow_lineage_provider.listener.options import Options
from airflow_lineage_provider.listener.strings import with_fields
from airflow_lineage_provider.listener.templates import GetContext, NotYetKnownError, Renderer
from airflow_lineage_provider.naming import redact
from airflow_lineage_provider.validation import (
    CREDENTIALS,
    Finding,
    as_dataset,
    is_asset,
    repair,
    strip_credentials,
    validate,
)
from airflow_lineage_provider.validation.declared import dropped
from airflow_lineage_provider.validation.entities import entity_fields


@dataclass(frozen=True)
class Declared:
    place: str
    source: object
    """The object as the DAG wrote it."""
    resolved: object
    """Rendered and with its connection resolved, but not repaired. It may hold credentials."""
    emitted: Dataset | None = None
    findings: tuple[Finding, ...] = ()
    remaining: tuple[Finding, ...] = ()
    """What is still wrong once the mode has done its work."""
    pending: str | None = None
    """Why nothing can be emitted for it until its task runs."""

    @property
    def is_output(self) -> bool:
        return self.place.startswith(("outlets", "outputs"))

    @property
    def identity(self) -> tuple[str, str]:
        """A namespace and a name that are safe to show. A URI has no namespace."""
        obj: Any = self.resolved
        if isinstance(obj, str) or is_asset(obj):
            return "", redact(getattr(obj, "uri", obj))
        dataset = as_dataset(obj)
        if dataset is None:
            return "", type(obj).__name__
        return redact(str(dataset.namespace)), redact(str(dataset.name))


class Judge:
    """Judges for one task. `get_context` gives the context of any running task of the same run."""

    def __init__(self, task: Any, options: Options, get_context: GetContext | None) -> None:
        self.options = options
        self._is_in_run = get_context is not None
        self._renderer = Renderer(task, get_context)
        self._databases: dict[str, Database] = {}

    def declared(self, obj: object, place: str) -> Declared:
        if self.options.mode == "off" and self._is_in_run and connection_id(obj) is None:
            return self._verdict(place, obj, obj)
        try:
            rendered = self._renderer.render(obj)
        except NotYetKnownError as reason:
            return self._pending(place, obj, reason)
        except Exception as error:  # noqa: BLE001 - a template can call anything
            message = f"its Jinja cannot be rendered ({type(error).__name__}: {error})"
            return self._unusable(place, obj, "unrendered-jinja", message, "mend the template")
        conn_id = connection_id(rendered)
        if conn_id is None:
            return self._verdict(place, obj, rendered)
        if not self._is_in_run:
            return self._pending(place, obj, NotYetKnownError(f"connection {conn_id!r}"))
        try:
            namespace, name = self._databases.setdefault(conn_id, Database(conn_id)).locate(rendered.name)
        except LineageError as error:
            fix = "mend the connection, or name the dataset with a builder; until then it is not emitted"
            return self._unusable(place, obj, "unresolved-connection", str(error), fix)
        return self._verdict(place, obj, with_fields(rendered, namespace=namespace, name=name))

    def found(self, obj: Any, place: str) -> Declared:
        """A dataset that an extractor or a hook reported. Airflow emits it whatever its class."""
        dataset = as_dataset(obj)
        if dataset is None:
            return Declared(place, obj, obj, emitted=obj)
        verdict = self._verdict(place, obj, dataset)
        return replace(verdict, emitted=obj) if verdict.emitted is dataset else verdict

    def _pending(self, place: str, obj: object, reason: NotYetKnownError) -> Declared:
        return replace(self._verdict(place, obj, obj, templates=True), emitted=None, pending=str(reason))

    def _unusable(self, place: str, obj: object, code: str, message: str, fix: str) -> Declared:
        """A name that cannot be rendered goes out as written, as in stock Airflow. A placeholder cannot."""
        verdict = self._verdict(place, obj, obj, templates=True)
        fault = self.options.policy.finding(code, redact(message), fix)
        return replace(
            verdict,
            emitted=verdict.emitted if connection_id(obj) is None else None,
            findings=(*fault, *verdict.findings),
            remaining=(*fault, *verdict.remaining),
        )

    def _verdict(self, place: str, source: object, resolved: object, *, templates: bool = False) -> Declared:
        policy = self.options.policy
        dataset = airflows_dataset(resolved)
        findings = self._findings(resolved, dataset, templates)
        if self.options.mode == "off":
            return Declared(place, source, resolved, dataset, findings, findings)
        if self.options.repairs and (dataset := _to_repair(resolved, dataset)):
            emitted = repair(dataset, policy, templates=templates)
            remaining = (
                findings if emitted is resolved else tuple(validate(emitted, policy, templates=templates))
            )
        else:
            emitted = dataset and strip_credentials(dataset)
            remaining = tuple(finding for finding in findings if finding.code != CREDENTIALS)
        return Declared(place, source, resolved, emitted, findings, remaining)

    def _findings(self, obj: object, dataset: Dataset | None, templates: bool) -> tuple[Finding, ...]:
        """Only this Airflow knows what it converts, since that depends on the providers installed."""
        policy = self.options.policy
        own = validate(obj, policy, templates=templates)
        if dataset is obj:
            return tuple(own)
        if dataset is not None:
            converted = validate(dataset, policy, templates=templates)
            leaks = [finding for finding in own if finding.code == CREDENTIALS]
            return (*leaks, *(finding for finding in converted if finding.code != CREDENTIALS or not leaks))
        if is_asset(obj) and all(finding.code == CREDENTIALS for finding in own):
            message = "no installed provider converts this Asset, so Airflow leaves it out of the events"
            own += policy.finding("airflow-asset", message, "declare datasets.from_uri(asset) beside it")
        elif entity_fields(obj) and (converted_by_us := as_dataset(obj)):
            own[:0] = dropped(obj, converted_by_us, policy)
        return tuple(own)


def _to_repair(obj: object, airflows: Dataset | None) -> Dataset | None:
    """Airflow's conversion of a `File` loses the slash that starts a path, so an entity is read anew."""
    return (as_dataset(obj) or airflows) if entity_fields(obj) else (airflows or as_dataset(obj))
