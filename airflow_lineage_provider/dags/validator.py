"""What is wrong with one dataset of a task, and what the task's mode emits for it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from msgspec.structs import replace as replace_fields
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat.tasks import airflows_dataset
from airflow_lineage_provider.connections.tables import ConnectionTables
from airflow_lineage_provider.dags.options import Options
from airflow_lineage_provider.dags.templates import GetContext, NotYetKnownError, Renderer
from airflow_lineage_provider.datasets import connection_id
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import ColumnEdge, DatasetId, Finding, Location
from airflow_lineage_provider.model.tree import dataset_id, with_fields
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation import (
    CREDENTIALS,
    Rule,
    as_dataset,
    is_asset,
    repair,
    strip_credentials,
    validate,
)
from airflow_lineage_provider.validation.declared import AIRFLOW_ASSET, dropped
from airflow_lineage_provider.validation.entities import entity_fields
from airflow_lineage_provider.validation.identity import UNRENDERED_JINJA, UNRESOLVED_CONNECTION

Locate = Callable[[str, str], DatasetId | None]
"""From a connection's ID and a table to its dataset, where that is known outside a run."""


@dataclass(frozen=True)
class TaskDataset:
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
    def is_dropped(self) -> bool:
        """Whether it names a dataset that will not reach the event. An Asset may only schedule."""
        is_lost = self.emitted is None and not self.pending and not is_asset(self.resolved)
        return is_lost and connection_id(self.resolved) is None and as_dataset(self.resolved) is not None

    @property
    def identity(self) -> DatasetId:
        """A namespace and a name that are safe to show. A URI has no namespace."""
        obj: Any = self.resolved
        if isinstance(obj, str) or is_asset(obj):
            return DatasetId("", redact(getattr(obj, "uri", obj)))
        dataset = as_dataset(obj)
        if dataset is None:
            return DatasetId("", type(obj).__name__)
        return DatasetId(redact(str(dataset.namespace)), redact(str(dataset.name)))

    def reported(self) -> list[Finding]:
        """Its findings and those that only its repair brought to light, each with its place and outcome."""
        if not self.findings and not self.remaining:
            return []
        before, after = ({item.code for item in items} for items in (self.findings, self.remaining))
        where = Location(position=self.place), self.identity
        revealed = (item for item in self.remaining if item.code not in before)
        return [item.at(*where, repaired=item.code not in after) for item in (*self.findings, *revealed)]


def renamed_edges(
    edges: Mapping[DatasetId, Sequence[ColumnEdge]], judged: Iterable[TaskDataset]
) -> dict[DatasetId, list[ColumnEdge]]:
    """Each output's edges, between the names that the task's mode emits."""
    names = {dataset_id(each.resolved): dataset_id(each.emitted) for each in judged if each.emitted}
    return {
        names.get(target, target): [
            replace_fields(edge, source=names.get(edge.source, edge.source), target=names.get(target, target))
            for edge in own
        ]
        for target, own in edges.items()
    }


class TaskValidator:
    """Judges for one task. `get_context` gives the context of any running task of the same run."""

    def __init__(
        self, task: Any, options: Options, get_context: GetContext | None, locate: Locate | None = None
    ) -> None:
        self.options, self._locate = options, locate
        self._is_in_run = get_context is not None
        self._renderer = Renderer(task, get_context)
        self._databases: dict[str, ConnectionTables] = {}

    def declared(self, obj: object, place: str) -> TaskDataset:
        if self.options.mode == "off" and self._is_in_run and connection_id(obj) is None:
            return self._verdict(place, obj, obj)
        try:
            rendered = self._renderer.render(obj)
        except NotYetKnownError as reason:
            return self._pending(place, obj, reason)
        except Exception as error:  # noqa: BLE001 - a template can call anything
            message = f"its Jinja cannot be rendered ({type(error).__name__}: {error})"
            return self._unusable(place, obj, UNRENDERED_JINJA, message, "mend the template")
        conn_id = connection_id(rendered)
        if conn_id is None:
            return self._verdict(place, obj, rendered)
        if not self._is_in_run:
            if found := self._locate and self._locate(conn_id, rendered.name):
                return self._verdict(
                    place, obj, with_fields(rendered, namespace=found.namespace, name=found.name)
                )
            return self._pending(place, obj, NotYetKnownError(f"connection {conn_id!r}"))
        try:
            namespace, name = self._databases.setdefault(conn_id, ConnectionTables(conn_id)).locate(
                rendered.name
            )
        except LineageError as error:
            fix = "mend the connection, or name the dataset with a builder; until then it is not emitted"
            return self._unusable(place, obj, UNRESOLVED_CONNECTION, str(error), fix)
        return self._verdict(place, obj, with_fields(rendered, namespace=namespace, name=name))

    def found(self, obj: Any, place: str) -> TaskDataset:
        """A dataset that an extractor or a hook reported. Airflow emits it whatever its class."""
        dataset = as_dataset(obj)
        if dataset is None:
            return TaskDataset(place, obj, obj, emitted=obj)
        verdict = self._verdict(place, obj, dataset)
        return replace(verdict, emitted=obj) if verdict.emitted is dataset else verdict

    def _pending(self, place: str, obj: object, reason: NotYetKnownError) -> TaskDataset:
        return replace(self._verdict(place, obj, obj, templates=True), emitted=None, pending=str(reason))

    def _unusable(self, place: str, obj: object, rule: Rule, message: str, fix: str) -> TaskDataset:
        """A name that cannot be rendered goes out as written, as in stock Airflow. A placeholder cannot."""
        verdict = self._verdict(place, obj, obj, templates=True)
        fault = self.options.policy.finding(rule, redact(message), fix)
        return replace(
            verdict,
            emitted=verdict.emitted if connection_id(obj) is None else None,
            findings=(*fault, *verdict.findings),
            remaining=(*fault, *verdict.remaining),
        )

    def _verdict(
        self, place: str, source: object, resolved: object, *, templates: bool = False
    ) -> TaskDataset:
        policy = self.options.policy
        dataset = airflows_dataset(resolved)
        findings = self._findings(resolved, dataset, templates)
        if self.options.mode == "off":
            return TaskDataset(place, source, resolved, dataset, findings, findings)
        if self.options.repairs and (dataset := _to_repair(resolved, dataset)):
            emitted = repair(dataset, policy, templates=templates)
            remaining = (
                findings if emitted is resolved else tuple(validate(emitted, policy, templates=templates))
            )
        else:
            emitted = dataset and strip_credentials(dataset)
            remaining = tuple(finding for finding in findings if finding.code != CREDENTIALS.code)
        return TaskDataset(place, source, resolved, emitted, findings, remaining)

    def _findings(self, obj: object, dataset: Dataset | None, templates: bool) -> tuple[Finding, ...]:
        """Only this Airflow knows what it converts, since that depends on the providers installed."""
        policy = self.options.policy
        own = validate(obj, policy, templates=templates)
        if dataset is obj:
            return tuple(own)
        if dataset is not None:
            converted = validate(dataset, policy, templates=templates)
            leaks = [finding for finding in own if finding.code == CREDENTIALS.code]
            return (
                *leaks,
                *(finding for finding in converted if finding.code != CREDENTIALS.code or not leaks),
            )
        if is_asset(obj) and all(finding.code == CREDENTIALS.code for finding in own):
            message = "no installed provider converts this Asset, so Airflow leaves it out of the events"
            own += policy.finding(AIRFLOW_ASSET, message, "declare datasets.from_uri(asset) beside it")
        elif entity_fields(obj) and (converted_by_us := as_dataset(obj)):
            own[:0] = dropped(obj, converted_by_us, policy)
        return tuple(own)


def _to_repair(obj: object, airflows: Dataset | None) -> Dataset | None:
    """Airflow's conversion of a `File` loses the slash that starts a path, so an entity is read anew."""
    return (as_dataset(obj) or airflows) if entity_fields(obj) else (airflows or as_dataset(obj))
