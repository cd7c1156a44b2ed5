"""Lets the result of each `{{ }}` be seen beside its own text."""

from jinja2.ext import Extension

FILTER = "lineage_mark"


class MarkExpressions(Extension):
    """Rewrites `{{ a }}` as `{{ (a) | lineage_mark("a") }}`."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        pieces, start = list[str](), 0
        for _, kind, text in self.environment.lex(source, name, filename):
            if kind == "variable_end" and (expression := "".join(pieces[start:]).strip()):
                pieces[start:] = [f" ({expression}) | {FILTER}({expression!r}) "]
            pieces.append(text)
            if kind == "variable_begin":
                start = len(pieces)
        # The lexer has taken one last line break, and will take one again.
        return "".join(pieces) + "\n" * (not self.environment.keep_trailing_newline)
