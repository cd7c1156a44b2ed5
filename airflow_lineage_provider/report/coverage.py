"""The coverage of a team's tasks."""

from collections.abc import Iterator, Sequence

from more_itertools import map_reduce
from rich.text import Text

from airflow_lineage_provider.check.coverage import STATUSES, Coverage, TaskCoverage
from airflow_lineage_provider.model import SIDES, FindingRecord, Job, Json, Location
from airflow_lineage_provider.model.json import dataset_json, gap_json
from airflow_lineage_provider.report import dag_files
from airflow_lineage_provider.report.impact import NO_OWNER as NO_OWNER
from airflow_lineage_provider.report.terminal import count, line, printable

NO_OPERATOR = "(not recorded)"

_STYLES = {"broken": "red", "missing": "yellow", "unverified": "cyan", "linked": "green", "exempt": "dim"}
_NOTIFIED = 10
_ROWS = 4
_STEPS = 3
_WIDEST = 80


def document(coverage: Coverage) -> Json:
    statuses = {status: coverage.count(status) for status in STATUSES}
    return {
        "summary": totals(coverage) | statuses | {"complete": coverage.complete},
        "tasks": [_task(each) for each in coverage.tasks],
        "dags": [{"dag": dag} | totals(own) for dag, own in by_dag(coverage).items()],
        "owners": [{"owner": owner} | totals(own) for owner, own in _by_owner(coverage).items()],
        "operators": [{"operator": name} | totals(own) for name, own in _by_operator(coverage).items()],
        "stand_ins": dag_files.stand_ins_json(coverage.stand_ins),
        "problems": dag_files.unread_json(coverage.unread),
    }


def totals(coverage: Coverage) -> Json:
    return {
        "tasks": len(coverage.tasks),
        "exempt": coverage.count("exempt"),
        "covered": coverage.covered,
        "percent": _percent(coverage),
    }


def lines(coverage: Coverage, *, with_tasks: bool = False) -> Iterator[Text]:
    """One screen. `with_tasks` adds each task, each DAG and each stand-in after it."""
    rows = None if with_tasks else _ROWS
    share = f" ({_percent(coverage):g}%)" if coverage.counted else ""
    figure = f"{coverage.covered:,} of {count(coverage.counted, 'task')} have lineage{share}"
    yield line((f"{figure}, and {coverage.complete:,} have no gap.", "bold"))
    kinds = coverage.by(lambda job: [_kind(job) or NO_OPERATOR])
    has_functions = any(each.task.job.callable for each in coverage.tasks)
    yield from _table("Operator or function" if has_functions else "Operator", kinds, rows)
    yield from _table("Owner", _by_owner(coverage), rows)
    yield from _steps(coverage)
    yield from dag_files.unread_lines(coverage.unread, rows)
    yield from dag_files.stand_in_lines(coverage.stand_ins, rows)
    if with_tasks:
        yield from _table("DAG", by_dag(coverage), None)
        yield from _task_lines(coverage)
    yield line()
    if not with_tasks:
        yield line(("--tasks lists each task with its next step, and all that is cut short here.", "dim"))
    yield line((headline(coverage), "bold"))


def _kind(job: Job) -> str | None:
    return job.callable or job.operator


def _table(title: str, groups: dict[str, Coverage], rows: int | None) -> Iterator[Text]:
    """Those with the most tasks left to cover come first."""
    ranked = sorted(groups.items(), key=lambda each: -each[1].count("broken", "missing"))
    shown = {name[:_WIDEST]: _figure(own) for name, own in ranked[:rows]}
    if rest := ranked[len(ranked[:rows]) :]:
        tasks = {id(task): task for _, own in rest for task in own.tasks}
        shown[f"{len(rest):,} more"] = _figure(Coverage(list(tasks.values())))
    if shown:
        width = max(map(len, [title, *shown]))
        yield from (line(), line((f"{title:<{width}}  Covered", "bold")))
        yield from (line(f"{name:<{width}}  {figure}") for name, figure in shown.items())


def _steps(coverage: Coverage) -> Iterator[Text]:
    def step(each: TaskCoverage) -> tuple[str, str | None]:
        """Tasks of unknown code are dealt with an operator or a function at a time."""
        return each.next_step or "", _kind(each.task.job) if each.is_unknown_operator else None

    groups = map_reduce((each for each in coverage.tasks if each.status in ("broken", "missing")), step)
    if groups:
        yield from (line(), line(("Tasks  Next step", "bold")))
    for (text, operator), own in sorted(groups.items(), key=lambda each: -len(each[1]))[:_STEPS]:
        which = f"each {operator}" if operator and len(own) > 1 else own[0].task.job.name
        more = " and others" if len(own) > 1 and not operator else ""
        yield line(f"{len(own):>5,}  ", (f"{which}{more}: ", "dim"), text)


def _task_lines(coverage: Coverage) -> Iterator[Text]:
    yield line()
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


def headline(coverage: Coverage) -> str:
    parts = ", ".join(f"{coverage.count(status):,} {status}" for status in STATUSES if coverage.count(status))
    unread = f" {count(len(coverage.unread), 'DAG file')} could not be read." if coverage.unread else ""
    return (f"Coverage is {_figure(coverage)}: {parts}." if parts else "No task is known.") + unread


def shortfall(coverage: Coverage, percent: float) -> str:
    """Why the coverage does not pass a gate."""
    if coverage.unread or not coverage.tasks:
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


def _by_operator(coverage: Coverage) -> dict[str, Coverage]:
    return coverage.by(lambda job: [job.operator or NO_OPERATOR])


def _task(each: TaskCoverage) -> Json:
    job, location = each.task.job, each.task.location or Location()
    return {
        "dag": job.dag,
        "task": job.task,
        "owners": list(job.owners),
        "status": each.status,
        "reason": each.reason,
        "next_step": each.next_step,
        "file": location.file,
        "line": location.line,
        "operator": job.operator,
        "callable": job.callable,
        **{side: list(map(dataset_json, each.task.names(side))) for side in SIDES},
        "known_by": list(job.known_by),
        "gaps": list(map(gap_json, job.gaps)),
    }


def _percent(coverage: Coverage) -> float | None:
    """A half is rounded up, as on the page. Anything short of whole never reads as 100."""
    share = coverage.share
    return None if share is None else min(int(10 * share + 0.5) / 10, 100.0 if share == 100 else 99.9)


def _figure(coverage: Coverage) -> str:
    if not coverage.counted:
        return "not measured, as all are exempt"
    return f"{_percent(coverage):g}% ({coverage.covered:,} of {coverage.counted:,})"
