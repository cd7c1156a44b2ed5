"""Validates an event apart from its datasets: the spec's required fields and formats, and its size."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

import msgspec

from airflow_lineage_provider.model import Finding, Json
from airflow_lineage_provider.model.tree import get, list_at, text_at
from airflow_lineage_provider.validation.backends import backend_of
from airflow_lineage_provider.validation.engine.policy import DEFAULT_POLICY, Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import quoted
from airflow_lineage_provider.validation.rules.facet_fields import HOLDERS, check_event_facet_fields

SIDES = ("inputs", "outputs")

_TYPES = ("START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER")
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_TIME = re.compile(r"(?a)\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(?:\.\d+)?([Zz]|[+-]\d\d:\d\d)?")
# A producer gives the same two in every event.
_is_uri = lru_cache(maxsize=16)(re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S+").fullmatch)
_NOMINAL = ("nominalStartTime", "nominalEndTime")
_LARGEST_EVENT = 1_000_000
# Written again, a character takes at most four bytes, and the number `1e15` takes eighteen.
_SURELY_SMALL = _LARGEST_EVENT // 5
_encode = msgspec.json.Encoder().encode


def validate_event(event: Json, policy: Policy = DEFAULT_POLICY, text: str = "") -> list[Finding]:
    """The findings of an event's JSON, which was read from `text`. `validate_json` gives a dataset's."""
    backend = backend_of(policy)
    return [
        *_fields(event, policy),
        *_run_ids(event.get("run"), policy),
        *_times(event, policy),
        *check_event_facet_fields(event, policy),
        *(() if 0 < len(text) < _SURELY_SMALL else _size(event, policy)),
        *(backend.check_event(event, policy) if backend else ()),
    ]


MISSING_EVENT_FIELD = rule(
    "missing-event-field",
    "error",
    "An event lacks its time, its run ID, or its job's namespace or name.",
    bad='`"run": {}`',
    good='`"run": {"runId": "0195a000-0000-7000-8000-000000000001"}`',
)
UNKNOWN_EVENT_TYPE = rule(
    "unknown-event-type",
    "error",
    "An event's type is not one of the spec's six.",
    bad="`SUCCESS`",
    good="`COMPLETE`",
)
EVENT_PROVENANCE = rule(
    "event-provenance",
    "warning",
    "An event's `producer` or `schemaURL` is missing, or is no URI.",
    bad='`"producer": "my script"`',
    good='`"producer": "https://example.com/etl"`',
)


def _fields(event: Json, policy: Policy) -> Iterator[Finding]:
    kind, run, job = event.get("eventType"), event.get("run"), event.get("job")
    required = {"eventTime": text_at(event, "eventTime")}
    # A dataset event has no job, and a job event has no run.
    if has_run := kind is not None or run is not None:
        required["run.runId"] = text_at(run, "runId")
    if has_run or event.get("dataset") is None:
        required |= {"job.namespace": text_at(job, "namespace"), "job.name": text_at(job, "name")}
    if missing := [path for path, text in required.items() if not text]:
        message = f"the event has no text in {', '.join(missing)}, which the spec requires"
        fix = "add what is missing; the client's classes do"
        yield from policy.finding(MISSING_EVENT_FIELD, message, fix)
    if kind is not None and kind not in _TYPES:
        message = f"eventType {quoted(str(kind))} is not one of the spec's"
        yield from policy.finding(UNKNOWN_EVENT_TYPE, message, f"use one of {', '.join(_TYPES)}")
    if unknown := [key for key in ("producer", "schemaURL") if not _is_uri(str(event.get(key)))]:
        message = f"the event has no URI in {', '.join(unknown)}, which the spec requires"
        fix = "give the address of your code as producer, and that of the spec's JSON schema as schemaURL"
        yield from policy.finding(EVENT_PROVENANCE, message, fix)


MALFORMED_RUN_ID = rule(
    "malformed-run-id",
    "error",
    "A run ID, the event's own or one in a facet, is not a UUID.",
    bad="`scheduled__2025-03-01`",
    good="`0195a000-0000-7000-8000-000000000001`",
)


def _run_ids(run: Any, policy: Policy) -> Iterator[Finding]:
    found, facets = [("run.runId", get(run, "runId"))], get(run, "facets")
    if parent := get(facets, "parent"):
        found.append(("run.facets.parent.run.runId", get(parent, "run", "runId")))
        found.append(("run.facets.parent.root.run.runId", get(parent, "root", "run", "runId")))
    for side in ("upstream", "downstream") if facets else ():
        for each in list_at(facets, "jobDependencies", side):
            found.append((f"a run ID in jobDependencies.{side}", get(each, "run", "runId")))
    for path, value in found:
        if value and not _UUID.fullmatch(str(value)):
            message = f"{path} is {quoted(str(value))}, but the spec requires a UUID"
            fix = "make one with openlineage.client.uuid.generate_new_uuid"
            yield from policy.finding(MALFORMED_RUN_ID, message, fix)


MALFORMED_TIME = rule(
    "malformed-time",
    "error",
    "A time, the event's own or one in a facet, is not in the form of RFC 3339.",
    bad="`2025-03-01T10:00:00Z[Europe/Paris]`",
    good="`2025-03-01T10:00:00Z`",
)
TIME_WITHOUT_ZONE = rule(
    "time-without-zone",
    "warning",
    "A time has no offset, so each backend assumes a zone of its own.",
    bad="`2025-03-01T10:00:00`",
    good="`2025-03-01T10:00:00+01:00`",
)


def _times(event: Json, policy: Policy) -> Iterator[Finding]:
    found = [("eventTime", event.get("eventTime"))]
    if nominal := get(event, "run", "facets", "nominalTime"):
        found += ((f"run.facets.nominalTime.{key}", get(nominal, key)) for key in _NOMINAL)
    for position, facets in _dataset_facets(event, "dataQualityMetrics"):
        updated = get(facets, "dataQualityMetrics", "lastUpdated")
        found.append((f"{position}.dataQualityMetrics.lastUpdated", updated))
    for path, value in found:
        if not value:
            continue
        time = _TIME.fullmatch(str(value))
        if not time or not _exists(time[0]):
            message = f"{path} is {quoted(str(value))}, which is not a time in the form of RFC 3339"
            yield from policy.finding(MALFORMED_TIME, message, "write it as '2025-03-01T10:00:00Z'")
        elif not time[1]:
            message = f"{path} is {quoted(value)}, with no offset"
            fix = "end it with Z, or an offset such as +01:00"
            yield from policy.finding(TIME_WITHOUT_ZONE, message, fix)


def _exists(time: str) -> bool:
    try:
        datetime.fromisoformat(time.upper())
    except ValueError:
        return False
    return True


EVENT_TOO_LARGE = rule(
    "event-too-large",
    "warning",
    "An event is over 1 MB, the default limit of Kafka's clients and of nginx.",
    bad="an event with Spark's whole logical plan",
    good="the event without that facet",
)


VARY_BY_EVENT = {each.code for each in (MALFORMED_RUN_ID, MALFORMED_TIME, TIME_WITHOUT_ZONE, EVENT_TOO_LARGE)}
"""The codes whose message holds a value that is new in each event."""


def _size(event: Json, policy: Policy) -> list[Finding]:
    if (size := len(_encode(event))) <= _LARGEST_EVENT:
        return []
    holders = [(f"{owner}.facets", get(event, owner, "facets")) for owner in ("run", "job")]
    sizes = {
        f"{position}.{key}": len(_encode(facet))
        for position, facets in (*holders, *_dataset_facets(event))
        if isinstance(facets, dict)
        for key, facet in facets.items()
    }
    message = f"the event has {size:,} bytes, and Kafka and many proxies refuse more than 1 MB"
    if not sizes:
        return policy.finding(EVENT_TOO_LARGE, message, "name fewer datasets, or raise the limit")
    largest = max(sizes, key=sizes.__getitem__)
    message += f"; its largest facet is {quoted(largest)}, with {sizes[largest]:,}"
    return policy.finding(EVENT_TOO_LARGE, message, "turn that facet off in the producer, or raise the limit")


def _dataset_facets(event: Json, having: str = "") -> Iterator[tuple[str, Json]]:
    """Each holder of a dataset's facets after its position, or only those that have one facet."""
    for side in (*SIDES, "dataset"):
        datasets: list[Any] = list_at(event, side) if side in SIDES else [event.get(side)]
        for at, dataset in enumerate(datasets):
            for holder in HOLDERS if isinstance(dataset, dict) else ():
                if isinstance(facets := dataset.get(holder), dict) and (not having or having in facets):
                    yield f"{side}[{at}].{holder}" if side in SIDES else f"{side}.{holder}", facets
