"""Calls a function once a module has been imported, and does not import that module."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

_waiting: dict[str, Callable[[Any], None]] = {}


def when_imported(name: str, then: Callable[[Any], None]) -> None:
    """`then` is given the module. It must not raise, since that would fail another's import."""
    if module := sys.modules.get(name):
        then(module)
        return
    _waiting[name] = then
    if not any(isinstance(each, _Finder) for each in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


class _Finder:
    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in _waiting or name in self._finding:
            return None
        self._finding.add(name)
        try:
            finders = [each for each in sys.meta_path if hasattr(each, "find_spec")]
            spec: Any = next(filter(None, (each.find_spec(name, path, target) for each in finders)), None)
        finally:
            self._finding.discard(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader)
        return spec


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _waiting[module.__spec__.name](module)
