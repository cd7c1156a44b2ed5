"""Cuts a script's tokens into statements, and takes them out of the control flow around them."""

from collections.abc import Iterator
from itertools import pairwise

from sqlglot.tokens import Token, TokenType

from airflow_lineage_provider.sql.dialects import Dialect, word_set
from airflow_lineage_provider.sql.limits import MAX_DEPTH, Deadline, TooLargeError
from airflow_lineage_provider.sql.parse.tokens import nesting, word

CONTROL = word_set(
    "BEGIN END IF ELSE ELSEIF ELSIF WHILE LOOP FOR FOREACH FORALL REPEAT UNTIL "
    "DO EXCEPTION WHEN CASE DECLARE GO"
)
_ROUTINES = ("PROCEDURE", "PROC", "FUNCTION", "TRIGGER", "TASK", "MACRO", "PACKAGE", "PIPE")
_OPENING = word_set("BEGIN ATOMIC THEN ELSE LOOP DO REPEAT")
_AFTER_BEGIN = word_set("TRAN TRANSACTION WORK ISOLATION READ DEFERRED IMMEDIATE EXCLUSIVE NAME NOT ATOMIC )")
_WRITES = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE"})
_OTHERS = word_set("CREATE DROP TRUNCATE ALTER USE EXEC EXECUTE CALL COMMIT ROLLBACK")
STARTS = _WRITES | _OTHERS | {"SELECT", "WITH"}
_TSQL_STARTS = _OTHERS | word_set(
    "BEGIN END IF ELSE WHILE DECLARE GO PRINT RETURN OPEN FETCH CLOSE DEALLOCATE THROW RAISERROR BULK GRANT"
)


def routine(tokens: list[Token]) -> str | None:
    """The kind of routine that the statement defines, if it defines one. Inside PL/SQL, it has no CREATE."""
    words = [word(token) for token in tokens[:9]]
    if words[0] not in ("CREATE", "ALTER", "REPLACE", "PROCEDURE", "FUNCTION"):
        return None
    kinds = (*_ROUTINES, "TABLE", "VIEW", "INDEX", "INTO", "SCHEMA", "SYNONYM", "STREAM")
    pairs = pairwise([*words, ""])
    kind = next((each for each, after in pairs if each in kinds and after != "FUNCTION"), None)
    return kind if kind in _ROUTINES else None


def routine_end(tokens: list[Token], start: int, dialect: Dialect) -> int | None:
    """Where the definition that starts here ends. None if a block of it is never closed."""
    blocks, depth, is_header = list[str](), 0, False
    before_declarations = ("IS", "AS") if dialect.is_plsql else () if dialect.name else ("IS",)
    for index in range(start, len(tokens)):
        depth, current, before = depth + nesting(tokens[index]), word(tokens[index]), word(tokens[index - 1])
        is_last = current == ";" and not (blocks or depth or dialect.is_tsql)
        if is_last or _ends_batch(tokens, index, dialect):
            return index
        if dialect.is_tsql or depth or (index > start and before == "."):
            continue
        after = word(tokens[index + 1]) if index + 1 < len(tokens) else ""
        declares = is_header and current in before_declarations
        may_open = (dialect.declares_blocks or not blocks) and blocks[-1:] != ["DECLARE"]
        if declares or (current == "DECLARE" and may_open):
            blocks.append("DECLARE")
        elif current == "BEGIN" and after not in (";", "TRAN", "TRANSACTION", "WORK"):
            blocks[len(blocks) - (blocks[-1:] == ["DECLARE"]) :] = [current]
        elif current == "CASE" and before != "END":
            blocks.append(current)
        elif current == "END" and after not in ("IF", "LOOP", "WHILE", "REPEAT", "FOR"):
            del blocks[-1:]
        is_header = current in _ROUTINES or (is_header and not declares and current != ";")
    return None if blocks else len(tokens)


def statements(tokens: list[Token], dialect: Dialect, deadline: Deadline) -> Iterator[list[Token]]:
    """The definition of a routine is one statement."""
    start = 0
    while start < len(tokens):
        if routine(tokens[start : start + 9]):
            end = routine_end(tokens, start, dialect) or len(tokens)
            yield tokens[start:end]
        elif chunk := tokens[start : (end := _statement_end(tokens, start, dialect))]:
            if routine(chunk[1:] or chunk) and word(chunk[0]) == "DECLARE":
                chunk, end = chunk[:1], start
            is_plain = not dialect.is_tsql and word(chunk[0]) not in CONTROL
            yield from [chunk] if is_plain else _pieces(chunk, dialect.is_tsql, deadline)
        start = end + 1


def _statement_end(tokens: list[Token], start: int, dialect: Dialect) -> int:
    depth = 0
    for index in range(start, len(tokens)):
        if tokens[index].token_type is TokenType.SEMICOLON or _ends_batch(tokens, index, dialect):
            return index
        if (depth := depth + nesting(tokens[index])) > MAX_DEPTH:
            raise TooLargeError(f"the SQL is nested more than {MAX_DEPTH} deep")
    return len(tokens)


def _ends_batch(tokens: list[Token], index: int, dialect: Dialect) -> bool:
    """A slash in Oracle's scripts, or GO in SQL Server's, on a line of its own."""
    if not (dialect.is_plsql or dialect.is_tsql) or word(tokens[index]) != ("GO" if dialect.is_tsql else "/"):
        return False
    return sum(each.line == tokens[index].line for each in tokens[max(index - 1, 0) : index + 2]) == 1


def _pieces(tokens: list[Token], is_tsql: bool, deadline: Deadline) -> Iterator[list[Token]]:
    """Control flow is followed by a statement with no semicolon between. In T-SQL, so is any statement."""
    start = depth = cases = 0
    seen: list[str] = []
    for index, token in enumerate(tokens):
        deadline.check()
        depth += nesting(token)
        current = word(token)
        if depth or (index and tokens[index - 1].token_type in (TokenType.DOT, TokenType.PARAMETER)):
            continue
        if cases:
            cases += (current == "CASE") - (current == "END")
            continue
        ends = _ends_control if seen and seen[0] in CONTROL else _ends_tsql if is_tsql else _ends_query
        if seen and (ends(current, seen) or (not is_tsql and _has_opened(current, seen))):
            yield tokens[start:index]
            start, seen = index, []
        # At the start of a statement, CASE is control flow and not a value.
        cases = int(current == "CASE" and seen not in ([], ["END"]))
        seen.append(current)
    yield tokens[start:]


def _has_opened(current: str, seen: list[str]) -> bool:
    is_block = seen[0] in CONTROL and seen[0] != "END" and seen != ["DO"]
    return is_block and seen[-1] in _OPENING and current not in _AFTER_BEGIN


def _ends_control(current: str, seen: list[str]) -> bool:
    if current == "WITH" and seen[0] == "DECLARE":  # an option of a cursor, or a part of a type
        return seen[-1] in ("FOR", "IS") or (len(seen) > 1 and seen[1] == "@")
    return current in ("BEGIN", "DECLARE", "GO", "FETCH") or current in STARTS


def _ends_query(current: str, seen: list[str]) -> bool:
    """The query of `FOR row IN SELECT ... LOOP`."""
    return current == "LOOP" and seen[0] in ("SELECT", "WITH", "EXECUTE")


def _ends_tsql(current: str, seen: list[str]) -> bool:
    if current not in STARTS and current not in _TSQL_STARTS and current != "SET":
        return False
    verb = next((each for each in seen if each in STARTS and each != "WITH"), None)
    if current in _WRITES:
        is_part = seen[-1] in ("THEN", "ON", "FOR", "BULK") and seen[0] != "SET"
        return not is_part and (verb is not None or seen[0] != "WITH")
    if current == "SELECT":
        is_write = verb == "INSERT" or (verb == "CREATE" and "AS" in seen)
        is_awaited = (seen[0] == "WITH" and not verb) or (is_write and {"SELECT", "VALUES"}.isdisjoint(seen))
        return not is_awaited and seen[-1] not in ("UNION", "ALL", "EXCEPT", "INTERSECT")
    if current == "SET":
        return verb not in ("MERGE", "ALTER") and (verb != "UPDATE" or "SET" in seen)
    if current == "FETCH":
        return seen[-1] not in ("ROW", "ROWS")
    if current == "IF":
        return seen[-1] not in ("TABLE", "VIEW", "INDEX", "COLUMN", "PROCEDURE", "SCHEMA")
    if current in ("ALTER", "DROP") and (seen[-1] == "OR" or (verb == "ALTER" and len(seen) < 8)):
        return False
    return current in _TSQL_STARTS
