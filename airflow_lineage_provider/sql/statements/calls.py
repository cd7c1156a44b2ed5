"""Runs the body of each function and procedure that a statement calls."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.tokens import Token, TokenType

from airflow_lineage_provider.sql.definitions import Definition, name_parts
from airflow_lineage_provider.sql.dialects import word_set
from airflow_lineage_provider.sql.limits import TooLargeError
from airflow_lineage_provider.sql.parse.clients import prepared
from airflow_lineage_provider.sql.parse.parser import tokenized
from airflow_lineage_provider.sql.parse.routines import Routine, members, qualifiers, read_routine
from airflow_lineage_provider.sql.parse.splitting import statements
from airflow_lineage_provider.sql.parse.tokens import bracketed, split_at, word
from airflow_lineage_provider.sql.placeholders import is_unknown
from airflow_lineage_provider.sql.resolve.functions import functions_in, is_built_in
from airflow_lineage_provider.sql.result import UNKNOWN
from airflow_lineage_provider.sql.session import Session
from airflow_lineage_provider.sql.statements.variables import converted, folded, is_constant

_MAX_CALLS = 20
_BEFORE_TABLES = word_set("FROM JOIN LATERAL APPLY")
_BEFORE_VALUES = word_set(
    "SELECT DISTINCT WHERE HAVING GROUP ORDER BY ON USING AND OR NOT IN LIKE BETWEEN CASE WHEN THEN "
    "ELSE IF ELSIF ELSEIF WHILE RETURN NEXT DEFAULT ARRAY ALL LIMIT OFFSET ZONE RETURNING DO ASSERT"
)
_WORDS = _BEFORE_VALUES | word_set("QUERY REVERSE")
_USES_TABLES = re.compile(r"\b(FROM|INTO|UPDATE|TRUNCATE|PERFORM|EXECUTE|CALL)\b", re.IGNORECASE)
_CTE = re.compile(r", AS \( (SELECT|WITH|VALUES|INSERT|UPDATE|DELETE)")
_CONFLICTS = re.compile(r"#variable_conflict\s+(\w+)", re.IGNORECASE)

Arguments = list[list[Token]]


class Calls:
    """It serves a whole session. `run_body` runs a script."""

    def __init__(self, session: Session, run_body: Callable[[str], None]) -> None:
        self._session, self._run_body = session, run_body
        self._own: dict[str, list[tuple[Routine, tuple[str, ...]]]] = {}
        self._read: dict[Definition, list[Routine]] = {}
        self._shared: dict[str, list[str]] = {}
        self._missed: set[str] = set()
        self._of_views: dict[str, dict[str, list[Token]]] = {}
        """For each view of the script, its statement and those of the views under it."""
        self._running: list[tuple[Routine, dict[str, str]]] = []

    def define(self, found: Routine) -> list[Routine]:
        """Note a routine of the script's own, or those of a package, and return them."""
        session, routines = self._session, [found]
        if found.kind == "PACKAGE" and found.body:
            parts = list(statements(tokenized(found.body, session), session.dialect, session.deadline))
            shared = self._shared.setdefault(found.name[-1], [])
            routines = list(members(found, parts, shared, session.dialect))
        for each in routines:
            self._own.setdefault(each.name[-1], []).append((each, session.names.homes))
        return routines

    def within(self, tokens: list[Token], *, is_control: bool = False) -> None:
        """Run the functions in a statement. Control flow has no tree, so it is not given to `left_in`."""
        for before, written, arguments in _calls(tokens):
            is_table, name = before in _BEFORE_TABLES, _parts(written)
            if not is_table and before not in _BEFORE_VALUES and re.match(r"\w|::|[.)]|$", before):
                continue
            is_bare = is_control and written[0].token_type in (TokenType.VAR, TokenType.IDENTIFIER)
            is_bare = is_bare and self._session.dialect.has_bare_functions and word(written[0]) not in _WORDS
            if not self.call(written, arguments, is_value=True) and not is_table and (name[1:] or is_bare):
                self._miss(name)

    def for_later(self, tokens: list[Token]) -> None:
        """A view reads what its functions read. They write nothing until it is read itself."""
        saved = self._session.tables.saved()
        self.within(tokens)
        self._session.tables.restore(saved)

    def keep(self, view: str, tokens: list[Token], read: Sequence[str]) -> None:
        """Note the statement that defines a view, and what that reads."""
        self._of_views[view] = {view: tokens} | self._under(read)

    def in_views(self, read: Sequence[str]) -> None:
        for tokens in self._under(read).values():
            self.within(tokens)

    def _under(self, read: Sequence[str]) -> dict[str, list[Token]]:
        return {view: tokens for name in read for view, tokens in self._of_views.get(name, {}).items()}

    def left_in(self, tree: Any) -> None:
        """Warn of a statement's functions that have no definition, where they may be a user's.

        Only PostgreSQL's own are all known. Elsewhere, that is where a SELECT has nothing else to give.
        """
        dialect = self._session.dialect
        is_sole = isinstance(tree, exp.Select) and len(tree.selects) == 1 and dialect.name in ("", "mysql")
        has_tables = any(each.name.lower() not in ("", "dual") for each in tree.find_all(exp.Table))
        is_idle = isinstance(tree, exp.Query) and (
            not has_tables or (is_sole and isinstance(tree.selects[0].unalias(), exp.Anonymous))
        )
        if is_idle and not has_tables and any(is_unknown(each.name) for each in tree.find_all(exp.Column)):
            self._session.warn("dynamic-sql", "a template gives what a SELECT runs")
        if dialect.is_postgres or (dialect.has_bare_functions and is_idle):
            for name in functions_in(tree):
                if name[-1] not in self._session.called and name[-1] not in self._missed:
                    self._miss(name)

    def _miss(self, name: tuple[str, ...]) -> None:
        session = self._session
        is_method = name[0] in session.body.variables or (name[1:] and session.dialect.has_methods)
        # A view's function is left out, since it may be of any extension.
        if not (is_method or session.body.into or is_built_in(name, session.dialect)):
            self._missed.add(name[-1])
            session.miss(f"what {'.'.join(name)} reads and writes is not known")

    def call(self, written: list[Token], arguments: Arguments, *, is_value: bool = False) -> bool:
        """Returns whether the routine has a definition."""
        name, dialect = _parts(written), self._session.dialect
        found = self._candidates(name)
        fitting = [each for each in found if each.required <= len(arguments) <= len(each.parameters)]
        if dialect.is_postgres:
            found = fitting or [each for each in found if "variadic" in each.signature]
        if is_value and not name[1:] and is_built_in(name, dialect):
            # The types of the arguments decide whether the database's own is meant.
            if any(_USES_TABLES.search(each.body or "") for each in fitting):
                self._session.miss(f"{name[0]} is both built in and defined, and the call may be of either")
            return True
        if not found:
            return False
        self._session.called[name[-1]] = True
        if len({(each.name, (each.body or "").strip()) for each in fitting or found}) > 1:
            self._session.miss(f"{'.'.join(name)} has several definitions, and the call may be of any")
            return True
        routine = (fitting or found)[-1]
        # The call may name the database. In PL/SQL, it may name a package.
        if routine.home is not None and not dialect.is_plsql:
            routine = routine._replace(home=max(routine.home, qualifiers(written, dialect), key=len))
        self.run(routine, arguments)
        return True

    def run(self, routine: Routine, arguments: Arguments) -> None:
        session, shown = self._session, ".".join(routine.name)
        if routine.body is None:
            session.miss(f"the body of {shown} is not SQL, or is cut short")
            return
        values = self._bound(routine, arguments)
        if any(each == routine for each, _ in self._running):
            values = dict.fromkeys(values, UNKNOWN)  # so that a recursion ends
        if (routine, values) in self._running:
            return
        if len(self._running) >= _MAX_CALLS:
            raise TooLargeError(f"routines call each other more than {_MAX_CALLS} deep")
        before = len(session.tables.reads), len(session.warnings)
        is_block = bool(re.search(r"(?i)\bBEGIN\b(?!\s+ATOMIC)", routine.body))
        conflicts = _CONFLICTS.search(routine.body)
        self._running.append((routine, values))
        try:
            of_file = f" of {shown}" if shown else session.body.of_file
            with session.inside(of_file, keeps_path=not (routine.search_path or routine.home)):
                body = session.body
                body.variables = {*routine.parameters, *routine.inherited * is_block}
                body.values, body.filled = values.copy(), set(routine.parameters) - set(values)
                body.is_procedural |= is_block
                body.prefers_variables = is_block and session.dialect.prefers_variables and not conflicts
                if routine.search_path:
                    session.names.search(routine.search_path)
                elif routine.home:
                    session.names.enter(routine.home)
                self._run_body(prepared(_CONFLICTS.sub("", routine.body), session.dialect, has_binds=False))
        finally:
            self._running.pop()
        session.called[routine.name[-1]] = before != (len(session.tables.reads), len(session.warnings))

    def _bound(self, routine: Routine, arguments: Arguments) -> dict[str, str]:
        """The text of each parameter whose value is from no table."""
        values = dict.fromkeys(routine.parameters, UNKNOWN)
        types = dict(zip(routine.parameters, routine.types, strict=True))
        for position, argument in enumerate(arguments):
            name = routine.parameters[position] if position < len(routine.parameters) else ""
            own = argument[word(argument[0]) == "@" :]
            if own[2:] and word(own[1]) in (":=", "=>", "=" if self._session.dialect.is_tsql else ":="):
                name, argument = own[0].text.lower(), own[2:]
            values[name] = converted(folded(argument, self._session), types.get(name, ""), self._session)
            if not is_constant(argument, self._session):
                del values[name]
        return values

    def _candidates(self, name: tuple[str, ...]) -> list[Routine]:
        names = self._session.names
        # A package's specification comes before its body, which uses what it declares.
        for package in sorted(names.defined("package", name[:-1]), key=lambda each: len(each.sql)):
            self._routines(package)
        own = [("", each) for each, homes in self._own.get(name[-1], ()) if _means(name, each.name, homes)]
        defined = () if own else names.defined("routine", name)
        found = own or [(each.source, routine) for each in defined for routine in self._routines(each)]
        return list({(source, each.name, each.signature): each for source, each in found}.values())

    def _routines(self, definition: Definition) -> list[Routine]:
        session = self._session
        if definition not in self._read:
            session.adapt(definition.sql)
            found = Routine("", definition.name, None)
            sql = prepared(definition.sql, session.dialect, has_binds=False)
            with suppress(SqlglotError, LookupError, StopIteration, ValueError):
                tokens = next(statements(tokenized(sql, session), session.dialect, session.deadline))
                found = read_routine(tokens, sql, session.dialect)._replace(name=definition.name)
            self._read[definition] = self.define(found) if definition.kind == "package" else [found]
        session.definitions[definition] = None
        return self._read[definition]


def _means(call: tuple[str, ...], name: tuple[str, ...], homes: tuple[str, ...]) -> bool:
    return call[-2] in homes if call[1:] and not name[1:] else name[-len(call) :] == call[-len(name) :]


def _parts(name: list[Token]) -> tuple[str, ...]:
    return name_parts("".join(each.text for each in name))


def _calls(tokens: list[Token]) -> Iterator[tuple[str, list[Token], Arguments]]:
    """Each name before a bracket, with the word before it and what is in the bracket."""
    for index, token in enumerate(tokens[2:], 2):
        start = index - 1
        if token.token_type is not TokenType.L_PAREN or not re.match(r"\w", tokens[start].text):
            continue
        while start > 2 and tokens[start - 1].token_type is TokenType.DOT and word(tokens[start - 2]) != ")":
            start -= 2
        inner = bracketed(tokens, index)
        end, before = index + len(inner) + 2, word(tokens[start - 1])
        is_cte = _CTE.fullmatch(" ".join([before, *map(word, tokens[end : end + 3])]))
        if not is_cte and [*map(word, inner[:1])] not in (["+"], ["NOLOCK"]):  # a join's sign, or a hint
            yield before, tokens[start:index], split_at(inner, ",")
