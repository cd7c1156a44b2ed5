"""Puts names together and takes them apart."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from string import whitespace

from airflow_lineage_provider.naming.quirks import Quirk
from airflow_lineage_provider.naming.registry import store_for
from airflow_lineage_provider.naming.store import Store
from airflow_lineage_provider.naming.urls import split_url

_CLOSERS = {'"': '"', "`": "`", "[": "]", "'": "'"}
has_quote = re.compile(r"""["`'\[]""").search
_PART = re.compile(r"""(?:"[^"]*+"|`[^`]*+`|\[[^\[\]]*+\]|'[^']*+')(?=\.|\Z)|[^.]*""")


def object_name(key: str) -> str:
    """An object key with no slash at either end. The root of a bucket is `/`."""
    return key.strip("/") or "/"


def path_name(path: str) -> str:
    """A file path with no doubled slash and none at its end."""
    return re.sub("//+", "/", path).rstrip("/" + whitespace) or "/"


def file_name(store: Store, path: str) -> str:
    """The name that the store's producers give the path of a URI."""
    if store.layout == "object":
        return object_name(path)
    return object_name(path_name(path)) if Quirk.NO_LEADING_SLASH in store.quirks else path_name(path)


def split_parts(name: str) -> list[str]:
    """The parts of a dotted name, quotes included. A dot between quotes does not split."""
    if not has_quote(name):
        return name.split(".")
    parts, position = [], 0
    while position <= len(name) and (match := _PART.match(name, position)):
        parts.append(match[0])
        position = match.end() + 1
    return parts


def is_quoted(part: str) -> bool:
    return len(part) > 1 and _CLOSERS.get(part[0]) == part[-1] and not {part[0], part[-1]} & set(part[1:-1])


def unquote(part: str) -> str:
    """A part without its quotes, unless they are all that keeps a dot from splitting it."""
    return part[1:-1] if part[:1] in _CLOSERS and is_quoted(part) and "." not in part else part


def completed(parts: Sequence[str], database: str | None, schema: str | None, depth: int = 3) -> list[str]:
    """A table's name in `depth` parts, with defaults for those that it lacks. An unknown part is empty."""
    if len(parts) > depth:
        return list(parts)
    defaults = [schema or database, None] if depth == 2 else [database, schema, None]
    given = [*[""] * (depth - len(parts)), *parts]
    return [part or default or "" for part, default in zip(given, defaults, strict=True)]


def name_part(store: Store, part: str) -> str:
    """One part of a table's name as the store keeps it: unquoted, and in its case."""
    if part[:1] in _CLOSERS and is_quoted(part):
        return unquote(part)
    return part.upper() if store.upper_case else part


def table_namer(namespace: str) -> Callable[[str, str, str], str]:
    """A function from database, schema and table to the name that this namespace's builder would give.

    An empty part is absent. A store with two-part names takes the schema, or the database if there is none.
    """
    store = store_for(namespace)
    if store is None or store.holds_files or Quirk.KNOWN_BY_FACETS in store.quirks:
        return _join
    if len(store.name_fields) > 2 or _is_named_instance(store, namespace):
        join: Callable[[str, str, str], str] = _join
    else:
        join = partial(_fill, re.sub(r"\{\w+\}", "{}", store.name).format, len(store.name_fields))
    upper_case = store.upper_case

    def name(database: str, schema: str, table: str) -> str:
        joined = join(database, schema, table)
        if has_quote(joined):
            return join(name_part(store, database), name_part(store, schema), name_part(store, table))
        return joined.upper() if upper_case else joined

    return name


def _is_named_instance(store: Store, namespace: str) -> bool:
    """Only SQL Server has instances, and Spark starts the name of a table there with its database."""
    url = split_url(namespace) if Quirk.INSTANCE_IN_PATH in store.quirks else None
    return url is not None and re.fullmatch("/[^/]+", url.path) is not None


def _fill(render: Callable[..., str], count: int, database: str, schema: str, table: str) -> str:
    if count == 1:
        return render(table)
    return render(schema or database, table) if schema or database else table


def _join(database: str, schema: str, table: str) -> str:
    if database and schema and table:
        return f"{database}.{schema}.{table}"
    return ".".join(filter(None, (database, schema, table)))
