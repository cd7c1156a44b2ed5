"""Reads files of events or bare datasets into a collector, one item at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import msgspec

from airflow_lineage_provider.check.collector import MAX_LOCATIONS, CollectedDataset, DatasetCollector
from airflow_lineage_provider.check.current_edges import CurrentEdges
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.events.findings_facet import read_findings
from airflow_lineage_provider.files.json_items import Item, read_items
from airflow_lineage_provider.model import Finding, Job, Json, Location
from airflow_lineage_provider.model.tree import get, list_at, text_at
from airflow_lineage_provider.producer import FINDINGS_FACET
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.redaction import redact, redact_job, redact_sql
from airflow_lineage_provider.validation import NOT_AN_EVENT, NOTHING_TO_CHECK, Policy
from airflow_lineage_provider.validation.rules.columns import check_schema, check_sources
from airflow_lineage_provider.validation.rules.events import SIDES, VARY_BY_EVENT, validate_event
from airflow_lineage_provider.validation.rules.facet_fields import check_facet_fields
from airflow_lineage_provider.validation.rules.runs import Runs, steady_name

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
    for number, (location, item) in enumerate(_items(collector, paths), 1):
        if item.error:
            unreadable = unreadable or f"{location}: {item.error}"
        has_json = has_json or not item.error
        if not reader.read(item, location):
            refused += 1
        elif keep:
            keep(item.value)
        if number % 1000 == 0:
            progress("Reading events", number, None)
    if unreadable and not has_json:
        raise LineageError(f"{unreadable} Nothing could be read: {_FORMS}.")
    reader.edges.connect()
    for location, findings in reader.runs.findings():
        collector.report(location, findings)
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
            empty = collector.policy.finding(NOTHING_TO_CHECK, "the file is empty", _FORMS)
            collector.report(Location(path), empty)


class _Reader:
    def __init__(self, collector: DatasetCollector) -> None:
        self.runs, self.edges = Runs(collector.policy), CurrentEdges()
        self._reported: set[tuple[str, Finding | str]] = set()
        self._collector = collector
        # Most datasets repeat to the letter in each event of every run, but for the facets of that run.
        self._validated: dict[int, tuple[CollectedDataset, list[Finding], list[Finding]]] = {}

    def read(self, item: Item, location: Location) -> bool:
        value = item.value
        if isinstance(value, dict) and is_event(value):
            self._event(value, item.text, location)
        elif isinstance(value, dict) and ("namespace" in value or "name" in value):
            self._dataset(value, location)
        else:
            self._refuse(location, item.error or "This is neither an OpenLineage event nor a dataset.")
            return False
        return True

    def _refuse(self, location: Location, message: str) -> None:
        self._collector.report(location, self._collector.policy.finding(NOT_AN_EVENT, message, _FORMS))

    def _event(self, event: Json, text: str, location: Location) -> None:
        self._collector.events += 1
        policy, facets = self._collector.policy, get(event, "run", "facets")
        name, airflow = text_at(event, "job", "name"), get(facets, "airflow")
        dag, task = text_at(airflow, "dag", "dag_id"), text_at(airflow, "task", "task_id")
        sql = text_at(event, "job", "facets", "sql", "query")
        job = _redacted_job(text_at(event, "job", "namespace"), name, dag, task, sql)
        if not task and get(facets, FINDINGS_FACET):
            # Only a task has that facet, and Airflow's own can be turned off.
            dag, _, task = name.partition(".")
        if dag and task:
            location = location._replace(dag=redact(dag), task=redact(task))
        if not _ENVELOPE_KEYS.isdisjoint(event):
            for finding in (*validate_event(event, policy, text), *self.runs.saw(event, location)):
                self._report_once(name, location, finding)
        if event.get("dataset") is not None:
            self._dataset(event["dataset"], _inside(location, "dataset"))
        entries = self._sides(event, job, location)
        for finding in _from_facet(event, entries, policy) if facets else ():
            position = finding.location and finding.location.position
            self._report_once(name, _inside(location, position) if position else location, finding)

    def _sides(self, event: Json, job: Job, location: Location) -> list[CollectedDataset]:
        sources = check_sources(list_at(event, "inputs"), list_at(event, "outputs"), self._collector.policy)
        edges = []
        for side in SIDES:
            listed = event.get(side)
            if listed is not None and not isinstance(listed, list):
                self._refuse(_inside(location, side), f"The event's {side} must be a list of datasets.")
                continue
            for index, dataset in enumerate(listed or ()):
                of_sources = sources.get(index, ()) if side == "outputs" else ()
                if entry := self._dataset(dataset, _inside(location, f"{side}[{index}]"), of_sources):
                    edges.append((entry, side == "outputs"))
        if edges or event.get("job"):
            self._collector.job(job)
            self.edges.saw(job, event, edges)
        return [entry for entry, _ in edges]

    def _report_once(self, job: str, location: Location, finding: Finding) -> None:
        """A producer repeats its fault in every event of a job."""
        key = (steady_name(job), finding.code if finding.code in VARY_BY_EVENT else finding)
        if key not in self._reported:
            if len(self._reported) < _MAX_REMEMBERED:
                self._reported.add(key)
            self._collector.report(location, [finding])

    def _dataset(
        self, dataset: Any, location: Location, of_sources: Sequence[Finding] | None = None
    ) -> CollectedDataset | None:
        """Only an input or an output has `of_sources`, and only its columns are checked."""
        if not isinstance(dataset, dict):
            self._refuse(location, "A dataset must be an object with a namespace and a name.")
            return None
        of_run = [holder for holder in ("inputFacets", "outputFacets") if holder in dataset]
        lasting = {key: dataset[key] for key in dataset if key not in of_run} if of_run else dataset
        if (key := hash(_encode(lasting))) not in self._validated:
            if len(self._validated) >= _MAX_REMEMBERED:
                self._validated.clear()
            entry, findings = self._collector.validated(lasting, dataset)
            self._validated[key] = entry, findings, check_schema(lasting, self._collector.policy)
        entry, findings, of_schema = self._validated[key]
        if of_run and (more := [*check_facet_fields(dataset, self._collector.policy, of_run)]):
            findings = [*dict.fromkeys(findings + more)]
        of_columns = () if of_sources is None else (*of_schema, *of_sources)
        entry.seen(location, (*findings, *of_columns), limit=MAX_LOCATIONS)
        return entry


def _inside(location: Location, position: str) -> Location:
    file, line, dag, task, item = location
    return Location(file, line, dag, task, f"{item} {position}" if item else position)


def _from_facet(event: Json, entries: Sequence[CollectedDataset], policy: Policy) -> Iterator[Finding]:
    """What the listener found and the event no longer shows, such as a dataset that Airflow dropped."""
    in_facet = [each for each in read_findings(event) if each.code and each.code not in policy.ignore]
    shown = {(each.code, entry.id) for entry in entries for each in entry.findings} if in_facet else ()
    for finding in in_facet:
        if finding.repaired:
            message = f"{finding.message} (the listener repaired it in this event)"
            yield replace(finding, severity="warning", message=message)
        elif (finding.code, finding.dataset) not in shown:
            yield replace(finding, severity=policy.severity(finding.code, finding.severity))


@lru_cache(maxsize=1024)
def _redacted_job(namespace: str, name: str, dag: str, task: str, sql: str) -> Job:
    job = Job(
        name, (), (), sql=redact_sql(sql) or None, namespace=namespace, dag=dag or None, task=task or None
    )
    return redact_job(job)
