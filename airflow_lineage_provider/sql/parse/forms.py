"""What the words of a statement tell of its kind, before it is parsed."""

import re

from sqlglot.tokens import Token, TokenType

from airflow_lineage_provider.sql.dialects import Dialect, word_set
from airflow_lineage_provider.sql.parse.tokens import is_string, name_at, word

_NO_LINEAGE = word_set(
    "ANALYZE ANALYSE VACUUM GRANT REVOKE COMMENT SHOW DESCRIBE DESC EXPLAIN LOCK UNLOCK OPTIMIZE REFRESH "
    "MSCK REINDEX CLUSTER PRAGMA RESET UNSET RELEASE CHECKPOINT COLLECT UNCACHE DISCARD NOTIFY LEAVE BREAK "
    "ITERATE NULL CLOSE FETCH MOVE DEALLOCATE FLUSH DELIMITER BT ET QUIT GOTO SIGNAL RESIGNAL LISTEN "
    "ADD INSTALL LOAD ATTACH DETACH PUT GET LIST REMOVE SYSTEM REPAIR CHECK WAITFOR DBCC RESTORE UNDROP"
)
_MOVES_DATA = re.compile(
    r"^(LOAD|ATTACH|DETACH|REFRESH STREAMING) (TABLE|DATABASE|SCHEMA)\b|^(RESTORE|UNDROP|PUT|GET @|COPY FROM)"
    r"|^DROP (DATABASE|OWNED|SCHEMA .*CASCADE)|^ALTER (SCHEMA|DATABASE) .*\b(RENAME|SWAP)\b"
    r"|^CREATE (SUBSCRIPTION|DATABASE .*TEMPLATE)|^(CREATE|ALTER) (?!.*\b(GRANT|REVOKE|POLICY)\b).*"
    r"\b(CLONE|SELECT|INSERT INTO|MERGE INTO|COPY INTO|DELETE FROM|CALL|TRUNCATE|UPDATE .* SET)\b"
)
# These are parsed, or else taken to move no data, but the clause is lost.
_LOST_CLAUSES = re.compile(
    r"^CREATE .* AS EXECUTE\b|^SELECT .* INTO (OUT|DUMP)FILE\b|^ALTER (EXTERNAL )?TABLE .* "
    r"((REPLACE|MOVE) PARTITION|(SET|\)) LOCATION|EXECUTE ADD_FILES|REFRESH$)"
)


def created_name(tokens: list[Token]) -> int | None:
    """Where the name starts in CREATE TABLE or CREATE VIEW."""
    words = [word(token) for token in tokens[:24]]
    kind = next((index for index, each in enumerate(words) if each in ("TABLE", "VIEW")), None)
    if kind is None:
        return None
    start = kind + (4 if words[kind + 1 : kind + 3] == ["IF", "NOT"] else 1)
    return start if start < len(tokens) and not is_string(tokens[start]) else None


def makes_temporary(tokens: list[Token]) -> bool:
    return any(word(each) in ("TEMP", "TEMPORARY", "VOLATILE") for each in tokens[: created_name(tokens)])


def is_passed_over(tokens: list[Token]) -> bool:
    """Whether it is of a kind that has no lineage as a rule, such as GRANT or CREATE INDEX."""
    start, words = created_name(tokens), [*map(word, tokens[:24])]
    if words[0] in ("CREATE", "ALTER", "DROP"):
        return start is None or "ON" in words[:start]
    return words[0] in _NO_LINEAGE or words[:2] in (["UPDATE", "STATISTICS"], ["COPY", "FROM"])


def may_use_tables(tokens: list[Token], dialect: Dialect) -> bool:
    """Whether a statement uses tables or files that reading it will not show."""
    text = " ".join(map(word, tokens))
    if not is_passed_over(tokens):
        return bool(_LOST_CLAUSES.search(text))
    # Snowflake's DROP cascades by default.
    return bool(_MOVES_DATA.search(text)) or (dialect.uses_databases and text.startswith("DROP SCHEMA"))


def runs_later(tokens: list[Token]) -> bool:
    """Whether it only stores a query, as a view does, or takes the query's columns WITH NO DATA."""
    if word(tokens[0]) not in ("CREATE", "ALTER", "REPLACE"):
        return False
    head = [*map(word, tokens[: created_name(tokens) or 0])]
    return ("VIEW" in head and "MATERIALIZED" not in head) or [*map(word, tokens[-2:])] == ["NO", "DATA"]


def is_bare_call(tokens: list[Token]) -> bool:
    """PL/SQL calls a procedure by its name alone."""
    rest = tokens[len(name_at(tokens, 0)) :]
    is_name = tokens[0].token_type is TokenType.VAR and word(tokens[0]) not in _NO_LINEAGE
    return is_name and (not rest or word(rest[0]) == "(")
