"""Finds the commands in a shell script, with their words as the programs would get them. Nothing is run."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from airflow_lineage_provider.extraction.shell.containers import in_container
from airflow_lineage_provider.sql import UNKNOWN

_BASH = Language(tree_sitter_bash.language())
_SHELLS = ("bash", "sh", "dash", "zsh")
_WRAPPERS = ("env", "exec", "nohup", "time")
_SETTERS = ("read", "mapfile", "readarray", "getopts")
_STRAIGHT = ("program", "declaration_command", "variable_assignments")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_IN_QUOTES = re.compile(r"\\\n|\\([$`\"\\])")
_IN_HEREDOC = re.compile(r"\\\n|\\([$`\\])|(\$\w+|\$\{[^}]*\}|\$\([^)]*\)|`[^`]*`|\$\$)")


class ShellSyntaxError(Exception):
    pass


@dataclass(frozen=True)
class Command:
    """A part that only a run can tell is `sql.UNKNOWN`."""

    words: tuple[str, ...]
    env: Mapping[str, str] = field(repr=False)
    stdin: str | None = None
    """The text that it is given. It is unknown if it comes from a file or from another program."""
    stdout: str | None = None
    """The file that takes what it prints."""
    is_written: bool = True
    """False if a variable gives the program. Its value may be a secret."""
    is_contained: bool = False
    """Whether it runs in a container, which has its own files and its own `localhost`."""

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0])


def commands(text: str, env: Mapping[str, str] | None = None) -> list[Command]:
    """Each command that may run, in order, also in `bash -c` or a container. Raises ShellSyntaxError."""
    try:
        return list(_Script(dict(env or {}), set(env or ())).read(text))
    except RecursionError:
        raise ShellSyntaxError from None


def _source(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


@dataclass
class _Script:
    variables: dict[str, str]
    exported: set[str]
    outer: tuple[str, ...] = ()
    """The words of each command that this script is an argument of, as they are written."""
    is_contained: bool = False

    def read(self, text: str) -> Iterator[Command]:
        root = Parser(_BASH).parse(text.encode(errors="replace") + b"\n").root_node
        if root.has_error:
            raise ShellSyntaxError
        yield from self._walk(root, [], is_certain=True)

    def _walk(self, node: Node, redirects: list[Node], *, is_certain: bool) -> Iterator[Command]:
        """`is_certain` says whether the node runs exactly once, in this shell."""
        kind, children = node.type, node.named_children
        if kind == "command":
            yield from self._command(node, redirects)
        elif kind == "redirected_statement":
            own = [each for each in children if each.type.endswith("_redirect")]
            for each in children:
                yield from self._walk(each, [] if each in own else [*own, *redirects], is_certain=is_certain)
        elif kind == "variable_assignment":
            yield from self._inner(node)
            name, is_appended = _source(children[0]), any(each.type == "+=" for each in node.children)
            value = self._word(node.child_by_field_name("value"))
            self.variables[name] = value if is_certain and not is_appended else UNKNOWN
        elif kind in ("for_statement", "while_statement", "c_style_for_statement", "function_definition"):
            # A second turn, or a call, sees what the body has set.
            self.variables |= dict.fromkeys(_assigned(node), UNKNOWN)
            for each in children if kind != "function_definition" else ():
                yield from self._walk(each, [], is_certain=False)
        else:
            if kind == "unset_command":
                self.variables |= dict.fromkeys(map(_source, children), UNKNOWN)
            elif kind == "declaration_command" and node.children[0].type == "export":
                self.exported.update(_source(each).partition("=")[0] for each in children)
            # After `&&`, a command runs only if that before it did.
            is_straight = kind in _STRAIGHT or (kind == "list" and node.children[1].type == "&&")
            for each in children:
                # The grammar hangs the redirects of the last command on its whole list or pipeline.
                own = redirects if kind in ("list", "pipeline") and each == children[-1] else []
                yield from self._walk(each, own, is_certain=is_certain and is_straight)

    def _inner(self, node: Node) -> Iterator[Command]:
        for each in node.named_children:
            if each.type in ("command_substitution", "process_substitution"):
                yield from self._walk(each, [], is_certain=False)
            else:
                yield from self._inner(each)

    def _command(self, node: Node, redirects: list[Node]) -> Iterator[Command]:
        yield from self._inner(node)
        env = {name: self.variables.get(name, UNKNOWN) for name in self.exported}
        for each in node.named_children:
            if each.type == "variable_assignment":
                env[_source(each.children[0])] = self._word(each.child_by_field_name("value"))
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        stdin = stdout = None
        redirects = [*node.children_by_field_name("redirect"), *redirects]
        for each in redirects:
            redirects += each.children_by_field_name("redirect")
            # Words after a redirect are arguments too.
            targets = each.children_by_field_name("destination")
            parts += [*targets[1:], *each.children_by_field_name("argument")]
            if each.type == "heredoc_redirect":
                stdin = self._heredoc(each)
            elif each.type == "herestring_redirect":
                stdin = self._word(each.named_children[-1])
            elif each.children[0].type == "<":
                stdin = UNKNOWN
            elif targets and each.children[0].type in (">", ">>", "&>"):
                stdout = self._word(targets[0])
        words = [word for each in parts for word in self._words(each)]
        is_contained = self.is_contained
        if is_contained and stdout:
            stdout = "/dev/null"  # No other task sees the file.
        while words:
            if words[0] in _WRAPPERS or re.match(r"\w+=", words[0]):
                name, is_set, value = words.pop(0).partition("=")
                env |= {name: value} if is_set else {}
            elif inner := in_container(words, env):
                (words, env), is_contained = inner, True
            else:
                break
        if not words:
            return
        sources, program = (*self.outer, " ".join(map(_source, parts))), posixpath.basename(words[0])
        is_written = all(re.search(rf"(?<![\w$]){re.escape(program)}(?!\w)", each) for each in sources)
        command = Command(tuple(words), env, stdin, stdout, is_written, is_contained)
        if command.program in _SETTERS:
            self.variables |= dict.fromkeys(words, UNKNOWN)
        elif words[0] in ("source", ".", "eval"):
            self.variables = dict.fromkeys(self.variables, UNKNOWN)
        scripts = [text for flag, text in pairwise(words) if re.fullmatch(r"-[a-z]*c[a-z]*", flag)]
        if command.program in _SHELLS and scripts:
            yield from _Script(dict(env), set(env), sources, is_contained).read(scripts[0])
        else:
            yield command

    def _words(self, node: Node) -> list[str]:
        """Outside quotes, the shell splits the value of a variable."""
        node = node.named_children[0] if node.type == "command_name" else node
        word = self._word(node)
        return word.split() if node.type in ("simple_expansion", "expansion") else [word]

    def _word(self, node: Node | None) -> str:
        text = _source(node)
        if node is None or node.type == "number":
            return text
        if node.type == "word":
            return UNKNOWN if text in ("{", "}") or text[:1] == "~" else re.sub(r"\\(.)", r"\1", text)
        if node.type == "raw_string":
            return text[1:-1]
        if node.type == "concatenation":
            return "".join(map(self._word, node.children))
        if node.type != "string":
            return self._variable(text)
        source, pieces, at = node.text or b"", [], 1
        for each in (each for each in node.named_children if each.type != "string_content"):
            # The grammar counts the space before an expansion as part of it.
            start = each.end_byte - node.start_byte - len((each.text or b"").lstrip())
            before = _IN_QUOTES.sub(r"\1", source[at:start].decode())
            pieces += [before, self._variable(_source(each).lstrip())]
            at = each.end_byte - node.start_byte
        return "".join([*pieces, _IN_QUOTES.sub(r"\1", source[at:-1].decode())])

    def _variable(self, text: str) -> str:
        found = _VARIABLE.fullmatch(text)
        return self.variables.get(found[1] or found[2], UNKNOWN) if found else UNKNOWN

    def _heredoc(self, node: Node) -> str:
        parts = {each.type: _source(each) for each in node.children}
        body = parts.get("heredoc_body", "")
        if re.search(r"['\"\\]", parts["heredoc_start"]):
            return body
        return _IN_HEREDOC.sub(lambda found: self._variable(found[2]) if found[2] else found[1] or "", body)


def _assigned(node: Node) -> Iterator[str]:
    for each in node.named_children:
        if each.type == "variable_name" and node.type in ("variable_assignment", "for_statement"):
            yield _source(each)
        yield from _assigned(each)
