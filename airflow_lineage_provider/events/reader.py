"""Reads what one OpenLineage event says about its job and its run. It may be JSON or the client's object."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.events.findings_facet import read_findings
from airflow_lineage_provider.model import (
    ColumnEdge,
    DatasetFacets,
    DatasetId,
    Job,
    Observation,
    Run,
    RunState,
)
from airflow_lineage_provider.model.tree import dataset_id, get, list_at, names_at, pluck, text_at
from airflow_lineage_provider.redaction import redact, redact_sql

_STATES: dict[str, RunState] = {"COMPLETE": "success", "FAIL": "failed", "ABORT": "failed"}
_KEPT_FIELDS = {
    "catalog": ("framework", "type", "name", "metadataUri"),
    "symlinks": ("identifiers",),
    "schema": ("fields",),
    "ownership": ("owners",),
}
TEST_RUN = "__airflow_temporary_run_"
"""How `airflow tasks test` starts the ID of the DAG run that it makes up."""

# A job's SQL comes again in every event of every run.
_redact_sql = lru_cache(maxsize=64)(redact_sql)


def read_observation(event: Any) -> Observation:
    """Raises LineageError if the event lacks what tells its job and its run from others."""
    job = read_job(event)
    if not job.name or not job.namespace:
        raise LineageError("The event's job has no name or no namespace.")
    return Observation(job, read_run(event, job), tuple(read_findings(event)))


def read_run(event: Any, job: Job) -> Run:
    at = _time(get(event, "eventTime"))
    if at is None:
        raise LineageError("The event's eventTime is missing, or is not a time such as 2025-03-01T09:00:00Z.")
    if get(event, "run") is None:
        # A job event states lineage with no run.
        return Run(at.isoformat(), "success", at, is_checked=True)
    if not (run_id := text_at(event, "run", "runId")):
        raise LineageError("The event's run has no runId.")
    facets, kind = get(event, "run", "facets"), get(event, "job", "facets", "jobType")
    airflow, parent = (get(facets, "airflow"), None) if job.task else (None, get(facets, "parent"))
    dag_run, instance = get(airflow, "dagRun"), get(airflow, "taskInstance")
    run_id = text_at(dag_run, "run_id") or run_id
    root = get(parent, "root") if text_at(parent, "root", "run", "runId") else parent
    return Run(
        redact(run_id),
        event_state(event),
        at,
        started_at=_time(get(dag_run, "start_date")),
        try_number=_number(get(instance, "try_number"), 0),
        map_index=_number(get(instance, "map_index"), -1),
        is_continuous=text_at(kind, "processingType") == "STREAMING" and bool(job.datasets),
        is_checked=True,
        due_at=due_time(dag_run) if dag_run else None,
        parent=redact(text_at(root, "run", "runId")) if root else "",
        started_by=redact(text_at(root, "job", "name")) if root else "",
        is_provisional=text_at(kind, "jobType") == "TEST" or run_id.startswith(TEST_RUN),
    )


def due_time(dag_run: Any) -> datetime | None:
    """When a DAG run, or its JSON, was due. Airflow 2 has no `run_after`, and this is its equal there."""
    if after := _time(get(dag_run, "run_after")):
        return after
    dates = get(dag_run, "data_interval_end"), get(dag_run, "logical_date") or get(dag_run, "execution_date")
    return max(filter(None, map(_time, dates)), default=None)


def event_state(event: Any) -> RunState:
    kind = get(event, "eventType")
    return _STATES.get(str(getattr(kind, "value", kind)).upper(), "running")


def read_job(event: Any) -> Job:
    """The event's job. A dataset with no namespace or no name is left out, since it would be a guess."""
    facets, airflow = get(event, "job", "facets"), get(event, "run", "facets", "airflow")
    dag, task = text_at(airflow, "dag", "dag_id"), text_at(airflow, "task", "task_id")
    name, sql = text_at(event, "job", "name"), text_at(facets, "sql", "query")
    is_task = name == f"{dag}.{task}"
    is_model = _is_dbt(event) and text_at(facets, "jobType", "jobType") in ("MODEL", "SNAPSHOT", "SEED")
    if is_model:
        # `dbt run` and `dbt build` give one model two names.
        name = name.removesuffix(".build.run").replace(".build.snapshot", ".snapshot")
    outputs = list_at(event, "outputs")
    owners = _owners(get(event, "job"), *(outputs if is_model else ()))
    # Older releases of Airflow's provider give each task all the owners of its DAG.
    own = {each.strip() for each in text_at(airflow, "task", "owner").split(",")} - {"airflow"}
    job = with_lineage(
        Job(
            name,
            (),
            (),
            description=text_at(facets, "documentation", "description") or None,
            sql=_redact_sql(sql) if sql else None,
            owners=tuple(each for each in owners if is_task and each in own) or owners,
            known_by=("dbt",) if is_model else (),
            has_column_gaps=_is_partial(event),
            origin="task" if is_task else "event",
            namespace=text_at(event, "job", "namespace"),
            dag=dag or None,
            task=task if is_task else None,
        ),
        list_at(event, "inputs"),
        outputs,
    )
    earlier = (old for each in outputs if (old := _earlier_name(each)) and old not in job.inputs)
    return replace(job, inputs=(*job.inputs, *earlier))


def _earlier_name(output: Any) -> DatasetId | None:
    old = dataset_id(get(output, "facets", "lifecycleStateChange", "previousIdentifier"))
    return old if all(old) and old != dataset_id(output) else None


def _owners(*holders: Any) -> tuple[str, ...]:
    """Of the first that has any. dbt gives a model's owners on the table that it builds."""
    for holder in holders:
        configured = text_at(holder, "facets", "dbt_model", "config", "owner")
        if names := names_at([holder], "facets", "ownership", "owners") or [configured] * bool(configured):
            return tuple(names)
    return ()


def _is_dbt(event: Any) -> bool:
    integration = text_at(event, "job", "facets", "jobType", "integration")
    return integration.upper() == "DBT" or "/integration/dbt" in text_at(event, "producer")


def _is_partial(event: Any) -> bool:
    """openlineage-sql, which dbt's and Airflow's integrations use, names no column that only picks rows."""
    facets = (get(each, "facets", "columnLineage") for each in list_at(event, "outputs"))
    producers = [text_at(facet, "_producer") for facet in facets if facet]
    is_airflows = get(event, "job", "facets", "sql") and any("/apache/airflow/" in each for each in producers)
    return bool(producers and (is_airflows or _is_dbt(event)))


def with_lineage(job: Job, inputs: Iterable[Any], outputs: Iterable[Any]) -> Job:
    """The job with these datasets, their column lineage, and the facets that are kept of them."""
    read, written = (
        [(each, name) for each in side if all(name := dataset_id(each))] for side in (inputs, outputs)
    )
    return replace(
        job,
        inputs=tuple(name for _, name in read),
        outputs=tuple(name for _, name in written),
        columns=tuple(edge for each, name in written for edge in column_edges(each, name)),
        dataset_facets=tuple(said for each, name in read + written if (said := _kept_facets(each, name))),
    )


def column_edges(dataset: Any, target: DatasetId) -> Iterator[ColumnEdge]:
    if not (facet := get(dataset, "facets", "columnLineage")):
        return
    fields = found if isinstance(found := get(facet, "fields"), dict) else {}
    by_column = [(str(column), list_at(each, "inputFields")) for column, each in fields.items()]
    for column, sources in [*by_column, ("", list_at(facet, "dataset"))]:
        for source in sources:
            if all(name := dataset_id(source)) and (field := text_at(source, "field")):
                for how in list_at(source, "transformations") or [None]:
                    kind = text_at(how, "type") or ("DIRECT" if column else "INDIRECT")
                    details = text_at(how, "subtype"), text_at(how, "description")
                    yield ColumnEdge(name, field, target, column, kind, *details)


def _kept_facets(dataset: Any, name: DatasetId) -> DatasetFacets | None:
    given = get(dataset, "facets")
    facets = {
        key: kept
        for key, fields in _KEPT_FIELDS.items()
        if (facet := get(given, key))
        if (kept := {field: _plain(value) for field in fields if (value := get(facet, field))})
    }
    if given and (old := _earlier_name(dataset)):
        earlier = {"namespace": old.namespace, "name": old.name}
        facets["lifecycleStateChange"] = {"lifecycleStateChange": "RENAME", "previousIdentifier": earlier}
    return DatasetFacets(name.namespace, name.name, facets) if facets else None


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        items: list[dict[str, str]] = [{} for _ in value]
        for key in ("namespace", "name", "type"):
            for item, text in zip(items, pluck(value, key), strict=True):
                if text and isinstance(text, str):
                    item[key] = text
        return items
    return str(value)


def _time(value: object) -> datetime | None:
    """A time with no zone is taken as UTC. Java may add a zone's name in brackets."""
    if not value:
        return None
    try:
        moment = datetime.fromisoformat(str(value).partition("[")[0])
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _number(value: object, default: int) -> int:
    return value if type(value) is int and -1 <= value < 2**31 else default
