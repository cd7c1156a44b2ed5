"""Typed access to a manifest. An error gives the path of a field and never its value, which may be secret."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from typing import Any

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.documents import MAX_DEPTH


def unshared(value: Any, depth: int = 0) -> Any:
    """A deep copy in which YAML aliases are separate objects, so that a change to one stays there."""
    if depth > MAX_DEPTH:
        raise LineageError("The document is nested too deeply.")
    if isinstance(value, Mapping):
        return {key: unshared(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [unshared(item, depth + 1) for item in value]
    return value


@dataclass(frozen=True)
class Fields:
    """A mapping and where it is. A null counts as absent."""

    values: dict[Any, Any]
    path: str = ""

    @classmethod
    def of(cls, value: object, path: str) -> "Fields":
        if not isinstance(value, dict):
            raise LineageError(f"{path} must be a mapping of names to values.")
        return cls(value, path)

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def where(self, key: object) -> str:
        return f"{self.path}.{key}" if self.path else str(key)

    def error(self, key: object, problem: str) -> LineageError:
        return LineageError(f"{self.where(key)} {problem}")

    def allow(self, *known: str) -> None:
        """Refuse other keys: a misspelt `tls` or `credentialsSecretName` would lose events in silence."""
        for key in self.values:
            if key not in known:
                nearest = get_close_matches(str(key)[:100], known, n=1)
                advice = f"Did you mean {nearest[0]}?" if nearest else f"Use {', '.join(known)}."
                raise self.error(key, f"is not a known field. {advice}")

    def section(self, key: str) -> "Fields":
        return Fields.of(self.values[key] if key in self else {}, self.where(key))

    def make_section(self, key: str) -> "Fields":
        section = self.section(key)
        self.values[key] = section.values
        return section

    def text(self, key: str) -> str:
        return self._scalar(key, self.values[key]).strip() if key in self else ""

    def texts(self, key: str) -> list[str]:
        return [self._scalar(f"{key}[{index}]", item) for index, item in enumerate(self._list(key))]

    def text_map(self, key: str) -> dict[str, str]:
        section = self.section(key)
        return {str(name): section._scalar(name, value) for name, value in section.values.items()}

    def entries(self, key: str) -> list["Fields"]:
        return [Fields.of(item, f"{self.where(key)}[{index}]") for index, item in enumerate(self._list(key))]

    def make_entry(self, key: str, name: str) -> "Fields":
        """The entry of that name in a Kubernetes list, added if it is not there."""
        for entry in self.entries(key):
            if entry.values.get("name") == name:
                return entry
        self.add(key, {"name": name})
        return self.entries(key)[-1]

    def add(self, key: str, entry: dict[str, Any]) -> None:
        """Add a named entry to a Kubernetes list, once."""
        items = self._list(key)
        if entry in items:
            return
        if any(isinstance(item, dict) and item.get("name") == entry["name"] for item in items):
            raise self.error(key, f"already has a different {entry['name']}, which lineage sets. Remove it.")
        self.values[key] = [*items, unshared(entry)]

    def _list(self, key: str) -> list[Any]:
        items = self.values[key] if key in self else []
        if not isinstance(items, list):
            raise self.error(key, "must be a list.")
        return items

    def _scalar(self, key: object, value: object) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        if not isinstance(value, str | int | float | date):
            raise self.error(key, "must be text.")
        return str(value)
