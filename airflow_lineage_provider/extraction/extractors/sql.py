"""The tables and columns of the SQL that a task runs. No database is asked."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec.structs import replace as replace_fields
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import gaps
from airflow_lineage_provider.extraction import sql_operators
from airflow_lineage_provider.extraction.arguments import operator_class, overrides_execute
from airflow_lineage_provider.extraction.context import Reported
from airflow_lineage_provider.extraction.extractors.reported import add_reported
from airflow_lineage_provider.extraction.operator_rules import team_rule
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.extraction.sql_operators import SqlCall, reports_lineage, sql_calls
from airflow_lineage_provider.extraction.sql_reading import SqlReading, read_in_event, read_sql
from airflow_lineage_provider.extraction.sql_review import SqlReview
from airflow_lineage_provider.extraction.sql_scripts import read_scripts
from airflow_lineage_provider.extraction.unknown import is_unknown
from airflow_lineage_provider.faults import contained
from airflow_lineage_provider.jinja import has_jinja
from airflow_lineage_provider.model import SIDES, DatasetId, Gap, Side, TaskDataset
from airflow_lineage_provider.model.tree import dataset_id, get, text_at
from airflow_lineage_provider.redaction.values import redact_dataset
from airflow_lineage_provider.sql import SqlWarning
from airflow_lineage_provider.sql.placeholders import as_template
from airflow_lineage_provider.validation.engine.steps import quoted
from airflow_lineage_provider.validation.rules import columns as rules
from airflow_lineage_provider.validation.rules.empty_values import CONNECTION_PREFIX

_ARGUMENTS = ("conn_id", "database", "schema", "address", "hook_schema", "operator_database")
_TEMPLATE = "a part of a name is known only when the SQL runs"
_COLUMN_CODES = frozenset({rules.SQL_COLUMNS_MISSING.code, rules.SQL_COLUMNS_WRONG.code})

Tables = dict[tuple[Side, DatasetId], Gap | None]
"""Each table of the SQL, with the gap of one that is known only by its connection."""


def add_sql(reading: TaskReading) -> None:
    if reading.reported:
        _add_from_event(reading, reading.reported)
    elif not reading.context.is_running:
        _add_from_arguments(reading)


def _add_from_arguments(reading: TaskReading) -> None:
    tables, absent, first_gap = Tables(), list[str](), len(reading.gaps)
    context, finding = reading.context, reading.options.policy.finding
    for written in sql_calls(reading.task):
        call, of_arguments = _rendered(reading, written)
        read = partial(read_sql, call, context.sql_contexts.for_call(call), context.dag)
        scripts = read_scripts(reading, written.scripts, written.params, read)
        reading.gaps += scripts.hiding
        for sql in scripts.readings:
            tables |= _add_lineage(reading, sql, call, scripts.unrendered or of_arguments)
            absent += sql.lineage.absent_columns
    reading.datasets += _validated(reading, tables)
    for gap in {each.message: each for each in reading.gaps[first_gap:]}.values():
        if gap.hides_datasets and gap.code != gaps.UNKNOWN_SOURCE.code:
            message = f"not all of its tables were checked: {gap.message}"
            reading.problems += finding(rules.SQL_UNKNOWN, message, gap.fix)
    if _may_do_more(reading, has_tables=bool(tables)):
        reading.gaps.append(gaps.own_code_gap(operator_class(reading.task)))
    if absent:
        names = rules.some(quoted(as_template(each)) for each in absent)
        message = f"its SQL names {names}, which the catalog's columns lack"
        reading.problems += finding(rules.COLUMN_NOT_IN_SCHEMA, message, "mend the SQL, or sync the database")
    if tables and not reading.options.repairs and not reports_lineage(reading.task):
        message = f"Airflow emits none of the tables that {reading.task.operator_name} uses"
        reading.problems += finding(rules.SQL_NOT_REPORTED, message, "use the mode repair, which emits them")


def _may_do_more(reading: TaskReading, *, has_tables: bool) -> bool:
    """A team's own operator is taken to do what its SQL does, unless that is nothing."""
    task, is_declared = reading.task, any(each.known_by == "declared" for each in reading.datasets)
    if not sql_calls(task) or team_rule(task) or is_declared:
        return False
    return overrides_execute(task, object) and not (has_tables and sql_operators.is_own_sql_task(task))


def _add_from_event(reading: TaskReading, reported: Reported) -> None:
    """The event's own tables are held against those of the SQL. Raises OutOfTimeError."""
    query, options = text_at(reported.job_facets, "sql", "query"), reading.options
    whole = reported.call or (_own_call(reading.task, query) if reported.is_own else None)
    if not (whole or (query and reported.outputs)) or _COLUMN_CODES.issubset(options.policy.ignore):
        return
    call, sql, review = whole or SqlCall(query, None), None, None
    reported.budget.check()
    with contained("read the task's SQL"):
        sql = read_in_event(call, reported, reading.context, options.policy)
    reported.budget.check()
    emitted = (each.emitted for each in reading.datasets)
    described = {dataset_id(each) for each in emitted if get(each, "facets", "columnLineage")}
    with contained("check the task's SQL"):
        review = sql and SqlReview(sql, reported, options).run(described, is_whole_job=bool(whole))
    if not sql or not review:
        return
    reading.scripts += call.scripts if whole else ()
    tables = _add_lineage(reading, sql, call, None) if whole else {}
    reading.columns, reading.written_columns = review.edges, {}
    reading.problems += review.findings
    reading.has_all_tables = review.has_all_tables
    reading.reported = replace(reported, inputs=review.inputs, outputs=review.outputs)
    add_reported(reading, "sql" if whole else "run")
    left_out = _validated(reading, {key: tables[key] for key in review.left_out if key in tables})
    reading.datasets += (replace_fields(d, is_left_out=True, findings=(), remaining=()) for d in left_out)


def _own_call(task: Any, query: str) -> SqlCall | None:
    """A task that failed before it started may still hold Jinja, or what another task was to give."""
    # Some operators report only when they end.
    if not sql_operators.is_sql_task(task) or (not query and reports_lineage(task)):
        return None
    for call in sql_calls(task):
        others = filter(None, (getattr(call, name) for name in _ARGUMENTS[1:]))
        texts = (*call.scripts, *call.destination, *others)
        if all(isinstance(text, str) and not has_jinja(text) for text in texts):
            return call
    return None


def _rendered(reading: TaskReading, call: SqlCall) -> tuple[SqlCall, Gap | None]:
    """With the Jinja rendered in all but its scripts, and the reason for any part that is not known."""
    render, found = reading.context.templates.render, list[Gap | None]()

    def text(value: object, name: str) -> str:
        rendered = render(value, reading.task, f"its {name}", call.params, "template")
        found.append(rendered.gap)
        return rendered.text

    destination = tuple(text(part, "destination") for part in call.destination)
    others: Any = {name: text(value, name) for name in _ARGUMENTS if (value := getattr(call, name))}
    return replace(call, destination=destination, **others), next(filter(None, found), None)


def _add_lineage(reading: TaskReading, sql: SqlReading, call: SqlCall, unrendered: Gap | None) -> Tables:
    """Add one call's column edges and gaps, and return its tables."""
    lineage, tables = sql.lineage, Tables()
    reading.gaps += sql.hiding_gaps(lambda warning: _why_hidden(warning, unrendered))
    sides = [(side, name) for side in SIDES for name in getattr(lineage, side)]
    names: dict[str, DatasetId] = {}
    for name in dict.fromkeys([*(name for _, name in sides), *(each.table for each in lineage.effects)]):
        if dataset := _named(sql, call, name):
            names[name] = dataset
        else:
            reading.gaps.append(unrendered or gaps.unknown_gap("its connection"))
    for side, name in (each for each in sides if each[1] in names):
        gap = None
        if is_unknown(name):
            template = _why_hidden(SqlWarning("unknown-table", _TEMPLATE), unrendered)
            reading.gaps.append(gap := replace_fields(template, hides=(side,)))
        elif names[name].namespace.startswith(CONNECTION_PREFIX):
            gap = reading.context.sql_contexts.gap(call.conn_id, sql.sql_context)
            gap = replace_fields(gap, hides=(side,))
        tables[side, names[name]] = gap
    reading.gaps += sql.add_to(reading, names)
    return tables


def _named(sql: SqlReading, call: SqlCall, name: str) -> DatasetId | None:
    """A name that only a run can tell keeps its template, and one with no server has its connection's ID."""
    dataset, namespace = sql.dataset(name), sql.sql_context.namespace
    if not dataset and namespace and is_unknown(name) and "://" not in name:
        dataset = DatasetId(namespace, name)
    elif not dataset and call.conn_id and not is_unknown(call.conn_id):
        dataset = DatasetId(CONNECTION_PREFIX + call.conn_id, name)
    return dataset and DatasetId(*map(as_template, dataset))


def _why_hidden(warning: SqlWarning, unrendered: Gap | None) -> Gap:
    if unrendered and unrendered.code == gaps.STAND_IN.code:
        return unrendered
    is_template = unrendered and warning.code in ("unknown-table", "unknown-location")
    return (gaps.RUN_ONLY if is_template else gaps.UNKNOWN_SQL).gap(as_template(warning.message))


def _validated(reading: TaskReading, tables: Tables) -> Iterator[TaskDataset]:
    counts = dict.fromkeys(SIDES, 0)
    for (side, name), gap in tables.items():
        dataset, position = Dataset(*name), f"{side}[{counts[side]}]"
        counts[side] += 1
        if gap:
            yield TaskDataset(position, side, "sql", redact_dataset(name), dataset, gap=gap)
        else:
            yield reading.validator.found(dataset, position, side, "sql")
