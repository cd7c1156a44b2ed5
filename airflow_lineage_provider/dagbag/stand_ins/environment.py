"""Stands in for an environment variable that is not set, and lets a stand-in pass through a parser."""

import ast
import json
import os
from collections.abc import Callable
from typing import Any

import yaml

from airflow_lineage_provider.dagbag.stand_ins.usage import Usage, own_caller
from airflow_lineage_provider.dagbag.stand_ins.value import Value
from airflow_lineage_provider.model import StandIn

_PARSERS = ((json, "loads"), (yaml, "safe_load"), (ast, "literal_eval"))


def install(usage: Usage) -> None:
    kind: Any = type(os.environ)
    real = kind.__getitem__

    def item(environ: Any, name: str) -> Any:
        frame = own_caller()
        try:
            value = real(environ, name)
        except KeyError:
            if frame is None or usage.falls_back(frame, "KeyError", "LookupError"):
                raise
            return Value(usage, StandIn("environment", name))
        if frame:
            usage.lookups.note_secrets(name, value)
        return value

    def get(name: str, default: Any, is_own: bool) -> Any:
        try:
            value = real(os.environ, name)
        except KeyError:
            if default is not None or not is_own:
                return default
            # None is often meant, as in `if os.getenv("DEBUG")`, so it is tried first.
            usage.has_fallen_back = True
            return Value(usage, StandIn("environment", name)) if usage.is_retry else None
        if is_own:
            usage.lookups.note_secrets(name, value)
        return value

    kind.__getitem__ = item
    os.environ.get = os.getenv = lambda key, default=None: get(key, default, bool(own_caller()))  # type: ignore[method-assign]
    for module, name in _PARSERS:
        setattr(module, name, _passing_stand_ins(getattr(module, name)))


def _passing_stand_ins(parse: Callable[..., Any]) -> Callable[..., Any]:
    def parse_or_pass(*args: Any, **kwargs: Any) -> Any:
        return args[0]._part(".parsed") if args and isinstance(args[0], Value) else parse(*args, **kwargs)

    return parse_or_pass
