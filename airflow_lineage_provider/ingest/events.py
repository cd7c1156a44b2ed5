"""Records the events of files in the catalog, a batch at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog, Retention
from airflow_lineage_provider.catalog.one_off import forget_replaced
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.events.reader import read_observation
from airflow_lineage_provider.files.json_items import Item, read_items
from airflow_lineage_provider.graph import Outcome
from airflow_lineage_provider.ingest.result import input_error
from airflow_lineage_provider.intake import require_storable
from airflow_lineage_provider.model import Finding, Location, Observation
from airflow_lineage_provider.model.tree import dataset_id, get, list_at, text_at
from airflow_lineage_provider.producer import PRODUCER
from airflow_lineage_provider.progress import Progress, counting, no_progress
from airflow_lineage_provider.redaction.values import redact_dataset
from airflow_lineage_provider.validation import NOT_AN_EVENT, Policy, validate_json
from airflow_lineage_provider.validation.rules.runs import JobFaults, steady_name

MAX_ERRORS_KEPT = 1000

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JOB = Location(position="job")


@dataclass
class Ingested:
    events: int = 0
    """How many were recorded."""
    jobs: Counter[Outcome] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)
    """How many events had nothing to add, by what they were about."""
    errors: list[Finding] = field(default_factory=list)
    error_count: int = 0
    unfinished: int = 0
    """How many runs have no last event here. Their lineage counts once a COMPLETE is ingested."""


def ingest_events(
    catalog: Catalog,
    paths: Sequence[str],
    policy: Policy | None = None,
    retention: Retention | None = None,
    progress: Progress = no_progress,
) -> Ingested:
    """Record the OpenLineage events of these files.

    An event that cannot be read is reported, and the rest go in. The same events again change nothing.
    """
    reader = _Reader(catalog, policy or Policy())
    outcomes = catalog.observed.record(counting(reader.read(paths), "Recording events", progress), retention)
    names = reader.queries | {name for _, name in reader.faults.names}
    replaced = forget_replaced(catalog, names, steady_name, retention) if names else ()
    reader.result.jobs.update(outcome for key, outcome in outcomes.items() if key not in replaced)
    reader.result.unfinished = len(reader.started - reader.ended)
    return reader.result


def event_files(paths: Sequence[str]) -> list[str]:
    """The paths, with the JSON files below each folder in its place."""
    files = []
    for path in paths:
        below = sorted(
            str(file) for file in Path(path).rglob("*") if file.suffix in _SUFFIXES and file.is_file()
        )
        if not below and path != "-" and (Path(path).is_dir() or not Path(path).exists()):
            raise LineageError(
                f"{path} is not a file of events, or a folder with .json or .jsonl files in it."
            )
        files += below or [path]
    return files


class _Reader:
    def __init__(self, catalog: Catalog, policy: Policy) -> None:
        self.result = Ingested()
        self.started: set[int] = set()
        self.ended: set[int] = set()
        self.queries: set[str] = set()
        self.faults = JobFaults(policy)
        self._sources = catalog.sources()
        # Most datasets repeat to the letter, in each event of a run and in every run.
        self._validate = lru_cache(1024)(lambda text: validate_json(msgspec.json.decode(text), policy))

    def read(self, paths: Sequence[str]) -> Iterator[Observation]:
        for path in paths:
            for item in read_items(path):
                if reason := self._why_ignored(item.value):
                    self.result.ignored[reason] += 1
                    continue
                try:
                    yield self._observation(item)
                except LineageError as error:
                    self.result.error_count += 1
                    if self.result.error_count <= MAX_ERRORS_KEPT:
                        self.result.errors.append(
                            input_error(item.line, None, str(error), NOT_AN_EVENT.code, path)
                        )

    def _observation(self, item: Item) -> Observation:
        if item.error or not isinstance(get(item.value, "job"), dict):
            raise LineageError(item.error or "This is not an OpenLineage event: it has no job.")
        seen = read_observation(item.value)
        if "\\u0000" in item.text:
            require_storable(seen.job)
        is_trinos = text_at(item.value, "job", "facets", "jobType", "integration").upper() == "TRINO"
        if is_trinos and steady_name(name := seen.job.name) == name:
            # Trino can be set to give many queries one name, such as their user's. None replaces another.
            seen = replace(seen, job=replace(seen.job, name=f"{name} {seen.run.id}"))
            self.queries.add(steady_name(seen.job.name))
        self.result.events += 1
        is_open = seen.run.state == "running" and not seen.run.is_continuous
        (self.started if is_open else self.ended).add(hash(text_at(item.value, "run", "runId")))
        faults = [] if seen.job.task else [each.at(_JOB) for each in self.faults.saw(item.value)]
        return replace(seen, findings=(*(seen.findings or self._findings(item.value)), *faults))

    def _findings(self, event: Any) -> tuple[Finding, ...]:
        """What is wrong with the datasets of an event that no listener reported on."""
        return tuple(
            finding.at(Location(position=f"{side}[{index}]"), redact_dataset(dataset_id(dataset)))
            for side in ("inputs", "outputs")
            for index, dataset in enumerate(list_at(event, side))
            if isinstance(dataset, dict)
            for finding in self._validate(msgspec.json.encode(dataset))
        )

    def _why_ignored(self, event: Any) -> str | None:
        if get(event, "job") is None:
            return "a dataset and no job" if isinstance(get(event, "dataset"), dict) else None
        facets = get(event, "job", "facets")
        if text_at(facets, "jobType", "jobType") == "DAG":
            return "a whole DAG"
        if get(event, "producer") == PRODUCER:
            tags = list_at(facets, "tags", "tags")
            if tags and text_at(tags[0], "value") in self._sources:
                return "this catalog's own loads"
        return None
