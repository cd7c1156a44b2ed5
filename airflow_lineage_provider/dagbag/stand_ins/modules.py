"""Stands in for a library, a provider, or a name that an installed release of one lacks."""

import builtins
import sys
import traceback
from types import ModuleType
from typing import Any

from airflow_lineage_provider.dagbag.isolation import is_own, is_own_module
from airflow_lineage_provider.dagbag.stand_ins.usage import Usage, own_caller
from airflow_lineage_provider.dagbag.stand_ins.value import Value
from airflow_lineage_provider.gaps import PROVIDER
from airflow_lineage_provider.model import StandIn

_ERRORS = ("ImportError", "ModuleNotFoundError")


def install(usage: Usage) -> None:
    """Only an `import` in the team's own code gets one, so a library's optional imports fail as ever."""
    real = builtins.__import__

    def import_or_stand_in(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if level or not (frame := own_caller()):
            return real(name, globals, locals, fromlist, level)
        try:
            module = real(name, globals, locals, fromlist, level)
        except ImportError as error:
            missing = _missing_library(name, error)
            if missing is None or usage.falls_back(frame, *_ERRORS):
                raise
            return _stand_in_module(usage, name, missing, is_from=bool(fromlist))
        if not is_own_module(module):
            lacking = {each: found for each in fromlist or () if (found := _lacking(module, name, each))}
            for each in lacking if lacking and not usage.falls_back(frame, *_ERRORS) else ():
                setattr(module, each, Value(usage, lacking[each], f".{each}"))
            _note_libraries(usage, [name, *(f"{name}.{each}" for each in fromlist or ())])
        return module

    builtins.__import__ = import_or_stand_in


def _lacking(module: object, name: str, member: str) -> StandIn | None:
    """Airflow sends an old name on to its new provider, which may not be installed."""
    try:
        if member == "*" or hasattr(module, member):
            return None
    except ImportError as error:
        wanted = PROVIDER.search(str(error))
        if wanted and wanted[0] not in sys.modules:
            return StandIn("module", wanted[0])
    return StandIn("module", f"{name}.{member}", not member.islower() or not hasattr(module, "__path__"))


def _missing_library(name: str, error: ImportError) -> str | None:
    """The module to stand in for. None if the fault lies in the team's own code."""
    if any(is_own(frame.f_code.co_filename) for frame, _ in traceback.walk_tb(error.__traceback__)):
        return None
    is_itself = isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}.")
    missing = error.name if is_itself and error.name else name
    # Several providers share a package such as `airflow.providers.apache`.
    missing = max(missing, provider[0], key=len) if (provider := PROVIDER.match(name)) else missing
    return None if is_own_module(sys.modules.get(missing.rpartition(".")[0])) else missing


def _stand_in_module(usage: Usage, name: str, missing: str, *, is_from: bool) -> object:
    """What the statement expects: the module itself after `from`, and else the first part of its name."""
    parts = name.split(".")
    real = max(n for n in range(len(parts) + 1) if not n or ".".join(parts[:n]) in sys.modules)
    if is_from or not real:
        return Value(usage, StandIn("module", missing), f".{name if is_from else parts[0]}")
    value = Value(usage, StandIn("module", missing), f".{'.'.join(parts[: real + 1])}")
    setattr(sys.modules[".".join(parts[:real])], parts[real], value)
    return sys.modules[parts[0]]


def _note_libraries(usage: Usage, names: list[str]) -> None:
    for name in names:
        module = sys.modules.get(name)
        if isinstance(module, ModuleType) and not is_own_module(module):
            usage.libraries[name] = None
            if name.startswith("airflow.") and vars(module).get("__file__"):
                _stand_in_for_dropped_operators(usage, module)


def _stand_in_for_dropped_operators(usage: Usage, module: ModuleType) -> None:
    """For `module.OldOperator`, which no `import` names."""
    own = vars(module).get("__getattr__")

    def attribute(name: str) -> object:
        try:
            if own:
                return own(name)
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        except (AttributeError, ImportError):
            if not name.endswith(("Operator", "Sensor")) or not own_caller():
                raise
            return Value(usage, StandIn("module", f"{module.__name__}.{name}", is_member=True), f".{name}")

    if getattr(own, "__code__", None) is not attribute.__code__:
        vars(module)["__getattr__"] = attribute
