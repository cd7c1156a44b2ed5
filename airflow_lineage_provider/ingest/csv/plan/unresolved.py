"""Checks each row against the catalog: skips it, or warns of it, and says what it may have meant."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from difflib import get_close_matches
from heapq import nsmallest
from itertools import filterfalse

from more_itertools import chunked
from msgspec.structs import replace

from airflow_lineage_provider.catalog import BATCH, Catalog
from airflow_lineage_provider.delivery import Survey
from airflow_lineage_provider.ingest.csv.read.header import SIDES
from airflow_lineage_provider.ingest.csv.resolve.holds import ANY
from airflow_lineage_provider.ingest.csv.resolve.mappings import Mappings
from airflow_lineage_provider.ingest.csv.resolve.references import Creation
from airflow_lineage_provider.ingest.csv.resolve.rows import Row
from airflow_lineage_provider.ingest.result import IngestResult, input_warning
from airflow_lineage_provider.linking import Linker
from airflow_lineage_provider.linking.listing import listed_name
from airflow_lineage_provider.model import DatasetId, DatasetRecord

MAX_HINTS = 1000
_SIMILAR = 0.75


class Crawled:
    """Tells which datasets a crawl lists or a surveyed target has, and keeps those that it has found."""

    def __init__(self, catalog: Catalog, survey: Survey | None) -> None:
        self._linker, self._survey, self.found = Linker(catalog.inventory), survey, set[DatasetId]()
        self.authority = survey.name if survey else "the catalog"

    def __call__(self, records: Iterable[DatasetRecord]) -> set[DatasetId]:
        listed = set()
        if survey := self._survey:
            # A sync's list of the target's assets also holds what this instance made.
            asked = list(records)
            listed = {record.id for record in asked if record.id in survey.others}
            records = filterfalse(survey.covers, asked)
        listed |= self._linker.crawled(records)
        self.found |= listed
        return listed


class UnresolvedReferences:
    """`missing` datasets exist nowhere and may not be created. `dropped` ones have just left the file."""

    def __init__(
        self,
        catalog: Catalog,
        mappings: Mappings,
        result: IngestResult,
        missing: Set[DatasetId],
        dropped: Sequence[DatasetRecord],
        crawled: Crawled,
    ) -> None:
        self._inventory, self._stored, self._result = catalog.inventory, catalog.owned(result.source), result
        self._options, self._holds = mappings.datasets, mappings.holds
        self._missing, self._authority = missing, crawled.authority
        self._dropped = [listed_name(record.id) for record in dropped[:20]]
        self._unlisted = set(self._find_unlisted(crawled.found))
        hinted = nsmallest(MAX_HINTS, missing) + nsmallest(MAX_HINTS, self._unlisted)
        self._hints = {ref: near for ref in hinted if (near := self._near(ref))}
        self._spellings: dict[tuple[DatasetId, str], str] = {}
        self._unknown_columns: dict[tuple[DatasetId, str], str | None] = {}
        for some in chunked(mappings.columns.items(), BATCH):
            self._check_columns(dict(some))
        self._warnings: dict[tuple[DatasetId, str], tuple[int, str, str]] = {}
        self._skipped_lines: set[int] = set()

    def __bool__(self) -> bool:
        return bool(self._missing or self._unlisted or self._spellings or self._unknown_columns)

    def note(self, name: str, rows: list[Row]) -> bool:
        """Note a process's unresolved rows, and hold what they may stand for. True if it lacks a dataset."""
        missing = self._missing
        is_lacking = any(row.source in missing or row.target in missing for row in rows)
        stored = self._stored.active_job(name) if is_lacking else None
        inputs, outputs = (set(stored.inputs), set(stored.outputs)) if stored else (set(), set())
        for row in rows:
            ends = (row.source, row.source_column), (row.target, row.target_column)
            for side, (ref, column) in zip(SIDES, ends, strict=True):
                self._report(row.line, side, ref, column)
            if row.source in missing or row.target in missing:
                # A row that was loaded before is no typo: its dataset has left the catalog.
                is_stored = row.source in inputs and row.target in outputs
                source, target = (
                    ANY if ref in missing and not is_stored else listed_name(ref) for ref, _ in ends
                )
                self._holds.add(row.line, source, target)
            elif row.source in self._hints or row.target in self._hints:
                source, target = (self._hints.get(ref) or listed_name(ref) for ref, _ in ends)
                self._holds.add(row.line, source, target)
            elif any(each in self._unknown_columns for each in ends):
                columns = (ANY if each in self._unknown_columns else self._spelt(*each) for each in ends)
                self._holds.add(row.line, listed_name(row.source), listed_name(row.target), *columns)
        return is_lacking

    def warn(self) -> None:
        """Warn once of each unresolved name that was loaded, on the first row that has it."""
        self._result.warnings += (input_warning(*each) for each in sorted(self._warnings.values()))

    def loadable(self, rows: list[Row]) -> list[Row]:
        """The rows that are not skipped, with their columns in the case that the crawl has."""
        return [
            replace(
                row,
                source_column=self._spelt(row.source, row.source_column),
                target_column=self._spelt(row.target, row.target_column),
            )
            for row in rows
            if not self._stops(row.source, row.source_column)
            and not self._stops(row.target, row.target_column)
        ]

    def _spelt(self, ref: DatasetId, column: str) -> str:
        return self._spellings.get((ref, column), column)

    def _stops(self, ref: DatasetId, column: str) -> bool:
        return ref in self._missing or (
            (ref, column) in self._unknown_columns and not self._options[ref].creation
        )

    def _report(self, line: int, side: str, ref: DatasetId, column: str) -> None:
        if ref in self._missing or ref in self._unlisted:
            endpoint, near, subject = self._options[ref].endpoint, self._hints.get(ref), (ref, "")
            where = self._authority if ref in self._missing else f"the crawl of {endpoint.crawls[0]!r}"
            field = "TABLE" if endpoint.name_table else "KEY"
            fault = f"The {side.lower()} {ref} is not in {where}."
        elif (subject := (ref, column)) in self._unknown_columns:
            near = self._unknown_columns[subject]
            field, fault = "COLUMN", f"The crawl of {ref} has no column {column!r}."
        else:
            return
        hint = f" Did you mean {near!r}?" if near else ""
        advice = (
            f"{fault}{hint} If the name is right, crawl again or set CREATE_{side}_IF_NOT_EXISTS to TRUE."
        )
        if not self._stops(ref, column):
            warning = line, f"{side}_{field}", f"{advice} The row is loaded as it is written."
            self._warnings[subject] = min(warning, self._warnings.get(subject, warning))
        elif line not in self._skipped_lines:
            self._skipped_lines.add(line)
            self._result.skipped.append(input_warning(line, f"{side}_{field}", advice, "skipped"))

    def _find_unlisted(self, known: Set[DatasetId]) -> Iterator[DatasetId]:
        """The datasets that are created only because a namespace stands for a connection's name."""
        watched = (
            ref
            for ref, options in self._options.items()
            if options.endpoint.crawls and options.creation is Creation.BY_DEFAULT and ref not in known
        )
        for some in chunked(watched, BATCH):
            listed = {
                names[name]
                for crawl, names in self._by_crawl(some).items()
                for name in self._inventory.listed(crawl, names)
            }
            yield from (ref for ref in some if ref not in listed and not self._is_folder(ref))

    def _is_folder(self, ref: DatasetId) -> bool:
        endpoint, folder = self._options[ref].endpoint, f"{listed_name(ref)}/"
        return not endpoint.name_table and any(
            asset.startswith(folder)
            for crawl in endpoint.crawls
            for asset in self._inventory.neighbours(crawl, folder, 1)
        )

    def _by_crawl(self, refs: Iterable[DatasetId]) -> dict[str, dict[str, DatasetId]]:
        groups: defaultdict[str, dict[str, DatasetId]] = defaultdict(dict)
        for ref in refs:
            for crawl in self._options[ref].endpoint.crawls:
                groups[crawl][listed_name(ref)] = ref
        return groups

    def _near(self, ref: DatasetId) -> str | None:
        name, inventory, crawls = listed_name(ref), self._inventory, self._options[ref].endpoint.crawls
        for crawl in crawls:
            if found := inventory.ending_with(crawl, name, 1):
                return found[0]
        known = {asset for crawl in crawls for asset in inventory.neighbours(crawl, name)}
        return _closest(name, known.union(self._dropped) if ref in self._missing else known)

    def _check_columns(self, named: dict[DatasetId, set[str]]) -> None:
        for crawl, refs in self._by_crawl(named).items():
            for asset, found in self._inventory.columns(crawl, refs):
                ref, exact = refs[asset], {column.name for column in found}
                may_add = self._options[ref].creation is Creation.ASKED
                folded = {name.casefold(): name for name in sorted(exact)}
                for column in named[ref] - exact if exact else ():
                    if column.casefold() in folded:
                        self._spellings[ref, column] = folded[column.casefold()]
                    # A crawl lists a struct, and not the fields inside it.
                    elif not may_add and column.partition(".")[0].casefold() not in folded:
                        is_hinted = len(self._unknown_columns) < MAX_HINTS
                        self._unknown_columns[ref, column] = _closest(column, exact) if is_hinted else None


def _closest(name: str, known: Iterable[str]) -> str | None:
    """The known name that differs in one part alone, and there only a little.

    Whole names are no guide: every table of a schema is much like the others.
    """
    parts = name.casefold().replace("/", ".").split(".")
    by_part: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for other in sorted(known):
        theirs = other.casefold().replace("/", ".").split(".")
        if len(theirs) == len(parts):
            different = [(ours, part) for ours, part in zip(parts, theirs, strict=True) if ours != part]
            if len(different) == 1:
                by_part[different[0][0]][different[0][1]] = other
    for ours, options in by_part.items():
        if close := get_close_matches(ours, options, 1, _SIMILAR):
            return options[close[0]]
    return None
