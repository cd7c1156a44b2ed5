"""Renders a task's scripts, and reads each way through the branches that only a run decides."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from airflow_lineage_provider import gaps
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.extraction.sql_reading import SqlReading
from airflow_lineage_provider.model import Gap
from airflow_lineage_provider.sql.placeholders import is_hidden

_BRANCHING = (gaps.RUN_ONLY.code, gaps.STAND_IN.code)


class Scripts(NamedTuple):
    readings: list[SqlReading]
    unrendered: Gap | None
    """Why a part of them is not known."""
    hiding: tuple[Gap, ...] = ()
    """That reason, if the readings may not have the tables that a run uses."""


def read_scripts(
    reading: TaskReading, sources: list[Any], params: Any, read: Callable[[list[str]], SqlReading]
) -> Scripts:
    templates = reading.context.templates
    render = partial(templates.render, task=reading.task, subject="its SQL", params=params, use="script")
    rendered = list(map(render, sources))
    scripts, found = [each.text for each in rendered], [each.gap for each in rendered if each.gap]
    reading.scripts += scripts
    if not found or not any(map(is_hidden, scripts)):
        found.sort(key=lambda gap: gap.code != gaps.STAND_IN.code)  # that is what a user can supply
        return Scripts([read(scripts)], next(iter(found), None))
    gap = found[0]
    ways = [
        templates.branches(partial(render, source)) if is_hidden(script) else [script]
        for source, script in zip(sources, scripts, strict=True)
        if gap.code in _BRANCHING
    ]
    if not ways or not all(ways) or any(is_hidden(text) for each in ways for text in each):
        return Scripts([], gap, (gap,))
    runs = [[each[min(number, len(each) - 1)] for each in ways] for number in range(max(map(len, ways)))]
    reading.scripts += (script for each in runs for script in each)
    # Two tests of one value may have been answered in ways that no run would.
    parsed = [sql for sql in map(read, runs) if all(w.code != "sql-not-parsed" for w in sql.lineage.warnings)]
    named = [{*sql.lineage.inputs, *sql.lineage.outputs} for sql in parsed]
    if parsed and all(each == named[0] for each in named):
        return Scripts(parsed, gap)
    # A Variable has one value, so the tables of its other branches may never be used.
    if gap.code == gaps.STAND_IN.code:
        parsed = [sql for sql, own in zip(parsed, named, strict=True) if own == set.intersection(*named)]
    return Scripts(parsed, gap, (gap,))
