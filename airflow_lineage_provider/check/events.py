"""Reads files of events or bare datasets into a collector, one item at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from airflow_lineage_provider.check.collector import MAX_PLACES, CollectedDataset, DatasetCollector
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.json_items import Item, read_items
from airflow_lineage_provider.model import Finding, Job, JobId, Json, Location
from airflow_lineage_provider.model.tree import get, text_at
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.redaction import redact_job
from airflow_lineage_provider.redaction.sql import redact_sql
from airflow_lineage_provider.validation import CREDENTIALS, NOT_AN_EVENT, NOTHING_TO_CHECK, validate_json
from airflow_lineage_provider.validation.events import SIDES, validate_event
from airflow_lineage_provider.validation.runs import OpenRuns, RunJobs

_EVENT_KEYS = frozenset({"run", "job", "eventType", "dataset", *SIDES})
# Without any of these, an item is only a list of datasets.
_ENVELOPE_KEYS = frozenset({"run", "job", "eventType", "eventTime"})
_FORMS = "give OpenLineage events or datasets, as one JSON object, an array or JSON Lines"
_MAX_REMEMBERED = 50_000
_encode = msgspec.json.Encoder().encode


def read_events(
    collector: DatasetCollector,
    paths: Sequence[str],
    keep: Callable[[Json], None] | None = None,
    progress: Progress = no_progress,
) -> int:
    """`keep` is given each event and bare dataset. Returns the number of items that were neither."""
    reader = _Reader(collector)
    unreadable, has_json, refused = None, False, 0
    for number, (place, item) in enumerate(_items(collector, paths), 1):
        if item.error:
            unreadable = unreadable or f"{place}: {item.error}"
        has_json = has_json or not item.error
        if not reader.read(item, place):
            refused += 1
        elif keep:
            keep(item.value)
        if number % 1000 == 0:
            progress("Reading events", number, None)
    if unreadable and not has_json:
        raise LineageError(f"{unreadable} Nothing could be read: {_FORMS}.")
    for place, findings in (*reader.runs.findings(collector.policy), *reader.jobs.findings()):
        collector.report(place, findings)
    return refused


def is_event(value: Json) -> bool:
    return not _EVENT_KEYS.isdisjoint(value)


def _items(collector: DatasetCollector, paths: Sequence[str]) -> Iterator[tuple[Location, Item]]:
    for path in paths:
        line = number = 0
        for item in read_items(path):
            # The line alone does not tell apart the elements of an array that was written without breaks.
            line, number = item.line, number + 1 if item.line == line else 1
            yield Location(path, line, position=f"item {number}" if number > 1 else None), item
        if not line:
            collector.report(
                Location(path), collector.policy.finding(NOTHING_TO_CHECK, "the file is empty", _FORMS)
            )


class _Reader:
    def __init__(self, collector: DatasetCollector) -> None:
        self.runs, self.jobs = OpenRuns(), RunJobs(collector.policy)
        self._reported: set[tuple[str, Finding]] = set()
        self._collector = collector
        # Most datasets repeat to the letter, in each event of a run and in every run.
        self._judged: dict[int, tuple[CollectedDataset, list[Finding]]] = {}

    def read(self, item: Item, place: Location) -> bool:
        value = item.value
        if isinstance(value, dict) and is_event(value):
            self._event(value, place)
        elif isinstance(value, dict) and ("namespace" in value or "name" in value):
            self._dataset(value, place)
        else:
            self._refuse(place, item.error or "This is neither an OpenLineage event nor a dataset.")
            return False
        return True

    def _refuse(self, place: Location, message: str) -> None:
        self._collector.report(place, self._collector.policy.finding(NOT_AN_EVENT, message, _FORMS))

    def _event(self, event: Json, place: Location) -> None:
        self._collector.events += 1
        self._envelope(event, place)
        if run_id := text_at(event, "run", "runId"):
            self.runs.saw(run_id, text_at(event, "eventType"), text_at(event, "job", "name"), place)
        if event.get("dataset") is not None:
            self._dataset(event["dataset"], _inside(place, "dataset"))
        job = None
        for side in SIDES:
            listed = event.get(side)
            if listed is not None and not isinstance(listed, list):
                self._refuse(_inside(place, side), f"The event's {side} must be a list of datasets.")
                continue
            for index, dataset in enumerate(listed or ()):
                job = job or self._job(event)
                if entry := self._dataset(dataset, _inside(place, f"{side}[{index}]")):
                    (entry.readers if side == "inputs" else entry.writers).add(job)

    def _envelope(self, event: Json, place: Location) -> None:
        """A producer repeats its fault in every event, so each is reported once for a job."""
        if _ENVELOPE_KEYS.isdisjoint(event):
            return
        job = text_at(event, "job", "name")
        for finding in (*validate_event(event, self._collector.policy), *self.jobs.saw(event, place)):
            if (job, finding) not in self._reported:
                if len(self._reported) < _MAX_REMEMBERED:
                    self._reported.add((job, finding))
                self._collector.report(place, [finding])

    def _job(self, event: Json) -> JobId:
        airflow = get(event, "run", "facets", "airflow")
        said = (
            *(text_at(event, "job", key) for key in ("namespace", "name")),
            text_at(airflow, "dag", "dag_id"),
            text_at(airflow, "task", "task_id"),
            text_at(event, "job", "facets", "sql", "query"),
        )
        return self._collector.job(_redacted_job(*said))

    def _dataset(self, dataset: Any, place: Location) -> CollectedDataset | None:
        if not isinstance(dataset, dict):
            self._refuse(place, "A dataset must be an object with a namespace and a name.")
            return None
        key = hash(_encode(dataset))
        if key not in self._judged:
            if len(self._judged) >= _MAX_REMEMBERED:
                self._judged.clear()
            self._judged[key] = self._judge(dataset)
        entry, findings = self._judged[key]
        entry.seen(place, findings, limit=MAX_PLACES)
        return entry

    def _judge(self, dataset: Json) -> tuple[CollectedDataset, list[Finding]]:
        entry, policy = self._collector.entry(dataset), self._collector.policy
        findings = validate_json(dataset, policy)
        # Repair changes only what is reported, but for credentials, which go even when ignored.
        if findings or CREDENTIALS.code in policy.ignore:
            entry.repair(dataset, policy)
        return entry, findings


def _inside(place: Location, position: str) -> Location:
    return Location(
        place.file, place.line, position=f"{place.position} {position}" if place.position else position
    )


@lru_cache(maxsize=1024)
def _redacted_job(namespace: str, name: str, dag: str, task: str, sql: str) -> Job:
    job = Job(
        name, (), (), sql=redact_sql(sql) or None, namespace=namespace, dag=dag or None, task=task or None
    )
    return redact_job(job)
