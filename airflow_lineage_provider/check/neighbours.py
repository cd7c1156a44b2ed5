"""Finds, by their words, the modules and templates that may depend on how a DAG file writes its datasets."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from more_itertools import map_reduce

_SUFFIXES = {".py", ".sql", ".hql", ".sh", ".bash", ".j2", ".jinja", ".jinja2", ".json", ".yaml", ".yml"}
_SIDES = {"inlets", "outlets"}
_WORD = re.compile(r"\w+")


def is_own(file: Path) -> bool:
    """False inside a hidden folder or an installed package."""
    return not any(part.startswith(".") or part == "site-packages" for part in file.parts)


class _Uses(NamedTuple):
    words: set[str]
    """Those of its strings, parameters and attributes. Airflow hands a task's datasets to each of these."""
    variables: set[str]
    imports: set[str]
    """Each part of each imported name."""


class Neighbours:
    """The files below the given folders, and below those of the given files. It reads them when asked."""

    def __init__(self, paths: Iterable[str | Path]) -> None:
        self._roots = {path if path.is_dir() else path.parent for path in map(Path, paths)}
        self._uses = cache(_uses)

    def reader_of_datasets(self, file: Path) -> Path | None:
        """The file, or a module or template that it leads to, if that reads a task's inlets or outlets."""
        reached, seen = [file], {file}
        for each in reached:
            words, _, imports = self._uses(each)
            if words & _SIDES:
                return each
            for word in sorted((words | imports) & self._files.keys()):
                for other in self._files[word]:
                    is_named = word in imports if other.suffix == ".py" else other.suffix[1:] in words
                    if is_named and other not in seen:
                        seen.add(other)
                        reached.append(other)
        return None

    def imports(self, file: Path, name: str) -> bool:
        """Whether another module may use that name of this file."""
        others = (self._uses(each) for some in self._files.values() for each in some if each.suffix == ".py")
        return any(
            _name(file) in uses.imports and ("*" in uses.imports or any(name in some for some in uses))
            for uses in others
        )

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        below = (file for root in self._roots for file in root.rglob("*") if is_own(file.relative_to(root)))
        return map_reduce((file for file in below if file.suffix in _SUFFIXES and file.is_file()), _name)


def _name(file: Path) -> str:
    """A word by which other files refer to it."""
    stem = file.absolute().parent.name if file.stem == "__init__" else file.stem
    return max(_WORD.findall(stem), key=len, default="")


def _uses(file: Path) -> _Uses:
    uses, docstrings = _Uses(set(), set(), set()), set()
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        if file.suffix != ".py":
            return uses._replace(words=set(_WORD.findall(file.read_text("utf-8", "replace"))))
        for node in ast.walk(ast.parse(file.read_bytes())):
            match node:
                case ast.Expr(value=ast.Constant() as docstring):
                    docstrings.add(docstring)
                case ast.Constant(value=str(text)) if node not in docstrings:
                    uses.words.update(_WORD.findall(text))
                case ast.arg(arg=word) | ast.Attribute(attr=word, ctx=ast.Load()):
                    uses.words.add(word)
                case ast.alias(name=path) | ast.ImportFrom(module=str(path)):
                    uses.imports.update(path.split("."))
                case ast.Name(id=word):
                    uses.variables.add(word)
    return uses
