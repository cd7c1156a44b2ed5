"""The datasets that capture has seen a running task read and write."""

import dataclasses
import re
from collections.abc import Iterable, Iterator
from typing import Any

from more_itertools import map_reduce
from msgspec.structs import replace

from airflow_lineage_provider import gaps
from airflow_lineage_provider.budget import Budget
from airflow_lineage_provider.capture.sessions import Place
from airflow_lineage_provider.compat.tasks import given_arguments
from airflow_lineage_provider.extraction.arguments import (
    airflow_classes,
    is_airflows,
    operator_class,
    overrides_execute,
    python_callable,
)
from airflow_lineage_provider.extraction.captured import SYSTEM_TABLE, Captured, Script
from airflow_lineage_provider.extraction.context import Reported
from airflow_lineage_provider.extraction.entries import Entries, bigquery_table
from airflow_lineage_provider.extraction.exemptions import exemption
from airflow_lineage_provider.extraction.operator_rules import callable_names, team_rule
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.extraction.sql_operators import SqlCall
from airflow_lineage_provider.extraction.sql_reading import SqlReading, read_in_event
from airflow_lineage_provider.extraction.sql_review import with_column_lineage
from airflow_lineage_provider.extraction.unknown import is_unknown
from airflow_lineage_provider.model import SIDES, ColumnEdge, DatasetId, Gap, Read, Side, WriteKind
from airflow_lineage_provider.model.tree import dataset_id
from airflow_lineage_provider.project_file import DatasetEntry
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.engine.identity import validate_name
from airflow_lineage_provider.validation.rules.partitions import SCRATCH_FOLDER

_MOST_EDGES_SENT = 2000
_ACTIONS: dict[str, tuple[Side, WriteKind]] = {
    "reads": ("inputs", "fills"),
    "deletes": ("outputs", "deletes"),
    "fills": ("outputs", "fills"),
}
_FETCHES = re.compile(r"(?i)\b(FROM|TABLE|COPY)\b")
_OF_COMMANDS = gaps.UNKNOWN_COMMAND.code, gaps.RUN_ONLY.code
_DECLARE = "declare its inlets and outlets"
_NAME_IT = "write the table with its schema, or set the search path in the connection's options"


def add_capture(reading: TaskReading) -> None:
    """It comes last, since it closes the gaps of others and takes from them the schemas that it lacks."""
    if (captured := reading.context.captured) and reading.is_own:
        _Naming(reading, captured).add()


def with_next_steps(gap: Gap, reading: TaskReading) -> Gap:
    """For a team's own code. A rule comes first, since it needs no run. Capture sees Python on the worker."""
    task, bases = reading.task, [each.__name__ for each in airflow_classes(reading.task)]
    kind, function, steps = operator_class(task), python_callable(task), list[str]()
    is_unknown_code = gap.fix == gaps.UNKNOWN_OPERATOR.fix or gap.code == gaps.OWN_CODE.code
    if gap.code == gaps.UNKNOWN_COMMAND.code:
        is_seen = "BashOperator" in bases and "python" in str(given_arguments(task).get("bash_command"))
    else:
        is_python = "PythonOperator" in bases or (function and "BashOperator" in bases)
        is_own = overrides_execute(task, object) and not hasattr(kind, "stand_in")
        is_seen = is_unknown_code and bool(is_python or is_own)
    key, names = ("callable", callable_names(task)) if function else ("class", [kind.__name__])
    is_teams = names and (function or not is_airflows(kind))
    if is_teams and (is_unknown_code or (function and gap.code == gaps.UNKNOWN_COMMAND.code)):
        match = team_rule(task)
        if not match or match.base not in (None, kind):
            steps.append(f'write a rule with {key} = "{names[0]}" in {gaps.PROJECT_FILE}')
            gap = replace(gap, fix=_DECLARE) if gap.code == gaps.OWN_CODE.code else gap
    if is_seen:
        how = (
            "capture is on, so" if reading.options.captures else "add the tag lineage_capture to its DAG, and"
        )
        steps.append(f"{how} let it run where the listener records")
    return replace(gap, fix="; or ".join([*steps, gap.fix])) if steps else gap


def speaks_for_query(captured: Captured, event: Any) -> bool:
    """Whether capture has observed the database of a hook's query, for which Airflow makes a job.

    That job then gives up its tables. They would be there twice, and even if the query was rolled back.
    """
    names = [(side, dataset_id(each)) for side in SIDES for each in getattr(event, side) or ()]
    if not names or {_namespace(each.namespace) for _, each in names} - _servers(captured):
        return False
    captured.hints += names
    return True


def _namespace(server: str) -> str:
    return validate_name(server, "", Policy()).repaired.namespace


def _servers(captured: Captured) -> set[str]:
    return set(map(_namespace, captured.servers))


def _read_back(sql: SqlReading, ran: Script, written: set[str]) -> Iterator[str]:
    """A table that is written is an input too, if another statement has read it."""
    alone = dataclasses.replace(sql.sql_context, find=lambda name: None)
    for step in ran.steps:
        if any(each.rpartition(".")[2].lower() in step.text.lower() for each in written):
            found = written.intersection(alone.read([*step.paths, step.text]).inputs)
            written -= found
            yield from sorted(found)


class _Naming:
    def __init__(self, reading: TaskReading, captured: Captured) -> None:
        self._reading, self._captured = reading, captured
        sided = [(each.side, dataset_id(each.emitted)) for each in reading.datasets if each.emitted]
        self._known, self._hints = [name for _, name in sided], [*sided, *captured.hints]
        self._entries = Entries(reading, "capture")
        self._edges: list[ColumnEdge] = []
        self._history: list[tuple[int, WriteKind, DatasetId]] = []
        """When each script made or dropped a table."""
        self._has_fetched = False
        """Whether rows have come into the task's own code."""

    def add(self) -> None:
        captured, entries = self._captured, self._entries
        faults = (f"capture failed on {each}" for each in captured.notes["fault"])
        for message in (*captured.notes["gap"], *faults):
            entries.add_gap(gaps.NOT_CAPTURED.gap(message))
        for action, (side, kind) in _ACTIONS.items():
            for uri in captured.files(action):
                entries.add(side, DatasetEntry(uri=uri, kind=kind))
                self._has_fetched |= side == "inputs"
        for action, (server, database, schema), table in captured.tables:
            (side, kind), where = _ACTIONS[action], {"database": database, "schema": schema}
            if not SYSTEM_TABLE.search(".".join(filter(None, (database, schema, bigquery_table(table))))):
                entries.add(
                    side, DatasetEntry(table=table, kind=kind, namespace=server, store=server, **where)
                )
        sessions = {
            (place, tuple(ran.steps), tuple(done.steps)): (place, ran, done)
            for (place, session, stage), ran in captured.scripts.items()
            if stage == "ran"
            for done in [captured.scripts.get((place, session, "done"), Script())]
        }
        for place, ran, done in sessions.values():
            self._add_sql(place, ran, done)
        if captured.jobs:
            self._entries.add_gap(gaps.NOT_CAPTURED.gap("it started a job, and did not wait for its end"))
        self._hand_over()

    def _add_sql(self, place: Place, ran: Script, done: Script) -> None:
        """What was committed gives the writes. All that ran gives the reads."""
        everything = self._read(place, ran.statements())
        kept = everything if ran.steps.keys() == done.steps.keys() else self._read(place, done.statements())
        lineage, written, entries = everything.lineage, kept.lineage, self._entries
        made = {each.table for each in lineage.effects if each.kind == "defines"}
        read = [*written.inputs, *(each for each in lineage.inputs if each not in made)]
        read += _read_back(everything, ran, set(lineage.outputs).intersection(lineage.used) - made - {*read})
        self._has_fetched |= any(step.kind == "query" and _FETCHES.search(step.text) for step in ran.steps)
        for gap in everything.hiding_gaps():
            entries.add_gap(gap)
        tables = (*read, *written.outputs, *(each.table for each in written.effects))
        sides = dict.fromkeys(tables, "outputs") | dict.fromkeys(read, "inputs")
        names = {each: name for each in sides if (name := self._named(everything, place, each, sides[each]))}
        for table in (each for each in read if each in names):
            entries.add_named("inputs", names[table], "fills")
        for table in (each for each in written.outputs if each in names):
            entries.add_named("outputs", names[table], written.kinds.get(table, "fills"))
            if table not in written.traced and "://" not in table:
                self._entries.add_gap(gaps.UNKNOWN_COLUMNS.gap(kept.why_untraced(table), ("columns",)))
        traced = {names.get(each) for each in written.traced}
        self._edges += (edge for edge in written.edges(names.get) if edge.target in traced)
        self._history += (
            (done.last_defined(table), kind, names[table])
            for table, kind, columns in written.effects
            if table in names and (kind == "defines" or (kind == "drops" and not columns))
        )
        self._reading.add_effects(written, names)
        self._reading.reads += (
            Read(names[each], tuple(own)) for each, own in lineage.used.items() if each in names
        )

    def _read(self, place: Place, statements: Iterable[tuple[str, str]]) -> SqlReading:
        context, policy = self._reading.context, self._reading.options.policy
        call = SqlCall(
            [text for _, text in statements], None, place[1], place[2], namespace=_namespace(place[0])
        )
        found = read_in_event(call, Reported([], [], None, None, context.budget or Budget()), context, policy)
        assert found
        return found

    def _named(self, sql: SqlReading, place: Place, table: str, side: str) -> DatasetId | None:
        if "://" not in table and SYSTEM_TABLE.search(table):
            return None
        if not is_unknown(table) and (whole := sql.dataset(table)):
            return whole
        pattern = re.compile(rf"{re.escape(place[1] or '')}\.[^.]+\.{re.escape(table)}")
        alike = {
            each
            for own, each in self._hints
            if own == side and each.namespace == sql.sql_context.namespace and pattern.fullmatch(each.name)
        }
        if len(alike) != 1:
            shown = "a table" if is_unknown(table) else table
            self._entries.add_gap(
                gaps.UNKNOWN_NAME.gap(f"nothing gives the whole name of {shown}", fix=_NAME_IT)
            )
        return alike.pop() if len(alike) == 1 else None

    def _hand_over(self) -> None:
        reading, servers, scratch = self._reading, _servers(self._captured), self._scratch()
        edges = map_reduce(dict.fromkeys(self._edges), lambda edge: edge.target)
        found, own_gaps = self._entries.results()
        # Airflow keeps a name in the case in which the SQL has it.
        spelt = {(name.namespace, name.name.lower()) for name in self._known if name.namespace in servers}
        for each in found:
            name = dataset_id(each.written)
            is_known = name not in self._known and (name.namespace, name.name.lower()) in spelt
            if is_known or name in scratch or any(f.code == SCRATCH_FOLDER.code for f in each.findings):
                continue
            own, why = edges.get(name, []) if each.side == "outputs" else [], None
            is_table = each.side == "outputs" and name.namespace in (*servers, "bigquery")
            if any(edge.source in scratch for edge in own):
                own, why = [], "rows pass through a table that the task drops"
            elif is_table and self._has_fetched and not own and each.kind in ("fills", "changes"):
                why = "rows pass through the task's own code"
            if why:
                message, fix = f"{why}, where no column can be followed", "declare its column lineage"
                own_gaps.append(gaps.UNKNOWN_COLUMNS.gap(message, ("columns",), fix))
            sent = own if len(self._edges) <= _MOST_EDGES_SENT else []
            reading.datasets.append(replace(each, emitted=with_column_lineage(each.emitted, sent)))
            reading.columns |= {name: own} if own and not reading.columns.get(name) else {}
        reading.writes = [w for w in reading.writes if w.dataset not in scratch or w.kind == "drops"]
        reading.reads = [each for each in reading.reads if each.dataset not in scratch]
        reading.gaps = [*filter(self._is_open, reading.gaps), *own_gaps]
        if any(each.known_by == "declared" and not each.is_asset for each in reading.datasets):
            closed = {gaps.NOT_CAPTURED.code, *gaps.CLOSED_BY_DECLARING}
            reading.gaps = [gap for gap in reading.gaps if gap.code not in closed]
        if not (reading.gaps or self._known or found or reading.scripts or exemption(reading.task)):
            reading.gaps.append(gaps.NOT_CAPTURED.gap("capture saw it use no dataset"))

    def _scratch(self) -> set[DatasetId]:
        """The tables that one script makes, and that a later one drops. Within one, the SQL reader knows."""
        kinds = map_reduce(sorted(self._history), lambda each: each[2], lambda each: each[1])
        return {name for name, own in kinds.items() if "defines" in own and own[-1] == "drops"}

    def _is_open(self, gap: Gap) -> bool:
        """Capture has seen what a subclass's own code did, and the very command that Bash was given."""
        is_bash = any(each.__name__ == "BashOperator" for each in airflow_classes(self._reading.task))
        return gap.code != gaps.OWN_CODE.code and not (is_bash and gap.code in _OF_COMMANDS)
