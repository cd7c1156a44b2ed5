"""Statements that load or rename tables, in forms for which sqlglot has no tree."""

from sqlglot import exp
from sqlglot.tokens import Token

from airflow_lineage_provider.sql.dialects import word_set
from airflow_lineage_provider.sql.parse.parser import created_name, name_at
from airflow_lineage_provider.sql.parse.splitting import word
from airflow_lineage_provider.sql.resolve.relations import Relation
from airflow_lineage_provider.sql.result import Table
from airflow_lineage_provider.sql.session import Session, is_temporary
from airflow_lineage_provider.sql.statements.definitions import Statements

_MOVING_DATA = word_set("RENAME SWAP EXCHANGE SWITCH ATTACH FROM SELECT")
_CHANGING_COLUMNS = word_set("ADD DROP CHANGE MODIFY REPLACE")
_NOT_COLUMNS = word_set("PARTITION CONSTRAINT INDEX KEY POLICY")
_BEFORE_LOCATIONS = word_set("LOCATION URIS PATH EXTERNAL_LOCATION")


class Moves:
    def __init__(self, sql: str, session: Session, statements: Statements) -> None:
        self._sql, self._session, self._statements = sql, session, statements

    def run(self, tokens: list[Token], words: list[str]) -> bool:
        """Returns whether the statement is one of these. `words` are its first few."""
        if words[:2] in (["LOAD", "DATA"], ["BULK", "INSERT"]):
            self._load(tokens)
        elif words[0] == "RENAME":
            start = 1 + (words[1] in ("TABLE", "OBJECT", "VIEW"))
            while start < len(tokens) and word(tokens[start - 1]) != "ON":
                old = name_at(tokens, start)
                new = name_at(tokens, start + len(old) + 1)
                self._statements.rename(self.parts(old), self.parts(new))
                start += len(old) + len(new) + 2
        elif words[:2] == ["EXCHANGE", "TABLES"]:
            self._statements.swap(self._table(tokens, 2), self._table(tokens, 3 + len(name_at(tokens, 2))))
        elif "SP_RENAME" in words:
            old_name, new_name, *kind = (token.text for token in tokens if not word(token))
            if [each.upper() for each in kind] in ([], ["OBJECT"]):
                self._statements.rename(self._parsed(old_name), [new_name])
            elif kind[0].upper() == "COLUMN":
                *table, column = self._parsed(old_name)
                self._session.rename_column(self._session.table(table), column, new_name)
        else:
            return False
        return True

    def alter(self, tokens: list[Token]) -> bool:
        """An ALTER that was not parsed. Returns whether it is sure to move no data."""
        words, start = set(map(word, tokens)), created_name(tokens)
        if start and words & _CHANGING_COLUMNS and ("COLUMN" in words or not words & _NOT_COLUMNS):
            self._session.reshape(self._table(tokens, start + (word(tokens[start]) == "IF") * 2), ())
        return not words & _MOVING_DATA

    def attach_files(self, tokens: list[Token]) -> None:
        """The files behind a table that a CREATE with no query declares."""
        first = next(
            (index for index, token in enumerate(tokens) if word(token) in _BEFORE_LOCATIONS), len(tokens)
        )
        files = [self._session.read_file(each) for each in _uris(tokens[first:])]
        if not files or not (start := created_name(tokens)):
            return
        start += 3 * (word(tokens[start]) == "IF")
        self._session.note(table := self._table(tokens, start), "fills", "")
        if is_temporary(table):
            self._session.create(
                table, files[0] if len(files) == 1 and not table.columns else Relation.opaque(frozenset())
            )

    def parts(self, name: list[Token]) -> list[str]:
        return self._parsed(self._sql[name[0].start : name[-1].end + 1])

    def _load(self, tokens: list[Token]) -> None:
        words = [word(token) for token in tokens]
        start = min(index for index, each in enumerate(words) if each in ("INTO", "OVERWRITE", "INSERT"))
        while words[start] in ("INTO", "OVERWRITE", "INSERT", "TEMP", "TABLE"):
            start += 1
        for location in _uris(tokens) or [""]:
            self._session.read_file(location)
        table = self._session.table(self.parts(name_at(tokens, start)), temporary="TEMP" in words[:start])
        self._session.write(table, Relation())

    def _table(self, tokens: list[Token], start: int) -> Table:
        return self._session.table(self.parts(name_at(tokens, start)))

    def _parsed(self, name: str) -> list[str]:
        if self._session.dialect.takes_backticks:
            name = name.replace("`", '"')
        return self._session.names.parts(exp.to_table(name, dialect=self._session.dialect.syntax))


def _uris(tokens: list[Token]) -> list[str]:
    """The first run of URIs. A later one is some other option's, such as a schema's."""
    found: list[str] = []
    for token in tokens:
        if not word(token) and "://" in token.text:
            found.append(token.text)
        elif found and word(token) != ",":
            break
    return found
