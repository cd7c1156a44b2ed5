"""Finds a script's variables. None is taken for a column, and no table's value is followed through one."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count

from sqlglot.tokens import Token, TokenType

from airflow_lineage_provider.sql.dialects import word_set
from airflow_lineage_provider.sql.parse.tokens import (
    bracketed,
    is_string,
    items_in,
    nesting,
    outermost,
    split_at,
    word,
)
from airflow_lineage_provider.sql.placeholders import is_nameless, is_unknown
from airflow_lineage_provider.sql.result import UNKNOWN
from airflow_lineage_provider.sql.session import Session

_MARKS = ("@", ":", "$")
_ASSIGNING = ("=", ":=", "DEFAULT")
_INSERTING = word_set("INSERT MERGE IGNORE REPLACE OVERWRITE COPY")
_NO_COLUMNS = word_set("NULL TRUE FALSE INTERVAL AS")
_FORMAT = re.compile(r"%(?:(\d+)\$)?([sIL%])")
_INTEGER = r"(0|-?[1-9]\d*)"
_TYPE = re.compile(r"(?:constant |as )?(?!default\b)(\w+(?: varying)?)(?: \( (\d+))?")
_TEXTS = re.compile(r"\w*(text|string|varchar2?|clob)|\w+ varying|(sys)?name|sql_identifier|regclass")
_INTEGERS = re.compile(r"(tiny|small|big)?int(eger|\d*)|\w+_integer|number|numeric|decimal")


def declared(tokens: list[Token], is_declaring: bool) -> Iterator[str]:
    """The variables that a piece of a block declares."""
    is_next = is_declaring
    for token in map(tokens.__getitem__, outermost(tokens)):
        if (current := word(token)) in ("DECLARE", "FOR", "FOREACH", "FORALL", "LET", ","):
            is_next = True
        elif current == "CURSOR":  # its parameters
            starts = [index for index, each in enumerate(tokens[:5]) if word(each) == "("]
            listed = (each for start in starts for each in items_in(tokens, start))
            yield from (each[0].text.lower() for each in listed)
        elif is_next and current not in ("OR", "REPLACE", "VARIABLE", "VAR"):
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


def assignment(tokens: list[Token]) -> tuple[str, list[Token]] | None:
    """The variable and the value, if the statement is an assignment or a declaration with a default."""
    own = [each for each in tokens if word(each) not in ("SET", "LET", "DECLARE", *_MARKS)]
    sign = next((index for index in outermost(own) if word(own[index]) in _ASSIGNING), 0)
    is_whole = sign and word(own[sign - 1]) not in ("+", "]") and word(own[1]) != "."
    return (own[0].text.lower(), own[sign + 1 :]) if is_whole else None


def changed(tokens: list[Token]) -> set[str]:
    """All the names to which a statement may give a value."""
    top = [tokens[index] for index in outermost(tokens)]
    words, found, is_into = [*map(word, top), "", ""], set(), False
    if words[:2] == ["SET", "("]:
        return {each.text.lower() for each in bracketed(tokens, 1)}
    for index, token in enumerate(top):
        is_into = words[index] != "FROM" and (
            is_into or (words[index] == "INTO" and words[index - 1] not in _INSERTING)
        )
        is_set = words[index + 1] in ("=", ":=", "[") or words[index + 1 : index + 3] == ["+", "="]
        if is_into or is_set or words[index - 1].startswith("FOR"):
            found.add(token.text.lower())
    return found | {each[0] for each in [assignment(tokens)] if each}


def without_into(tokens: list[Token]) -> list[Token]:
    """A statement of a block, less the variables that it fills."""
    words = {index: word(tokens[index]) for index in outermost(tokens)}
    into = [index for index in words if words[index] == "INTO" and words.get(index - 1) not in _INSERTING]
    if not into or (word(tokens[0]) not in ("SELECT", "WITH") and "RETURNING" not in words.values()):
        return tokens
    end = into[-1] + 2 + (words.get(into[-1] + 1) == "STRICT")
    while words.get(end) in (",", ".") or words.get(end - 1) in (",", ".", *_MARKS):
        end += 1
    return tokens[: into[-1] - 2 * (words.get(into[-1] - 1) == "COLLECT")] + tokens[end:]


def is_constant(tokens: list[Token], session: Session) -> bool:
    """Whether an expression is sure to take nothing from a table."""
    for index, token in enumerate(tokens):
        name, following = token.text.lower(), tokens[index + 1 : index + 2]
        if is_string(token) or token.token_type is TokenType.NUMBER or not re.match(r"[\w.]", name):
            continue
        is_call = [*map(word, following)] == ["("] and not session.called.get(name) and name != "select"
        is_type = (index and word(tokens[index - 1]) in ("::", "AS")) or (
            name in ("date", "timestamp") and any(map(is_string, following))
        )
        is_fixed = name in session.body.values or name in session.dialect.pseudo_columns
        if not (is_call or is_type or is_fixed or word(token) in _NO_COLUMNS):
            return False
    return True


def folded(tokens: list[Token], session: Session) -> str:
    """The text that an expression gives, with `UNKNOWN` for each piece that only a run can tell."""
    if tokens[1:] and not tokens[2:] and word(tokens[0]) in _MARKS:
        return session.body.values.get(tokens[1].text.lower(), UNKNOWN)
    words = [word(tokens[index]) for index in outermost(tokens)]
    if len(pieces := split_at(tokens, "+" if session.dialect.is_tsql else "||")) > 1 and "CASE" not in words:
        texts = [folded(each, session) for each in pieces]
        return UNKNOWN if session.dialect.is_tsql and any(map(str.isdigit, texts)) else "".join(texts)
    if words[1:2] == ["::"] and words[3:] in ([], ["("]):
        value, kind = split_at(tokens, "::")
        return converted(folded(value, session), " ".join(each.text.lower() for each in kind), session)
    if words == ["("]:
        return folded(tokens[1:-1], session)
    if words[1:] == ["("] and (arguments := split_at(tokens[2:-1], ",")):
        texts = [folded(each, session) for each in arguments]
        literals = ["NULL" if is_constant(each, session) else UNKNOWN for each in arguments]
        with suppress(IndexError):
            return _applied(words[0], texts, literals)
    if len(tokens) != 1:
        return UNKNOWN
    is_literal = is_string(tokens[0]) or re.fullmatch(rf"{_INTEGER}(\.\d*[1-9])?", tokens[0].text)
    return tokens[0].text if is_literal else session.body.values.get(tokens[0].text.lower(), UNKNOWN)


def converted(text: str, kind: str, session: Session) -> str:
    """What a value reads as once it has this type. It is unknown if that may trim, pad or spell it anew."""
    found = _TYPE.match(kind)
    if not found or is_unknown(text):
        return text
    name, size = found[1], int(found[2] or 0)
    if _TEXTS.fullmatch(name):
        is_short = session.dialect.is_tsql and name.endswith("varchar") and "(" not in kind[found.end() :][:2]
        is_kept = len(text) <= (size or (1 if is_short else len(text)))
    elif _INTEGERS.fullmatch(name):
        is_kept = bool(re.fullmatch(_INTEGER, text)) and kind[found.end() :][:2] != " ,"
    elif name == "date":
        is_kept = bool(re.fullmatch(r"\d{4}-\d\d-\d\d", text)) and not session.dialect.is_plsql
    else:
        is_kept = name in ("char", "nchar", "character") and len(text) == (size or 1)
    return text if is_kept else UNKNOWN


def _applied(function: str, texts: list[str], literals: list[str]) -> str:
    """What a function that builds SQL gives. Which literal it puts in makes no difference to lineage."""
    names = [each if is_nameless(each) else '"{}"'.format(each.replace('"', '""')) for each in texts]
    numbers = count(1)

    def argument(found: re.Match[str]) -> str:
        nonlocal numbers
        if found[2] == "%":
            return "%"
        numbers = count(int(found[1])) if found[1] else numbers
        return {"s": texts, "I": names, "L": literals}[found[2]][next(numbers)]

    if function == "FORMAT":
        return _FORMAT.sub(argument, texts[0])
    results = {"CONCAT": "".join(texts), "QUOTE_IDENT": names[0], "QUOTE_LITERAL": literals[0]}
    return results.get(function, UNKNOWN)
