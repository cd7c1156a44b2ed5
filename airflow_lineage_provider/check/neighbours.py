"""Finds, by their words, the modules and templates that may depend on how a DAG file writes its datasets."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple
from warnings import catch_warnings

from more_itertools import map_reduce

from airflow_lineage_provider.project_file import repository_tops

_SIDES = {"inlets", "outlets", "get_inlet_defs", "get_outlet_defs"}
_LARGEST = 1_000_000
_COMPUTED_NAME = re.compile(r"(?:^|[_}/-]|%s)(\.\w+)$")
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
    """The other files of the repositories that the given paths are in. It reads them when asked."""

    def __init__(self, paths: Iterable[str | Path]) -> None:
        self._roots = {_root(Path(path)) for path in paths}
        self._uses = cache(_uses)

    def reader_of_datasets(self, file: Path) -> Path | None:
        """A file that reads a task's inlets or outlets: this one, one that imports it, or one they name."""
        reached = [file.parent.resolve() / file.name]
        for each in reached:
            reached += (other for other in self._importers.get(_name(each), ()) if other not in reached)
        seen = set(reached)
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
        others = map(self._uses, self._importers.get(_name(file), ()))
        return any("*" in uses.imports or any(name in some for some in uses) for uses in others)

    @cached_property
    def _importers(self) -> dict[str, list[Path]]:
        modules = (each for some in self._files.values() for each in some if each.suffix == ".py")
        pairs = ((name, each) for each in modules for name in self._uses(each).imports)
        return map_reduce(pairs, itemgetter(0), itemgetter(1))

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        """By name. A template also stands under its suffix, which is all that a computed name shows."""
        files = [file for root in self._roots for file in _below(root) if file.stat().st_size < _LARGEST]
        return map_reduce(files, _name) | map_reduce(
            (each for each in files if each.suffix != ".py"), attrgetter("suffix")
        )


def _root(path: Path) -> Path:
    """The top of the repository, or else the folder that holds the DAG folder, or else the path's own."""
    folder = (path if path.is_dir() else path.parent).resolve()
    homes = (each.parent for each in (folder, *folder.parents) if each.name == "dags")
    return [*repository_tops(folder), *homes, folder][0]


def _below(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if is_own(Path(name)) and name != "node_modules"]
        yield from filter(Path.is_file, (Path(folder, name) for name in names))


def _name(file: Path) -> str:
    """A word by which other files refer to it."""
    stem = file.absolute().parent.name if file.stem == "__init__" else file.stem
    return max(_WORD.findall(stem), key=len, default="")


def _uses(file: Path) -> _Uses:
    uses, docstrings = _Uses(set(), set(), set()), set()
    with suppress(OSError, SyntaxError, ValueError, RecursionError), catch_warnings(action="ignore"):
        if file.suffix != ".py":
            return uses._replace(words=set(_WORD.findall(file.read_text("utf-8", "replace"))))
        for node in ast.walk(ast.parse(file.read_bytes())):
            match node:
                case ast.Expr(value=ast.Constant() as docstring):
                    docstrings.add(docstring)
                case ast.Constant(value=str(text)) if node not in docstrings:
                    uses.words.update(_WORD.findall(text), _COMPUTED_NAME.findall(text))
                case ast.arg(arg=word) | ast.Attribute(attr=word, ctx=ast.Load()):
                    uses.words.add(word)
                case ast.alias(name=path) | ast.ImportFrom(module=str(path)):
                    uses.imports.update(path.split("."))
                case ast.Name(id=word):
                    uses.variables.add(word)
    return uses
