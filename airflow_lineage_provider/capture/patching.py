"""Wraps a library's functions once the task imports it. Nothing that an observer does reaches the task."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from functools import partial, wraps
from importlib import import_module
from types import ModuleType
from typing import Any

from . import journal
from .imports import when_imported

_FRAMES = "polars pyarrow.csv pyarrow.dataset pyarrow.feather pyarrow.json pyarrow.orc pyarrow.parquet pandas"
_UNFOLLOWED = (
    "adbc_driver_postgresql.dbapi asyncpg databricks.sql duckdb mysql.connector oracledb pg8000 pymssql "
    "pyodbc redshift_connector trino.dbapi"
)
LIBRARIES = {
    "psycopg2": "psycopg2",
    "psycopg": "psycopg",
    "snowflake.connector": "snowflake",
    "google.cloud.bigquery": "bigquery",
    **dict.fromkeys(["pymysql", "MySQLdb.connections"], "mysql"),
    **dict.fromkeys(["botocore.client", "aiobotocore.client", "boto3.s3.inject"], "aws"),
    **dict.fromkeys(["google.cloud.storage", "google.cloud.storage.transfer_manager"], "gcs"),
    **dict.fromkeys(["subprocess", "os"], "processes"),
    **dict.fromkeys(_FRAMES.split(), "frames"),
    **dict.fromkeys(_UNFOLLOWED.split(), "unfollowed"),
}
"""From a module that a task may import to the one in `libraries` whose `patch` is then given it."""

Observer = Callable[..., object]

_patched: set[str] = set()


def install() -> None:
    for name in LIBRARIES:
        when_imported(name, partial(_patch, name))


def observe(
    holder: Any,
    name: str,
    after: Observer | None = None,
    failed: Observer | None = None,
    before: Observer | None = None,
) -> None:
    """Each observer gets the call's arguments: `after` behind its result, and `failed` behind its error."""
    original = getattr(holder, name)

    def tell(observer: Observer | None, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if observer and journal.path:
            try:
                observer(*args, **kwargs)
            except Exception as error:  # noqa: BLE001
                journal.fault(f"{holder.__name__}.{name}", error)

    def function(*args: Any, **kwargs: Any) -> Any:
        if before:
            tell(before, args, kwargs)
        try:
            result = original(*args, **kwargs)
        except BaseException as error:
            tell(failed, (error, *args), kwargs)
            raise
        tell(after, (result, *args), kwargs)
        return result

    def generator(*args: Any, **kwargs: Any) -> Any:
        try:
            result = yield from original(*args, **kwargs)
        except BaseException as error:
            tell(failed, (error, *args), kwargs)
            raise
        tell(after, (result, *args), kwargs)
        return result

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        try:
            result = await original(*args, **kwargs)
        except BaseException as error:
            tell(failed, (error, *args), kwargs)
            raise
        tell(after, (result, *args), kwargs)
        return result

    body = inspect.unwrap(original)
    is_generator, is_coroutine = inspect.isgeneratorfunction(original), inspect.iscoroutinefunction(body)
    wrapper = wraps(original)(generator if is_generator else coroutine if is_coroutine else function)
    if isinstance(holder, type):
        # pickle must not look for it in the base class, which keeps the original.
        wrapper.__module__, wrapper.__qualname__ = holder.__module__, f"{holder.__qualname__}.{name}"
    setattr(holder, name, wrapper)
    # A DAG file may have imported the function by name, and pickle looks for it where it is defined.
    for module in list(sys.modules.values()) if isinstance(holder, ModuleType) else ():
        if type(module) is ModuleType and vars(module).get(name) is original:
            setattr(module, name, wrapper)


def argument(args: tuple[Any, ...], kwargs: dict[str, Any], position: int, *names: str) -> Any:
    return args[position] if len(args) > position else next((kwargs[n] for n in names if n in kwargs), None)


def _patch(name: str, module: ModuleType) -> None:
    if name not in _patched:
        _patched.add(name)
        try:
            import_module(f"{__package__}.libraries.{LIBRARIES[name]}").patch(module)
        except Exception as error:  # noqa: BLE001 - it would fail the task's import
            journal.fault(f"this release of {name}", error)
