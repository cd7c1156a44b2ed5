"""Notices runs that lack a START or a final event. A catalog links a run's datasets only with both."""

from collections.abc import Iterator
from typing import NamedTuple

from airflow_lineage_provider.model import Finding, Location
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation.policy import Policy
from airflow_lineage_provider.validation.rules import rule

_FINAL = ("COMPLETE", "FAIL", "ABORT")


class _Run(NamedTuple):
    place: Location
    job: str
    started: bool
    ended: bool


RUN_WITHOUT_START = rule(
    "run-without-start",
    "warning",
    "A run in an events file has no START event.",
    bad="COMPLETE alone",
    good="START, then COMPLETE",
)
RUN_WITHOUT_END = rule(
    "run-without-end",
    "warning",
    "A run in an events file has no COMPLETE, FAIL or ABORT event.",
    bad="START alone",
    good="START, then COMPLETE",
)


class OpenRuns:
    """Events may come in any order, and from several files."""

    def __init__(self) -> None:
        self._open: dict[str, _Run] = {}
        # Spark repeats COMPLETE, so a whole run must be remembered. Its hash is the least that will do.
        self._whole: set[int] = set()

    def saw(self, run_id: str, event_type: str, job: str, place: Location) -> None:
        if hash(run_id) in self._whole:
            return
        before = self._open.get(run_id) or _Run(place, job, False, False)
        started, ended = before.started or event_type == "START", before.ended or event_type in _FINAL
        if started and ended:
            del self._open[run_id]
            self._whole.add(hash(run_id))
        else:
            self._open[run_id] = _Run(before.place, before.job, started, ended)

    def findings(self, policy: Policy) -> Iterator[tuple[Location, list[Finding]]]:
        for run_id, run in self._open.items():
            subject = f"the run {redact(run_id)} of {redact(run.job)!r}"
            if not run.started:
                fix = "emit START with the same run ID, or add the file that holds it"
                yield run.place, policy.finding(RUN_WITHOUT_START, f"{subject} has no START event", fix)
            if not run.ended:
                message = f"{subject} has no COMPLETE, FAIL or ABORT event"
                fix = "emit one with the same run ID, or add the file that holds it"
                yield run.place, policy.finding(RUN_WITHOUT_END, message, fix)
