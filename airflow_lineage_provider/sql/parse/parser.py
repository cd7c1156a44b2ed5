"""Calls sqlglot."""

import logging
import re
from contextlib import suppress
from functools import cache
from typing import Any

from sqlglot import Parser, exp
from sqlglot.errors import ParseError
from sqlglot.tokens import Token, TokenType

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.sql.limits import Deadline
from airflow_lineage_provider.sql.parse.forms import created_name, makes_temporary
from airflow_lineage_provider.sql.parse.rewrites import clarified, rewritten
from airflow_lineage_provider.sql.parse.tokens import name_at, nesting, word
from airflow_lineage_provider.sql.session import Session

_OF_DATES = re.compile(r"^(DATE|TIME).*(ADD|SUB|DIFF|TRUNC|BIN)$")
_TIMED_STEPS = ("_parse_table_parts", "_parse_types")
_MAX_REWRITES = 6


def tokenized(sql: str, session: Session) -> list[Token]:
    session.deadline.check(len(sql))
    tokens: list[Token] = session.dialect.tokenizer(dialect=session.dialect.syntax).tokenize(sql)
    return tokens


def parse(tokens: list[Token], sql: str, session: Session) -> list[Any]:
    """The statement's tree, or several that do the same. Empty if it cannot be read."""
    trees: list[Any] = []
    rewrites = 0
    while rewrites < _MAX_REWRITES:
        session.deadline.check()
        if not (other := clarified(tokens, sql)):
            if (tree := _parse(tokens, sql, session)) is not None:
                return [*trees, tree]
            if not (other := rewritten(tokens, sql)):
                break
        tokens, sql, rewrites = tokenized(other, session), other, rewrites + 1
        if cut := next((i for i, each in enumerate(tokens) if each.token_type is TokenType.SEMICOLON), 0):
            trees += parse(tokens[:cut], sql, session) or [None]
            tokens, rewrites = tokens[cut + 1 :], 0
    if word(tokens[0]) == "CREATE" and (bare := _without_options(tokens)):
        return [_parse(bare, sql, session)]
    return []


def _parse(tokens: list[Token], sql: str, session: Session) -> Any:
    syntax = session.dialect.syntax
    is_common = session.dialect.has_common_update and tokens[0].token_type is TokenType.UPDATE
    has_plain_units = session.dialect.has_plain_units
    parser = _timed(Parser if is_common else syntax.parser_class, has_plain_units)(dialect=syntax)
    with suppress(AttributeError):
        parser.deadline = session.deadline
    # Its warnings quote the SQL, which may hold a secret. This filter passes no record.
    logger, quiet = logging.getLogger("sqlglot"), logging.Filter("nothing")
    logger.addFilter(quiet)
    try:
        tree = parser.parse(tokens, sql)[0]
    except ParseError as error:
        if isinstance(error.__cause__, RecursionError):
            raise error.__cause__ from None
        return None
    finally:
        logger.removeFilter(quiet)
    return None if isinstance(tree, exp.Command) else tree


@cache
def _timed(parser: Any, has_plain_units: bool) -> Any:
    """A parser that gives up at its deadline. It backtracks, so a short statement can take very long."""

    def checked(step: Any) -> Any:
        def run(self: Any, *args: Any, **options: Any) -> Any:
            self.deadline.check()
            return step(self, *args, **options)

        return run

    # It takes one argument of these functions for a unit such as DAY, even where that may be a column.
    left_out = set(filter(_OF_DATES.search, parser.FUNCTIONS if has_plain_units else ()))
    functions = {name: each for name, each in parser.FUNCTIONS.items() if name not in left_out}
    if missing := [name for name in _TIMED_STEPS if not hasattr(parser, name)]:
        raise LineageError(
            f"This release of sqlglot has no {missing[0]}, so no SQL can be read. Install an older one."
        )
    steps = {name: checked(getattr(parser, name)) for name in _TIMED_STEPS}
    try:
        timed = type("Parser", (parser,), {**steps, "deadline": Deadline(0), "FUNCTIONS": functions})
        timed()
    except TypeError:  # sqlglot's compiled build allows no subclass
        return parser
    return timed


def _without_options(tokens: list[Token]) -> list[Token] | None:
    """`CREATE TABLE name (columns) AS query`. Every database adds options of its own, and none is lineage."""
    start = created_name(tokens)
    if start is None:
        return None
    name, words = name_at(tokens, start), [*map(word, tokens)]
    kind = Token(TokenType.VIEW, "VIEW") if "VIEW" in words[:start] else Token(TokenType.TABLE, "TABLE")
    head = [tokens[0], *[Token(TokenType.TEMPORARY, "TEMPORARY")] * makes_temporary(tokens), kind, *name]
    after, depth, columns = start + len(name), 0, []
    has_list = words[after : after + 1] == ["("]
    for index in range(after, len(tokens)):
        token = tokens[index]
        depth += nesting(token)
        if has_list:
            is_name = depth == 1 and words[index - 1] in ("(", ",")
            if index == after or not depth or is_name or (depth == 1 and words[index] == ","):
                columns.append(token)
            has_list = bool(depth)
        elif not depth and words[index : index + 2] in (["AS", "SELECT"], ["AS", "WITH"], ["AS", "("]):
            return [*head, *columns, *tokens[index:]]
        elif not depth and words[index] in ("SELECT", "CLONE", "PIVOT", "EXECUTE"):
            return None
    # With no query, an option may add columns, so those in its list are not taken for all.
    return head if depth == 0 and {"SELECT", "FROM"}.isdisjoint(words) else None
