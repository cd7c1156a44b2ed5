"""Runs a script's statements in their order, against a session instead of a database."""

import re
from collections import Counter
from contextlib import suppress

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.tokens import Token, TokenType

from airflow_lineage_provider.sql.definitions import name_parts
from airflow_lineage_provider.sql.dialects import word_set
from airflow_lineage_provider.sql.limits import TooLargeError
from airflow_lineage_provider.sql.parse import forms
from airflow_lineage_provider.sql.parse.clients import prepared
from airflow_lineage_provider.sql.parse.fallback import extract_tables
from airflow_lineage_provider.sql.parse.parser import parse, tokenized
from airflow_lineage_provider.sql.parse.routines import Routine, declaration, read_routine
from airflow_lineage_provider.sql.parse.splitting import CONTROL, STARTS, routine, routine_end, statements
from airflow_lineage_provider.sql.parse.tokens import (
    bracketed,
    is_string,
    name_at,
    outermost,
    split_at,
    text_of,
    word,
)
from airflow_lineage_provider.sql.placeholders import is_nameless
from airflow_lineage_provider.sql.resolve.sources import gap
from airflow_lineage_provider.sql.result import UNKNOWN
from airflow_lineage_provider.sql.session import Session
from airflow_lineage_provider.sql.statements import state, variables
from airflow_lineage_provider.sql.statements.calls import Calls
from airflow_lineage_provider.sql.statements.definitions import Statements
from airflow_lineage_provider.sql.statements.moves import Moves

_WITH_VALUES = word_set("SET LET RETURN OPEN PRINT RAISE RAISERROR THROW ASSERT EXIT CONTINUE PIPE")
_CALLS = ("CALL", "EXEC", "EXECUTE", "PREPARE")
_QUERIES = ("SELECT", "WITH", "EXECUTE")
_WRITES = ("INSERT", "UPDATE", "DELETE", "MERGE", "CALL")
_BEFORE_QUERIES = ("(", "FOR", "IS", "QUERY", "RETURN")
_HARMLESS_CALLS = ("dbms_output", "dbms_stats", "raise_application_error")
_LONGEST_VALUE = 100_000
_ANALYZE = re.compile(r"EXPLAIN\s*(?:\([^)]*)?\bANALY[SZ]E\b(?!\s+(?:FALSE|OFF))", re.IGNORECASE)
_LABEL = re.compile(r"<<\s*\w+\s*>>|\w+\s*:(?![:=])")


class Scripts:
    def __init__(self, session: Session) -> None:
        self.session, self.calls = session, Calls(session, self.run_prepared)

    def run(self, sql: str) -> None:
        self.session.adapt(sql)
        self.run_prepared(prepared(sql, self.session.dialect))

    def run_prepared(self, sql: str) -> None:
        session = self.session
        try:
            tokens = tokenized(sql, session)
        except SqlglotError:
            problem = f"the SQL{session.body.of_file} has a quote or a comment that is not closed"
            session.warn("sql-not-parsed", problem)
            return
        if "{%" in sql and any(sql.startswith("{%", token.start) for token in tokens):
            problem = "the SQL is a template whose statements are known only when it is rendered"
            session.warn("dynamic-sql", problem)
        else:
            _Script(sql, self).run_all(list(statements(tokens, session.dialect, session.deadline)))


class _Script:
    def __init__(self, sql: str, scripts: Scripts) -> None:
        self._sql, self._scripts, self._session, self._calls = sql, scripts, scripts.session, scripts.calls
        self._body = scripts.session.body
        self._statements = Statements(self._session)
        self._moves = Moves(sql, self._session, self._statements, self._calls)
        self._is_declaring = False
        self._changes = Counter(self._body.values.keys())

    def run_all(self, pieces: list[list[Token]]) -> None:
        self._changes.update(name for each in pieces for name in variables.changed(each))
        known = self._body.values.items()
        self._body.values = {name: text for name, text in known if self._changes[name] == 1}
        for each in pieces:
            self._session.deadline.check()
            self.run(each)

    def run(self, tokens: list[Token]) -> None:
        try:
            if not self._run(tokens):
                self._give_up(tokens)
        except RecursionError:
            raise TooLargeError("the SQL is nested too deeply") from None
        except (SqlglotError, AttributeError, LookupError, StopIteration, TypeError, ValueError):
            # sqlglot accepts much that no database does, and its tree then has any shape.
            self._give_up(tokens)

    def _run(self, tokens: list[Token]) -> bool:
        session, words = self._session, [word(token) for token in tokens[:4]]
        head = words[0]
        is_bare = session.dialect.is_plsql and self._body.is_procedural and forms.is_bare_call(tokens)
        self._body.filled.update([*variables.filled(tokens, self._body.filled)])
        is_locking = head in ("LOCK", "LOCKING") and session.dialect.name == "teradata"
        if is_locking or (head == "EXPLAIN" and _ANALYZE.match(self._sql, tokens[0].start)):
            return self._run(tokens[next(i for i in outermost(tokens) if word(tokens[i]) in STARTS) :])
        if label := _LABEL.match(self._sql, tokens[0].start):
            rest = [each for each in tokens if each.start >= label.end()]
            for each in statements(rest, session.dialect, session.deadline):
                self.run(each)
        elif routine(tokens):
            self._define(tokens)
        elif any(each(words, tokens, self._sql, session) for each in (state.transaction, state.defaults)):
            pass
        elif head in CONTROL or head in _WITH_VALUES or self._is_declaration(tokens):
            self._control(tokens)
        elif self._moves.run(tokens, words):
            pass
        elif head == "PERFORM":
            lines_before = "\n" * (tokens[0].line - 1)
            self._scripts.run_prepared(f"{lines_before}SELECT {text_of(tokens[1:], self._sql)}")
        elif head in _CALLS or is_bare:
            self._call(tokens[head in _CALLS :], head)
        elif head == "UNLOAD":
            self._unload(tokens)
        else:
            if forms.may_use_tables(tokens, session.dialect):
                problem = f"the tables of the statement on {self._line(tokens)} are not known"
                session.warn("unknown-table", problem)
            return forms.is_passed_over(tokens) or self._statement(tokens)
        return True

    def _line(self, tokens: list[Token]) -> str:
        return f"line {tokens[0].line}{self._body.of_file}"

    def _is_declaration(self, tokens: list[Token]) -> bool:
        """Or an assignment. The query of a cursor comes as a statement of its own."""
        top = [word(tokens[index]) for index in outermost(tokens)]
        if top[0] in ("SELECT", "WITH", "INSERT", "UPDATE"):
            return False
        is_assignment = ":=" in top or (top[1:2] in (["="], ["."]) and "=" in top)
        return self._is_declaring or (self._body.is_procedural and is_assignment)

    def _define(self, tokens: list[Token]) -> None:
        session, found = self._session, read_routine(tokens, self._sql, self._session.dialect)
        if not routine_end(tokens, 0, session.dialect):
            message = f"the {found.kind.lower()} on {self._line(tokens)} has no end"
            session.warn("sql-not-parsed", f"{message}, so what follows it is not read")
        elif found.kind == "PIPE" and "REFRESH" in map(word, tokens):
            session.warn("unknown-table", f"the tables of the pipe on {self._line(tokens)} are not known")
        elif found.kind == "TRIGGER":
            if not session.strict and found.body and re.search(r"(?i)\b(BEGIN|INTO|SET|FROM)\b", found.body):
                session.warn("dynamic-sql", "the body of a trigger is not read")
        elif found.body is not None or word(tokens[0]) in ("CREATE", "REPLACE"):
            is_nested = word(tokens[0]) == found.kind
            found = found._replace(inherited=tuple(self._body.variables)) if is_nested else found
            for each in self._calls.define(found):
                is_external = each.body is None and each.kind == "FUNCTION"
                # A pipe loads by itself, so no call of it will ever be seen.
                if each.kind == "PIPE" or not (session.strict or is_nested or is_external):
                    self._calls.run(each, [])

    def _call(self, tokens: list[Token], head: str) -> None:
        """What follows CALL or EXECUTE: a routine with its arguments, or SQL in a string."""
        session, words = self._session, [*map(word, tokens)]
        if words[0] == "TASK" or (words[0] == "@" and words[2:3] == ["="]):  # T-SQL's `@status =`
            self._call(tokens[1 if words[0] == "TASK" else 3 :], "CALL")
            return
        name = name_at(tokens, 0)
        parts, rest = name_parts(text_of(name, self._sql)), tokens[len(name) :]
        takes_text = head == "EXECUTE" and session.dialect.client == "psql"
        if parts[-1] in ("immediate", "sp_executesql"):
            self._execute(rest)
        elif takes_text or words[0] in ("(", "@") or is_string(tokens[0]):
            self._execute(tokens)
        else:
            self._calls.within(tokens)
            arguments = split_at(bracketed(rest, 0) if rest and word(rest[0]) == "(" else rest, ",")
            if not self._calls.call(name, arguments) and not parts[0].startswith(_HARMLESS_CALLS):
                session.miss(f"what the call on {self._line(tokens)} reads and writes is not known")
            for each in rest:  # it may be an OUT parameter
                self._body.values.pop(each.text.lower(), None)

    def _execute(self, tokens: list[Token]) -> None:
        """SQL that is built as it runs. It is read as far as its text is sure."""
        session = self._session
        ends = (index for index in outermost(tokens) if word(tokens[index]) in (",", "USING", "INTO", "BULK"))
        text = variables.folded(tokens[: next(ends, None)], session)
        self._embedded(tokens)
        if is_nameless(text) or "(NULL)" in text:  # `%s` was taken for a bind parameter
            session.warn("dynamic-sql", f"the SQL on {self._line(tokens)} is built as it runs")
        if not text.lstrip().startswith(UNKNOWN):
            with session.inside(self._body.of_file, keeps_path=not session.dialect.is_tsql):
                self._scripts.run_prepared(prepared(text, session.dialect))

    def _statement(self, tokens: list[Token]) -> bool:
        is_stored, reads = forms.runs_later(tokens), self._session.tables.reads
        if has_calls := word(tokens[0]) not in ("CREATE", "ALTER") or "SELECT" in map(word, tokens):
            (self._calls.for_later if is_stored else self._calls.within)(tokens)
        before = len(reads)
        if self._body.is_procedural and not self._session.dialect.is_tsql:
            tokens = variables.without_into(tokens)
        trees = parse(tokens, self._sql, self._session)
        is_read = bool(trees) and all([self._statements.run(tree) for tree in trees])  # noqa: C419 (each must run)
        if not is_stored:
            self._calls.in_views(reads[before:])
        elif is_read and trees[0].args.get("kind") == "VIEW":
            self._calls.keep(self._session.table_of(trees[0].this).name, tokens, reads[before:])
        for tree in trees if is_read and has_calls else ():
            self._calls.left_in(tree)
        created = trees[0] if is_read and isinstance(trees[0], exp.Create) else None
        if created and "ON COMMIT DROP" in " ".join(map(word, tokens)):
            self._session.dropped_on_commit.append(self._session.table_of(created.this, temporary=True))
        if created and not created.expression and not created.args.get("clone"):
            self._moves.attach_files(tokens)
            self._moves.attach_parents(tokens)
        return is_read or (word(tokens[0]) == "ALTER" and self._moves.alter(tokens))

    def _give_up(self, tokens: list[Token]) -> None:
        name = self._session.dialect.name
        how = f"{name} SQL" if name else "standard SQL, and no dialect is given"
        problem = f"the statement on {self._line(tokens)} cannot be read as {how}"
        self._session.warn("sql-not-parsed", problem)
        with suppress(SqlglotError, LookupError):
            extract_tables(tokens, self._session, self._moves.parts, gap("sql-not-parsed", problem))

    def _control(self, tokens: list[Token]) -> None:
        """Note a block's variables, so that none is taken for a column, and read the queries in it."""
        session, words = self._session, [*map(word, tokens)]
        head, dialect = words[0], session.dialect
        if head == "DO" and (texts := [each.text for each in tokens if is_string(each)]):
            self._calls.run(Routine(head, ("",), max(texts, key=len)), [])  # the other is its language
            return
        if head in ("BEGIN", "DECLARE"):
            # In a block, one word declares many variables. Outside one, PostgreSQL's declares a cursor.
            is_block = self._body.is_procedural or dialect.client != "psql"
            self._is_declaring = head == "DECLARE" and dialect.declares_blocks and is_block
        self._body.variables.update(("sqlcode", "sqlerrm", "sqlstate") if head == "EXCEPTION" else ())
        self._body.is_procedural |= head in CONTROL and head not in ("GO", "DECLARE")
        declares = self._is_declaring or head in ("DECLARE", "LET") or head.startswith("FOR")
        if declares and not dialect.is_tsql:
            self._body.variables.update(variables.declared(tokens, self._is_declaring))
        if declares:
            self._body.types.update(map(declaration, split_at(tokens[head in ("DECLARE", "LET") :], ",")))
        if head == "DECLARE" and words[3:5] == ["TABLE", "("]:
            self.run([Token(TokenType.CREATE, "CREATE"), tokens[3], *tokens[1:3], *tokens[4:]])
        elif head == "OPEN" and "FOR" in words and words[words.index("FOR") + 1] not in (*_QUERIES, "("):
            self._execute(tokens[words.index("FOR") + 1 :])
        else:
            self._embedded(tokens)
        name, value = variables.assignment(tokens) or ("", [])
        if self._changes[name] == 1 and variables.is_constant(value, session):
            kind = self._body.types.get(name, "")
            text = variables.converted(variables.folded(value, session), kind, session)
            self._body.values[name] = text if len(text) <= _LONGEST_VALUE else UNKNOWN

    def _embedded(self, tokens: list[Token]) -> None:
        """Run the queries and the calls that stand inside another statement."""
        words, index, others = [*map(word, tokens), ""], 1, tokens[:1]
        while index < len(tokens):
            is_write = words[index] in _WRITES and words[index + 1] != "(" and words[index - 1] != "FOR"
            if (words[index] in _QUERIES or is_write) and words[index - 1] in _BEFORE_QUERIES:
                inner = bracketed(tokens, index - 1) if words[index - 1] == "(" else tokens[index:]
                self.run(inner)
            else:
                inner = tokens[index : index + 1]
                others += inner
            index += len(inner)
        self._calls.within(others, is_control=True)

    def _unload(self, tokens: list[Token]) -> None:
        if word(tokens[2]):
            self._embedded(tokens)
        else:
            self._scripts.run(tokens[2].text)
        position = max(index for index, token in enumerate(tokens[:-1]) if word(token) == "TO")
        self._session.write_file(tokens[position + 1].text)
