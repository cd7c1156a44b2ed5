"""Folds a run's events into what they say in the end.

Only that outcome is compared with the catalog. A file that changes a process twice therefore changes
nothing when it is read again.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import partial

from more_itertools import map_reduce
from msgspec.structs import replace

from airflow_lineage_provider.catalog import MAX_REJECTIONS
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.json_items import Item, read_items
from airflow_lineage_provider.ingest.process_events.event import Asset, ProcessEvent, parse_event
from airflow_lineage_provider.ingest.process_events.fields import BadEventError
from airflow_lineage_provider.ingest.result import advice, input_error, input_warning
from airflow_lineage_provider.model import (
    DatasetDetails,
    DatasetId,
    DatasetRecord,
    EventType,
    Finding,
    InputSql,
    Job,
    keys,
)
from airflow_lineage_provider.model.history import RejectedEvent
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.redaction import redact, redact_payload
from airflow_lineage_provider.validation.backends import findings_to_send
from airflow_lineage_provider.validation.engine.identity import validate_name
from airflow_lineage_provider.validation.engine.namespaces import namespace_findings
from airflow_lineage_provider.validation.engine.policy import DEFAULT_POLICY, Policy

MAX_PAYLOAD_KEPT = 65_536


class Batch:
    def __init__(
        self,
        input_namespace: str,
        topic_namespace: str,
        *,
        replace_flows: bool = False,
        policy: Policy = DEFAULT_POLICY,
    ) -> None:
        self.events, self._policy = 0, policy
        self.errors: list[Finding] = []
        self.warnings: list[Finding] = []
        self.skipped: list[Finding] = []
        self.rejections: deque[RejectedEvent] = deque(maxlen=MAX_REJECTIONS)
        self.processes: dict[str, Job] = {}
        """The latest event of each process."""
        self.details: dict[DatasetId, DatasetDetails] = {}
        self._input_namespace = _namespace(input_namespace, "input", policy)
        self._topic_namespace = _namespace(topic_namespace, "topic", policy)
        self._warned: set[Finding] = set()
        self._replace_flows = replace_flows
        self._earlier: dict[str, _Flows] = {}

    def add(self, item: Item, position: str, line: int | None = None) -> Finding | None:
        """Take one event. If it is rejected, return why."""
        self.events += 1
        try:
            event = parse_event(item)
            event.warnings.extend(self._name_warnings(event))
        except BadEventError as error:
            payload = redact_payload(item.text[: 2 * MAX_PAYLOAD_KEPT])[:MAX_PAYLOAD_KEPT]
            position = position.encode(errors="replace").decode()  # a file's name may be any bytes
            self.rejections.append(
                RejectedEvent(position, payload, error.code, str(error), datetime.now(UTC))
            )
            self.errors.append(input_error(line, error.field, str(error), error.code, position))
            return self.errors[-1]
        if event.warnings:
            self.warnings += [input_warning(line, None, warning, file=position) for warning in event.warnings]
        if not self._replace_flows and event.id in self.processes:
            self._earlier.setdefault(event.id, _Flows()).add(self.processes[event.id])
        self.processes[event.id] = self._process(event)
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

    def jobs(self, receiver: str) -> Iterator[Job]:
        """The batch's own processes, in the order of their keys, since the catalog writes that fastest."""
        for name in sorted(self.processes, key=partial(keys.owned_job_key, receiver)):
            latest, earlier = self.processes[name], self._earlier.get(name)
            yield self.over(earlier.given_to(latest), latest) if earlier else latest

    def over(self, old: Job | None, latest: Job) -> Job:
        """A process as it is after it has been applied to its earlier version."""
        if self._replace_flows or not old or (old.inputs, old.outputs) == (latest.inputs, latest.outputs):
            return latest
        flows = _Flows()
        flows.add(old)
        flows.add(latest)
        return flows.given_to(latest)

    def assets_over(self, stored: Mapping[DatasetId, DatasetRecord]) -> Iterator[DatasetRecord]:
        """In the order of their keys, as are the processes."""
        for ref in sorted(self.details, key=keys.dataset_key):
            old = stored[ref].details if ref in stored else None
            yield DatasetRecord(ref, details=_updated_details(old, self.details[ref]))

    def _name_warnings(self, event: ProcessEvent) -> list[str]:
        """Each is given once. An error rejects the event. A name is never repaired, since it is an ID."""
        found = []
        for key, assets in (("Input", event.inputs), ("Output", event.outputs)):
            namespace = self._input_namespace if key == "Input" else self._topic_namespace
            for index, asset in enumerate(assets):
                for finding in self._findings(namespace, asset):
                    if finding.severity == "error":
                        raise BadEventError("bad-name", f"cannot be sent: {advice(finding)}", (key, index))
                    found.append(finding)
        new = [finding for finding in dict.fromkeys(found) if finding not in self._warned]
        self._warned.update(new)
        return list(map(advice, new))

    def _findings(self, namespace: str, asset: Asset) -> Iterator[Finding]:
        yield from validate_name(namespace, asset.id, self._policy).findings
        if self._policy.backend:
            kinds = asset.event_types
            names = [each.name for each in (kinds[0].attributes if len(kinds) == 1 else kinds)]
            yield from findings_to_send(DatasetId(namespace, asset.id), names, self._policy)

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
        types: dict[str, list[EventType]] = {}
        for topic in event.outputs:
            types.setdefault(topic.id, []).extend(topic.event_types)
            if topic.name:
                yield DatasetId(self._topic_namespace, topic.id), DatasetDetails(topic.name)
        for topic_id, found in types.items():
            distinct = tuple(dict.fromkeys(found) if len(found) > 1 else found)
            yield DatasetId(self._topic_namespace, topic_id), DatasetDetails(event_types=distinct)


class _Flows:
    """What the events of one process add up to. Adding one costs what it holds, however much is here."""

    def __init__(self) -> None:
        self._inputs: dict[DatasetId, tuple[InputSql, ...]] = {}
        self._outputs: set[DatasetId] = set()

    def add(self, job: Job) -> None:
        """An input that is stated again has only its new SQL."""
        sql = map_reduce(job.input_sql, lambda flow: flow.input)
        self._inputs.update((ref, tuple(sql.get(ref, ()))) for ref in job.inputs)
        self._outputs.update(job.outputs)

    def given_to(self, job: Job) -> Job:
        inputs = tuple(sorted(self._inputs))
        input_sql = tuple(flow for ref in inputs for flow in self._inputs[ref])
        return replace(job, inputs=inputs, outputs=tuple(sorted(self._outputs)), input_sql=input_sql)


def _updated_details(old: DatasetDetails | None, new: DatasetDetails) -> DatasetDetails:
    """Many processes mention one asset, so what an event leaves out stays."""
    if old is None:
        return new
    return DatasetDetails(new.display_name or old.display_name, new.event_types or old.event_types)


def _namespace(value: str, side: str, policy: Policy) -> str:
    """A fault here stops the run, since it would otherwise reject every event."""
    namespace = redact(value).strip()
    if value.strip() and not namespace:
        raise LineageError(
            f"The {side} namespace reads as a credential. Give one such as kafka://broker:9092."
        )
    if not namespace or not namespace.isprintable():
        raise LineageError(
            f"The {side} namespace is empty or not printable. Give one such as kafka://broker:9092."
        )
    for finding in namespace_findings(namespace, policy):
        if finding.severity == "error":
            raise LineageError(f"The {side} namespace cannot be used: {advice(finding)}")
    return namespace
