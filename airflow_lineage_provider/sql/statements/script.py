"""Runs a script's statements in their order, against a session instead of a database."""

from contextlib import suppress
from itertools import dropwhile

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.tokens import Token, TokenType

from airflow_lineage_provider.sql.dialects import word_set
from airflow_lineage_provider.sql.limits import TooLargeError
from airflow_lineage_provider.sql.parse.clients import prepared
from airflow_lineage_provider.sql.parse.fallback import extract_tables
from airflow_lineage_provider.sql.parse.parser import created_name, name_at, parse, tokenized
from airflow_lineage_provider.sql.parse.splitting import CONTROL, nesting, routine, statements, word
from airflow_lineage_provider.sql.resolve.relations import gap
from airflow_lineage_provider.sql.result import UNKNOWN
from airflow_lineage_provider.sql.session import Session
from airflow_lineage_provider.sql.statements import variables
from airflow_lineage_provider.sql.statements.definitions import Statements
from airflow_lineage_provider.sql.statements.moves import Moves

_NO_LINEAGE = word_set(
    "ANALYZE ANALYSE VACUUM GRANT REVOKE COMMENT SHOW DESCRIBE DESC EXPLAIN LOCK UNLOCK OPTIMIZE REFRESH "
    "MSCK REINDEX CLUSTER PRAGMA RESET UNSET RELEASE PRINT RAISE RAISERROR THROW ASSERT CHECKPOINT "
    "COLLECT UNCACHE DISCARD NOTIFY LEAVE BREAK CONTINUE ITERATE NULL OPEN CLOSE FETCH DEALLOCATE FLUSH "
    "DELIMITER RESTORE BT ET QUIT "
    "ADD INSTALL LOAD ATTACH DETACH PUT GET LIST REMOVE SYSTEM REPAIR CHECK EXIT WAITFOR DBCC UNDROP"
)
_BODIES = ("HEREDOC_STRING", "RAW_STRING")
_CALLS = ("CALL", "EXEC", "EXECUTE", "PERFORM", "PREPARE")


def run_script(sql: str, session: Session) -> None:
    sql = prepared(sql, session.dialect)
    try:
        tokens = tokenized(sql, session)
    except SqlglotError:
        session.warn(
            "sql-not-parsed", f"the SQL{session.of_file} has a quote or a comment that is not closed"
        )
        return
    if "{%" in sql and any(sql.startswith("{%", token.start) for token in tokens):
        session.warn(
            "dynamic-sql", "the SQL is a template whose statements are known only when it is rendered"
        )
        return
    script, remaining = _Script(sql, session), statements(tokens, session.dialect, session.deadline)
    for statement in remaining:
        session.deadline.check()
        kind = routine(statement)
        if not kind or (not session.strict and kind in ("PROCEDURE", "PROC", "TASK")):
            script.run(statement)
        elif session.dialect.is_tsql:  # its body is the rest of its batch
            next((each for each in remaining if word(each[0]) == "GO"), None)
        elif not (
            any(each.token_type.name.endswith("STRING") for each in statement[-4:]) or _bodies(statement)
        ):
            session.warn(
                "dynamic-sql", f"the definition of a {kind.lower()}, and what follows it, is not read"
            )
            return


class _Script:
    def __init__(self, sql: str, session: Session) -> None:
        self._sql, self._session, self._statements = sql, session, Statements(session)
        self._moves = Moves(sql, session, self._statements)
        self._is_declaring = False

    def run(self, tokens: list[Token]) -> None:
        try:
            if not self._run(tokens):
                self._give_up(tokens)
        except RecursionError:
            raise TooLargeError("the SQL is nested too deeply") from None
        except (SqlglotError, AttributeError, LookupError, TypeError, ValueError):
            # sqlglot accepts much that no database does, and its tree then has any shape.
            self._give_up(tokens)

    def _run(self, tokens: list[Token]) -> bool:
        session, words = self._session, [word(token) for token in tokens[:4]]
        head = words[0]
        session.filled.update([*variables.filled(tokens, session.filled)])
        if words[:2] == ["EXPLAIN", "ANALYZE"] and session.dialect.is_postgres:
            return self._run(tokens[2 + (words[2] == "VERBOSE") :])
        if self._transaction(words, tokens) or self._defaults(words, tokens):
            return True
        if head in CONTROL or routine(tokens) or self._is_declaring or head in ("SET", "LET", "RETURN"):
            self._control(tokens)
        elif head in _CALLS and (text := _literal_sql(tokens)):
            run_script(text, session)
        elif self._moves.run(tokens, words):
            pass
        elif head == "UNLOAD":
            self._unload(tokens)
        elif session.is_procedural and ":=" in words:
            self._subqueries(tokens)
        elif head == "CREATE" and _is_about_no_table(tokens) and "CLONE" in map(word, tokens):
            session.warn("unknown-table", "the tables of a database or a schema that is cloned are not known")
        elif head in _CALLS or (session.dialect.is_plsql and session.is_procedural and _is_call(tokens)):
            if not {"DBMS_OUTPUT", "DBMS_STATS"} & set(words):
                session.warn(
                    "dynamic-sql",
                    f"what the call on line {tokens[0].line}{session.of_file} reads and writes is not known",
                )
        elif head not in _NO_LINEAGE and not _is_about_no_table(tokens):
            return self._statement(tokens)
        return True

    def _statement(self, tokens: list[Token]) -> bool:
        trees = parse(tokens, self._sql, self._session)
        is_read = bool(trees) and all([self._statements.run(tree) for tree in trees])  # noqa: C419 (each must run)
        if (
            is_read
            and isinstance(trees[0], exp.Create)
            and not trees[0].expression
            and not trees[0].args.get("clone")
        ):
            self._moves.attach_files(tokens)
        return is_read or (word(tokens[0]) == "ALTER" and self._moves.alter(tokens))

    def _give_up(self, tokens: list[Token]) -> None:
        name = self._session.dialect.name
        how = f"{name} SQL" if name else "standard SQL, and no dialect is given"
        problem = f"the statement on line {tokens[0].line}{self._session.of_file} cannot be read as {how}"
        self._session.warn("sql-not-parsed", problem)
        with suppress(SqlglotError, LookupError):
            extract_tables(tokens, self._session, self._moves.parts, gap("sql-not-parsed", problem))

    def _transaction(self, words: list[str], tokens: list[Token]) -> bool:
        session, head = self._session, words[0]
        # A bare BEGIN before a statement opens a block. Before a semicolon, it opens a transaction.
        is_bare = len(tokens) == 1 and self._sql[tokens[0].end + 1 :][:80].lstrip().startswith(";")
        is_named = "TRANSACTION" in tokens[0].text.upper() or bool(
            {"TRAN", "TRANSACTION", "WORK"} & set(words)
        )
        if head == "START" or (head == "BEGIN" and (is_bare or is_named or "ISOLATION" in words)):
            session.savepoints = {}
            session.save("")
        elif head in ("SAVEPOINT", "SAVE"):
            session.save(tokens[-1].text.lower())
        elif head == "COMMIT" or (head == "END" and is_bare and not session.is_procedural):
            session.savepoints = {}
        elif head in ("ROLLBACK", "ABORT"):
            name = tokens[-1].text.lower()
            saved = session.savepoints.get(name if "TO" in words or name in session.savepoints else "")
            # Inside control flow, it is what happens when something goes wrong.
            if saved is not None and not session.is_procedural:
                session.written, session.log = dict(saved[0]), list(saved[1])
        else:
            return False
        return True

    def _defaults(self, words: list[str], tokens: list[Token]) -> bool:
        names = self._session.names
        if words[0] in ("USE", "DATABASE"):
            kind = words[1] if len(tokens) > 2 and tokens[2].token_type is not TokenType.DOT else ""
            if kind in ("", "DATABASE", "SCHEMA", "CATALOG"):
                names.use(kind, self._moves.parts(name_at(tokens, 2 if kind else 1)))
        elif words[0] == "SET" and "SEARCH_PATH" in words:
            self._search(tokens[words.index("SEARCH_PATH") + 2 :])
        elif "SET_CONFIG" in words and len(tokens) > 7 and tokens[-6].text == "search_path":
            self._search([tokens[-4]])
        elif (
            names.dialect.uses_databases
            and (made := _made_current(tokens))
            and "CLONE" not in map(word, tokens)
        ):
            names.use(word(tokens[made - 1]), self._moves.parts(name_at(tokens, made)))
        elif (
            words[0] == "SET"
            and (setting := tokens[-3:][0].text.lstrip("@").lower()) in ("dataset_id", "dataset_project_id")
            and "@@" in self._sql[tokens[0].end : tokens[-1].start]
        ):
            value = UNKNOWN if word(tokens[-1]) else tokens[-1].text
            names.use("SCHEMA" if setting == "dataset_id" else "DATABASE", [value])
        elif words[:2] == ["SET", "SCHEMA"] or words == ["ALTER", "SESSION", "SET", "CURRENT_SCHEMA"]:
            last = tokens[-1]
            names.search_path = [names.dialect.fold(last.text) if word(last) else last.text]
        else:
            return False
        return True

    def _search(self, schemas: list[Token]) -> None:
        names = self._session.names
        listed = [
            part.strip() if not word(token) else names.dialect.fold(part)
            for token in schemas
            for part in token.text.split(",")
        ]
        names.search_path = [each for each in listed if each not in ("", "$user", "pg_catalog", "pg_temp")]

    def _control(self, tokens: list[Token]) -> None:
        """Note a block's variables, so that none is taken for a column, and read the queries in it."""
        session, head, is_routine = self._session, word(tokens[0]), bool(routine(tokens))
        session.is_procedural |= head not in ("SET", "GO", "DECLARE")
        if head == "BEGIN":
            self._is_declaring = False
        elif head == "DECLARE" or is_routine:
            # PL/SQL and PL/pgSQL declare many variables after one word, up to BEGIN.
            opens = head == "DECLARE" or session.dialect.is_plsql
            self._is_declaring = opens and session.dialect.declares_blocks
        if not session.dialect.is_tsql:
            session.variables.update(variables.declared(tokens, is_routine, self._is_declaring))
        if head == "DECLARE" and [word(token) for token in tokens[3:5]] == ["TABLE", "("]:
            create = [Token(TokenType.CREATE, "CREATE"), tokens[3], *tokens[1:3], *tokens[4:]]
            self._query(create)
        self._subqueries(tokens)
        if is_routine or head == "DO":
            for body in _bodies(tokens):
                run_script(body, session)
                session.is_procedural, session.variables = False, set()

    def _subqueries(self, tokens: list[Token]) -> None:
        depth, start = 0, None
        for index, token in enumerate(tokens):
            depth += nesting(token)
            if (
                start is None
                and index
                and word(token) in ("SELECT", "WITH")
                and nesting(tokens[index - 1]) > 0
            ):
                start, depth = index, 1
            elif start is not None and not depth:
                self._query(tokens[start:index])
                start = None

    def _query(self, tokens: list[Token]) -> None:
        if not self._statement(tokens):
            self._give_up(tokens)

    def _unload(self, tokens: list[Token]) -> None:
        if word(tokens[2]):
            self._subqueries(tokens)
        else:
            run_script(tokens[2].text, self._session)
        position = max(index for index, token in enumerate(tokens[:-1]) if word(token) == "TO")
        self._session.write_file(tokens[position + 1].text)


def _literal_sql(tokens: list[Token]) -> str | None:
    """What an EXECUTE runs, if that is one string."""
    rest = [each for each in tokens[1:] if word(each) not in ("IMMEDIATE", "SP_EXECUTESQL", "(", ")")]
    is_whole = (
        rest
        and rest[0].token_type.name.endswith("STRING")
        and [*map(word, rest[1:2])] in ([], [","], ["USING"])
    )
    return rest[0].text if is_whole else None


def _made_current(tokens: list[Token]) -> int | None:
    """Where the name starts in CREATE SCHEMA or CREATE DATABASE. Snowflake then uses the new one."""
    words = [word(token) for token in tokens[:6]]
    rest = list(dropwhile(("CREATE", "OR", "REPLACE", "TRANSIENT").__contains__, words))
    is_one = words[0] == "CREATE" and rest[1:] and rest[0] in ("SCHEMA", "DATABASE")
    return len(words) - len(rest) + 1 if is_one and rest[1] not in ("IF", "ROLE") else None


def _is_call(tokens: list[Token]) -> bool:
    """PL/SQL calls a procedure by its name alone."""
    rest = tokens[len(name_at(tokens, 0)) :]
    return (
        tokens[0].token_type is TokenType.VAR
        and word(tokens[0]) not in _NO_LINEAGE
        and (not rest or word(rest[0]) == "(")
    )


def _bodies(tokens: list[Token]) -> list[str]:
    return [token.text for token in tokens if token.token_type.name in _BODIES]


def _is_about_no_table(tokens: list[Token]) -> bool:
    """CREATE INDEX, ALTER SESSION, DROP SCHEMA and the like."""
    start = created_name(tokens)
    is_about_one = start is not None and "ON" not in map(word, tokens[:start])
    return (word(tokens[0]) in ("CREATE", "ALTER", "DROP") and not is_about_one) or [
        *map(word, tokens[:2])
    ] == ["UPDATE", "STATISTICS"]
