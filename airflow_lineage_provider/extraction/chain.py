"""Runs the extractors on a task, and puts together what they find."""

from collections.abc import Iterator, Sequence
from typing import Any

from more_itertools import map_reduce
from msgspec.structs import replace

from airflow_lineage_provider import gaps, settings
from airflow_lineage_provider.compat.tasks import given_arguments
from airflow_lineage_provider.events.reader import with_lineage
from airflow_lineage_provider.extraction.context import Context, Reported
from airflow_lineage_provider.extraction.exemptions import exemption
from airflow_lineage_provider.extraction.extractors import add_lineage
from airflow_lineage_provider.extraction.jobs import task_job
from airflow_lineage_provider.extraction.merge import event_sides
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.extraction.validator import TaskValidator
from airflow_lineage_provider.jinja import has_jinja
from airflow_lineage_provider.model import (
    SIDES,
    DatasetFacets,
    DatasetId,
    Finding,
    Job,
    KnownBy,
    TaskDataset,
    TaskLineage,
    Write,
)
from airflow_lineage_provider.model.tree import dataset_id, get, list_at, text_at
from airflow_lineage_provider.redaction import redact_record
from airflow_lineage_provider.validation import check_columns
from airflow_lineage_provider.validation.engine.identity import UNRESOLVED_CONNECTION
from airflow_lineage_provider.validation.rules.empty_values import CONNECTION_PREFIX


def extract(task: Any, context: Context, reported: Reported | None = None) -> TaskLineage:
    """The lineage of a task, mapped or not. The task is not changed.

    `reported` is what Airflow found for one event of a running task. With it, OutOfTimeError may be raised.
    """
    is_own = reported is None or reported.is_own
    reading = TaskReading(
        task, context, context.options(task), TaskValidator(task, context), reported, is_own
    )
    add_lineage(reading)
    has_others = any(each.known_by != "declared" for each in reading.datasets)
    if not reading.options.keep_declared and (reported.replaces_declared if reported else has_others):
        reading.datasets = list(map(_without_declared, reading.datasets))
    return _result(reading)


def _without_declared(dataset: TaskDataset) -> TaskDataset:
    """It gives no lineage, and its findings stand."""
    if dataset.known_by != "declared":
        return dataset
    return replace(dataset, written=None, emitted=None, gap=None, is_dropped=False)


def _result(reading: TaskReading) -> TaskLineage:
    task, context, datasets = reading.task, reading.context, _with_column_findings(reading)
    job = task_job(task, settings.job_namespace(), context.owners)
    found = [*(each.gap for each in datasets if each.gap), *reading.gaps]
    known = [each for each in datasets if each.written or each.emitted]
    job = replace(job, exempt=exemption(task, has_datasets=True)) if job.exempt and known else job
    if not (known or found or job.exempt):
        job = replace(job, exempt=reading.exempt or ("its SQL moves no data" if reading.scripts else None))
        if not job.exempt and not context.is_running:
            found.append(gaps.UNKNOWN_OPERATOR.gap("it declares no dataset"))
    if not context.is_running:
        from airflow_lineage_provider.extraction.extractors.capture import with_next_steps
        from airflow_lineage_provider.extraction.fingerprint import with_fingerprint

        job = with_fingerprint(job, task, reading.routines) if context.needs_fingerprint else job
        found = [with_next_steps(gap, reading) for gap in found]
    job = replace(job, known_by=_ways(reading, known), gaps=tuple(dict.fromkeys(found)))
    emitted = declared = _with_datasets(job, reading, [(each, each.emitted) for each in datasets])
    if any(map(_is_only_declared, datasets)) or not all(_is_whole(each.dataset) for each in reading.writes):
        forms = [(each, each.written if _is_only_declared(each) else each.emitted) for each in datasets]
        declared = _with_datasets(job, reading, forms, with_partial=True)
    problems = (*reading.problems, *reading.options.problems, *_mistyped_connections(reading))
    return TaskLineage(emitted, declared, tuple(datasets), problems, unseen=frozenset(reading.unseen))


def _ways(reading: TaskReading, known: Sequence[TaskDataset]) -> tuple[KnownBy, ...]:
    """What a task declares only once it runs is in no file."""
    ways: set[KnownBy] = {each.known_by for each in known}
    if reading.context.is_running and "declared" in ways:
        given = given_arguments(reading.task)
        if "inlets" not in given and "outlets" not in given:
            ways.add("run")
    return tuple(sorted(ways))


def _mistyped_connections(reading: TaskReading) -> Iterator[Finding]:
    """A connection that is merely not given here is no fault."""
    spaces = (each.name.namespace for each in reading.datasets if each.gap and not reading.context.run)
    for namespace in dict.fromkeys(each for each in spaces if each.startswith(CONNECTION_PREFIX)):
        conn_id = namespace.removeprefix(CONNECTION_PREFIX)
        if meant := reading.context.sql_contexts.meant_by(conn_id):
            message = f"no connection is called {conn_id!r}, but one is called {meant!r}"
            fix = f"write {meant!r}, or supply the other connection too"
            yield from reading.options.policy.finding(UNRESOLVED_CONNECTION, message, fix)


def _is_only_declared(dataset: TaskDataset) -> bool:
    return dataset.is_dropped or bool(dataset.gap and dataset.written)


def _is_whole(name: DatasetId) -> bool:
    return not name.namespace.startswith(CONNECTION_PREFIX) and not has_jinja(str(name))


def _with_column_findings(reading: TaskReading) -> list[TaskDataset]:
    """Columns are validated as one event has them, so not while a name is unknown."""
    datasets = reading.datasets
    if any(each.gap for each in datasets):
        return datasets
    found = map_reduce(
        check_columns(**event_sides(datasets), policy=reading.options.policy),
        lambda each: (each[0].partition("[")[0], dataset_id(each[1])),
        lambda each: each[2],
    )
    return [
        replace(each, findings=(*each.findings, *more), remaining=(*each.remaining, *more))
        if found and (more := found.pop((each.side, dataset_id(each.emitted)), None))
        else each
        for each in datasets
    ]


def _with_datasets(
    job: Job, reading: TaskReading, forms: Sequence[tuple[TaskDataset, Any]], *, with_partial: bool = False
) -> Job:
    """With each dataset in the given form, its edges, and a schema of the columns that it is said to have."""
    inputs, outputs = ([form for each, form in forms if form and each.side == side] for side in SIDES)
    if not inputs and not outputs and not reading.writes:
        return job
    job = with_lineage(job, inputs, outputs)
    names = {dataset_id(each.written): dataset_id(form) for each, form in forms if form}
    traced = {names[name]: edges for name, edges in reading.columns.items() if name in names}
    described = {dataset_id(form) for each, form in forms if each.known_by == "declared"}
    edges = [edge for edge in job.columns if edge.target not in traced or edge.target in described]
    edges += (
        replace(edge, source=source, target=target)
        for target, own in traced.items()
        for edge in own
        if (source := names.get(edge.source, edge.source if reading.context.is_running else None))
    )
    facets = {dataset_id(said): said.facets for said in job.dataset_facets}
    columns = {
        dataset_id(form): [text_at(field, "name") for field in list_at(form, "facets", "schema", "fields")]
        for form in ([] if reading.context.is_running else [*inputs, *outputs])
        if get(form, "facets", "schema")
    } | {names[name]: written for name, written in reading.written_columns.items() if name in names}
    for name, written in columns.items():
        if fields := [{"name": column} for column in dict.fromkeys(written)]:
            facets[name] = facets.get(name, {}) | {"schema": {"fields": fields}}
    # A table that is only dropped or altered is no dataset of the event, and keeps its name as written.
    listed = {dataset_id(each.written) for each, _ in forms}
    names |= {
        each.dataset: each.dataset
        for each in reading.writes
        if each.dataset not in listed and (with_partial or _is_whole(each.dataset))
    }
    writes = [Write(dataset_id(form), each.kind) for each, form in forms if form and each.kind != "fills"]
    writes += (replace(each, dataset=names[each.dataset]) for each in reading.writes if each.dataset in names)
    reads = (replace(each, dataset=names[each.dataset]) for each in reading.reads if each.dataset in names)
    return replace(
        job,
        writes=tuple(dict.fromkeys(map(redact_record, writes))),
        reads=tuple(dict.fromkeys(map(redact_record, reads))),
        inputs=tuple(dict.fromkeys(job.inputs)),
        outputs=tuple(dict.fromkeys(job.outputs)),
        columns=tuple(dict.fromkeys(edges)),
        dataset_facets=tuple(DatasetFacets(name.namespace, name.name, own) for name, own in facets.items()),
    )
