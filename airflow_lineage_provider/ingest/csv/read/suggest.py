"""Suggests the options that would load a file with a team's own headers. The user confirms the guess."""

import re
import shlex
from collections.abc import Iterable, Sequence

from airflow_lineage_provider.ingest.csv.options import LoadOptions
from airflow_lineage_provider.ingest.csv.read.header import SIDES, Layout
from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.redaction import redact


def _meanings(**words: str) -> dict[str, str]:
    return {word: meaning for meaning, listed in words.items() for word in listed.split()}


_SIDES = _meanings(
    SOURCE="source src from input origin upstream",
    TARGET="target tgt trg to output dest destination downstream",
)
_FIELDS = _meanings(
    TABLE="table tables tbl model entity dataset view",
    COLUMN="column columns col field fields attribute",
    DB="database db catalog",
    SCHEMA="schema",
    CONN="connection conn system",
    BUCKET="bucket",
    KEY="path file",
)
_OTHERS = _meanings(
    DESCRIPTION="description rule rules logic transformation transform comment comments note notes",
    EXPRESSION="sql query",
    PROCESS="process job pipeline",
    OWNER="owner steward team",
)
_MAX_SHOWN = 30


def suggestion(
    name: str, rows: Iterable[Sequence[str]], options: LoadOptions, connections: Sequence[Connection]
) -> str:
    """A command line for the row that is most like a header. Empty if no row is like one."""
    layout = options.layout()
    guesses = (_guess(row, layout) for row in rows if sum(map(bool, row)) > 1)
    rename, columns, titles = max(
        guesses, key=lambda guess: (len(guess[1]), len(guess[2])), default=({}, set(), [])
    )
    if not titles:
        return ""
    for side in SIDES:
        if not columns & {f"{side}_TABLE", f"{side}_KEY"}:
            rename[f"<header of the {side.lower()} table>"] = f"{side}_TABLE"
    default = {**options.default, **_defaults(columns, connections)}
    words = ["airflow-lineage", "load", name, "--instance-id", options.instance_id]
    for flag, value in (("--sheet", options.sheet), ("--encoding", options.encoding)):
        words += [flag, value] if value else []
    for flag, pairs in (("--rename", rename), ("--default", default)):
        for left, right in pairs.items():
            pair = f"{redact(left)}={redact(right)}"
            words += [f"{flag}={pair}"] if pair.startswith("-") else [flag, pair]
    command = shlex.join(words)
    listed = ", ".join(repr(redact(title)[:50]) for title in titles[:_MAX_SHOWN])
    fill = ", with each <...> filled in" if "<" in command else ""
    return f" If the header is {listed}, try this{fill} (rename= and default= in a DAG):  {command}"


def _guess(row: Sequence[str], layout: Layout) -> tuple[dict[str, str], set[str], list[str]]:
    """The renames that a header needs, the columns that it then has, and its titles."""
    titles = [" ".join(cell[:100].split()) for cell in row if cell.strip()]
    columns = {column for title in titles if (column := layout.column(title))} | set(layout.defaults)
    rename = {title: column for title, column in layout.renamed.values() if layout.column(title) in columns}
    for title in titles:
        if not layout.column(title) and (column := _column(title)) and column not in columns:
            rename[title] = column
            columns.add(column)
    return rename, columns, titles


def _column(title: str) -> str | None:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", title)]
    sides = [_SIDES[word] for word in words if word in _SIDES]
    rest = [word for word in words if word not in _SIDES and word != "name"]
    if len(sides) == 1:
        field = _FIELDS.get(rest[-1]) if rest else "TABLE"
        return field and f"{sides[0]}_{field}"
    return _OTHERS.get(rest[-1]) if rest else None


def _defaults(columns: set[str], connections: Sequence[Connection]) -> dict[str, str]:
    with_tables = [each for each in connections if each.namespace and each.type != "s3"]
    only = with_tables[0] if len(with_tables) == 1 else None
    defaults: dict[str, str] = {}
    for side in SIDES:
        if f"{side}_KEY" in columns and f"{side}_TABLE" not in columns:
            wanted = {"TYPE": "S3 Object", "CONN": "s3://<bucket>"}
        else:
            wanted = {"TYPE": "Table", "CONN": only.name if only else "<connection>"}
            if not (only and only.default_database):
                wanted["DB"] = "<database>"
        defaults |= {f"{side}_{field}": v for field, v in wanted.items() if f"{side}_{field}" not in columns}
    return defaults
