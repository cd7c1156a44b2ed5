"""Calls sqlglot, and rewords the few statements that it reads only in another form."""

import logging
import re
from contextlib import suppress
from functools import cache
from typing import Any

from sqlglot import exp
from sqlglot.errors import ParseError
from sqlglot.tokens import Token, TokenType

from airflow_lineage_provider.sql.limits import Deadline
from airflow_lineage_provider.sql.result import UNKNOWN
from airflow_lineage_provider.sql.session import Session
from airflow_lineage_provider.sql.splitting import nesting, word

_BIND = re.compile(r"%\(\w{1,200}\)s|(?<![\w)'%])%s\b")
_TEMPLATE = re.compile(r"\{\{[^{}]{0,1000}\}\}|\$\{[\w:.]{1,200}\}")
_VERBS = {"REPLACE": "INSERT", "UPSERT": "INSERT"}
_INSERT_OPTIONS = ("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED")
TEMPORARY_WORDS = frozenset({"TEMP", "TEMPORARY", "VOLATILE"})


def prepared(sql: str) -> str:
    """Without a driver's bind parameters and a template's expressions, which no dialect reads."""
    return _TEMPLATE.sub(UNKNOWN, _BIND.sub("(NULL)", sql.removeprefix("\ufeff")))


def parse(tokens: list[Token], sql: str, session: Session) -> Any:
    """The statement's tree, or None."""
    tokens = _reworded(tokens)
    tree = _parse(tokens, sql, session)
    if tree is None and word(tokens[0]) == "CREATE" and (bare := _without_options(tokens)):
        return _parse(bare, sql, session)
    return tree


def name_at(tokens: list[Token], start: int) -> list[Token]:
    """The tokens of the dotted name that starts here."""
    end = start + 1
    while end < len(tokens) and (
        TokenType.DOT in (tokens[end].token_type, tokens[end - 1].token_type)
        or (tokens[end].start == tokens[end - 1].end + 1 and tokens[end].text not in "(),")
    ):
        end += 1
    return tokens[start:end]


def created_name(tokens: list[Token]) -> int | None:
    """Where the name starts in CREATE TABLE or CREATE VIEW."""
    words = [word(token) for token in tokens[:24]]
    kind = next((index for index, each in enumerate(words) if each in ("TABLE", "VIEW")), None)
    if kind is None:
        return None
    start = kind + (4 if words[kind + 1 : kind + 3] == ["IF", "NOT"] else 1)
    return start if start < len(tokens) else None


def _parse(tokens: list[Token], sql: str, session: Session) -> Any:
    syntax = session.dialect.syntax
    parser = _timed(syntax.parser_class)(dialect=syntax)
    with suppress(AttributeError):
        parser.deadline = session.deadline
    logger = logging.getLogger("sqlglot")

    def quiet(record: logging.LogRecord) -> bool:
        """Its warnings quote the SQL, which may hold a secret."""
        return False

    logger.addFilter(quiet)
    try:
        tree = parser.parse(tokens, sql)[0]
    except ParseError:
        return None
    finally:
        logger.removeFilter(quiet)
    return None if isinstance(tree, exp.Command) else tree


@cache
def _timed(parser: Any) -> Any:
    """A parser that gives up at its deadline. It backtracks, so a short statement can take very long."""

    def retreat(self: Any, index: int) -> None:
        self.deadline.check()
        parser._retreat(self, index)

    try:
        timed = type("Parser", (parser,), {"_retreat": retreat, "deadline": Deadline(0)})
        timed()
    except TypeError:  # sqlglot's compiled build allows no subclass
        return parser
    return timed


def _reworded(tokens: list[Token]) -> list[Token]:
    words = [word(token) for token in tokens[:2]]
    if words[0] == "REPLACE" and words[1:] in (["VIEW"], ["RECURSIVE"]):
        return [Token(TokenType.CREATE, "CREATE"), *tokens[1:]]
    if words[0] not in (*_VERBS, "INSERT", "WITH"):
        return tokens
    kept = [Token(TokenType.INSERT, "INSERT") if words[0] in _VERBS else tokens[0]]
    skip = 0
    for index, token in enumerate(tokens[1:], 1):
        if token.token_type is TokenType.VAR and token.text.upper() == "OVERRIDING":
            skip = 3 * ([word(each) for each in tokens[index + 2 : index + 3]] == ["VALUE"])
        if skip:
            skip -= 1
        elif index > 1 or word(token) not in _INSERT_OPTIONS:
            kept.append(token)
    return kept


def _without_options(tokens: list[Token]) -> list[Token] | None:
    """`CREATE TABLE name (columns) AS query`. Every database adds options of its own, and none is lineage."""
    start = created_name(tokens)
    if start is None:
        return None
    name = name_at(tokens, start)
    after, depth, columns = start + len(name), 0, []
    has_list = after < len(tokens) and tokens[after].token_type is TokenType.L_PAREN
    for index in range(after, len(tokens) - 1):
        token = tokens[index]
        depth += nesting(token)
        if has_list:
            is_name = depth == 1 and tokens[index - 1].token_type in (TokenType.L_PAREN, TokenType.COMMA)
            if index == after or not depth or is_name or (depth == 1 and token.token_type is TokenType.COMMA):
                columns.append(token)
            has_list = bool(depth)
        elif not depth and word(token) == "AS" and word(tokens[index + 1]) in ("SELECT", "WITH", "("):
            is_temporary = any(word(each) in TEMPORARY_WORDS for each in tokens[:start])
            temporary = [Token(TokenType.TEMPORARY, "TEMPORARY")] * is_temporary
            return [tokens[0], *temporary, Token(TokenType.TABLE, "TABLE"), *name, *columns, *tokens[index:]]
    return None
