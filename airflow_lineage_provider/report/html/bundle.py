"""Joins JavaScript modules into one script, so that a page is one file and needs no build step.

A module may use `import { a, b } from "./other.js";`, and `export` before a function or a constant.
"""

import json
import posixpath
import re
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|const) (\w+))", re.MULTILINE)


@cache
def asset(path: str) -> str:
    return files(__package__).joinpath("assets", *path.split("/")).read_text(encoding="utf-8")


@cache
def bundle(entry: str) -> str:
    """The entry after all that it imports, each module in a scope of its own."""
    imports: dict[str, list[str]] = {}
    wanted = [entry]
    for path in wanted:
        if path not in imports:
            imports[path] = [_resolve(path, found[2]) for found in _IMPORT.finditer(asset(path))]
            wanted += imports[path]
    return "\n".join(["const modules = {};", *map(_scoped, TopologicalSorter(imports).static_order())])


def _scoped(path: str) -> str:
    source = _IMPORT.sub(
        lambda found: f"const {found[1]} = modules[{json.dumps(_resolve(path, found[2]))}];", asset(path)
    )
    body = f"{_EXPORT.sub('', source)}return {{ {', '.join(_EXPORT.findall(source))} }};"
    return f"modules[{json.dumps(path)}] = (() => {{\n{body}\n}})();"


def _resolve(path: str, other: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), other))
