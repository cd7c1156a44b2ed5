"""Lets a package name its exports without importing them. Each task is a new process, and pays for all."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_exports(package: str, modules: str) -> Callable[[str], Any]:
    """The package's `__getattr__`. The first of these modules that has a name gives it."""

    def find(name: str) -> Any:
        for module in () if name.startswith("_") else modules.split():
            if name in (names := vars(import_module(f"{package}.{module}"))):
                return names[name]
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
