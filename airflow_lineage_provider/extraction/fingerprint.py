"""A hash of what decides a task's lineage: its class, arguments, templates and code."""

import ast
import inspect
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from enum import Enum
from functools import cache, lru_cache, partial
from hashlib import blake2b
from pathlib import Path, PurePath
from types import CodeType, FunctionType
from typing import Any

import attrs

from airflow_lineage_provider.compat import BaseOperator, MappedOperator
from airflow_lineage_provider.compat.tasks import given_arguments
from airflow_lineage_provider.extraction.sql_operators import operator_class

_DEPTH = 12


def fingerprint(task: Any) -> str:
    """Comments, line numbers, the repository's folder, and settings such as `retries` do not count."""
    arguments = {name: value for name, value in given_arguments(task).items() if name not in _settings()}
    classes = [kind for kind in inspect.getmro(operator_class(task)) if not _is_airflows(kind)]
    text = repr((task.task_type, list(map(_source, classes)), _plain(arguments, _DEPTH)))
    for folder in Path(task.dag.fileloc).parents[:-1]:
        text = text.replace(f"{folder}/", "/")
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


@cache
def _settings() -> frozenset[str]:
    return frozenset(inspect.signature(BaseOperator.__init__).parameters) - {"inlets", "outlets", "params"}


def _is_airflows(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in ("airflow", "airflow_lineage_provider", "builtins", "typing")


def _plain(value: Any, depth: int) -> object:
    """A form whose `repr` has no address in memory, and no time of day."""
    inner = partial(_plain, depth=depth - 1)
    if isinstance(value, str | bytes | int | float | PurePath | timedelta | Enum | None):
        return str(value)
    if isinstance(value, BaseOperator | MappedOperator):
        return value.task_id
    if not depth or isinstance(value, date):
        return None
    if isinstance(value, Mapping):
        return sorted(((str(key), inner(item)) for key, item in value.items()), key=lambda each: each[0])
    if isinstance(value, list | tuple | set | frozenset):
        items = list(map(inner, value))
        return items if isinstance(value, list | tuple) else sorted(items, key=repr)
    if isinstance(value, partial):
        return inner((value.func, value.args, value.keywords))
    if isinstance(function := getattr(value, "__func__", value), FunctionType):
        return _source(inspect.unwrap(function).__code__)
    if attrs.has(type(value)):
        return inner(attrs.asdict(value, recurse=False))
    # A param has a value, and a result of another task has its operator.
    own = getattr(value, "__dict__", {})
    return type(value).__name__, inner([own[name] for name in ("value", "operator", "uri") if name in own])


@lru_cache(maxsize=4096)
def _source(code: CodeType | type) -> str:
    with suppress(OSError, TypeError, SyntaxError):
        return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(code))))
    return code.co_name if isinstance(code, CodeType) else code.__name__
