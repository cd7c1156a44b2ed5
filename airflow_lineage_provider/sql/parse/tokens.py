"""Finds words, names and brackets among a statement's tokens."""

from itertools import accumulate, islice, pairwise

from sqlglot.tokens import Token, TokenType

_STEPS = {TokenType.L_PAREN: 1, TokenType.L_BRACKET: 1, TokenType.R_PAREN: -1, TokenType.R_BRACKET: -1}
_STRINGS = frozenset(each for each in TokenType if each.name.endswith("STRING"))
_QUOTED = _STRINGS | {TokenType.IDENTIFIER}


def word(token: Token) -> str:
    """A token's first word in upper case. Quoted text has none."""
    return "" if token.token_type in _QUOTED else token.text.upper().partition(" ")[0]


def is_string(token: Token) -> bool:
    return token.token_type in _STRINGS


def nesting(token: Token) -> int:
    return (token.token_type is TokenType.L_PAREN) - (token.token_type is TokenType.R_PAREN)


def outermost(tokens: list[Token]) -> list[int]:
    """The positions of the tokens outside round and square brackets, and of the brackets that open there."""
    depths = accumulate((_STEPS.get(each.token_type, 0) for each in tokens), initial=0)
    return [index for index, depth in enumerate(islice(depths, len(tokens))) if not depth]


def bracketed(tokens: list[Token], start: int) -> list[Token]:
    """What stands in the brackets that open here."""
    depths = accumulate(nesting(tokens[index]) for index in range(start, len(tokens)))
    return tokens[start + 1 : next((end for end, depth in enumerate(depths, start) if depth <= 0), None)]


def split_at(tokens: list[Token], separator: str) -> list[list[Token]]:
    cuts = [-1, *(index for index in outermost(tokens) if word(tokens[index]) == separator), len(tokens)]
    return [tokens[start + 1 : end] for start, end in pairwise(cuts) if start + 1 < end]


def items_in(tokens: list[Token], start: int) -> list[list[Token]]:
    """Those of the list whose bracket opens here."""
    return split_at(bracketed(tokens, start), ",")


def name_at(tokens: list[Token], start: int) -> list[Token]:
    """The tokens of the dotted name that starts here."""
    end = start + 1
    while end < len(tokens) and (
        TokenType.DOT in (tokens[end].token_type, tokens[end - 1].token_type)
        or (tokens[end].start == tokens[end - 1].end + 1 and tokens[end].text not in "(),")
    ):
        end += 1
    return tokens[start:end]


def text_of(tokens: list[Token], sql: str) -> str:
    return sql[tokens[0].start : tokens[-1].end + 1] if tokens else ""
