"""The tables of a statement that could not be parsed, where the words around them leave no doubt."""

from collections.abc import Callable, Iterator

from sqlglot.tokens import Token, TokenType

from airflow_lineage_provider.sql.parse.forms import created_name, makes_temporary
from airflow_lineage_provider.sql.parse.tokens import name_at, word
from airflow_lineage_provider.sql.resolve.relations import Relation
from airflow_lineage_provider.sql.resolve.sources import Sources
from airflow_lineage_provider.sql.session import Session

Parts = Callable[[list[Token]], list[str]]

_NAMES = (TokenType.VAR, TokenType.IDENTIFIER)
_VERBS = ("INSERT", "MERGE", "CREATE", "UPDATE", "DELETE", "SELECT", "WITH")


def extract_tables(tokens: list[Token], session: Session, parts: Parts, why: Sources) -> None:
    words = [word(token) for token in tokens]
    if words[0] not in _VERBS:
        return
    # The names that may be those of CTEs.
    own = {
        tokens[index - 1].text.lower()
        for index in range(1, len(tokens) - 1)
        if words[index - 2 : index - 1] in (["WITH"], [","], ["RECURSIVE"]) and words[index] in ("AS", "(")
    }
    for start in _sources(words):
        name = name_at(tokens, start)
        is_call = words[start + len(name) : start + len(name) + 1] == ["("]
        may_be_path = len(name) == 3 and session.dialect.has_paths and words[start - 1] == "JOIN"
        is_name = tokens[start].token_type in _NAMES and name[0].text.lower() not in own
        if is_name and not is_call and not may_be_path:
            session.read(parts(name))
    if words[0] == "CREATE" and (start := created_name(tokens) or 0):
        # Its later readers must not take a temporary table for a stored one.
        temporary = makes_temporary(tokens)
        table = session.table(parts(name_at(tokens, start)), is_new=True, temporary=temporary)
        session.tables.create(table, Relation.opaque(why))
    elif words[0] in ("INSERT", "MERGE") and words[1] in ("INTO", "OVERWRITE"):
        start = 2 + (words[2] in ("INTO", "TABLE"))
        if tokens[start].token_type in _NAMES and words[start] not in ("DIRECTORY", "LOCAL", "FUNCTION"):
            session.tables.write(session.table(parts(name_at(tokens, start))), Relation(rows=why))


def _sources(words: list[str]) -> Iterator[int]:
    """Where a name follows the FROM or the JOIN of a SELECT."""
    in_select = [False]
    for index, each in enumerate(words[:-1]):
        if each == "(":
            in_select.append(False)
        elif each == ")" and len(in_select) > 1:
            in_select.pop()
        elif each == "SELECT":
            in_select[-1] = True
        elif in_select[-1] and each in ("FROM", "JOIN") and words[index - 1] not in ("DISTINCT", "ARRAY"):
            yield index + 1
