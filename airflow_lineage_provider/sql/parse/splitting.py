"""Cuts a script's tokens into statements, and takes them out of the control flow around them."""

from collections.abc import Iterator

from sqlglot.tokens import Token, TokenType

from airflow_lineage_provider.sql.dialects import Dialect, word_set
from airflow_lineage_provider.sql.limits import MAX_DEPTH, Deadline, TooLargeError

CONTROL = word_set(
    "BEGIN END IF ELSE ELSEIF ELSIF WHILE LOOP FOR REPEAT UNTIL DO EXCEPTION WHEN CASE DECLARE GO"
)
_ROUTINES = ("PROCEDURE", "PROC", "FUNCTION", "TRIGGER", "TASK", "MACRO")
_WRITES = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE"})
_OTHERS = word_set("CREATE DROP TRUNCATE ALTER USE EXEC EXECUTE CALL COMMIT ROLLBACK")
_STARTS = _WRITES | _OTHERS | {"SELECT", "WITH"}
_TSQL_STARTS = _OTHERS | word_set(
    "BEGIN END IF ELSE WHILE DECLARE GO PRINT RETURN OPEN FETCH CLOSE DEALLOCATE THROW RAISERROR BULK GRANT"
)
_QUOTED = ("STRING", "IDENTIFIER")


def word(token: Token) -> str:
    """A token's first word in upper case. Quoted text has none."""
    return "" if token.token_type.name.endswith(_QUOTED) else token.text.upper().partition(" ")[0]


def routine(tokens: list[Token]) -> str | None:
    """The kind of routine that the statement defines, if it defines one."""
    words = [word(token) for token in tokens[:9]]
    if words[0] not in ("CREATE", "ALTER", "REPLACE"):
        return None
    kind = next((each for each in words if each in (*_ROUTINES, "TABLE", "VIEW", "INDEX", "INTO")), None)
    return kind if kind in _ROUTINES else None


def statements(tokens: list[Token], dialect: Dialect, deadline: Deadline) -> Iterator[list[Token]]:
    start, depth, is_tsql = 0, 0, dialect.is_tsql
    for index, token in enumerate([*tokens, None]):
        if token is None or token.token_type is TokenType.SEMICOLON or _is_lone_slash(tokens, index, dialect):
            if (chunk := tokens[start:index]) and not _is_whole_function(chunk, dialect):
                is_plain = not is_tsql and word(chunk[0]) not in CONTROL and not routine(chunk)
                yield from [chunk] if is_plain else _pieces(chunk, is_tsql, deadline)
            start, depth = index + 1, 0
        elif (depth := depth + nesting(token)) > MAX_DEPTH:
            raise TooLargeError(f"the SQL is nested more than {MAX_DEPTH} deep")


def _is_lone_slash(tokens: list[Token], index: int, dialect: Dialect) -> bool:
    """In Oracle's scripts, it ends a statement."""
    if not dialect.is_plsql or tokens[index].token_type is not TokenType.SLASH:
        return False
    return sum(each.line == tokens[index].line for each in tokens[max(index - 1, 0) : index + 2]) == 1


def _is_whole_function(tokens: list[Token], dialect: Dialect) -> bool:
    """The definition of a function or a trigger that ends at its first semicolon. It moves no data."""
    is_function = routine(tokens) in ("FUNCTION", "MACRO", "TRIGGER")
    return is_function and not dialect.is_tsql and not dialect.is_plsql and "BEGIN" not in map(word, tokens)


def nesting(token: Token) -> int:
    return (token.token_type is TokenType.L_PAREN) - (token.token_type is TokenType.R_PAREN)


def _pieces(tokens: list[Token], is_tsql: bool, deadline: Deadline) -> Iterator[list[Token]]:
    """Control flow is followed by a statement with no semicolon between. In T-SQL, so is any statement."""
    start = depth = cases = 0
    seen: list[str] = []
    is_control = True
    for index, token in enumerate(tokens):
        deadline.check()
        depth += nesting(token)
        current = word(token)
        if depth or (index and tokens[index - 1].token_type in (TokenType.DOT, TokenType.PARAMETER)):
            continue
        if is_tsql and (current == "CASE" or cases):
            cases += (current == "CASE") - (current == "END")
            continue
        ends = _ends_control if is_control else _ends_tsql if is_tsql else _ends_query
        if seen and ends(current, seen):
            yield tokens[start:index]
            start, seen = index, []
        if not seen:
            is_control = current in CONTROL or bool(routine(tokens[index : index + 9]))
        seen.append(current)
    yield tokens[start:]


def _ends_control(current: str, seen: list[str]) -> bool:
    if current in ("EXECUTE", "WITH") and seen[0] not in CONTROL and "AS" not in seen:
        return False  # an option of a procedure
    return current in ("BEGIN", "DECLARE", "GO", "FETCH") or (
        current in _STARTS and seen[-1] not in ("OR", "AFTER")
    )


def _ends_query(current: str, seen: list[str]) -> bool:
    """The query of `FOR row IN SELECT ... LOOP`."""
    return current == "LOOP" and seen[0] in ("SELECT", "WITH")


def _ends_tsql(current: str, seen: list[str]) -> bool:
    if current not in _STARTS and current not in _TSQL_STARTS and current != "SET":
        return False
    verb = next((each for each in seen if each in _STARTS and each != "WITH"), None)
    if current in _WRITES:
        return seen[-1] not in ("THEN", "ON", "FOR", "BULK") and (verb is not None or seen[0] != "WITH")
    if current == "SELECT":
        if seen[-1] in ("UNION", "ALL", "EXCEPT", "INTERSECT"):
            return False
        is_awaited = (seen[0] == "WITH" and verb is None) or (
            verb in ("INSERT", "CREATE")
            and not {"SELECT", "VALUES"} & set(seen)
            and (verb == "INSERT" or "AS" in seen)
        )
        return not is_awaited
    if current == "SET":
        return verb not in ("MERGE", "ALTER") and (verb != "UPDATE" or "SET" in seen)
    if current == "FETCH":
        return seen[-1] not in ("ROW", "ROWS")
    if current == "IF":
        return seen[-1] not in ("TABLE", "VIEW", "INDEX", "COLUMN", "PROCEDURE", "SCHEMA")
    if current in ("ALTER", "DROP") and (seen[-1] == "OR" or (verb == "ALTER" and len(seen) < 8)):
        return False
    return current in _TSQL_STARTS
