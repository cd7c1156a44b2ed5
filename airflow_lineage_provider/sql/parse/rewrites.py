"""Rewrites the statements that sqlglot cannot read, or reads wrongly. Their lineage stays the same."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from sqlglot.tokens import Token, TokenType

from airflow_lineage_provider.sql.parse.tokens import is_string, nesting


class _Rule(NamedTuple):
    """A pattern sees one space between words, and `_` in place of what is quoted or in brackets."""

    pattern: str
    replacement: str | Callable[[list[str]], str] = ""
    sees_into_brackets: bool = False


def _inserts(group: list[str]) -> str:
    """The first of Hive's several inserts from one source, and then the others."""
    others = group[5] and f"; {group[1]}{group[2]}{group[5]}"
    return f"{group[1]}{group[3]} {group[2]}{group[4]}{others}"


_NAME = r"[\w#@$.-]++"
_LIST = r"\(_*+\)"
_NEXT_WHEN = r" WHEN (?:NOT )?MATCHED|$"
_AFTER_SELECT = r" (?:WHERE|LATERAL|GROUP|HAVING|ORDER|SORT|CLUSTER|DISTRIBUTE|LIMIT|INSERT)\b|$"

_FAILING = (
    _Rule(r" ON COMMIT (?:DROP|(?:PRESERVE|DELETE) ROWS)\b"),
    _Rule(r" WITH (?:(?:LOCAL |CASCADED )?CHECK OPTION|READ ONLY|NO SCHEMA BINDING)\b.*"),
    _Rule(r"\b(FROM|JOIN|UPDATE) ONLY (?=\w)", "{1} ", sees_into_brackets=True),
    _Rule(r"^(CREATE (?>.*?VIEW ).*) WITH (?:NO )?DATA$", "{1}"),
    _Rule(rf"^(INSERT INTO {_NAME}) PARTITION ?\(\w++\) ?(?=\()", "{1} ", sees_into_brackets=True),
    _Rule(r" INTO (?:OUTFILE|DUMPFILE) '_*'(?>.*?(?= FROM |$))"),
    _Rule(r"^(CREATE (?>.*? AS ))((?:UN)?PIVOT .*)", "{1}SELECT * FROM ({2})"),
    _Rule(rf"^DELETE FROM ({_NAME} FROM )", "DELETE {1}"),
    _Rule(
        rf"^((?>.*? OUTPUT )(?>.*? INTO ))({_NAME})",
        lambda group: f"{group[1]}[{group[2].replace('[', '').replace(']', '')}]",
    ),
    _Rule(r"\bGROUP BY (?=WINDOW ?\()", "GROUP BY NULL, ", sees_into_brackets=True),
    _Rule(r" MINUS (?=SELECT|\()", " EXCEPT ", sees_into_brackets=True),
    _Rule(r"\b(?:TRY_)?PARSE ?\(", "CAST(", sees_into_brackets=True),
    _Rule(r" USING '_*'(?=\))", sees_into_brackets=True),
    _Rule(r"(?<= )(?:@\?|!~~\*?|<<=|>>=|\^@|~[<>]=?~)(?= )", "=", sees_into_brackets=True),
    _Rule(r"\b(TIME|TIMESTAMP) WITH(?:OUT)? TIME ZONE (?=')", "{1} ", sees_into_brackets=True),
    _Rule(
        r"^ALTER (?:MATERIALIZED VIEW|VIEW|(?:FOREIGN|DYNAMIC|EXTERNAL|ICEBERG) TABLE)(?= .* RENAME )",
        "ALTER TABLE",
    ),
    _Rule(r" LOG ERRORS\b.*"),
    _Rule(r" OVERRIDING \w+ VALUE\b"),
    _Rule(r"^MERGE WITH SCHEMA EVOLUTION", "MERGE"),
    _Rule(r"^(INSERT|UPDATE|DELETE) (?:LOW_PRIORITY|HIGH_PRIORITY|DELAYED|QUICK)\b", "{1}"),
    _Rule(r"^(UPDATE|DELETE) IGNORE\b", "{1}"),
    _Rule(rf"\b(INSERT|UPDATE|DELETE|MERGE) TOP ?{_LIST}(?: PERCENT)?", "{1} "),
    _Rule(rf"\b(INSERT (?:INTO )?{_NAME}) WITH ?{_LIST}", "{1} "),
    _Rule(rf"^(INSERT INTO {_NAME}) (?!SELECT|VALUES|WITH|AS|PARTITION)\w+ ?(?=\()", "{1} "),
    _Rule(rf"^INSERT (?:IGNORE )?INTO ({_NAME} SET )(?>(.*?) ON DUPLICATE KEY .*|(.*))", "UPDATE {1}{2}{3}"),
    _Rule(rf"(SET |, ?)({_NAME}) ?[-+*/%&|^]=", "{1}{2} = {2} +"),
    _Rule(
        rf"^((?:CREATE|INSERT) (?>.*?(?:\bAS|\)|\bINTO {_NAME}) (?=TABLE {_NAME}(?:$| WITH))))TABLE",
        "{1}SELECT * FROM",
    ),
    _Rule(
        rf"^CREATE (?:\w+ ){{0,4}}TABLE ((?:IF NOT EXISTS )?{_NAME}) (?:\w+ )?CLONE ({_NAME}).*",
        "CREATE TABLE {1} CLONE {2}",
    ),
    _Rule(rf"^(COPY (?:INTO )?{_NAME} ?(?:{_LIST} ?)?FROM (?:'_*'|{_LIST}|\S++)).+", "{1}"),
    _Rule(rf"^(COPY INTO \S++ FROM (?:{_LIST}|{_NAME})).+", "{1}"),
    _Rule(
        rf"^MERGE INTO ({_NAME})(?>.*? USING )({_NAME}).* REMOVE DUPLICATES$",
        "INSERT INTO {1} SELECT * FROM {2}",
    ),
    _Rule(rf"^ALTER TABLE ({_NAME}) APPEND FROM ({_NAME}).*", "INSERT INTO {1} BY NAME SELECT * FROM {2}"),
    _Rule(rf"^ALTER TABLE ({_NAME}) SWITCH (?>.*?TO )({_NAME}).*", "INSERT INTO {2} SELECT * FROM {1}"),
    _Rule(rf"^ALTER TABLE ({_NAME}) (?:ON CLUSTER \S+ )?UPDATE\b", "UPDATE {1} SET"),
    _Rule(r"^ALTER TABLE ((?:[\w$]+\.)*([\w$]+)) SET SCHEMA ([\w$]+)$", "ALTER TABLE {1} RENAME TO {3}.{2}"),
    _Rule(rf"^(UPDATE {_NAME})(?>( FROM .*?)(?= SET ))(?>(.*?)(?= WHERE |$))", "{1}{3}{2}"),
    _Rule(rf"^UPDATE ?({_LIST}) ?(\w+) SET\b", "WITH {2} AS {1} UPDATE {2} SET"),
    _Rule(rf"^UPDATE ?({_LIST}) ?SET\b", "WITH changed AS {1} UPDATE changed SET"),
    _Rule(r"^(?>(DELETE .*?) OUTPUT )(?>(.*?)(?= WHERE | FROM |$))(.*)", "{1}{3} RETURNING {2}"),
    _Rule(r"THEN UPDATE ALL BY NAME\b", "THEN UPDATE SET *"),
    _Rule(r"THEN INSERT ALL BY NAME\b", "THEN INSERT *"),
    # Oracle's conditions follow their actions.
    _Rule(r"(?<!THEN) DELETE WHERE (?>(.*?)(?= WHEN NOT MATCHED|$))", " WHEN MATCHED AND {1} THEN DELETE"),
    _Rule(
        rf"(MATCHED) (THEN (?>.*?(?= WHERE |{_NEXT_WHEN}))) WHERE (?>(.*?)(?={_NEXT_WHEN}))",
        "{1} AND {3} {2}",
    ),
)
# These are read, but as something else. They are by the word that shows that one may apply.
_MISREAD = {
    "RECURSIVE": _Rule(
        rf"^(?:CREATE|REPLACE) (?:OR REPLACE )?RECURSIVE VIEW ((?:[\w$]+\.)*([\w$]+)) ?({_LIST}) ?AS\b(.*)",
        "CREATE VIEW {1} AS WITH RECURSIVE {2} {3} AS ({4}) SELECT * FROM {2}",
    ),
    # It takes all that stands before a method for the name of a schema.
    ").": _Rule(r"\) ?\. ?(?!nodes\b)\w++ ?\(", ") || method(", sees_into_brackets=True),
    "PARTITION": _Rule(
        rf"\b((?:FROM|JOIN|UPDATE) {_NAME}) PARTITION ?\([\w, ]*+\)", "{1} ", sees_into_brackets=True
    ),
    "REPLACE": _Rule(
        r"^REPLACE (?:(?=VIEW |TABLE )()|(?:INTO )?(\S))",
        lambda group: f"INSERT INTO {group[2]}" if group[2] else "CREATE ",
    ),
    "ALTER": _Rule(
        rf"^ALTER TABLE ({_NAME}) (?:ON CLUSTER \S+ )?"
        r"(?:DELETE\b|(?:DROP|TRUNCATE) (?:IF EXISTS )?(PARTITION)\b.*)",
        lambda group: f"DELETE FROM {group[1]}{group[2] and ' WHERE 1 = 0'}",
    ),
    "USING": _Rule(rf"^DELETE FROM ({_NAME}(?: ?, ?{_NAME})++) USING ", "DELETE {1} FROM "),
    "RENAME": _Rule(
        rf"^(ALTER TABLE .* RENAME) (?!TO |COLUMN |CONSTRAINT |INDEX |KEY )({_NAME} TO )", "{1} COLUMN {2}"
    ),
    "UPSERT": _Rule(r"^UPSERT\b", "INSERT"),
    "INSERT": _Rule(
        rf"^((?:WITH (?>.*?\) ?(?=FROM |INSERT |SELECT )))?)(FROM (?>.*?(?= INSERT )))"
        rf"(?>( INSERT .*? SELECT .*?)(?={_AFTER_SELECT}))(?>(.*?)(?= INSERT |$))(.*)",
        _inserts,
    ),
}


def clarified(tokens: list[Token], sql: str) -> str | None:
    """Other words for a statement that would be misread. They may be several statements."""
    words = {token.text.upper() for token in tokens}
    if any(each.token_type is TokenType.DOT and last.text == ")" for last, each in pairwise(tokens)):
        words.add(").")
    for word, heads in (("INSERT", ("FROM", "WITH")), ("USING", ("DELETE",))):
        if tokens[0].text.upper() not in heads:
            words.discard(word)
    return _applied([rule for word, rule in _MISREAD.items() if word in words], tokens, sql)


def rewritten(tokens: list[Token], sql: str) -> str | None:
    """Other words for a statement that could not be parsed."""
    return _applied(_FAILING, tokens, sql)


def _applied(rules: Sequence[_Rule], tokens: list[Token], sql: str) -> str | None:
    """The text after the first rule that fits."""
    text, shallow, deep = _texts(tokens, sql) if rules else ("", "", "")
    for rule in rules:
        pieces, done = [], 0
        for match in re.finditer(rule.pattern, deep if rule.sees_into_brackets else shallow, re.IGNORECASE):
            groups = [text[slice(*match.span(number))] for number in range(match.re.groups + 1)]
            new = rule.replacement
            pieces += [text[done : match.start()], new(groups) if callable(new) else new.format(*groups)]
            done = match.end()
        if pieces and (changed := "".join([*pieces, text[done:]])) != text:
            return changed
    return None


def _texts(tokens: list[Token], sql: str) -> tuple[str, str, str]:
    """The statement without its comments, and the two views that patterns see. All are of one length."""
    text, shallow, deep = [], [], []
    depth, end = 0, tokens[0].start
    for token in tokens:
        own = sql[max(token.start, end) : token.end + 1]
        if is_string(token):
            seen = "'" + "_" * (len(own) - 2) + "'"
        elif token.token_type is TokenType.IDENTIFIER:
            seen = "_" * len(own)
        else:
            own = seen = " ".join(own.split())
        gap, step = " " * (token.start > end), nesting(token)
        text.append(gap + own)
        deep.append(gap + seen)
        inside = "_" * len(gap + seen)
        shallow.append(gap + seen if not depth else inside[:-1] + ")" if depth + step == 0 else inside)
        depth, end = depth + step, token.end + 1
    return "".join(text), "".join(shallow), "".join(deep)
