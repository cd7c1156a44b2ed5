"""Everything that is used of Airflow's OpenLineage provider but is not its public API."""

import logging
from collections.abc import Callable, Mapping
from functools import partial, wraps
from inspect import signature
from typing import Any, NamedTuple

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.capture.imports import when_imported
from airflow_lineage_provider.compat import AssetAlias
from airflow_lineage_provider.compat.features import openlineage_is_off, runtime_assets
from airflow_lineage_provider.compat.tasks import airflows_dataset
from airflow_lineage_provider.extraction.sql_operators import SqlCall
from airflow_lineage_provider.faults import contained, without_gc
from airflow_lineage_provider.model.tree import text_at

log = logging.getLogger(__name__)

Change = Callable[[Any], Any]
Method = Callable[..., Any]

_SQL_PARSER = "airflow.providers.openlineage.sqlparser"
_EXTRACTING = ("extract", "extract_on_complete")
_failures: list[str] = []
_parsed_calls: dict[str, SqlCall] = {}


def attach(on_lineage: Change, on_event: Change, on_sent: Change = lambda event: None) -> bool:
    """Pass what the extractors return, and each event before it is sent, through these functions.

    `on_sent` is then given the event as it went out. Returns whether `on_lineage` will be called.
    """
    if openlineage_is_off():
        return True
    sees_lineage = _wrap("extractor_manager", "extract_metadata", partial(_extract, on_lineage))
    sees_events = _wrap("adapter", "emit", partial(_emit, on_event, on_sent))
    _wrap("extractor_manager", "_get_extractor", _get_extractor)
    if not sees_events:
        log.warning(
            "This OpenLineage provider has no adapter.emit to hook into, so airflow-lineage-provider checks "
            "only the inputs and outputs of a task's own events. Upgrade airflow-lineage-provider."
        )
    if not sees_lineage:
        log.warning(
            "This OpenLineage provider has no extractor_manager.extract_metadata to hook into, so "
            "airflow-lineage-provider falls back to the finished events. Upgrade airflow-lineage-provider."
        )
    return sees_lineage


def runtime_outputs(task_instance: Any) -> list[Dataset]:
    """The Assets that the body gave to an alias, as stock Airflow emits them when nothing else is found."""
    if not any(isinstance(outlet, AssetAlias) for outlet in task_instance.task.outlets):
        return []
    list_assets = runtime_assets()
    assets = (asset for asset, _ in list_assets(task_instance)) if list_assets else ()
    return list(filter(None, map(airflows_dataset, assets)))


def parsed_call(query: str) -> SqlCall | None:
    """What Airflow's SQL parser was given, if this is the text of the facet that it made."""
    return _parsed_calls.get(query)


def extractor_failure() -> str | None:
    """The type of what the task's extractor raised for the latest event."""
    return next(iter(_failures), None)


def _get_extractor(stock: Method, /, *args: Any, **kwargs: Any) -> Any:
    _failures.clear()
    extractor = stock(*args, **kwargs)
    with contained("watch Airflow's extractor"):
        if extractor:
            _watch(extractor)
    return extractor


def _watch(extractor: Any) -> None:
    for name in _EXTRACTING:
        setattr(extractor, name, partial(_noting_failure, getattr(extractor, name)))
    # The default extractor itself swallows what an operator's method raises.
    if call := getattr(extractor, "_get_openlineage_facets", None):
        extractor._get_openlineage_facets = lambda method, *args: call(
            partial(_noting_failure, method), *args
        )


def _noting_failure(method: Method, *args: Any, **kwargs: Any) -> Any:
    try:
        return method(*args, **kwargs)
    except Exception as error:
        _failures.append(type(error).__name__)
        raise


@contained("watch Airflow's SQL parser")
def _watch_sql_parser(module: Any) -> None:
    """Airflow asks the database for its default schema, and tells only its parser."""
    parser: Any = getattr(module, "SQLParser", None)
    generate = getattr(parser, "generate_openlineage_metadata_from_sql", None)
    if generate is None or getattr(generate, "is_watched", False):
        return

    @wraps(generate)
    def generate_and_note(*args: Any, **kwargs: Any) -> Any:
        lineage = generate(*args, **kwargs)
        with contained("note a query"):
            given = signature(generate).bind(*args, **kwargs).arguments
            _parsed_calls[text_at(lineage.job_facets, "sql", "query")] = _call(given)
        return lineage

    generate_and_note.is_watched = True  # type: ignore[attr-defined]
    parser.generate_openlineage_metadata_from_sql = generate_and_note


def _call(given: Mapping[str, Any]) -> SqlCall:
    parser, hook, info = given["self"], given["hook"], given["database_info"]
    conn_id = getattr(hook, getattr(hook, "conn_name_attr", ""), None)
    # For these two, an operator's `database` sets the hook's schema.
    named = None if info.scheme in ("snowflake", "databricks") else given.get("database")
    database, schema = named or info.database, parser.default_schema
    if conn_id and not database and not schema:
        # Where a database is all the schema there is, as in MySQL, the hook reports neither.
        schema = getattr(hook, "schema", None) or hook.get_connection(conn_id).schema
    namespace = parser.create_namespace(info)
    return SqlCall(given["sql"], conn_id, database, schema, namespace=namespace, dialect=parser.dialect)


def _wrap(owner: str, method: str, around: Method) -> bool:
    """`around` is called in place of a method of the listener's, with that method as its first argument."""
    try:
        from airflow.providers.openlineage.plugins.listener import get_openlineage_listener

        holder = getattr(get_openlineage_listener(), owner)
        setattr(holder, method, _Override(holder, method, partial(around, getattr(holder, method))))
    except (ImportError, AttributeError, TypeError):
        return False
    return True


class _Override(NamedTuple):
    """Stands in for a method of one object."""

    holder: object
    method: str
    function: Method

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        """Older providers pickle the adapter to send a DAG's events. That copy gets the plain method."""
        return getattr, (self.holder, self.method)


def _extract(change: Change, stock: Method, /, *args: Any, **kwargs: Any) -> Any:
    _parsed_calls.clear()
    when_imported(_SQL_PARSER, _watch_sql_parser)
    lineage = stock(*args, **kwargs)
    with contained("check the extracted datasets"), without_gc():
        return change(lineage)
    return lineage


def _emit(change: Change, on_sent: Change, stock: Method, /, event: Any, *args: Any, **kwargs: Any) -> Any:
    with contained("check an event"):
        event = change(event)
    # The adapter returns the event with the secrets that Airflow knows masked.
    sent = stock(event, *args, **kwargs)
    with contained("note an event"):
        on_sent(sent or event)
    return sent
