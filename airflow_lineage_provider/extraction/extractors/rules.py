"""What a rule says of a task: the team's own, or else the one for a provider's operator."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from functools import partial
from itertools import product
from typing import Any, TypeVar

from msgspec.structs import asdict, replace

from airflow_lineage_provider import gaps
from airflow_lineage_provider.connections.lookup import get_connection
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.extraction.arguments import argument_sets, as_table, callable_argument_sets
from airflow_lineage_provider.extraction.entries import Entries, is_wanted
from airflow_lineage_provider.extraction.exemptions import param_values
from airflow_lineage_provider.extraction.operator_rules import Match, provider_rule, team_rule
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.extraction.sql_operators import is_own_sql_task, sql_calls
from airflow_lineage_provider.extraction.unknown import UNKNOWN_VALUE, UnknownBranchError
from airflow_lineage_provider.model import SIDES, StandIn
from airflow_lineage_provider.model.gap import Part
from airflow_lineage_provider.project_file import Entry, SqlEntry
from airflow_lineage_provider.rule_templates import MissingArgumentError, shell_text, texts
from airflow_lineage_provider.sql import UNKNOWN

AnEntry = TypeVar("AnEntry", bound=Entry)

_NAMING = ("uri", "table", "text", "when")
_DEEPEST = 8


def add_rules(reading: TaskReading) -> None:
    task = reading.task
    if not is_wanted(reading):
        return
    if match := team_rule(task):
        if not match.rule.exempt:
            _read(reading, match, Entries(reading, "rule"), is_teams=True).finish(match.base)
            is_told = reading.datasets or reading.gaps or reading.scripts or reading.exempt
            if not (is_told or reading.context.is_running):
                reading.gaps.append(gaps.UNKNOWN_OPERATOR.gap("its rule names no dataset for its arguments"))
    elif match := provider_rule(task):
        entries = _read(reading, match, Entries(reading, "operator"), is_teams=False)
        # A transfer has two ends. Where the SQL extractor reads a query, the rule only adds to that.
        for side in () if sql_calls(task) else (side for side in SIDES if not entries.has(side)):
            entries.add_gap(gaps.UNKNOWN_NAME.gap(f"its arguments give no name for its {side}", (side,)))
        entries.finish(match.base, gives_way=True)
    elif reading.context.is_running and is_own_sql_task(task):
        # Airflow reports nothing for it, so there is no event for the SQL extractor to start from.
        entries = Entries(reading, "sql")
        for call in sql_calls(task):
            conn_id, database, *scripts = _plain(entries, [call.conn_id, call.database, *call.scripts])
            entry = Entry(conn_id=str(conn_id), database=database if isinstance(database, str) else None)
            entries.add_sql(entry, list(map(str, scripts)))
        entries.finish(gives_way=True)


def _read(reading: TaskReading, match: Match, entries: Entries, *, is_teams: bool) -> Entries:
    rule, task = match.rule, reading.task
    parts: list[tuple[tuple[Part, ...], Any]] = [
        *(((side,), entry) for side in SIDES for entry in getattr(rule, side)),
        *((SIDES if is_teams else ("inputs",), entry) for entry in rule.sql_entries),
        *((SIDES, command) for command in rule.commands),
    ]
    if rule.commands:  # it takes long to import
        from airflow_lineage_provider.extraction.extractors.shell import Scripts

        scripts = Scripts(reading, entries)
    for arguments in argument_sets(task) if match.base else callable_argument_sets(task):
        entries.params = arguments.get("params") if match.base else None
        value_of = partial(_value, reading, entries, arguments)
        for hides, entry in parts:
            fault, found = None, list[Any]()
            try:
                if isinstance(entry, str):
                    found = [shell_text(entry, value_of)]
                else:
                    found = list(_filled(entry, value_of, is_strict=is_teams))
            except UnknownBranchError:
                entries.add_unknown("", "an argument", hides)
            except MissingArgumentError as error:
                fault = f"uses `{error}`, which is no argument of this task"
            except Exception as error:  # noqa: BLE001 - a template can fail in any way
                fault = f"cannot be rendered ({type(error).__name__}: {error})"
            if fault:
                whose = f"the rule in {gaps.PROJECT_FILE}:{rule.line}" if is_teams else "its operator's rule"
                entries.add_gap(gaps.BAD_RULE.gap(f"{whose} {fault}", hides))
            if found and isinstance(entry, str):
                scripts.add(found[0], {})
            elif found and isinstance(entry, SqlEntry):
                # The scripts of a list share a session.
                for place in dict.fromkeys(replace(each, text="") for each in found):
                    entries.add_sql(place, [each.text for each in found if replace(each, text="") == place])
            else:
                for each in found:
                    entries.add(hides[0], each)  # type: ignore[arg-type]
    if rule.commands:
        scripts.finish()
    return entries


def _filled(entry: AnEntry, value_of: Callable[[str], Any], *, is_strict: bool) -> Iterator[AnEntry]:
    """One for each item of a list, and none if an argument that names it is None."""
    choices: dict[str, list[str] | list[None]] = {}
    # `when` comes first, since the others may have no meaning without it.
    given = ((key, source) for key, source in asdict(entry).items() if source is not None)
    for key, source in sorted(given, key=lambda item: item[0] != "when"):
        try:
            found = texts(source, value_of)
        except MissingArgumentError:
            # An older release of a provider lacks some arguments.
            if is_strict:
                raise
            found = []
        if key == "when" and UNKNOWN in found:
            raise UnknownBranchError
        if key in _NAMING and (not found or (key == "when" and found == ["False"])):
            return
        # Two equal statements in a row are both run.
        choices[key] = found if key == "text" else list(dict.fromkeys(found)) or [None]
    for values in product(*choices.values()):
        yield replace(entry, **dict(zip(choices, values, strict=True)))


def _value(reading: TaskReading, entries: Entries, arguments: Mapping[str, Any], name: str) -> Any:
    if name == "connection":
        return partial(_connection, reading)
    if name in ("dag_id", "task_id") and name not in arguments:
        return getattr(reading.task, name)
    if name == "params" and not arguments.get(name):
        return _plain(entries, param_values(reading.task))
    return _plain(entries, arguments[name])


def _plain(entries: Entries, value: Any, depth: int = _DEEPEST) -> Any:
    """Text, numbers, lists, tables and dataclasses. Any other object, such as a task's result, is unknown."""
    if isinstance(value, str):
        return entries.text(str.__str__(value))
    if isinstance(value, os.PathLike) or hasattr(type(value), "as_uri"):
        return entries.text(str(value))
    if is_dataclass(value) and not isinstance(value, type):
        value = getattr(value, "__dict__", UNKNOWN_VALUE)
    if depth and isinstance(value := as_table(value), Mapping):
        return {key: _plain(entries, item, depth - 1) for key, item in value.items()}
    if depth and isinstance(value, list | tuple | set):
        return [_plain(entries, item, depth - 1) for item in value]
    return value if isinstance(value, int | float | None) else UNKNOWN_VALUE


def _connection(reading: TaskReading, conn_id: Any) -> Any:
    """The fields of a connection that say where it leads."""
    lookups, fields = reading.context.lookups, ("host", "port", "login", "schema")
    if not isinstance(conn_id, str):
        return UNKNOWN_VALUE
    if reading.context.run and conn_id not in lookups.of_run:
        lookups.of_run[conn_id] = None
        with suppress(LineageError):
            lookups.of_run[conn_id] = get_connection(conn_id)
    found = lookups.of_run[conn_id] if reading.context.run else lookups.connection(conn_id)
    if found is None and reading.context.run:
        return UNKNOWN_VALUE
    if found is None:
        host = UNKNOWN + lookups.stand_in(StandIn("connection", conn_id))
        return dict.fromkeys(fields, UNKNOWN) | {"host": host}
    return {name: getattr(found, name) or None for name in fields}
