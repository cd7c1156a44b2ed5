"""The result of a check, for a terminal, a task log or a pull request."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from more_itertools import unique_everseen
from msgspec.structs import astuple
from rich.text import Text

from airflow_lineage_provider.check import CheckResult, DatasetResult
from airflow_lineage_provider.linking import Link
from airflow_lineage_provider.model import Finding, Location
from airflow_lineage_provider.report.check import STATUSES, summary
from airflow_lineage_provider.report.findings import STYLES, row
from airflow_lineage_provider.report.terminal import count, line, printable

_MAX_QUIET = 50
_MAX_EVENT_LOCATIONS = 3


@dataclass(frozen=True)
class _Block:
    """The lines that show a finding, or a verdict that needs attention."""

    locations: Sequence[Location]
    severity: str
    code: str
    message: str
    details: Sequence[tuple[str, str]]


def lines(result: CheckResult) -> Iterator[Text]:
    yield from _backend_lines(result) if result.appearances else ()
    quiet = [(each, each.link) for each in result.datasets if each.link and not each.severity]
    for checked, link in quiet[:_MAX_QUIET]:
        target = f"  ->  {link.asset_uid}" if link.asset_uid else ""
        status = link.status.replace("_", " ")
        yield line((f"{status:<12}", STYLES.get(status, "dim")), f"  {_name(checked)}{target}")
    if len(quiet) > _MAX_QUIET:
        yield line(f"... and {len(quiet) - _MAX_QUIET:,} more with nothing to mend")
    if quiet:
        yield line()
    for checked in (each for each in result.datasets if each.severity):
        yield from _dataset_lines(checked)
        yield line()
    for problem in result.problems:
        yield _heading(problem.location or Location())
        yield from _fault_lines(_from_finding(problem))
        yield line()
    if hidden := result.problem_counts.total() - len(result.problems):
        yield line(f"... and {count(hidden, 'more problem')}")
    for entry in result.mended:
        yield line(("mended", "green"), "  ", "  ".join(filter(None, astuple(entry))))
    if result.mended:
        yield line("Write the baseline again, so that these cannot come back unnoticed.")
    yield line((totals(result), "bold green" if result.passed else "bold red"))


def _backend_lines(result: CheckResult) -> Iterator[Text]:
    yield line((f"In {result.backend}:", "bold"))
    for each in result.appearances[:_MAX_QUIET]:
        target = (each.appears_as, "green") if each.appears_as else ("no known name", "dim")
        yield line(f"  {each.namespace} {each.name}  ->  ", target)
    if (more := len(result.appearances) - _MAX_QUIET) > 0:
        yield line(f"  ... and {more:,} more, which --format json lists")
    yield line()


def totals(result: CheckResult) -> str:
    found = summary(result)
    events = f" in {count(result.events, 'event')}" if result.events else ""
    findings = f"{count(found['errors'], 'error')}, {count(found['warnings'], 'warning')}"
    links = ", ".join(f"{found[status]:,} {status.replace('_', ' ')}" for status in STATUSES if found[status])
    if not result.passed and not found["errors"]:
        links += ", so the check fails"
    parts = [f"{count(found['datasets'], 'dataset')}{events}: {findings}", links]
    if result.known is not None:
        parts.append(f"{result.known:,} known from the baseline, {len(result.mended):,} mended")
    return "; ".join(filter(None, parts))


def failures(result: CheckResult) -> Iterator[str]:
    """One line for each reason that the check did not pass."""
    for fault in _all_faults(result):
        if fault.severity == "error":
            yield printable(f"{fault.locations[0]}: {fault.code}: {fault.message}")


def github_lines(result: CheckResult) -> Iterator[Text]:
    """Workflow commands, which GitHub Actions shows as annotations on a pull request."""
    for fault in _all_faults(result):
        for location in _shown(fault.locations, 1):
            properties = {"file": location.file, "line": location.line, "title": fault.code}
            settings = ",".join(
                f"{key}={_escape(str(value), ':,')}" for key, value in properties.items() if value
            )
            subject = " ".join(location._replace(file=None).parts)
            message = f"{subject}: {fault.message}" if subject else fault.message
            rows = [message, *(f"{label}: {text}" for label, text in fault.details)]
            yield line(f"::{fault.severity} {settings}::", "%0A".join(map(_escape, rows)))
    yield line(totals(result))


def _escape(text: str, also: str = "") -> str:
    for character in f"%\r\n{also}":
        text = text.replace(character, f"%{ord(character):02X}")
    return text


def _name(checked: DatasetResult) -> str:
    return f"{checked.namespace}  {checked.name}".strip()


def _heading(location: Location) -> Text:
    return line(("  ".join(location.parts), "bold"))


def _shown(locations: Sequence[Location], limit: int) -> list[Location]:
    """Every place in a task, since each needs an edit, though only in its first event. Of the rest, a few."""
    in_tasks = unique_everseen(
        (location for location in locations if location.task),
        key=lambda location: (location.dag, location.task, (location.position or "").rpartition(" ")[2]),
    )
    return [*in_tasks, *[location for location in locations if not location.task][:limit]]


def _dataset_lines(checked: DatasetResult) -> Iterator[Text]:
    shown = _shown(checked.locations, _MAX_EVENT_LOCATIONS)
    yield from map(_heading, shown)
    if more := checked.occurrences - len(shown):
        yield line((f"and {count(more, 'more place')}", "dim"))
    yield row("dataset", _name(checked))
    faults = list(_faults(checked))
    for fault, following in zip_longest(faults, faults[1:]):
        # One change often mends several findings, and is then given once.
        shares_fix = following is not None and following.details == fault.details
        yield from _fault_lines(replace(fault, details=()) if shares_fix else fault)
        if len(fault.locations) < len(checked.locations):
            yield from (row("only at", str(each)) for each in _shown(fault.locations, _MAX_EVENT_LOCATIONS))
    if checked.link and not checked.link_severity:
        yield row("link", checked.link.message)
        yield from (row(*detail) for detail in _link_details(checked, checked.link))
    if checked.builder_call:
        yield row("write", checked.builder_call)


def _fault_lines(fault: _Block) -> Iterator[Text]:
    yield row(fault.severity, f"{fault.code}  {fault.message}")
    yield from (row(*detail) for detail in fault.details)


def _all_faults(result: CheckResult) -> Iterator[_Block]:
    for checked in result.datasets:
        yield from _faults(checked)
    yield from map(_from_finding, result.problems)


def _faults(checked: DatasetResult) -> Iterator[_Block]:
    yield from (_from_finding(finding, locations) for finding, locations in checked.findings.items())
    if (link := checked.link) and (severity := checked.link_severity):
        code = f"{link.status} ({link.reason})" if link.reason else link.status
        yield _Block(checked.link_locations, severity, code, link.message, list(_link_details(checked, link)))


def _from_finding(finding: Finding, locations: Sequence[Location] = ()) -> _Block:
    locations = locations or [finding.location or Location()]
    return _Block(locations, finding.severity, finding.code, finding.message, [("fix", finding.fix)])


def _link_details(checked: DatasetResult, link: Link) -> Iterator[tuple[str, str]]:
    for each in link.comparisons:
        if each.outcome != "match":
            theirs = "unknown" if each.outcome == "unknown" else each.catalog or "not set"
            yield "compare", f"{each.field}: event {each.event}  |  {each.connection} {theirs}"
    yield from (("near", miss) for miss in link.near_misses)
    after = checked.link_after_repair
    if after and after.status == "linked":
        yield "repair", f"the repaired dataset would link to {after.asset_uid}"
    elif after and after.message != link.message and after.status != "out_of_scope":
        yield "repair", f"the repaired dataset would not link either: {after.message}"
    if checked.may_be_missing and link.reason == "no_asset":
        yield "note", "a task writes it, and may be about to create it"
    elif link.fix and not (after and after.status == "linked"):
        yield "fix", link.fix
