"""The coverage of a team's tasks."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from airflow_lineage_provider.check.coverage import STATUSES, Coverage, TaskCoverage
from airflow_lineage_provider.model import FindingRecord, Job, Json, Location
from airflow_lineage_provider.model.json import finding_json
from airflow_lineage_provider.report.terminal import count, line, printable

NO_OWNER = "(no owner)"

_STYLES = {"broken": "red", "missing": "yellow", "unverified": "cyan", "linked": "green", "exempt": "dim"}
_NOTIFIED = 10


def document(coverage: Coverage) -> Json:
    return {
        "summary": totals(coverage) | {status: coverage.count(status) for status in STATUSES},
        "tasks": [_task(each) for each in coverage.tasks],
        "dags": [{"dag": dag} | totals(own) for dag, own in by_dag(coverage).items()],
        "owners": [{"owner": owner} | totals(own) for owner, own in _by_owner(coverage).items()],
        "problems": [finding_json(each) | {"where": str(each.location)} for each in coverage.problems],
    }


def totals(coverage: Coverage) -> Json:
    return {
        "tasks": len(coverage.tasks),
        "exempt": coverage.count("exempt"),
        "covered": coverage.covered,
        "percent": _percent(coverage),
    }


def lines(coverage: Coverage) -> Iterator[Text]:
    for each in sorted(coverage.tasks, key=lambda each: STATUSES.index(each.status)):
        job = each.task.job
        yield line(
            (f"{each.status:<10}", _STYLES[each.status]),
            f"  {job.name}",
            (f"  {', '.join(job.owners)}  {each.task.location or ''}".rstrip(), "dim"),
        )
        if each.reason:
            yield line(("  why       ", "dim"), each.reason)
        if each.next_step:
            yield line(("  next      ", "dim"), each.next_step)
    for title, groups in (("DAG", by_dag(coverage)), ("Owner", _by_owner(coverage))):
        width = max(map(len, [title, *groups]))
        yield from (line(), line((f"{title:<{width}}  Covered", "bold")))
        yield from (line(f"{name:<{width}}  {_figure(own)}") for name, own in groups.items())
    yield line()
    for problem in coverage.problems:
        yield line(
            (str(problem.location), "bold"),
            ("  cannot be imported, so its tasks are not counted: ", "red"),
            problem.message,
        )
    yield line((headline(coverage), "bold"))


def headline(coverage: Coverage) -> str:
    parts = ", ".join(f"{coverage.count(status):,} {status}" for status in STATUSES if coverage.count(status))
    unread = f" {count(len(coverage.problems), 'DAG file')} could not be read." if coverage.problems else ""
    return (f"Coverage is {_figure(coverage)}: {parts}." if parts else "No task is known.") + unread


def shortfall(coverage: Coverage, percent: float) -> str:
    """Why the coverage does not pass a gate."""
    if coverage.problems or not coverage.tasks:
        return f"It is not known whether coverage reaches {percent:g}%, since not every task could be read."
    return f"Coverage is {_percent(coverage):g}%, and must reach {percent:g}%."


def notification(coverage: Coverage, new: Sequence[tuple[Job, FindingRecord]]) -> str:
    """A few plain lines, short enough for a chat message."""
    behind = [(owner, own) for owner, own in _by_owner(coverage).items() if own.count("broken", "missing")]
    rows = [headline(coverage), *(f"- {owner}: {_figure(own)}" for owner, own in behind[:_NOTIFIED])]
    rows.append(f"{count(len(new), 'new finding')}{':' if new else '.'}")
    for job, record in new[:_NOTIFIED]:
        owners, finding = ", ".join(job.owners) or NO_OWNER, record.finding
        rows.append(f"- {job.name} ({owners}): {finding.code}: {finding.message[:200]}")
    if len(new) > _NOTIFIED:
        rows.append(f"- and {len(new) - _NOTIFIED:,} more: see `airflow-lineage findings`")
    # Chat and mail read what is in angle brackets as a mention, a link or markup.
    return "\n".join(printable(row).replace("<", "\u2039").replace(">", "\u203a") for row in rows)


def by_dag(coverage: Coverage) -> dict[str, Coverage]:
    return coverage.by(lambda job: [job.dag or ""])


def _by_owner(coverage: Coverage) -> dict[str, Coverage]:
    return coverage.by(lambda job: job.owners or [NO_OWNER])


def _task(each: TaskCoverage) -> Json:
    job, place = each.task.job, each.task.location or Location()
    return {
        "dag": job.dag,
        "task": job.task,
        "owners": list(job.owners),
        "status": each.status,
        "reason": each.reason,
        "next_step": each.next_step,
        "file": place.file,
        "line": place.line,
    }


def _percent(coverage: Coverage) -> float | None:
    """Anything short of whole never reads as 100."""
    return (
        None
        if coverage.share is None
        else min(round(coverage.share, 1), 100.0 if coverage.share == 100 else 99.9)
    )


def _figure(coverage: Coverage) -> str:
    counted = len(coverage.tasks) - coverage.count("exempt")
    return (
        f"{_percent(coverage):g}% ({coverage.covered:,} of {counted:,})"
        if counted
        else "not measured, as all are exempt"
    )
