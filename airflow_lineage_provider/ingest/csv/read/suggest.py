"""Finds the sheets to load, and suggests the options that a team's own layout needs."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from more_itertools import always_iterable

from airflow_lineage_provider.ingest.csv.options import LoadOptions
from airflow_lineage_provider.ingest.csv.read.cells import holds_credential
from airflow_lineage_provider.ingest.csv.read.header import NAMING, SIDES, Header, Layout, Sheet
from airflow_lineage_provider.ingest.csv.read.records import MAX_TITLE_ROWS, LayoutError, Record
from airflow_lineage_provider.ingest.result import IngestResult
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
    CONN="connection conn",
    BUCKET="bucket",
    KEY="path file",
)
_OTHERS = _meanings(
    DESCRIPTION="description rule rules logic transformation transform comment comments note notes",
    EXPRESSION="sql query",
    PROCESS="process job pipeline",
    OWNER="owner steward team",
)
_BLANKS = {
    f"{side}_{field}": v for side in SIDES for field, v in (("DB", "<database>"), ("SCHEMA", "<schema>"))
}
_MAX_SHOWN = 30
_SUCH_AS = f"in its first {MAX_TITLE_ROWS} rows, such as SOURCE_TYPE,SOURCE_CONN,SOURCE_DB"


class _Guess(NamedTuple):
    columns: set[str]
    """Those that the row has once it is renamed."""
    titles: list[str]
    rename: dict[str, str]

    def has(self, side: str) -> bool:
        return any(f"{side}_{field}" in self.columns for field in NAMING)


def with_headers(sheets: list[Sheet], layout: Layout, result: IngestResult) -> dict[Header, Iterable[Record]]:
    """The sheets to load. One whose header is not known is never left out in silence."""
    found = {sheet.header: sheet.records for sheet in sheets if sheet.header}
    result.sheets = [sheet.title for sheet in sheets if sheet.header and len(found) > 1]
    if result.sheets and not layout.sheets:
        titles = " and ".join(map(repr, result.sheets[:2]))
        raise LayoutError(f"its sheets {titles} both hold mappings. Choose one with --sheet, or several")
    for sheet in sheets:
        if not sheet.header and (not found or _is_wanted(sheet, layout)):
            fault = f"{f'the sheet {sheet.title!r}' if found else 'it'} has no header {_SUCH_AS}"
            if layout.sheets or not found:
                raise LayoutError(fault)
            result.warn(None, None, f"Not loaded: {fault}. Name it with --sheet.")
    for header in found:
        result.warnings += header.warnings()
        result.errors += header.errors(list(found))
    return found


def _is_wanted(sheet: Sheet, layout: Layout) -> bool:
    return layout.names(sheet.title) or all(map(_best_guess([sheet], layout).has, SIDES))


def suggestion(
    sheets: Sequence[Sheet],
    options: LoadOptions,
    connections: Sequence[Connection],
    arguments: Mapping[str, Any],
    faults: Callable[[LoadOptions], set[str]],
) -> str:
    """The user's command, whose `arguments` are given, with the options that load the file.

    `faults` reads the file, and names the columns that have errors. Only a command that it has passed is
    printed. Where the user must still tell or mend something, the options are printed alone.
    """
    layout = options.layout()
    chosen = [sheet for sheet in sheets if sheet.header or _is_wanted(sheet, layout)]
    guesses = [_best_guess([sheet], layout) for sheet in chosen] or [_best_guess(sheets, layout)]
    titles = list(dict.fromkeys(title for guess in guesses for title in guess.titles))
    rename = {title: column for guess in guesses for title, column in guess.rename.items()}
    for side in SIDES:
        if not all(guess.has(side) or f"{side}_TABLE" in layout.defaults for guess in guesses):
            rename[f"<header of the {side.lower()} table>"] = f"{side}_TABLE"
    default = _defaults(set.intersection(*(guess.columns for guess in guesses)), layout, connections)
    added = [each.title for each in chosen] if len(chosen) > 1 and not layout.sheets else []

    def merged() -> dict[str, Any]:
        own = {"rename": {**options.rename, **rename}, "default": {**options.default, **default}}
        return own | {"sheet": added or layout.sheets}

    bad = faults(replace(options, **merged()))
    if wrong := [title for title, column in rename.items() if column in bad & {*_OTHERS.values()}]:
        rename = {title: column for title, column in rename.items() if title not in wrong}
        bad = faults(replace(options, **merged()))
    default |= {c: v for c, v in _BLANKS.items() if c in bad and c not in layout.defaults}

    if not (titles and (rename or default or added)):
        return ""
    command = shlex.join(["airflow-lineage", "load", *_words({**arguments, **merged()})])
    listed = ", ".join(repr(redact(title)[:50]) for title in titles[:_MAX_SHOWN])
    opening = f" If the header is {listed}," if rename or default else " To load them all,"
    # A secret cannot be printed, standard input is used up, and no flag gives a load to a DAG.
    is_repeatable = not (options.dag_id or str(arguments["csv"]).startswith("-") or holds_credential(command))
    if not bad and is_repeatable and command.isprintable():
        return f"{opening} run this:  {command}"
    flags = redact(shlex.join(_words({"sheet": added, "rename": rename, "default": default})))
    fill = ", with each <...> filled in" if "<" in flags else ""
    return f"{opening} add these options{fill} (sheet=, rename= and default= in a DAG):  {flags}"


def _words(arguments: Mapping[str, Any]) -> Iterator[str]:
    for name, value in arguments.items():
        flag = [] if name == "csv" else [f"--{name.replace('_', '-')}"]
        values = [f"{k}={v or ''}" for k, v in value.items()] if isinstance(value, Mapping) else value
        for each in always_iterable(values):
            if isinstance(each, bool):
                yield from flag * each
            else:
                words = [*flag, str(each)]
                yield from ["=".join(words)] if words[-1].startswith("-") else words


def _best_guess(sheets: Sequence[Sheet], layout: Layout) -> _Guess:
    guesses = (_guess(row, layout) for sheet in sheets for row in sheet.opening if sum(map(bool, row)) > 1)
    return max(guesses, key=lambda each: (len(each.columns), len(each.titles)), default=_Guess(set(), [], {}))


def _guess(row: Sequence[str], layout: Layout) -> _Guess:
    titles = [" ".join(cell[:100].split()) for cell in row if cell.strip()]
    columns, rename = {column for title in titles if (column := layout.column(title))}, {}
    meanings = {title: _meaning(title) for title in titles if layout.is_unknown(title)}
    for title, column in sorted(meanings.items(), key=lambda each: each[1] in SIDES):
        if column in SIDES:
            # Across from a column, a bare "Source" holds table.column.
            is_across = f"{column}_COLUMN" not in columns and any(c.endswith("_COLUMN") for c in columns)
            column += "_COLUMN" if is_across else "_TABLE"
        if column and column not in columns and column not in layout.defaults:
            rename[title] = column
            columns.add(column)
    return _Guess(columns, titles, rename)


def _meaning(title: str) -> str:
    """A column, a side alone, or nothing."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", title)]
    sides = [_SIDES[word] for word in words if word in _SIDES]
    last = next((word for word in reversed(words) if word not in _SIDES and word != "name"), "")
    if len(sides) != 1:
        return _OTHERS.get(last, "")
    return f"{sides[0]}_{_FIELDS[last]}" if last in _FIELDS else "" if last else sides[0]


def _defaults(columns: set[str], layout: Layout, connections: Sequence[Connection]) -> dict[str, str]:
    with_tables = [each.name for each in connections if each.namespace and each.type != "s3"]
    defaults, given = dict[str, str](), columns | set(layout.defaults)
    for side in SIDES:
        wanted = {"TYPE": "Table", "CONN": with_tables[0] if len(with_tables) == 1 else "<connection>"}
        if f"{side}_KEY" in columns and f"{side}_TABLE" not in columns:
            wanted = {"TYPE": "S3 Object", "CONN": "s3://" if f"{side}_BUCKET" in given else "s3://<bucket>"}
        elif len(with_tables) != 1 and f"{side}_CONN" not in given:
            wanted["DB"] = "<database>"
        defaults |= {f"{side}_{field}": v for field, v in wanted.items() if f"{side}_{field}" not in given}
    return defaults
