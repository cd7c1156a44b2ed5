"""The outcome of a check."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec import Struct

from airflow_lineage_provider.linking.link import Link
from airflow_lineage_provider.model import Finding, Job, JobId, Json, Location, Severity


class BaselineEntry(Struct, frozen=True, order=True, forbid_unknown_fields=True):
    """A known problem. `where` is a task or a file."""

    where: str
    code: str
    namespace: str
    name: str


class Appearance(Struct, frozen=True):
    namespace: str
    name: str
    appears_as: str | None
    """None if the backend drops the dataset, or does not document its name."""


@dataclass(frozen=True)
class DatasetResult:
    """One distinct dataset. Nothing in it holds a credential."""

    namespace: str
    name: str
    locations: Sequence[Location]
    occurrences: int
    columns: Sequence[tuple[str, str | None]]
    findings: Mapping[Finding, Sequence[Location]]
    repaired: Json | None
    builder_call: str | None
    link: Link | None
    link_after_repair: Link | None
    may_be_missing: bool
    """Whether its DAG may be about to create it."""
    readers: Collection[JobId]
    writers: Collection[JobId]
    link_severity: Severity | None = None
    """How much its link verdict counts. None if it links, or if the verdict is ignored."""
    link_locations: Sequence[Location] = ()
    """The places where that verdict counts."""

    @property
    def severity(self) -> Severity | None:
        severities = [self.link_severity] + [finding.severity for finding in self.findings]
        return "error" if "error" in severities else "warning" if "warning" in severities else None

    def without(self, is_excused: Callable[[str, Location], bool]) -> "DatasetResult":
        """Less the findings and the link verdict whose code is excused at each of their places."""

        def left(code: str, locations: Sequence[Location]) -> list[Location]:
            return [location for location in locations if not is_excused(code, location)]

        findings = {each: found for each in self.findings if (found := left(each.code, self.findings[each]))}
        unlinked = left(self.link_code, self.link_locations)
        severity = self.link_severity if unlinked else None
        return replace(self, findings=findings, link_locations=unlinked, link_severity=severity)

    @property
    def link_code(self) -> str:
        return (self.link and self.link.code) or "unverified"


@dataclass(frozen=True)
class CheckResult:
    events: int
    datasets: Sequence[DatasetResult]
    jobs: Sequence[Job]
    problems: Sequence[Finding]
    """The findings that are not about one dataset, each with its location."""
    problem_counts: Counter[str]
    """By severity. It also counts the problems that were too many to keep."""
    has_catalog: bool
    known: int | None = None
    """With a baseline, how many problems it covered."""
    mended: Sequence[BaselineEntry] = ()
    """The baseline's entries that were not found again."""
    backend: str | None = None
    appearances: Sequence[Appearance] = ()
    """How that backend will show the datasets."""
    dags: str | None = None
    """The folder of DAG files that was checked, as it was given."""

    @property
    def passed(self) -> bool:
        return not self.problem_counts["error"] and all(each.severity != "error" for each in self.datasets)
