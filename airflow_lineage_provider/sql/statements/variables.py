"""Finds a script's variables. None is taken for a column, and no value is followed through one."""

from collections.abc import Collection, Iterator

from sqlglot.tokens import Token

from airflow_lineage_provider.sql.parse.splitting import nesting, word

_MARKS = ("@", ":", "$")


def declared(tokens: list[Token], is_routine: bool, is_declaring: bool) -> Iterator[str]:
    """The variables and parameters that a piece of a block declares."""
    depth, is_next = 0, is_declaring
    for token in tokens:
        depth, current = depth + nesting(token), word(token)
        if current in ("DECLARE", "FOR", "FOREACH", "LET", "IS") and not depth:
            is_next = True
        elif current in ("(", ","):
            is_next = depth == is_routine
        elif is_next and current not in ("IN", "OUT", "INOUT", "OR", "REPLACE", "VARIABLE", "VAR"):
            is_next = False
            yield token.text.lower()


def filled(tokens: list[Token], before: Collection[str]) -> Iterator[str]:
    """The variables to which a statement gives a value from a table, or from one of those `before`."""
    head = word(tokens[0])
    if head not in ("SET", "LET", "DECLARE", "SELECT", "FETCH"):
        return
    words = [*map(word, tokens), ""]
    if head != "FETCH" and "FROM" not in words and not any(each.lower() in before for each in words):
        return
    depth, is_into = 0, False
    for index, token in enumerate(tokens[1:], 1):
        depth += nesting(token)
        is_into = words[index] == "INTO" or (is_into and words[index] != "FROM")
        if depth or words[index] in _MARKS:
            continue
        is_marked = words[index - 1] in _MARKS
        is_first = index == 1 + is_marked and head not in ("SELECT", "FETCH")
        if is_first or (is_marked and (is_into or words[index + 1] in ("=", ":="))):
            yield token.text.lower()
