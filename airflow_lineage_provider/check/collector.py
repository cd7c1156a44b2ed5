"""Gathers the distinct datasets of events and DAGs, then validates each once."""

import dataclasses
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING

from msgspec.structs import replace

from airflow_lineage_provider import datasets
from airflow_lineage_provider.check.result import Appearance, CheckResult, DatasetResult
from airflow_lineage_provider.linking.link import out_of_scope, unlinked
from airflow_lineage_provider.linking.linker import Linker
from airflow_lineage_provider.linking.lookups import Lookup, lookup_of
from airflow_lineage_provider.model import DatasetId, Finding, Job, JobId, Json, Location, Severity
from airflow_lineage_provider.model.json import dataset_json
from airflow_lineage_provider.model.tree import dataset_id, get, list_at, pluck, table_symlinks
from airflow_lineage_provider.producer import PRODUCER
from airflow_lineage_provider.redaction import redact, redact_tree
from airflow_lineage_provider.validation import (
    CREDENTIALS,
    LINK_RULES,
    Policy,
    repair_json,
    split_identities,
    validate_json,
)
from airflow_lineage_provider.validation.backends import backend_name, confused_datasets
from airflow_lineage_provider.validation.engine.declared import AIRFLOW_ASSET, DROPPED_BY_AIRFLOW

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog import Catalog

MAX_LOCATIONS = 100
"""For each dataset of an events file, which may name it millions of times."""
MAX_PROBLEMS = 1000
"""Of each severity."""

_LINKING_FACETS = ("catalog", "symlinks")
_WRONG_TYPE = (DROPPED_BY_AIRFLOW.code, AIRFLOW_ASSET.code)
_canonical = json.JSONEncoder(sort_keys=True, default=str).encode


@dataclass(eq=False)
class CollectedDataset:
    """What is known of one distinct dataset so far."""

    id: DatasetId
    dataset: Json
    """As given, with only the facets that linking reads."""
    unlinkable: str | None
    """Why there is nothing to look up."""
    is_dropped: bool = False
    """Whether Airflow leaves it out of its events, so that no backend sees it."""
    locations: list[Location] = field(default_factory=list)
    occurrences: int = 0
    columns: list[tuple[str, str | None]] = field(default_factory=list)
    findings: dict[Finding, list[Location]] = field(default_factory=dict)
    repaired: Json | None = None
    may_be_missing: bool = True
    readers: set[JobId] = field(default_factory=set)
    writers: set[JobId] = field(default_factory=set)

    def seen(
        self,
        location: Location,
        findings: Iterable[Finding],
        may_be_missing: bool = False,
        limit: float = inf,
    ) -> None:
        self.occurrences += 1
        self.may_be_missing &= may_be_missing
        if len(self.locations) < limit:
            self.locations.append(location)
        for finding in findings:
            if len(locations := self.findings.setdefault(finding, [])) < limit:
                locations.append(location)

    def repair(self, appearance: Json, policy: Policy) -> None:
        """Keep the repair of the first appearance that has one."""
        if self.repaired is None:
            repaired = repair_json(appearance, policy, templates=bool(self.unlinkable))
            if repaired is not appearance or (self.is_dropped and get(appearance, "facets")):
                self.repaired = redact_tree(repaired)
                self.repaired.setdefault("facets", {})


class DatasetCollector:
    def __init__(self, policy: Policy | None = None) -> None:
        self.policy = policy or Policy()
        self.events = 0
        self.dags: str | None = None
        self.problems: list[Finding] = []
        self._problem_counts: Counter[str] = Counter()
        self._entries: dict[tuple[str, str, str, str | None, bool], CollectedDataset] = {}
        self._jobs: dict[JobId, Job] = {}

    def entry(
        self, dataset: Json, unlinkable: str | None = None, *, is_dropped: bool = False
    ) -> CollectedDataset:
        """The dataset's entry, which is made on its first appearance."""
        ref = dataset_id(dataset)
        given = get(dataset, "facets")
        facets = {name: _content(facet) for name in _LINKING_FACETS if (facet := get(given, name))}
        key = (ref.namespace, ref.name, _canonical(facets) if facets else "", unlinkable, is_dropped)
        if (entry := self._entries.get(key)) is None:
            kept = {"namespace": ref.namespace, "name": ref.name, "facets": facets}
            entry = self._entries[key] = CollectedDataset(ref, kept, unlinkable, is_dropped)
        entry.columns = entry.columns or _columns(dataset)
        return entry

    def validated(self, dataset: Json, whole: Json) -> tuple[CollectedDataset, list[Finding]]:
        """The dataset's entry and its findings. `whole` also has the facets of one run."""
        entry, findings = self.entry(dataset), validate_json(dataset, self.policy)
        # Repair changes only what is reported, but for credentials, which go even when ignored.
        if findings or CREDENTIALS.code in self.policy.ignore:
            entry.repair(whole, self.policy)
        return entry, findings

    def add_stored(self, dataset: DatasetId, facets: Json) -> CollectedDataset:
        """Collect a dataset of the catalog, whose facets get `_producer` and `_schemaURL` only when sent."""
        stamp = {"_producer": PRODUCER, "_schemaURL": PRODUCER}
        given = dataset_json(dataset) | {"facets": {key: stamp | facet for key, facet in facets.items()}}
        entry, findings = self.validated(given, given)
        entry.seen(Location(), findings)
        return entry

    def job(self, job: Job) -> JobId:
        """Note a job. Its datasets name it among their readers and writers, and its first SQL is kept."""
        known = self._jobs.setdefault(key := job.id, job)
        if (job.sql and not known.sql) or (job.dag and not known.dag):
            self._jobs[key] = replace(job if job.dag else known, sql=known.sql or job.sql)
        return key

    def report(self, location: Location, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self._problem_counts[finding.severity] += 1
            if self._problem_counts[finding.severity] <= MAX_PROBLEMS:
                self.problems.append(finding.at(location, finding.dataset, finding.repaired))

    def wanted_assets(self) -> list[tuple[str, str]]:
        """Each source type and UID suffix that linking will look for."""
        given = (form for entry in self._linkable() for form in (entry.dataset, entry.repaired) if form)
        lookups = (lookup for lookup in map(lookup_of, given) if isinstance(lookup, Lookup))
        return sorted({(lookup.source_type, lookup.suffix) for lookup in lookups})

    def result(self, catalog: "Catalog | None" = None) -> CheckResult:
        sent = [entry.dataset for entry in self._linkable() if not entry.is_dropped]
        # Two spellings of one dataset are meant to merge, so there the split is the finding.
        clashes = confused_datasets(sent, self.policy) | self._splits()
        with catalog.snapshot() if catalog else nullcontext():
            linker = Linker(catalog.inventory, self.policy.backend) if catalog else None
            checked = [self._counted(_checked(entry, clashes, linker)) for entry in self._entries.values()]
        jobs = self._connected(checked)
        found = (self.events, checked, jobs, self.problems, self._problem_counts, bool(catalog))
        shown = [*dict.fromkeys(map(self._appearance, sent))] if self.policy.backend else []
        return CheckResult(*found, backend=self.policy.backend, appearances=shown, dags=self.dags)

    def _appearance(self, dataset: Json) -> Appearance:
        namespace, name = map(redact, dataset_id(dataset))
        return Appearance(namespace, name, backend_name(dataset, self.policy))

    def _splits(self) -> dict[DatasetId, Finding]:
        symlinks: dict[DatasetId, list[DatasetId]] = {}
        for entry in self._linkable():
            symlinks.setdefault(entry.id, []).extend(table_symlinks(entry.dataset))
        return split_identities(symlinks, self.policy, symlinks)

    def _counted(self, checked: DatasetResult) -> DatasetResult:
        """The result with its link verdict weighed, and without what a task's author has silenced."""
        if severity := _link_severity(checked, self.policy):
            checked = dataclasses.replace(checked, link_severity=severity, link_locations=checked.locations)
        return checked.without(self._is_silenced) if severity or checked.findings else checked

    def _is_silenced(self, code: str, location: Location) -> bool:
        job = self._jobs.get(JobId("", f"{location.dag}.{location.task}"))
        return job is not None and code in job.silenced

    def _connected(self, checked: list[DatasetResult]) -> list[Job]:
        sides: dict[JobId, tuple[list[DatasetId], list[DatasetId]]] = {job: ([], []) for job in self._jobs}
        for each in checked:
            for side, jobs in enumerate((each.readers, each.writers)):
                for job in jobs:
                    sides[job][side].append(DatasetId(each.namespace, each.name))
        return [
            replace(self._jobs[job], inputs=tuple(ins), outputs=tuple(outs))
            for job, (ins, outs) in sides.items()
        ]

    def _linkable(self) -> Iterator[CollectedDataset]:
        return (entry for entry in self._entries.values() if not entry.unlinkable)


def _checked(
    entry: CollectedDataset, clashes: dict[DatasetId, Finding], linker: Linker | None
) -> DatasetResult:
    ref, repaired, clash = entry.id, entry.repaired, clashes.get(entry.id)
    link = after_repair = None
    if linker and entry.unlinkable:
        link = linker.link_template(ref) or out_of_scope(None, entry.unlinkable)
    elif linker and entry.is_dropped:
        fix = "declare it with a builder, or use the mode repair"
        link = unlinked(None, "format", "Airflow drops it, so it never reaches the backend", fix)
        after_repair = linker.link(repaired or entry.dataset)
    elif linker:
        link = linker.link(entry.dataset)
        after_repair = linker.link(repaired) if repaired and link.status != "linked" else None
    needs_rewriting = repaired or any(finding.code in _WRONG_TYPE for finding in entry.findings)
    return DatasetResult(
        namespace=redact(ref.namespace),
        name=redact(ref.name),
        locations=entry.locations,
        occurrences=entry.occurrences,
        columns=entry.columns,
        findings=entry.findings | {clash: entry.locations} if clash else entry.findings,
        repaired=repaired,
        builder_call=datasets.builder_call(repaired or entry.dataset) if needs_rewriting else None,
        link=link,
        link_after_repair=after_repair,
        may_be_missing=entry.may_be_missing and (not linker or linker.has_place_for(ref)),
        readers=entry.readers,
        writers=entry.writers,
    )


def _link_severity(checked: DatasetResult, policy: Policy) -> Severity | None:
    if not (link := checked.link):
        return None
    if not link.code:
        return "warning" if any(each.outcome == "unknown" for each in link.comparisons) else None
    for finding in policy.finding(LINK_RULES[link.code], link.message, link.fix or ""):
        return "warning" if checked.may_be_missing and link.reason == "no_asset" else finding.severity
    return None


def _content(facet: object) -> object:
    """Without `_producer` and `_schemaURL`, which do not make it another dataset."""
    if not isinstance(facet, dict):
        return facet
    return {key: value for key, value in facet.items() if key not in ("_producer", "_schemaURL")}


def _columns(dataset: Json) -> list[tuple[str, str | None]]:
    fields = list_at(dataset, "facets", "schema", "fields")
    return [
        (redact(name), (isinstance(kind, str) and redact(kind)) or None)
        for name, kind in zip(pluck(fields, "name"), pluck(fields, "type"), strict=True)
        if name and isinstance(name, str)
    ]
