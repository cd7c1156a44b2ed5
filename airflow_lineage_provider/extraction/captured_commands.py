"""Turns the commands that a running task has started into records like those of capture's journal."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from airflow_lineage_provider.capture.statements import joined, statements
from airflow_lineage_provider.extraction.shell.commands import Command, ShellSyntaxError, commands
from airflow_lineage_provider.extraction.shell.programs import NotUnderstood, read_command
from airflow_lineage_provider.extraction.unknown import is_unknown
from airflow_lineage_provider.model import Side
from airflow_lineage_provider.project_file import DatasetEntry, SqlEntry

Record = tuple[Any, ...]

# Libraries ask the machine about itself, and Airflow builds a virtualenv.
_HARMLESS = re.compile(r"uv|pip[\d.]*|virtualenv|uname|ldconfig|file|git|lsb_release|which|sysctl|getconf")
_HARMLESS_WORDS = re.compile(
    r"python\S* (-\w+ )*-m (pip|ensurepip|venv|virtualenv) |gcloud (auth|config) |\S+ --version$"
)
_ISOLATED = re.compile(r"python\S* (-\w+ )*-[a-zA-Z]*[EIS]")


def is_followed(program: str, pythons: Collection[str]) -> bool:
    """`pythons` are the programs and the scripts of the child Pythons that have reported."""
    return program in pythons or bool(_HARMLESS.fullmatch(program))


def command_records(
    text: str, env: Mapping[str, str], has_succeeded: bool, pythons: Collection[str]
) -> Iterator[Record]:
    try:
        found = commands(text, env)
    except ShellSyntaxError:
        yield "gap", "a shell command cannot be parsed"
        return
    for command in found:
        line = " ".join([command.program, *command.words[1:]])
        is_seen = is_followed(command.program, pythons) and not command.is_contained
        if command.program.startswith("python"):
            # One that has not reported, as with a PYTHONPATH of its own, may have the name of one that has.
            scripts = [each.rpartition("/")[2] for each in command.words[1:]] or [""]
            is_seen &= any(each in pythons for each in scripts) and not _ISOLATED.match(line)
        for each in () if _HARMLESS_WORDS.match(line) else read_command(command):
            if isinstance(each, NotUnderstood):
                if not is_seen:
                    yield "gap", f"{each.message} is not known" if each.unknown else each.message
            elif has_succeeded:
                yield from _records(each, command)
            else:
                yield "gap", f"`{command.program}` was not seen to succeed"


def _records(found: SqlEntry | tuple[Side, DatasetEntry], command: Command) -> Iterator[Record]:
    entry = found if isinstance(found, SqlEntry) else found[1]
    place = entry.namespace or "", entry.database, entry.schema
    if any(map(is_unknown, (*place, getattr(entry, "uri", None), getattr(entry, "table", None)))):
        yield "gap", f"a name that `{command.program}` uses is not known"
    elif isinstance(found, SqlEntry):
        # The rows after a COPY, and a client's own commands such as `\set`, hold values that no quote marks.
        sql = re.sub(r"(?ims)(\bFROM\s+STDIN\b[^;]*;).*?(?:^\\\.$|\Z)", r"\1", found.text)
        sql = re.sub(r"(?m)^[ \t]*(\\\w+).*", r"\1", sql)
        try:
            script = joined(statements(sql, place[0].partition(":")[0]))
        except ValueError:
            yield "gap", f"the SQL of `{command.program}` has a quote whose end is not certain"
        else:
            yield "sql", place, f"command {hash(script)}", "both", *script
    else:
        side, own = found
        action = "reads" if side == "inputs" else own.kind
        if own.table:
            yield "table", action, place, own.table
        elif own.uri and ("://" in own.uri or own.uri.startswith("/")):
            yield "file", action, own.uri
