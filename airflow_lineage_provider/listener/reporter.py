"""Puts findings in the task log and in Airflow's metrics, once each."""

import logging
import mmap
from collections.abc import Sequence
from hashlib import blake2b

from airflow_lineage_provider.compat import Stats
from airflow_lineage_provider.events.facet_writer import MAX_FINDINGS
from airflow_lineage_provider.faults import contained
from airflow_lineage_provider.model import Finding
from airflow_lineage_provider.report.terminal import printable

log = logging.getLogger(__name__)


class Reporter:
    def __init__(self, dag_id: str, task_id: str) -> None:
        self._task = f"{dag_id}.{task_id}"
        self._tags = {"dag_id": dag_id, "task_id": task_id}
        # OpenLineage builds each event in a forked child. Shared memory tells the next one what was said.
        self._said = mmap.mmap(-1, 1 << 17)
        self._has_said_late = False

    def report(self, findings: Sequence[Finding]) -> None:
        for finding in findings[:MAX_FINDINGS]:
            if self._is_new(finding):
                self._report(finding)
        if len(findings) > MAX_FINDINGS:
            log.warning(
                "%s has %d more findings, which are not listed.", self._task, len(findings) - MAX_FINDINGS
            )

    def out_of_time(self, seconds: float) -> None:
        if not self._has_said_late:
            self._has_said_late = True
            log.warning(
                "Checking the lineage of %s took more than %g s, so its event goes out with credentials "
                "removed and otherwise unchecked. [lineage_provider] check_timeout sets that time.",
                self._task,
                seconds,
            )
        self.count("unchecked")

    def _report(self, finding: Finding) -> None:
        log.warning("%s", self.describe(finding))
        tags = self._tags | {"code": finding.code, "severity": finding.severity}
        with contained("send a metric"):
            Stats.incr("lineage_provider.findings", tags=tags)
            # Plain StatsD drops tags, so Airflow's own metrics come in both forms too.
            Stats.incr(f"lineage_provider.findings.{finding.code}", tags=self._tags)
            if finding.repaired:
                Stats.incr("lineage_provider.repaired", tags=tags)

    def describe(self, finding: Finding) -> str:
        outcome = f"{'repaired in the event; ' if finding.repaired else ''}fix: {finding.fix}"
        parts = self._task, str(finding.location), finding.severity, finding.code, finding.message
        return printable(f"{'  '.join(parts)}  ({outcome})")

    def count(self, metric: str) -> None:
        with contained("send a metric"):
            Stats.incr(f"lineage_provider.{metric}", tags=self._tags)

    def _is_new(self, finding: Finding) -> bool:
        # An extractor may list its datasets in another order for each event.
        location = (finding.location and finding.location.position) or ""
        place = location.startswith(("inputs", "outputs")) or location
        key = ascii((place, *(finding.dataset or ()), finding.code, finding.message))
        digest = blake2b(key.encode(), digest_size=8).hexdigest().encode()
        end = self._said.find(b"\0", 0)
        is_new = end < 0 or self._said.find(digest, 0, end) < 0
        if is_new and end >= 0:
            self._said[end : end + len(digest)] = digest
        return is_new
