"""The Jinja of a rule. It runs in a sandbox, over plain values, and a list gives one text for each item."""

import itertools
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, wraps
from typing import Any

from jinja2 import ChainableUndefined, Template, Undefined, UndefinedError, meta, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from airflow_lineage_provider.jinja import STAND_IN, has_hole
from airflow_lineage_provider.sql import UNKNOWN

_MARK = re.compile(r"\0(\d+)\0")
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*\"""")
_WORD = re.compile(rf"(?:{_QUOTED.pattern}|[^\s;&|])+")


class MissingArgumentError(Exception):
    """A template shows a value that the task does not have."""


def folder_of_pattern(path: str) -> str:
    """A name with a wildcard stands for the folder that holds its matches."""
    return path.partition("*")[0].rpartition("/")[0] + "/" if "*" in path else path


def _file_or_folder(path: str) -> str:
    """As Google's provider names a prefix: a last part with no extension starts several names."""
    path = path.partition("*")[0]
    folder, slash, last = path.rpartition("/")
    is_whole = "." in last.rstrip(".") or has_hole(last) or STAND_IN.search(last)
    return path if is_whole or folder.endswith(":/") else folder + slash


def _in_bucket(key: str, bucket: Any) -> str:
    """Amazon's operators take a whole URL, or a key and its bucket."""
    return key if "://" in key or not bucket else f"s3://{bucket}/{key}"


def _absolute(path: str) -> str:
    """Only the server knows where a relative path starts."""
    return path if path.startswith("/") else UNKNOWN


def _storage_account(connection: Mapping[str, str | None]) -> str | None:
    """With a host, the login of an Azure connection may be an application's."""
    return (connection["host"] or connection["login"] or "").rpartition("//")[2].partition(".")[0] or None


def _table_id(table: Mapping[str, Any]) -> str:
    keys = ("projectId", "datasetId", "tableId")
    return ".".join(str(table[key]) for key in keys if table.get(key) is not None)


def _for_each(change: Callable[..., str | None], kind: type = str) -> Callable[..., Any]:
    @wraps(change)
    def changed(value: Any, *args: Any) -> Any:
        if isinstance(value, list):
            return [changed(each, *args) for each in value]
        return change(value, *args) if isinstance(value, kind) else value

    return changed


@pass_context
def _shown(context: Context, value: Any) -> Any:
    """A list leaves a mark in the text. None is a list of nothing."""
    if isinstance(value, Undefined):
        raise MissingArgumentError(value._undefined_name)
    if value is not None and not isinstance(value, list | tuple):
        return value
    lists = context["__lists"]
    lists.append([str(each) for each in value or () if each is not None])
    return f"\0{len(lists) - 1}\0"


_ENVIRONMENT = ImmutableSandboxedEnvironment(undefined=ChainableUndefined, finalize=_shown)
_ENVIRONMENT.filters |= {
    "absolute": _for_each(_absolute),
    "storage_account": _for_each(_storage_account, dict),
    "basename": _for_each(posixpath.basename),
    "file_or_folder": _for_each(_file_or_folder),
    "in_bucket": _for_each(_in_bucket),
    "table_id": _for_each(_table_id, dict),
}


@cache
def compiled(source: str) -> tuple[Template, frozenset[str]]:
    """The template and the names that it uses. Raises TemplateSyntaxError."""
    names = meta.find_undeclared_variables(_ENVIRONMENT.parse(source))
    return _ENVIRONMENT.from_string(source), frozenset(names)


def texts(source: str, value_of: Callable[[str], Any]) -> list[str]:
    """`value_of` raises KeyError for a name that has no value."""
    if "{" not in source:
        return [source]
    rendered, lists = _rendered(source, value_of)
    return [text for each in _each_way(rendered, lists) if (text := each.strip())]


def shell_text(source: str, value_of: Callable[[str], Any]) -> str:
    """A word that shows a list is repeated for each item, as with a shell's braces."""
    rendered, lists = _rendered(source, value_of)
    quoted = [list(map(shlex.quote, each)) for each in lists]
    # Inside quotes, the items are one word together.
    rendered = _QUOTED.sub(lambda part: _MARK.sub(lambda at: " ".join(lists[int(at[1])]), part[0]), rendered)
    return _WORD.sub(lambda word: " ".join(_each_way(word[0], quoted)), rendered).strip()


def _each_way(text: str, lists: list[list[str]]) -> Iterator[str]:
    pieces = _MARK.split(text)
    choices = (lists[int(piece)] if index % 2 else [piece] for index, piece in enumerate(pieces))
    return map("".join, itertools.product(*choices))


def _rendered(source: str, value_of: Callable[[str], Any]) -> tuple[str, list[list[str]]]:
    (template, names), lists, values = compiled(source), list[list[str]](), {}
    for name in names:
        with suppress(KeyError):
            values[name] = value_of(name)
    try:
        return template.render(values, __lists=lists), lists
    except UndefinedError:
        raise MissingArgumentError(min(names - values.keys(), default=source)) from None
