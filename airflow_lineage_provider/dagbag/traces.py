"""Says whether a file has left its process as it found it. Only then may the process read another file."""

import gc
import os
import re
import sys
import threading
from functools import cached_property
from pathlib import Path

from airflow_lineage_provider.dagbag.isolation import is_own, is_own_module
from airflow_lineage_provider.dagbag.stand_ins import Usage
from airflow_lineage_provider.extraction import fingerprint
from airflow_lineage_provider.naming.registry import registered_stores

# Any other library may keep something of a call, and give it to the next file.
_FORGETFUL = re.compile(
    r"(airflow(?!\.settings)|airflow_lineage_provider|openlineage\.client|kubernetes\.client\.models"
    r"|__future__|collections|dataclasses|datetime|enum|functools|itertools|json|logging|os|pathlib"
    r"|pendulum|re|textwrap|time|typing)(\.|$)"
)
_OURS = ("airflow_lineage_provider.", "sqlglot.", "encodings.")
_LOADED_LATE = ("airflow.", *_OURS)


class Traces:
    """Make it just before the file is imported."""

    def __init__(self) -> None:
        self._modules, self._state = set(sys.modules), _state()
        self._environment = dict(os.environ)
        # From here on, the collector lists only the objects that are made for this file.
        gc.freeze()

    @cached_property
    def _new(self) -> dict[str, object]:
        return {name: sys.modules[name] for name in sorted(sys.modules.keys() - self._modules)}

    @property
    def modules(self) -> tuple[dict[str, Path], list[str]]:
        """Those that have been loaded since: the team's own with their files, and all the others."""
        files = {name: getattr(each, "__dict__", {}).get("__file__") for name, each in self._new.items()}
        own = {name: Path(file) for name, file in files.items() if isinstance(file, str) and is_own(file)}
        return own, [name for name, each in self._new.items() if not is_own_module(each)]

    def libraries(self, usage: Usage) -> tuple[str, ...]:
        """Those that may be imported ahead of other files, since this one had no say in what they hold."""
        found = (*usage.libraries, *(each for each in self.modules[1] if each.startswith(_LOADED_LATE)))
        if usage.has_tied_library:
            return tuple(each for each in found if each.startswith(_OURS))
        is_plain = self._environment == dict(os.environ)
        return tuple(each for each in found if is_plain or each.startswith(_LOADED_LATE))

    def remove(self, usage: Usage) -> bool:
        """Forget the team's modules, and say whether that is all that the file may have left."""
        own, libraries = self.modules
        names = self._new.keys() - set(libraries)
        for name in names:
            del sys.modules[name]
        fingerprint.forget()
        # The objects of a library that it has loaded are new too, and they stay.
        is_loading = any(each in usage.libraries or each.startswith("airflow.") for each in libraries)
        if usage.changed and (is_loading or usage.changed.keys() - set(map(id, gc.get_objects()))):
            return False
        return (
            not (usage.is_unwatched or usage.has_tied_library)
            and all(map(_FORGETFUL.match, usage.libraries))
            and all(each.kind != "module" for each in usage.lookups.stand_ins)
            and all(file.suffix == ".py" and name.partition(".")[0] in names for name, file in own.items())
            and "airflow_local_settings" not in self._new
            and (_state(), dict(os.environ)) == (self._state, self._environment)
        )


def _state() -> object:
    return list(sys.path), os.path.realpath("."), registered_stores(), threading.active_count()
