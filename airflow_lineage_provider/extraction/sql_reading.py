"""Works out the lineage of one call's SQL. Schemas come from the event or the catalog, never from a query."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from airflow_lineage_provider import gaps, settings
from airflow_lineage_provider.budget import within
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.extraction.context import Context, Reported
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.extraction.sql_contexts import TaskSqlContexts, with_defaults
from airflow_lineage_provider.extraction.sql_definitions import project_definitions
from airflow_lineage_provider.extraction.sql_operators import SqlCall
from airflow_lineage_provider.model import DatasetId, Gap
from airflow_lineage_provider.model.tree import dataset_id, list_at, text_at
from airflow_lineage_provider.naming import store_for, store_named
from airflow_lineage_provider.rule_templates import folder_of_pattern
from airflow_lineage_provider.sql import MAX_SECONDS, SqlLineage, SqlWarning, Table
from airflow_lineage_provider.sql.context import SqlContext
from airflow_lineage_provider.sql.placeholders import as_template
from airflow_lineage_provider.sql.result import UNKNOWN_SOURCE
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.engine.identity import validate_name

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SqlReading:
    sql_context: SqlContext
    lineage: SqlLineage
    types: Mapping[tuple[str, str], str | None]
    """By table and column, where the catalog has them."""

    def dataset(self, name: str) -> DatasetId | None:
        return self.sql_context.dataset(folder_of_pattern(name) if "://" in name else name)

    def hiding_gaps(self, otherwise: Callable[[SqlWarning], Gap | None] = lambda _: None) -> list[Gap]:
        """Why the SQL may use more datasets. `otherwise` may know a better reason than its warning."""
        undefined = self.lineage.undefined
        found = [gaps.UNKNOWN_ROUTINE.gap(as_template(w.message), hides) for w, hides in undefined.items()]
        others = tuple(each for each in self.lineage.warnings if each not in (*undefined, UNKNOWN_SOURCE))
        if hiding := SqlLineage(warnings=others).unknown_datasets:
            found.append(otherwise(hiding) or gaps.UNKNOWN_SQL.gap(as_template(hiding.message)))
        return found

    def add_to(self, reading: TaskReading, names: Mapping[str, DatasetId]) -> list[Gap]:
        """Note its effects and its column edges. Returns a gap for each output that is traced only in part.

        Such an output has no edges, since some edges would hide a reader of the others. A file that it reads
        from an unknown place is a gap too, until the task declares an inlet.
        """
        lineage, edges, found = self.lineage, self.lineage.edges(names.get), []
        reading.add_effects(lineage, names)
        is_declared = any(each.known_by == "declared" and each.side == "inputs" for each in reading.datasets)
        if UNKNOWN_SOURCE in lineage.warnings and not is_declared:
            found.append(gaps.UNKNOWN_SOURCE.gap(UNKNOWN_SOURCE.message, ("inputs",)))
        # The catalog's are the same for each version of a repository, and a worker may not have them.
        reading.routines += (each.sql.strip() for each in lineage.definitions if each.source)
        for name in (name for name in lineage.outputs if name in names and "://" not in name):
            output = names[name]
            is_spoilt = output in reading.columns and output not in reading.written_columns
            if name in lineage.traced and not is_spoilt:
                reading.columns.setdefault(output, []).extend(edge for edge in edges if edge.target == output)
                reading.written_columns.setdefault(output, []).extend(lineage.traced[name])
            else:
                reading.columns[output] = []
                reading.written_columns.pop(output, None)
                found.append(gaps.UNKNOWN_COLUMNS.gap(as_template(self.why_untraced(name)), ("columns",)))
        return found

    def why_untraced(self, output: str) -> str:
        reason = next((each.message for each in self.lineage.warnings), "a column has no name")
        return f"not all columns of {output} can be traced: {reason}"

    @property
    def is_whole(self) -> bool:
        """Whether the catalog could add nothing."""
        names = (name for name in (*self.lineage.inputs, *self.lineage.outputs) if "://" not in name)
        return not self.lineage.warnings and all(n in self.lineage.schemas and self.dataset(n) for n in names)


def read_sql(
    call: SqlCall,
    sql_context: SqlContext | None,
    dag: Any,
    scripts: list[str],
    tables: Mapping[str, Table] | None = None,
    seconds: float = MAX_SECONDS,
) -> SqlReading:
    """The lineage of a call's rendered scripts. `tables` come before those that the SQL context finds."""
    store, given = store_named(call.store or ""), tables or {}
    known = sql_context or SqlContext(None, store.sql_dialect if store else None)
    types: dict[tuple[str, str], str | None] = {}

    def find(name: str) -> Table | None:
        if table := given.get(name) or given.get(name.lower()) or known.find(name):
            types.update(zip(((table.name, column) for column in table.columns), table.types, strict=False))
        return table

    if call.destination:
        # A partition's decorator is no part of the table's name.
        target = ".".join(f"`{part.partition('$')[0]}`" for part in call.destination)
        scripts = [f"CREATE TABLE {target} AS\n{scripts[0]}"]
    definitions = project_definitions(dag), *known.definitions
    located = with_defaults(replace(known, find=find, definitions=definitions), call)
    return SqlReading(located, located.read(scripts, seconds), types)


def read_in_event(call: SqlCall, event: Reported, context: Context, policy: Policy) -> SqlReading | None:
    """None if nothing says in which database the SQL runs. The catalog is opened only if it could help."""
    datasets, budget = [*event.inputs, *event.outputs], event.budget
    namespace = call.namespace or _namespace(datasets)
    tables = _tables(each for each in datasets if text_at(each, "namespace") == namespace)

    def read(stored: SqlContext | None, seconds: float) -> SqlReading | None:
        if namespace:
            stored = replace(stored or SqlContext(None, _dialect(namespace, call)), namespace=namespace)
        is_placed = stored and stored.namespace
        return read_sql(call, stored, context.dag, call.scripts, tables, seconds) if is_placed else None

    def with_catalog(location: str, seconds: float) -> SqlReading | None:
        from airflow_lineage_provider.catalog import MissingCatalogError, open_for_reading

        try:
            with open_for_reading(location) as catalog:
                return read(_stored(TaskSqlContexts(catalog), call, namespace, policy), seconds)
        except MissingCatalogError:
            # The first task that is recorded creates it.
            return reading

    reading = read(None if namespace else TaskSqlContexts(None).for_call(call), budget.left())
    is_done = (reading and reading.is_whole) or context.has_catalog_failed or budget.left() <= 0
    if is_done or not settings.has_catalog():
        return reading
    try:
        # Only this thread may ask Airflow for a connection.
        location, seconds = catalog_location(), min(settings.number("record_timeout"), budget.left() / 2)
        return within(seconds, lambda: with_catalog(location, seconds))
    except (LineageError, OSError) as error:
        context.has_catalog_failed = True
        log.warning("The task's SQL is read without the catalog's schemas. %s", error)
        return reading


def _stored(
    sql_contexts: TaskSqlContexts, call: SqlCall, namespace: str | None, policy: Policy
) -> SqlContext | None:
    own = sql_contexts.for_call(call)
    if namespace is None:
        return own
    spellings = namespace, validate_name(namespace, "", policy).repaired.namespace
    if own and own.namespace in spellings:
        return own
    return next(filter(None, map(sql_contexts.in_namespace, spellings)), None)


def _dialect(namespace: str, call: SqlCall) -> str | None:
    from airflow_lineage_provider.sql.dialects import dialect_named

    if (store := store_for(namespace)) and store.sql_dialect:
        return store.sql_dialect
    try:
        return dialect_named(call.dialect).name
    except LineageError:
        return None


def _namespace(datasets: Sequence[Any]) -> str | None:
    namespaces = {text_at(each, "namespace") for each in datasets}
    speaking = [each for each in namespaces if (store := store_for(each)) and store.sql_dialect]
    return speaking[0] if len(speaking) == 1 else None


def _tables(datasets: Iterable[Any]) -> dict[str, Table]:
    """Those whose columns Airflow asked the database for, by their names and by those in lower case."""
    tables = [
        Table(dataset_id(each).name, [text_at(field, "name") for field in fields])
        for each in datasets
        if (fields := list_at(each, "facets", "schema", "fields"))
    ]
    return {table.name.lower(): table for table in tables} | {table.name: table for table in tables}
