"""Takes the definition of a function, a procedure or a package apart."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot.tokens import Token

from airflow_lineage_provider.sql.definitions import name_parts
from airflow_lineage_provider.sql.dialects import Dialect, word_set
from airflow_lineage_provider.sql.parse.splitting import CONTROL, STARTS, routine, routine_end
from airflow_lineage_provider.sql.parse.tokens import (
    is_string,
    items_in,
    name_at,
    outermost,
    split_at,
    text_of,
    word,
)

_MODES = ("IN", "OUT", "INOUT", "VARIADIC", "@")
_BODY_STARTS = word_set("BEGIN DECLARE RETURN SELECT INSERT UPDATE DELETE MERGE TRUNCATE CALL")
_OPTIONS = word_set("SET AS LANGUAGE SECURITY COST ROWS VOLATILE STABLE IMMUTABLE STRICT PARALLEL BEGIN")


class Routine(NamedTuple):
    kind: str
    name: tuple[str, ...]
    body: str | None
    """None if it is cut short, or is not SQL."""
    parameters: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    required: int = 0
    signature: str = ""
    inherited: tuple[str, ...] = ()
    """Its other variables: the columns of RETURNS TABLE, or those of the block that it is in."""
    search_path: tuple[Token, ...] = ()
    home: tuple[str, ...] | None = None
    """The database and the schema in its name. None if it looks tables up where its caller does."""


def read_routine(tokens: list[Token], sql: str, dialect: Dialect) -> Routine:
    kind = routine(tokens) or ""
    start = [*map(word, tokens)].index(kind) + 1
    start += {"BODY": 1, "IF": 3}.get(word(tokens[start]), 0)
    name = name_at(tokens, start)
    rest, listed = tokens[start + len(name) :], []
    top = {index: word(rest[index]) for index in outermost(rest)}
    opening = next((index for index in top if _opens_body(rest, index, dialect)), len(rest))
    if rest and word(rest[0]) == "(":
        listed = items_in(rest, 0)
    elif dialect.is_tsql:
        listed = [each for each in split_at(rest[:opening], ",") if word(each[0]) == "@"]
    if dialect.is_postgres and kind == "FUNCTION":  # a call gives nothing for these
        listed.sort(key=lambda each: "OUT" in map(word, each))
    # A quoted body may stand before its options.
    is_quoted = any(map(is_string, rest[opening + 1 : opening + 2]))
    after = {each: index + 1 for index, each in top.items() if index < opening or is_quoted}
    body = _body(rest[opening:], sql, kind, dialect) if routine_end(tokens, 0, dialect) else None
    if "LANGUAGE" in after and rest[after["LANGUAGE"]].text.lower().split()[0] not in ("sql", "plpgsql"):
        # Elsewhere, a function in another language cannot reach a table.
        body = "" if kind == "FUNCTION" and not dialect.is_postgres else None
    results = items_in(rest, after["TABLE"]) if "TABLE" in after else []
    is_callers = "CURRENT_USER" in after or ("CALLER" in after and not dialect.is_tsql)
    schemas = []
    if "SEARCH_PATH" in after and word(rest[first := after["SEARCH_PATH"]]) != "FROM":
        last = next((index for index in top if index > first and top[index] in _OPTIONS), len(rest))
        schemas = rest[first + 1 : last]
    return Routine(
        kind,
        name_parts(text_of(name, sql)),
        body,
        tuple(declaration(each)[0] for each in listed),
        tuple(declaration(each)[1] for each in listed),
        sum({"DEFAULT", "=", ":=", "OUT", "VARIADIC"}.isdisjoint(map(word, each)) for each in listed),
        " ".join(token.text.lower() for each in listed for token in each),
        tuple(declaration(each)[0] for each in results),
        tuple(schemas),
        qualifiers(name, dialect) if dialect.has_routine_schemas and not is_callers else None,
    )


def members(
    package: Routine, parts: list[list[Token]], shared: list[str], dialect: Dialect
) -> Iterator[Routine]:
    """A package's routines, each with the declarations that it uses. Its own are added to `shared`."""
    sql = package.body or ""
    for part in parts:
        if not routine(part):
            shared.append(text_of(part, sql))
        elif (member := read_routine(part, sql, dialect)).body:
            used = set(re.findall(r"[\w$#]+", member.body.lower())) - {"begin", "end", "declare"}
            names = ((each, each.lower().removeprefix("cursor").split()[0]) for each in shared)
            body = "; ".join(["DECLARE", *(each for each, name in names if name in used), member.body])
            yield member._replace(name=package.name + member.name, body=body, home=package.home)


def qualifiers(name: list[Token], dialect: Dialect) -> tuple[str, ...]:
    """All the parts of a name but the last, as the database stores them."""
    parts = (each for each in name[:-1] if word(each) != ".")
    return tuple(dialect.fold(each.text) if word(each) else each.text for each in parts)


def _opens_body(tokens: list[Token], index: int, dialect: Dialect) -> bool:
    if word(tokens[index]) not in ("AS", "IS"):
        return word(tokens[index]) in _BODY_STARTS and not dialect.is_plsql
    # T-SQL has `EXECUTE AS OWNER`, and `@day AS date`.
    before = [*map(word, tokens[max(index - 2, 0) : index])]
    return "@" not in before[-2:-1] and before[-1:] not in (["EXECUTE"], ["EXEC"])


def _body(tokens: list[Token], sql: str, kind: str, dialect: Dialect) -> str | None:
    if not tokens[1:]:
        return None
    tokens = tokens[word(tokens[0]) in ("AS", "IS") :]
    if dialect.is_plsql:
        return f"DECLARE; {text_of(tokens, sql)}"
    if word(tokens[0]) == "TABLE" or (word(tokens[0]) == "(" and len(outermost(tokens)) == 1):
        tokens = tokens[1:] if word(tokens[0]) == "TABLE" else tokens[1:-1]
    body = tokens[0].text if is_string(tokens[0]) else text_of(tokens, sql)
    first = re.match(r"(?:\s|--.*|/\*(?s:.*?)\*/)*+(\w*)", body)
    is_script = dialect.is_postgres or (first and first[1].upper() in {*STARTS, *CONTROL, "RETURN"})
    return body if is_script or kind not in ("FUNCTION", "MACRO") else f"RETURN ({body}\n)"


def declaration(tokens: list[Token]) -> tuple[str, str]:
    """The name of a parameter or a variable, and its type and what follows that. A type alone has no name."""
    words = [each.text.lower() for each in tokens if word(each) not in _MODES]
    return (words[0], " ".join(words[1:])) if words[1:] else ("", "")
