"""Finds what files of SQL define, by name. Nothing is parsed until it is used."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from re import Match
from typing import Literal, NamedTuple

from more_itertools import map_reduce

from airflow_lineage_provider.files.text import open_text

log = logging.getLogger(__name__)

Kind = Literal["routine", "package", "view", "alias"]
"""A view is one that is refreshed. An alias is a partition, a synonym or a stream."""


class Definition(NamedTuple):
    kind: Kind
    name: tuple[str, ...]
    """Its parts as they are written, in lower case."""
    sql: str
    """Empty where a statement drops, renames or alters what was defined."""
    source: str = ""
    """Its file, or its folder of migrations. In one source, a later definition replaces an earlier one."""
    table: str = ""
    """The table that an alias stands for."""
    has_any_schema: bool = False
    """Whether a template gives its schema."""


FindDefinitions = Callable[[str], Sequence[Definition]]
"""Those whose names end with this part, which is in lower case."""

_PART = r'(?:"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\]|(?:\{\{[^{}]*\}\}|\$\{\w+\}|[\w$#@-])+)'
_NAME = rf"(?>{_PART}(?:\.{_PART})*)"
_NEW = rf"\s+(?:IF\s+NOT\s+EXISTS\s+)?({_NAME})"
_CREATE = (
    r"(?:CREATE(?:\s+OR\s+(?:REPLACE|ALTER))?|REPLACE)\s+"
    r"(?:(?:DEFINER\s*=\s*\S+|TEMP\w*|SECURE|\w*EDITIONABLE|PUBLIC|UNLOGGED|TRANSIENT|FOREIGN)\s+)*"
)
_HEADS: list[tuple[Kind, str]] = [
    ("routine", rf"{_CREATE}(?:(?:TABLE\s+)?FUNCTION|PROC(?:EDURE)?|MACRO|TASK){_NEW}"),
    ("routine", rf"ALTER\s+(?:FUNCTION|PROC(?:EDURE)?){_NEW}(?=[\s(]*@|\s+AS\b|[\s()]*RETURNS\b)"),
    ("package", rf"{_CREATE}PACKAGE(?:\s+BODY)?{_NEW}"),
    ("view", rf"{_CREATE}(?:MATERIALIZED\s+VIEW|DYNAMIC\s+TABLE){_NEW}"),
    ("alias", rf"{_CREATE}(?:TABLE|SYNONYM){_NEW}\s+(?:PARTITION\s+OF|FOR)\s+(?P<of>{_NAME})"),
    ("alias", rf"{_CREATE}STREAM{_NEW}[^;]{{0,200}}?\sON\s+(?:\w+\s+)?(?:TABLE|VIEW)\s+(?P<of>{_NAME})"),
    ("alias", rf"ALTER\s+TABLE\s+(?:ONLY\s+)?(?P<of>{_NAME})\s+ATTACH\s+PARTITION{_NEW}"),
]
_ENDS: list[tuple[Kind, str]] = [
    ("routine", rf"DROP\s+(?:FUNCTION|PROC(?:EDURE)?)\s+(?:IF\s+EXISTS\s+)?({_NAME})"),
    ("routine", rf"ALTER\s+(?:FUNCTION|PROCEDURE)\s+({_NAME})[^;]{{0,500}}?\s(RENAME|SET\s+search_path)\b"),
    ("view", rf"DROP\s+MATERIALIZED\s+VIEW\s+(?:IF\s+EXISTS\s+)?({_NAME})"),
    ("alias", rf"ALTER\s+TABLE\s+{_NAME}\s+DETACH\s+PARTITION\s+({_NAME})"),
]
_MARKS = re.compile(
    r"(?=[-/'$;CRABD])(?:--.*|/\*(?s:.*?)(?:\*/|\Z)|'[^'\n]*'|;"
    r"|(?<![\w$])(?P<quote>\$\w*\$)(?s:.*?)(?:(?P=quote)|\Z)"
    r"|\b(?:(?P<verb>CREATE|REPLACE|ALTER|DROP)|(?P<block>BEGIN))\b)",
    re.IGNORECASE,
)
_DELIMITER = re.compile(r"^DELIMITER +(\S{1,8}) *\r?$", re.IGNORECASE | re.MULTILINE)
_MIGRATION = re.compile(r"[Vv]?\d")
_UNDOING = re.compile(r"^-- *(?:\+(?:goose|migrate) |migrate:)down\b", re.IGNORECASE | re.MULTILINE)


def _first(patterns: Sequence[tuple[Kind, str]], sql: str, at: int) -> tuple[Kind | None, Match[str] | None]:
    """These take long to compile, and most tasks need none."""
    found = ((kind, re.compile(pattern, re.IGNORECASE).match(sql, at)) for kind, pattern in patterns)
    return next((each for each in found if each[1]), (None, None))


def name_parts(name: str) -> tuple[str, ...]:
    """Without the first parts, where a template gives them."""
    return tuple(part.strip('"`[]').lower() for part in re.sub(r".*\}\w*\.", "", name).split("."))


def with_semicolons(sql: str) -> str:
    """In place of each end of a statement that MySQL's DELIMITER has set."""
    for delimiter in list(dict.fromkeys(_DELIMITER.findall(sql)))[:4]:
        sql = re.sub(rf"(?m){re.escape(delimiter)} *\r?$", ";", sql)
    return sql


def definitions_in(sql: str, source: str = "") -> Iterator[Definition]:
    """Only its dialect tells where a block ends, so the text of one goes on to the next routine."""
    sql, found, start, done = with_semicolons(sql), None, 0, 0
    is_short = has_block = False
    for mark in _MARKS.finditer(sql):
        heads = _HEADS if mark["verb"] and mark.start() >= done else ()
        kind, head = _first(heads, sql, mark.start())
        if found and (kind in ("routine", "package") or (is_short and (kind or mark[0] == ";"))):
            yield found._replace(sql=sql[start : mark.start()])
            found = None
        if kind and head:
            table, done = head.groupdict().get("of", ""), head.end()
            written = head[2 if head.re.groupindex.get("of") == 1 else 1]
            own = Definition(kind, name_parts(written), head[0], source, table, "}" in written)
            if kind == "alias":
                yield own
            elif not found:
                found, start = own, mark.start()
                is_short, has_block = kind == "view", False
        gone, end = _first(_ENDS if heads and not kind and not found else (), sql, mark.start())
        if gone and end:
            yield Definition(gone, name_parts(end[1]), "", source)
        has_block |= bool(mark["block"])
        is_short |= bool(mark["quote"]) and not has_block
    if found:
        yield found._replace(sql=sql[start:])


def read_definitions(paths: Iterable[Path]) -> dict[str, list[Definition]]:
    """Those of these files, and of the `.sql` files in these folders, by the last parts of their names."""
    listed = (file for path in paths for file in (path.rglob("*.[sS][qQ][lL]") if path.is_dir() else [path]))
    files = {file for file in listed if file.is_file() and not file.stem.endswith(".down")}
    in_order = sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))
    found = [each for file in in_order for each in _of_file(file)]
    last = {(each.kind, each.name, each.source): each.sql for each in found}
    kept = (each for each in found if each.sql and last[each.kind, each.name, each.source])
    return dict(map_reduce(kept, lambda each: each.name[-1]))


def _of_file(file: Path) -> Iterator[Definition]:
    try:
        with file.open("rb") as stream:
            sql = _UNDOING.split(open_text(stream).read())[0]
    except (OSError, UnicodeError) as error:
        log.warning("The definitions in %s cannot be read: %s", file, error)
    else:
        yield from definitions_in(sql, str(file.parent if _MIGRATION.match(file.name) else file))
