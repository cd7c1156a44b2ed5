"""Folds a run's events into what they say in the end.

Only that outcome is compared with the catalog. A file that changes a process twice therefore changes
nothing when it is read again.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from msgspec.structs import replace

from airflow_lineage_provider.catalog.history import MAX_REJECTIONS
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.json_items import Item, read_items
from airflow_lineage_provider.ingest.process_events.event import ProcessEvent, parse_event
from airflow_lineage_provider.ingest.process_events.fields import BadEventError
from airflow_lineage_provider.ingest.result import input_error, input_warning
from airflow_lineage_provider.model import (
    DatasetDetails,
    DatasetId,
    DatasetRecord,
    EventType,
    Finding,
    InputSql,
    Job,
)
from airflow_lineage_provider.model.history import RejectedEvent
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.redaction import mask_secrets, redact

DEFAULT_NAMESPACE = "default"
MAX_PAYLOAD_KEPT = 65_536


class Batch:
    def __init__(self, input_namespace: str, topic_namespace: str, *, replace_flows: bool = False) -> None:
        self.events = 0
        self.errors: list[Finding] = []
        self.warnings: list[Finding] = []
        self.skipped: list[Finding] = []
        self.rejections: deque[RejectedEvent] = deque(maxlen=MAX_REJECTIONS)
        self.processes: dict[str, Job] = {}
        self.details: dict[DatasetId, DatasetDetails] = {}
        self._input_namespace = _namespace(input_namespace, "input")
        self._topic_namespace = _namespace(topic_namespace, "topic")
        self._replace_flows = replace_flows

    def add(self, item: Item, position: str, line: int | None = None) -> Finding | None:
        """Take one event. If it is rejected, return why."""
        self.events += 1
        try:
            event = parse_event(item)
        except BadEventError as error:
            payload = redact(mask_secrets(item.text[: 2 * MAX_PAYLOAD_KEPT]))[:MAX_PAYLOAD_KEPT]
            position = position.encode(errors="replace").decode()  # a file's name may be any bytes
            self.rejections.append(
                RejectedEvent(position, payload, error.code, str(error), datetime.now(UTC))
            )
            self.errors.append(input_error(line, error.field, str(error), error.code, position))
            return self.errors[-1]
        self.warnings += [input_warning(line, None, warning, file=position) for warning in event.warnings]
        self.processes[event.id] = self._updated(self.processes.get(event.id), self._process(event))
        for ref, details in self._details(event):
            self.details[ref] = _updated_details(self.details.get(ref), details)
        return None

    def add_file(self, path: str, progress: Progress = no_progress) -> None:
        before = self.events
        for item in read_items(path):
            self.add(item, f"{path}:{item.line}", item.line)
            if self.events % 1000 == 0:
                progress("Reading events", self.events, None)
        if self.events == before:
            self.warnings.append(input_warning(None, None, "The file holds no events.", file=path))

    def skip(self, position: str, reason: str) -> None:
        self.events += 1
        self.skipped.append(input_warning(None, None, reason, "skipped", position))

    def processes_over(self, stored: Mapping[str, Job]) -> Iterator[Job]:
        """The batch's processes, as they are after it has been applied to the stored ones."""
        return (self._updated(stored.get(name), process) for name, process in self.processes.items())

    def assets_over(self, stored: Mapping[DatasetId, DatasetRecord]) -> Iterator[DatasetRecord]:
        for ref, details in self.details.items():
            yield DatasetRecord(
                ref, details=_updated_details(stored[ref].details if ref in stored else None, details)
            )

    def _process(self, event: ProcessEvent) -> Job:
        # Sorted, so that the order of flows within and between events makes no difference.
        inputs = [(DatasetId(self._input_namespace, source.id), source.sql) for source in event.inputs]
        return Job(
            name=event.id,
            inputs=tuple(sorted({ref for ref, _ in inputs})),
            outputs=tuple(sorted({DatasetId(self._topic_namespace, topic.id) for topic in event.outputs})),
            description=event.description,
            input_sql=tuple(InputSql(*flow) for flow in sorted({(ref, sql) for ref, sql in inputs if sql})),
            display_name=event.name,
            team=event.team,
            bounded_context=event.bounded_context,
        )

    def _details(self, event: ProcessEvent) -> Iterator[tuple[DatasetId, DatasetDetails]]:
        for source in event.inputs:
            yield DatasetId(self._input_namespace, source.id), DatasetDetails(source.name)
        # A topic that is listed twice has the schemas of both entries.
        types: dict[str, dict[EventType, None]] = {}
        for topic in event.outputs:
            types.setdefault(topic.id, {}).update(dict.fromkeys(topic.event_types))
            if topic.name:
                yield DatasetId(self._topic_namespace, topic.id), DatasetDetails(topic.name)
        for topic_id, found in types.items():
            yield DatasetId(self._topic_namespace, topic_id), DatasetDetails(event_types=tuple(found))

    def _updated(self, old: Job | None, new: Job) -> Job:
        if old is None or self._replace_flows or (old.inputs, old.outputs) == (new.inputs, new.outputs):
            return new
        restated = set(new.inputs)
        kept_sql = [flow for flow in old.input_sql if flow.input not in restated]
        return replace(
            new,
            inputs=tuple(sorted({*old.inputs, *new.inputs})),
            outputs=tuple(sorted({*old.outputs, *new.outputs})),
            input_sql=tuple(sorted([*kept_sql, *new.input_sql], key=lambda flow: flow.input)),
        )


def _updated_details(old: DatasetDetails | None, new: DatasetDetails) -> DatasetDetails:
    """Many processes mention one asset, so what an event leaves out stays."""
    if old is None:
        return new
    return DatasetDetails(new.display_name or old.display_name, new.event_types or old.event_types)


def _namespace(value: str, side: str) -> str:
    namespace = redact(value).strip()
    if not namespace or not namespace.isprintable():
        raise LineageError(
            f"The {side} namespace is empty or not printable. Give one such as kafka://broker:9092."
        )
    return namespace
