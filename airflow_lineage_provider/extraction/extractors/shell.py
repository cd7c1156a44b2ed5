"""The datasets of the shell commands in a Bash task or a pod."""

import re
import shlex
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from airflow_lineage_provider import gaps
from airflow_lineage_provider.dbt.command import dbt_in_image
from airflow_lineage_provider.extraction import arguments
from airflow_lineage_provider.extraction.entries import Entries, is_wanted
from airflow_lineage_provider.extraction.operator_rules import team_rule
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.extraction.shell.programs import Found, NotUnderstood, read_shell
from airflow_lineage_provider.model import SIDES
from airflow_lineage_provider.project_file import SqlEntry
from airflow_lineage_provider.sql import UNKNOWN

if TYPE_CHECKING:
    from airflow_lineage_provider.extraction.extractors.dbt import DbtRuns

_CLASSES = re.compile(r"BashOperator|(Kubernetes|GKEStart|GKE|Eks)PodOperator")
_POD_VARIABLE = re.compile(r"\$\(([A-Z_][A-Z0-9_]*)\)")


def add_shell(reading: TaskReading) -> None:
    task, base = reading.task, _shell_class(reading.task)
    packages = (arguments.module_of(kind).split(".")[0] for kind in arguments.operator_class(task).__mro__)
    if base is None or not is_wanted(reading) or team_rule(task) or "cosmos" in packages:
        return
    entries, is_pod = Entries(reading, "command"), base.__name__ != "BashOperator"
    # A decorated task's command is made by its callable, and is there once that has run.
    if arguments.python_callable(task) and (is_pod or not isinstance(vars(task).get("bash_command"), str)):
        if not (is_pod or reading.context.is_running):
            fix = "let it run where the listener records, or declare its inlets and outlets"
            entries.add_gap(gaps.UNKNOWN_COMMAND.gap("its command is known only when it runs", fix=fix))
            entries.finish()
        return
    scripts = Scripts(reading, entries)
    for each in arguments.argument_sets(task):
        entries.params = each.get("params")
        for _ in entries.ways():
            env = _environment(entries, arguments.as_table(each.given("env_vars" if is_pod else "env")))
            text = _pod_command(entries, each, env) if is_pod else _text(entries, each.given("bash_command"))
            scripts.add(text, env)
    entries.finish(base if scripts.finish() or any(map(entries.has, SIDES)) else None)


def _shell_class(task: Any) -> type | None:
    return next((each for each in arguments.airflow_classes(task) if _CLASSES.fullmatch(each.__name__)), None)


class Scripts:
    """The shell scripts of one task, from its arguments or from its rule. `entries` made their text."""

    def __init__(self, reading: TaskReading, entries: Entries) -> None:
        self._reading, self._entries = reading, entries
        self._dbt: DbtRuns | None = None

    def add(self, text: str, env: Mapping[str, str]) -> None:
        if not self._dbt and "dbt" in f"{text} {env}":  # it takes long to import
            from airflow_lineage_provider.extraction.extractors.dbt import DbtRuns

            self._dbt = DbtRuns(self._reading, self._entries)
        base = _shell_class(self._reading.task)
        told = read_shell(text, env, self._dbt.take if self._dbt else None)
        _add(self._entries, told, has_own_disk=bool(base and base.__name__ != "BashOperator"))

    def finish(self) -> bool:
        """Hand over the tables of dbt's models, and say whether dbt is run."""
        if self._dbt:
            self._dbt.finish()
        return bool(self._dbt and self._dbt.has_any)


def _add(entries: Entries, told: Iterable[Found], *, has_own_disk: bool) -> None:
    """`has_own_disk` is for a container, whose files no other task sees."""
    for found in told:
        if isinstance(found, NotUnderstood):
            if found.unknown:
                entries.add_unknown(found.unknown, found.message, found.hides)
            else:
                entries.add_gap(gaps.UNKNOWN_COMMAND.gap(found.message, found.hides))
        elif isinstance(found, SqlEntry):
            entries.add_sql(found, [found.text])
        elif not (has_own_disk and (found[1].uri or "").startswith("/")):
            entries.add(*found)


def _text(entries: Entries, value: Any) -> str:
    return entries.text(str.__str__(value)) if isinstance(value, str) else UNKNOWN


def _environment(entries: Entries, given: Any) -> dict[str, str]:
    items = given.items() if isinstance(given, Mapping) else ()
    return {name: _text(entries, value) for name, value in items if isinstance(name, str)}


def _pod_command(entries: Entries, own: arguments.Arguments, env: Mapping[str, str]) -> str:
    """Without `cmds`, the image decides what its arguments mean. Only dbt's are told by their form."""
    program, rest = own.given("cmds"), own.given("arguments")
    if not program and isinstance(rest, list | tuple) and rest and isinstance(rest[0], str):
        is_dbts = dbt_in_image(str(own.given("image")), rest[0])
        program, rest = (["dbt"], rest) if is_dbts else (rest, None) if rest[0] == "dbt" else (None, None)
    if not isinstance(program, list | tuple) or not program:
        return ""
    words = (*program, *(rest if isinstance(rest, list | tuple) else [] if rest is None else [UNKNOWN]))
    texts = (_text(entries, word) for word in words)
    return shlex.join(_POD_VARIABLE.sub(lambda found: env.get(found[1], UNKNOWN), text) for text in texts)
