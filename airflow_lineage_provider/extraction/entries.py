"""Turns the entries that a rule or a command gives into a task's datasets, column edges and gaps."""

import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace as replace_fields
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import datasets, gaps
from airflow_lineage_provider.connections.tables import in_context
from airflow_lineage_provider.extraction.arguments import operator_class, overrides_execute
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.extraction.sql_contexts import with_defaults
from airflow_lineage_provider.extraction.sql_operators import SqlCall, reports_lineage
from airflow_lineage_provider.extraction.unknown import is_open, is_unknown
from airflow_lineage_provider.jinja import Mask, fill_holes, has_hole, has_jinja
from airflow_lineage_provider.model import SIDES, DatasetId, Gap, KnownBy, Side, TaskDataset, WriteKind
from airflow_lineage_provider.model.gap import Part
from airflow_lineage_provider.model.tree import dataset_id
from airflow_lineage_provider.naming import store_for
from airflow_lineage_provider.project_file import DatasetEntry, Entry
from airflow_lineage_provider.redaction.values import redact_dataset
from airflow_lineage_provider.rule_templates import folder_of_pattern
from airflow_lineage_provider.sql import MAX_SECONDS, UNKNOWN
from airflow_lineage_provider.sql.context import SqlContext
from airflow_lineage_provider.sql.placeholders import as_template
from airflow_lineage_provider.validation.rules.columns import SQL_NOT_REPORTED
from airflow_lineage_provider.validation.rules.empty_values import CONNECTION_PREFIX

if TYPE_CHECKING:
    from airflow_lineage_provider.extraction.sql_reading import SqlReading

_OBJECT = re.compile(r"(s3|gs)://([^/]*)/?(.*)", re.DOTALL)
_UNQUOTED = re.compile(r'("[^"]*")|[A-Z]+')


def is_wanted(reading: TaskReading) -> bool:
    """Whether entries may be added. The event of a hook's query is not the task's."""
    options = reading.options
    if not reading.context.is_running:
        return True
    # They would take the place of the declared datasets, and then be left out themselves.
    would_displace = bool(reading.datasets) and not options.keep_declared and not options.repairs
    is_own = reading.reported is None or reading.reported.is_own
    return is_own and options.mode != "off" and not would_displace


def bigquery_table(written: str) -> str:
    """BigQuery also takes `project:dataset.table$partition`."""
    return re.sub(r":(?=[^.]*\.[^.]*$)", ".", written.partition("$")[0])


class Entries:
    """In the texts that it is given, a hole stands for each piece of Jinja that cannot be rendered yet."""

    def __init__(self, reading: TaskReading, known_by: KnownBy) -> None:
        self._reading, self._context, self._known_by = reading, reading.context, known_by
        self._mask, self._unrendered = Mask(), dict[str, Gap]()
        self._found: dict[Side, dict[DatasetId, TaskDataset]] = {side: {} for side in SIDES}
        self._gaps: list[Gap] = []
        self.params: Any = None
        """Those of the instance of a mapped task that is being read."""
        self.seen: set[DatasetId] = set()
        """The datasets of the way that is being read."""
        self._way: int | None = None
        self._branching: dict[str, list[str]] = {}

    def ways(self) -> Iterator[None]:
        """Once for each way through the branches that only a run decides, in what `text` is then given."""
        named, self._branching = list[frozenset[DatasetId]](), {}
        while len(named) < max(map(len, self._branching.values()), default=1):
            self._way = len(named)
            self.seen.clear()
            yield
            named.append(frozenset(self.seen))
        if len(set(named)) > 1:
            self.add_gap(self._unrendered[next(iter(self._branching))])

    def text(self, value: str) -> str:
        """An argument, rendered as far as it can be. A running task's has been, and is not rendered again."""
        if has_jinja(value) and not self._context.is_running:
            if (whole := self._rendered(value)) is not None:
                value = whole
            elif "{%" not in (value := self._one_way(value)):
                parts = map(self._mask.show, re.split(r"([^\x00-\uffff])", self._mask.hide(value)))
                value = "".join(each if (known := self._rendered(each)) is None else known for each in parts)
        return self._mask.hide(value)

    def add(self, side: Side, entry: DatasetEntry) -> None:
        try:
            if is_unknown(entry.uri or entry.table):
                self.add_unknown(entry.uri or entry.table or "", "a name", (side,))
            elif entry.uri:
                self._add_uri(side, entry.uri, entry.kind)
            else:
                entry = self._folded(entry)
                self._add_table(side, entry, entry.table or "", entry.kind)
        except ValueError as error:
            self._refuse(side, f"has no valid name: {error}")

    def add_named(self, side: Side, name: DatasetId, kind: WriteKind) -> None:
        self._add(side, Dataset(*name), kind)

    def results(self) -> tuple[list[TaskDataset], list[Gap]]:
        """For an extractor that has a way of its own to hand them over."""
        return [each for side in SIDES for each in self._found[side].values()], self._gaps

    def add_sql(self, entry: Entry, scripts: list[str]) -> None:
        if is_open(entry.conn_id, entry.namespace):
            self.add_unknown(entry.conn_id or entry.namespace or "", "its database")
            return
        from airflow_lineage_provider.extraction.sql_reading import read_sql
        from airflow_lineage_provider.extraction.sql_scripts import Scripts, read_scripts

        context = self._context
        seconds = context.budget.left() if context.budget else MAX_SECONDS
        read = partial(read_sql, self._call(entry), self._sql_context(entry), context.dag, seconds=seconds)
        if context.is_running:
            self._reading.scripts += (texts := [fill_holes(each, UNKNOWN) for each in scripts])
            found = Scripts([read(texts)], None)
        else:
            found = read_scripts(self._reading, list(map(self._mask.show, scripts)), self.params, read)
        for gap in found.hiding:
            self.add_gap(gap)
        for sql in found.readings:
            self._add_lineage(entry, sql, found.unrendered)

    def _add_lineage(self, entry: Entry, sql: "SqlReading", unrendered: Gap | None) -> None:
        lineage, names = sql.lineage, dict[str, DatasetId]()
        for side in SIDES:
            for name in getattr(lineage, side):
                # The effects say what is done to each, and to which of its columns.
                whole = sql.dataset(name)
                if not whole or ("://" not in name and is_open(entry.database, entry.schema)):
                    found = self._add_table(side, entry, name, "fills")
                elif unrendered and is_unknown(name) and not is_unknown(as_template(str(whole))):
                    found = self._add_pending(side, Dataset(*map(as_template, whole)), unrendered, "fills")
                else:
                    found = self._add(side, Dataset(*whole), "fills")
                names |= {name: found} if found else {}
        # A table that is only dropped or altered is no dataset, but the gate must hear of it.
        names = {each.table: whole for each in lineage.effects if (whole := sql.dataset(each.table))} | names
        for gap in (*sql.hiding_gaps(lambda _: unrendered), *sql.add_to(self._reading, names)):
            self.add_gap(gap)

    def add_gap(self, gap: Gap) -> None:
        shown = self._context.lookups.shown(self._mask.show(gap.message))
        self._gaps.append(replace_fields(gap, message=shown))

    def add_unknown(self, text: str, subject: str, hides: tuple[Part, ...] = SIDES) -> None:
        """The gap for a text that is not whole, with the reason that a user can best act on."""
        shown, stand_in = self._mask.show(text), self._context.lookups.stand_in_of(text)
        known = (gap for piece, gap in self._unrendered.items() if piece in shown and not stand_in)
        gap = next(known, gaps.unknown_gap(subject, stand_in))
        self.add_gap(replace_fields(gap, hides=hides))

    def has(self, side: Side) -> bool:
        """Whether it has a dataset on this side, or says why not."""
        return bool(self._found[side]) or any(side in gap.hides for gap in self._gaps)

    def finish(self, base: type | None = None, *, gives_way: bool = False) -> None:
        """Hand over what was found. With `gives_way`, a side that the operator reports is left to it."""
        reading, task = self._reading, self._reading.task
        if base and overrides_execute(task, base):
            self.add_gap(gaps.own_code_gap(operator_class(task)))
        is_reporting = gives_way and reports_lineage(task)
        left = {side for side in SIDES if is_reporting and getattr(reading.reported, side, None)}
        found = [each for side in SIDES if side not in left for each in self._found[side].values()]
        if not reading.options.repairs and self._context.is_running:
            found = [replace_fields(each, is_left_out=True, findings=(), remaining=()) for each in found]
        elif found and not reading.options.repairs and not is_reporting:
            message = f"Airflow emits none of the datasets that {task.operator_name} uses"
            fix = "use the mode repair, which emits them"
            reading.problems += reading.options.policy.finding(SQL_NOT_REPORTED, message, fix)
        # An author who declares datasets has said what the parts that cannot be read do.
        is_declared = any(each.known_by == "declared" and not each.is_asset for each in reading.datasets)
        closed = gaps.CLOSED_BY_DECLARING if is_declared else ()
        reading.gaps += (gap for gap in self._gaps if gap.code not in closed and not left >= {*gap.hides})
        has_columns = self._context.is_running and reading.columns
        reading.datasets += self._with_columns(found) if has_columns else found

    def _with_columns(self, found: list[TaskDataset]) -> Iterator[TaskDataset]:
        """Each output that is emitted gets the facet of its column edges."""
        from airflow_lineage_provider.extraction.sql_review import with_column_lineage

        names = {dataset_id(each.written): dataset_id(each.emitted) for each in found if each.emitted}
        for each in found:
            edges = self._reading.columns.get(dataset_id(each.written), ()) if each.side == "outputs" else ()
            own = [replace_fields(e, source=names[e.source]) for e in edges if e.source in names]
            emitted = with_column_lineage(each.emitted, own) if own and each.emitted else each.emitted
            yield replace_fields(each, emitted=emitted)

    def _one_way(self, value: str) -> str:
        """A Variable has one value, so a branch on one that is missing is not taken both ways here."""
        if self._way is None or "{%" not in value or self._unrendered[value].code != gaps.RUN_ONLY.code:
            return value
        templates, task = self._context.templates, self._reading.task
        render = partial(templates.render, task=task, subject="it", params=self.params, use="template")
        ways = templates.branches(partial(render, value))
        # What is left of the Jinja is rendered again, where a name that it had set may mean something else.
        if not ways or any(each == UNKNOWN or render(as_template(each)).text != each for each in ways):
            return value
        self._branching[value] = ways
        return as_template(ways[min(self._way, len(ways) - 1)])

    def _rendered(self, value: str) -> str | None:
        rendered = self._context.templates.render(value, self._reading.task, "an argument", self.params)
        if rendered.gap:
            self._unrendered[value] = rendered.gap
        return None if rendered.gap else rendered.text

    def _call(self, entry: Entry) -> SqlCall:
        database, schema = (UNKNOWN if is_open(each) else each for each in (entry.database, entry.schema))
        return SqlCall("", entry.conn_id, database, schema, entry.store)

    def _sql_context(self, entry: Entry) -> SqlContext | None:
        if is_open(entry.namespace, entry.conn_id):
            return None
        if not entry.namespace:
            return self._context.sql_contexts.for_call(self._call(entry))
        store, stored = store_for(entry.namespace), self._context.sql_contexts.in_namespace(entry.namespace)
        found = stored or SqlContext(entry.namespace, store.sql_dialect if store else None)
        return self._context.sql_contexts.with_defined(found, "")

    def _folded(self, entry: DatasetEntry) -> DatasetEntry:
        """A provider's operator puts the name into SQL as it is, and PostgreSQL folds what has no quotes."""
        found = self._known_by == "operator" and self._sql_context(entry)
        if not found or found.dialect not in ("postgres", "redshift"):
            return entry
        lower = partial(_UNQUOTED.sub, lambda part: part[1] or part[0].lower())
        schema, table = (lower(n) if n and not is_open(n) else n for n in (entry.schema, entry.table))
        return replace_fields(entry, schema=schema, table=table)

    def _add_uri(self, side: Side, uri: str, kind: WriteKind) -> None:
        uri = folder_of_pattern(uri)
        # A key may hold `?` and `#`, which would end the path of a URI.
        if found := _OBJECT.fullmatch(uri):
            bucket, key = map(self._mask.show, (found[2].rpartition("@")[2], found[3]))
            self._add(side, datasets.build("s3" if found[1] == "s3" else "gcs", bucket=bucket, key=key), kind)
        elif "://" in uri or uri.startswith(("/", "arn:")):
            self._add(side, datasets.from_uri(self._mask.show(uri)), kind)
        elif is_open(uri):
            self.add_unknown(uri, "a name", (side,))
        else:
            self._refuse(side, "is a relative path")

    def _add_table(self, side: Side, entry: Entry, table: str, kind: WriteKind) -> DatasetId | None:
        if entry.store == "bigquery":
            table = bigquery_table(table)
        given = (entry.database, entry.schema)[: max(0, 2 - table.count("."))]
        table = ".".join([*filter(None, given if all(given) else given[1:]), table])
        found, conn_id = self._sql_context(entry), entry.conn_id
        if is_open(conn_id, entry.namespace) or not (conn_id or entry.namespace):
            self.add_unknown(conn_id or entry.namespace or "", "its database", (side,))
            return None
        if is_open(table) and not (has_hole(table) and "." in table):
            # What is missing may hold dots, so nothing says which parts the name has.
            self.add_unknown(table, "a table's name", (side,))
            return None
        if whole := found and in_context(with_defaults(found, self._call(entry)), table):
            return self._add(side, Dataset(whole.namespace, self._mask.show(whole.name)), kind)
        if not conn_id:
            message = f"nothing gives the database or the schema of {table}"
            self.add_gap(gaps.UNKNOWN_NAME.gap(message, (side,), "write the table with its schema"))
            return None
        dataset = Dataset(CONNECTION_PREFIX + conn_id, self._mask.show(table))
        # Only the database may know its default schema, and it is asked only for a name that will be emitted.
        is_emitted = self._context.is_running and self._reading.options.repairs
        if found and is_emitted and not (entry.store or entry.database):
            return self._add(side, dataset, kind)
        return self._add_pending(side, dataset, self._context.sql_contexts.gap(conn_id, found), kind)

    def _add_pending(self, side: Side, dataset: Dataset, gap: Gap, kind: WriteKind) -> DatasetId:
        """A dataset that is known only by its connection's ID, or by a template."""
        name, gap = dataset_id(dataset), replace_fields(gap, hides=(side,))
        pending = TaskDataset(self._position(side), side, self._known_by, redact_dataset(name), dataset)
        self._found[side].setdefault(name, replace_fields(pending, gap=gap, kind=kind))
        self.seen.add(name)
        return name

    def _add(self, side: Side, dataset: Dataset, kind: WriteKind) -> DatasetId | None:
        name = dataset_id(dataset)
        if is_unknown(name.name) or (self._context.is_running and any(map(has_jinja, name))):
            self.add_unknown("", "a name", (side,))
            return None
        found = self._reading.validator.written(dataset, self._position(side), side, self._known_by)
        # Nobody declared it, so it must not fail a check or block a task.
        if fault := next((each for each in found.remaining if each.severity == "error"), None):
            self._refuse(side, f"has no valid name: {fault.message}")
            return None
        self.seen.add(name)
        if kind == "fills" or name not in self._found[side]:
            self._found[side][name] = replace_fields(found, kind=kind)
        return dataset_id(found.written) if found.written else None

    def _refuse(self, side: Side, problem: str) -> None:
        self.add_gap(gaps.UNKNOWN_NAME.gap(f"one of its {side} {problem}", (side,)))

    def _position(self, side: Side) -> str:
        return f"{side}[{len(self._found[side])}]"
