"""Lets a check pass over the problems that a team already had, so that it fails only on new ones."""

from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import replace
from pathlib import Path

import msgspec
from more_itertools import map_reduce

from airflow_lineage_provider.check.result import BaselineEntry, CheckResult, DatasetResult
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.atomic import replacing
from airflow_lineage_provider.files.json_items import read_items
from airflow_lineage_provider.model import Finding, Location


def read_baseline(path: str | Path) -> set[BaselineEntry]:
    if not Path(path).exists():
        raise LineageError(f"There is no baseline at {path}. Write one with --write-baseline.")
    entries = set()
    for item in read_items(path):
        try:
            entries.add(msgspec.convert(item.value, BaselineEntry))
        except msgspec.ValidationError:
            raise LineageError(
                f"{path}:{item.line} is not an entry of a baseline. If a merge left its marks there, remove "
                "them and keep the lines of both sides."
            ) from None
    return entries


def write_baseline(path: str | Path, result: CheckResult) -> set[BaselineEntry]:
    """Write one sorted line of JSON for each problem. None has a line number, so code may move."""
    old, fields = Path(path).expanduser(), set(BaselineEntry.__struct_fields__)
    # A baseline that a merge left its marks in still has entries.
    is_entry = (isinstance(item.value, dict) and item.value.keys() == fields for item in read_items(old))
    if old.is_file() and old.read_bytes().strip() and not any(is_entry):
        raise LineageError(f"{path} is not a baseline, so it was not replaced. Give another file.")
    entries = set(_entries(result))
    with replacing(path) as file:
        file.writelines(
            msgspec.json.format(msgspec.json.encode(entry), indent=0) + b"\n" for entry in sorted(entries)
        )
    return entries


def without_known(result: CheckResult, known: Set[BaselineEntry]) -> CheckResult:
    """The result with only the problems that the baseline lacks, and with the entries that were mended."""
    found = set(_entries(result))
    known = _following_renames(known, found, {job.name for job in result.jobs})
    entries = [(problem, _problem_entry(problem, result.dags)) for problem in result.problems]
    passed_over = Counter[str](problem.severity for problem, entry in entries if entry in known)
    return replace(
        result,
        datasets=[_without(checked, known) for checked in result.datasets],
        problems=[problem for problem, entry in entries if entry not in known],
        problem_counts=result.problem_counts - passed_over,
        known=len(found & known),
        mended=sorted(known - found),
    )


def _following_renames(
    known: Set[BaselineEntry], found: Set[BaselineEntry], tasks: Set[str]
) -> set[BaselineEntry]:
    """An entry whose task is gone passes to one other task that has the very same problem."""
    present, moved = tasks | {each.where for each in found}, set(known)
    spare = map_reduce(sorted(each for each in known if each.where not in present), _problem)
    for entry in sorted(found - known):
        if (alike := spare.get(_problem(entry))) and not entry.where.endswith((".py", ".zip")):
            moved ^= {alike.pop(), entry}
    return moved


def _problem(entry: BaselineEntry) -> tuple[object, ...]:
    """That of the whole folder is no task's."""
    return entry.code, entry.namespace, entry.name, "." in entry.where


def _without(checked: DatasetResult, known: Set[BaselineEntry]) -> DatasetResult:
    return checked.without(lambda code, location: _entry(checked, code, location) in known)


def _entries(result: CheckResult) -> Iterator[BaselineEntry]:
    yield from (_problem_entry(problem, result.dags) for problem in result.problems)
    for checked in result.datasets:
        faults = [(each.code, locations) for each, locations in checked.findings.items()]
        faults.append((checked.link_code, checked.link_locations))
        yield from (_entry(checked, code, location) for code, locations in faults for location in locations)


def _entry(checked: DatasetResult, code: str, location: Location) -> BaselineEntry:
    return BaselineEntry(
        f"{location.dag}.{location.task}" if location.task else "", code, checked.namespace, checked.name
    )


def _problem_entry(problem: Finding, dags: str | None) -> BaselineEntry:
    """The DAG folder may be given by another path next time, so a file counts by its path in that folder."""
    location = problem.location or Location()
    file = Path(location.file or "")
    name = file.relative_to(dags).as_posix() if dags and Path(dags) in file.parents else file.name
    subject = f"{location.dag}.{location.task}" if location.task else name
    return BaselineEntry(subject, problem.code, *(problem.dataset or ("", "")))
