"""What `airflow-lineage.toml` says. The commands and the listener both read it."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.text import read_text
from airflow_lineage_provider.gaps import PROJECT_FILE
from airflow_lineage_provider.model import WriteKind


class Entry(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """In a rule, each value is Jinja over the task's arguments."""

    conn_id: str | None = None
    namespace: str | None = None
    store: str | None = None
    """For a connection that is a cloud's login, and reaches several stores."""
    database: str | None = None
    schema: str | None = None
    when: str | None = None


class DatasetEntry(Entry, frozen=True):
    uri: str | None = None
    table: str | None = None
    kind: WriteKind = "fills"


class SqlEntry(Entry, frozen=True):
    text: str


class OperatorRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename={"classes": "class"}):
    classes: str | tuple[str, ...] = ()
    callable: str | None = None
    inputs: tuple[DatasetEntry, ...] = ()
    outputs: tuple[DatasetEntry, ...] = ()
    sql: SqlEntry | tuple[SqlEntry, ...] = ()
    command: str | tuple[str, ...] = ()
    """Shell scripts, each of which is read as the command of a Bash task."""
    exempt: str | None = None
    line: int = 0
    """Set when the file is read."""

    @property
    def class_names(self) -> tuple[str, ...]:
        return (self.classes,) if isinstance(self.classes, str) else self.classes

    @property
    def commands(self) -> tuple[str, ...]:
        return (self.command,) if isinstance(self.command, str) else self.command

    @property
    def sql_entries(self) -> tuple[SqlEntry, ...]:
        return (self.sql,) if isinstance(self.sql, SqlEntry) else self.sql


class DbtEntry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    manifest: str
    conn_id: str | None = None
    namespace: str | None = None
    build: str | None = None
    """A shell command that writes the manifest."""
    project_dir: str | None = None
    """For a manifest that is kept outside its project."""


class ProjectFile(msgspec.Struct, frozen=True):
    """Its paths are relative to the file itself."""

    python_path: str | tuple[str, ...] = ()
    variables: str | tuple[str, ...] = ()
    connections: str | tuple[str, ...] = ()
    definitions: str | tuple[str, ...] = ()
    """Folders or files of SQL that define the team's functions, procedures and views."""
    env: dict[str, str | int | float | bool] = {}
    mounts: dict[str, str] = {}
    """For a path in the deployment, the folder of the repository that is found there."""
    operator: tuple[OperatorRule, ...] = ()
    dbt: tuple[DbtEntry, ...] = ()


_FORMS = {
    "env": 'a table such as { STAGE = "prod" }',
    "mounts": 'a table such as { "/app/sql" = "sql" }',
    "operator": "rules that each start with [[operator]]",
    "dbt": "entries that each start with [[dbt]], and give the path of a `manifest`",
}
_RULE_START = re.compile(r"""[ \t]*\[\[ *["']?operator["']? *\]\]""")
_NAME = re.compile(r"[^\W\d]\w*(\.\w+)*")


def upward(start: Path, name: str = PROJECT_FILE) -> Path | None:
    return next((each / name for each in (start, *start.parents) if (each / name).exists()), None)


def repository_tops(start: Path) -> list[Path]:
    """The top of the git repository and then the project file's folder, as far as there are any."""
    return [mark.parent for name in (".git", PROJECT_FILE) if (mark := upward(start, name))]


def read_project_file(path: Path) -> ProjectFile:
    text = read_text(path)
    try:
        given = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise LineageError(f"{path} is not valid TOML: {error}.") from None
    rules: tuple[OperatorRule, ...] = ()
    for key, value in given.items():
        found = re.search(rf"""(?m)^[ \t]*\[*["']?{re.escape(key)}\b""", text)
        line = text.count("\n", 0, found.start()) + 1 if found else 0
        where = f"{path}:{line}" if line else str(path)
        _check_key(where, key, ProjectFile.__struct_fields__)
        if key == "operator" and isinstance(value, list):
            rules = tuple(_rules(path, text, value, line))
            continue
        for entry in value if key == "dbt" and isinstance(value, list) else ():
            _check_dbt(f"{where}: a [[dbt]] entry", entry if isinstance(entry, dict) else {})
        try:
            msgspec.convert({key: value}, ProjectFile)
        except msgspec.ValidationError:
            raise LineageError(f"{where}: `{key}` must be {_FORMS.get(key, 'a list of paths')}.") from None
    return replace(msgspec.convert(given | {"operator": ()}, ProjectFile), operator=rules)


def _check_key(where: str, key: str, keys: tuple[str, ...]) -> None:
    if key not in keys:
        from difflib import get_close_matches

        close = get_close_matches(key, keys, 1)
        advice = f"Did you mean `{close[0]}`?" if close else f"The keys are {', '.join(keys)}."
        raise LineageError(f"{where} has the unknown key `{key}`. {advice}")


def _check_dbt(where: str, entry: dict[str, Any]) -> None:
    for key in entry:
        _check_key(where, key, DbtEntry.__struct_fields__)
    if bool(entry.get("conn_id")) == bool(entry.get("namespace")):
        raise LineageError(f"{where} needs either `conn_id` or `namespace`, since a manifest has no host.")


def _rules(path: Path, text: str, tables: list[Any], first_line: int) -> Iterator[OperatorRule]:
    starts = [number for number, line in enumerate(text.split("\n"), 1) if _RULE_START.match(line)]
    lines: dict[str, int] = {}
    for index, table in enumerate(tables):
        line = starts[index] if len(starts) == len(tables) else first_line
        where = f"{path}:{line}: this rule"
        for key in table if isinstance(table, dict) else ():
            _check_key(where, key, OperatorRule.__struct_encode_fields__[:-1])
        try:
            rule = replace(msgspec.convert(table, OperatorRule), line=line)
        except msgspec.ValidationError as error:
            raise LineageError(f"{where} is wrong. {str(error).replace('`$.', '`')}.") from None
        if fault := next(_faults(rule), None):
            raise LineageError(f"{where} {fault}.")
        for name in rule.class_names or (f"{rule.callable}()",):
            if name in lines:
                raise LineageError(f"{where} is for {name}, as is the one in line {lines[name]}. Join them.")
            lines[name] = line
        yield rule


def _faults(rule: OperatorRule) -> Iterator[str]:
    from jinja2 import TemplateSyntaxError

    from airflow_lineage_provider.rule_templates import compiled

    entries: tuple[DatasetEntry | SqlEntry, ...] = (*rule.inputs, *rule.outputs, *rule.sql_entries)
    if bool(rule.classes) == bool(rule.callable):
        yield "needs either `class` or `callable`"
    if not all(map(_NAME.fullmatch, rule.class_names or (rule.callable or "",))):
        yield "must name its class or callable as Python does, with or without the module"
    if bool(entries or rule.commands) == bool((rule.exempt or "").strip()):
        yield "needs either a reason under `exempt`, or some of `inputs`, `outputs`, `sql` and `command`"
    for entry in entries:
        has_database = bool(entry.conn_id) != bool(entry.namespace)
        if isinstance(entry, SqlEntry):
            if not has_database:
                yield "needs either `conn_id` or `namespace` in its `sql`"
        elif not ((entry.table and has_database and not entry.uri) or (entry.uri and not entry.table)):
            yield "has a dataset that needs either `uri`, or `table` with `conn_id` or `namespace`"
    if not all(map(str.strip, rule.commands)):
        yield "has an empty `command`"
    values = [each for entry in entries for each in asdict(entry).items()]
    for key, value in (*values, *(("command", each) for each in rule.commands)):
        try:
            compiled(value or "")
        except TemplateSyntaxError as error:
            yield f"has faulty Jinja in `{key}`: {str(error.message).rstrip('.')}"
