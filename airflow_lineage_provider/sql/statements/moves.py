"""Statements that load, refresh or rename tables, in forms for which sqlglot has no tree."""

import re
from collections.abc import Iterable
from itertools import dropwhile

from sqlglot.tokens import Token

from airflow_lineage_provider.sql.definitions import Definition, definitions_in
from airflow_lineage_provider.sql.dialects import word_set
from airflow_lineage_provider.sql.parse.clients import prepared
from airflow_lineage_provider.sql.parse.forms import created_name, makes_temporary
from airflow_lineage_provider.sql.parse.parser import parse, tokenized
from airflow_lineage_provider.sql.parse.tokens import items_in, name_at, text_of, word
from airflow_lineage_provider.sql.placeholders import is_nameless
from airflow_lineage_provider.sql.resolve.relations import Relation
from airflow_lineage_provider.sql.resolve.sources import NOTHING, gap
from airflow_lineage_provider.sql.result import Table
from airflow_lineage_provider.sql.session import Session
from airflow_lineage_provider.sql.statements.alters import extend, rename, rename_column, swap
from airflow_lineage_provider.sql.statements.calls import Calls
from airflow_lineage_provider.sql.statements.definitions import Statements
from airflow_lineage_provider.sql.statements.placing import by_name
from airflow_lineage_provider.sql.tables import is_temporary

_MOVING_DATA = word_set("RENAME SWAP EXCHANGE SWITCH ATTACH FROM SELECT")
_CHANGING_COLUMNS = word_set("ADD DROP CHANGE MODIFY REPLACE")
_NOT_COLUMNS = word_set("PARTITION CONSTRAINT INDEX KEY POLICY")
_BEFORE_LOCATIONS = word_set("LOCATION URIS PATH EXTERNAL_LOCATION")
_VIEW = r"((?:\"[^\"]*\"|[^\s\"])+)"
_REFRESHES = (
    rf"(?:REFRESH\s+MATERIALIZED|SYSTEM\s+REFRESH)\s+VIEW\s+(?:CONCURRENTLY\s+)?{_VIEW}",
    rf"ALTER\s+(?:MATERIALIZED\s+VIEW|DYNAMIC\s+TABLE)\s+(?:IF\s+EXISTS\s+)?{_VIEW}\s+(?:REFRESH|REBUILD)$",
    r"(?:\w+\s+)?(?:BQ\.REFRESH_MATERIALIZED_VIEW|DBMS_MVIEW\.REFRESH)\s*\((?:\s*list\s*=>)?\s*['\"](.+?)['\"]",
)


class Moves:
    def __init__(self, sql: str, session: Session, statements: Statements, calls: Calls) -> None:
        self._sql, self._session, self._statements, self._calls = sql, session, statements, calls
        self._tables = session.tables

    def run(self, tokens: list[Token], words: list[str]) -> bool:
        """Returns whether the statement is one of these. `words` are its first few."""
        # The start of a statement that may refresh a view or give a table another name.
        text = "" if words[0] in ("SELECT", "WITH", "INSERT") else text_of(tokens[:40], self._sql)
        if words[:2] in (["LOAD", "DATA"], ["LOAD", "XML"], ["BULK", "INSERT"]):
            self._load(tokens)
        elif words[0] == "RENAME":
            start = 1 + (words[1] in ("TABLE", "OBJECT", "VIEW"))
            while start < len(tokens) and word(tokens[start - 1]) != "ON":
                old = name_at(tokens, start)
                new = name_at(tokens, start + len(old) + 1)
                rename(self._session, self.parts(old), self.parts(new))
                start += len(old) + len(new) + 2
        elif words[:2] == ["EXCHANGE", "TABLES"]:
            swap(self._tables, self._table(tokens, 2), self._table(tokens, 3 + len(name_at(tokens, 2))))
        elif found := next((m for each in _REFRESHES if (m := re.match(each, text, re.IGNORECASE))), None):
            for name in found[1].split(","):
                self._refresh(self._session.names.parsed(name), has_rows=word(tokens[-2]) != "NO")
        elif alias := next((each for each in definitions_in(text) if each.table), None):
            self._alias(alias, tokens)
        elif "SP_RENAME" in words:
            old_name, new_name, *kind = (token.text for token in tokens if not word(token))
            if [each.upper() for each in kind] in ([], ["OBJECT"]):
                rename(self._session, self._session.names.parsed(old_name), [new_name])
            elif kind[0].upper() == "COLUMN":
                *table, column = self._session.names.parsed(old_name)
                rename_column(self._tables, self._session.table(table), column, new_name)
        else:
            return False
        return True

    def alter(self, tokens: list[Token]) -> bool:
        """An ALTER that was not parsed. Returns whether it is sure to move no data."""
        words, start = set(map(word, tokens)), created_name(tokens)
        if start and words & _CHANGING_COLUMNS and ("COLUMN" in words or not words & _NOT_COLUMNS):
            self._tables.columns[self._table(tokens, start + (word(tokens[start]) == "IF") * 2).name] = ()
        is_of_no_column = words & (_NOT_COLUMNS - {"PARTITION"})
        return not words & (_MOVING_DATA - {"RENAME"} if is_of_no_column else _MOVING_DATA)

    def attach_files(self, tokens: list[Token]) -> None:
        """The files behind a table that a CREATE with no query declares."""
        rest = dropwhile(lambda token: word(token) not in _BEFORE_LOCATIONS, tokens)
        files = [self._session.read_file(each) for each in _uris(rest)]
        if not files or not (start := created_name(tokens)):
            return
        start += 3 * (word(tokens[start]) == "IF")
        self._tables.note(table := self._table(tokens, start), "fills", "")
        if is_temporary(table):
            is_plain = len(files) == 1 and not table.columns
            self._tables.create(table, files[0] if is_plain else Relation.opaque(NOTHING))

    def attach_parents(self, tokens: list[Token]) -> None:
        """Those of INHERITS. The tree lacks them if some option could not be parsed."""
        words = [*map(word, tokens)]
        if "INHERITS" in words and not makes_temporary(tokens):
            for name in items_in(tokens, words.index("INHERITS") + 1):
                extend(self._tables, self._table(name, 0))

    def parts(self, name: list[Token]) -> list[str]:
        return self._session.names.parsed(text_of(name, self._sql))

    def _refresh(self, parts: list[str], *, has_rows: bool) -> None:
        session = self._session
        view, found = session.table(parts), session.names.defined("view", parts)
        if self._tables.is_made(view):
            self._calls.in_views([view.name] if has_rows else [])
            return
        self._tables.empty(view)
        session.definitions.update(dict.fromkeys(found))
        texts = set({each.source: each.sql.strip() for each in found}.values())
        sql = prepared(texts.pop(), session.dialect, has_binds=False) if len(texts) == 1 else ""
        if has_rows and not (sql and self._fill(view, sql)):
            problem = f"the definition of {view.name or 'a view'} is not known, or is not understood"
            session.miss(problem, "unknown-table", ("inputs",))
            self._tables.write(view, Relation(rows=gap("unknown-table", problem)))

    def _fill(self, view: Table, sql: str) -> bool:
        session = self._session
        with session.inside(f" of {view.name}", is_stored=True):
            self._calls.within(tokens := tokenized(sql, session))
            return self._statements.refresh(view, parse(tokens, sql, session))

    def _alias(self, alias: Definition, tokens: list[Token]) -> None:
        """A partition is a part of its table. A synonym or a stream shows one, as a view does."""
        session, words = self._session, [*map(word, tokens)]
        parts = session.names.parsed(alias.table)
        start = words.index(next(each for each in ("ATTACH", "SYNONYM", "STREAM", "TABLE") if each in words))
        start += {"IF": 4, "PARTITION": 2}.get(words[start + 1], 1)
        own = self.parts(name_at(tokens, start))
        if "PARTITION" not in words:
            self._tables.create(session.table(own, is_new=True), session.read(parts))
        elif "ATTACH" in words:
            table, content = session.table(parts), self._tables.content(session.table(own))
            self._tables.write(table, by_name(table, content))
        else:
            extend(self._tables, session.table(parts))
        if not any(map(is_nameless, own)):
            whole = session.table(parts, is_new=True).name.split(".")
            self._tables.aliases[session.table(own, is_new=True).name] = [*whole[: -len(parts)], *parts]

    def _load(self, tokens: list[Token]) -> None:
        words = [word(token) for token in tokens]
        start = min(index for index, each in enumerate(words) if each in ("INTO", "OVERWRITE", "INSERT"))
        while words[start] in ("INTO", "OVERWRITE", "INSERT", "TEMP", "TABLE"):
            start += 1
        for location in _uris(tokens) or [""]:
            self._session.read_file(location)
        table = self._session.table(self.parts(name_at(tokens, start)), temporary="TEMP" in words[:start])
        self._tables.write(table, Relation())

    def _table(self, tokens: list[Token], start: int) -> Table:
        return self._session.table(self.parts(name_at(tokens, start)))


def _uris(tokens: Iterable[Token]) -> list[str]:
    """The first run of URIs. A later one is some other option's, such as a schema's."""
    found: list[str] = []
    for token in tokens:
        if not word(token) and "://" in token.text:
            found.append(token.text)
        elif found and word(token) != ",":
            break
    return found
