"""Statements that set a session's state: its transaction, and its default database and schema.

Each function returns whether the statement is one of its own. `words` are its first few.
"""

from itertools import dropwhile

from sqlglot.tokens import Token, TokenType

from airflow_lineage_provider.sql.parse.tokens import bracketed, is_string, items_in, name_at, text_of, word
from airflow_lineage_provider.sql.resolve.names import Names
from airflow_lineage_provider.sql.result import UNKNOWN
from airflow_lineage_provider.sql.session import Session
from airflow_lineage_provider.sql.statements.variables import folded


def transaction(words: list[str], tokens: list[Token], sql: str, session: Session) -> bool:
    head, names = words[0], session.names
    ends = head in ("COMMIT", "ROLLBACK", "ABORT") or (head == "END" and not session.body.is_procedural)
    if ends and "TO" not in words and names.lasting_path is not None:
        names.search_path, names.lasting_path = names.lasting_path, None
    # A bare BEGIN before a statement opens a block. Before a semicolon, it opens a transaction.
    is_bare = len(tokens) == 1 and sql[tokens[0].end + 1 :][:80].lstrip().startswith(";")
    is_named = "TRANSACTION" in tokens[0].text.upper() or bool({"TRAN", "TRANSACTION", "WORK"} & set(words))
    if head == "START" or (head == "BEGIN" and (is_bare or is_named or "ISOLATION" in words)):
        session.savepoints = {"": (session.tables.saved(), names.search_path)}
    elif head in ("SAVEPOINT", "SAVE"):
        session.savepoints[tokens[-1].text.lower()] = session.tables.saved(), names.search_path
    elif head == "COMMIT" or (head == "END" and is_bare and not session.body.is_procedural):
        session.savepoints = {}
        while session.dropped_on_commit:
            session.tables.drop(session.dropped_on_commit.pop())
    elif head in ("ROLLBACK", "ABORT"):
        name = tokens[-1].text.lower()
        saved = session.savepoints.get(name if "TO" in words or name in session.savepoints else "")
        # Inside control flow, it is what happens when something goes wrong.
        if saved is not None and not session.body.is_procedural:
            session.tables.restore(saved[0])
            names.search_path = saved[1] if session.dialect.is_postgres else names.search_path
    else:
        return False
    return True


def defaults(words: list[str], tokens: list[Token], sql: str, session: Session) -> bool:
    names = session.names
    if words[0] in ("USE", "DATABASE") or words[:2] == ["SET", "CATALOG"]:
        kind = words[1] if len(tokens) > 2 and word(tokens[2]) not in (".", "(", "-") else ""
        if kind in ("", "DATABASE", "SCHEMA", "CATALOG"):
            names.use(kind, _named(tokens[2 if kind else 1 :], sql, session))
    elif words[0] == "SET" and "SEARCH_PATH" in words:
        _search(tokens[words.index("SEARCH_PATH") + 2 :], names, is_local="LOCAL" in words)
    elif given := _configured_path(tokens):
        path = Token(TokenType.STRING, folded(given[1], session))
        _search([path], names, is_local=word(given[2][0]) == "TRUE")
    elif words[0] in ("RESET", "DISCARD") and words[1:] in (["SEARCH_PATH"], ["ALL"]):
        names.search_path, names.lasting_path = names.first_path, None
    elif names.dialect.uses_databases and (made := _made_current(tokens)):
        names.use(word(tokens[made - 1]), _named(tokens[made:], sql, session))
    elif (
        words[0] == "SET"
        and (setting := tokens[-3:][0].text.lstrip("@").lower()) in ("dataset_id", "dataset_project_id")
        and "@@" in sql[tokens[0].end : tokens[-1].start]
    ):
        value = UNKNOWN if word(tokens[-1]) else tokens[-1].text
        names.use("SCHEMA" if setting == "dataset_id" else "DATABASE", [value])
    elif words[:2] == ["SET", "SCHEMA"] or words == ["ALTER", "SESSION", "SET", "CURRENT_SCHEMA"]:
        names.search_path = _named(tokens[2 if words[0] == "SET" else 5 :] or tokens[-1:], sql, session)[-1:]
    else:
        return False
    return True


def _configured_path(tokens: list[Token]) -> list[list[Token]]:
    """The arguments of `SELECT set_config('search_path', ...)`."""
    words = [*map(word, tokens[:4])]
    given = items_in(tokens, words.index("SET_CONFIG") + 1) if "SET_CONFIG" in words else []
    return given if given and given[0][0].text == "search_path" and "FROM" not in map(word, tokens) else []


def _search(schemas: list[Token], names: Names, *, is_local: bool) -> None:
    before = names.search_path if names.lasting_path is None else names.lasting_path
    names.search(schemas)
    names.search_path = names.first_path if word(schemas[0]) == "DEFAULT" else names.search_path
    names.lasting_path = before if is_local else None


def _named(tokens: list[Token], sql: str, session: Session) -> list[str]:
    """The name that these tokens start with. A string or a variable may give it."""
    tokens = tokens[word(tokens[0]) == "=" :]
    if is_string(tokens[0]) and not session.dialect.folds_quoted:
        return [tokens[0].text]
    if word(tokens[0]) == "IDENTIFIER" or is_string(tokens[0]):
        return session.names.parsed(folded(bracketed(tokens, 1) if tokens[1:] else tokens, session))
    return session.names.parsed(text_of(name_at(tokens, 0), sql))


def _made_current(tokens: list[Token]) -> int | None:
    """Where the name starts in CREATE SCHEMA or CREATE DATABASE. Snowflake then uses the new one."""
    words = [word(token) for token in tokens[:6]]
    rest = list(dropwhile(("CREATE", "OR", "REPLACE", "TRANSIENT").__contains__, words))
    is_one = words[0] == "CREATE" and rest[1:] and rest[0] in ("SCHEMA", "DATABASE")
    is_new = is_one and rest[1] not in ("IF", "ROLE") and "CLONE" not in map(word, tokens)
    return len(words) - len(rest) + 1 if is_new else None
