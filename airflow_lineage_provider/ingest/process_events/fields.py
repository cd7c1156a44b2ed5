"""Reads one field of an event, and names it when it is wrong."""

from typing import Any

from airflow_lineage_provider.model import Json
from airflow_lineage_provider.redaction import mask_secrets, redact

FieldPath = tuple[str | int, ...]

_KINDS = {
    dict: "an object",
    list: "an array",
    str: "text",
    int: "a number",
    float: "a fraction",
    bool: "a boolean",
    type(None): "null",
}


class BadEventError(Exception):
    """Why an event is rejected."""

    def __init__(self, code: str, problem: str, path: FieldPath = ()) -> None:
        self.code = code
        self.field = field_name(path) or None
        super().__init__(f"{self.field} {problem}" if path else problem)


def field_name(path: FieldPath) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{redact(part)[:60]}" for part in path)
    return "".join(parts).removeprefix(".")


def wrong_type(value: object, wanted: str, path: FieldPath) -> BadEventError:
    problem = f"must be {wanted}, not {_KINDS[type(value)]}."
    return BadEventError("wrong-type", problem if path else f"An event {problem}", path)


def as_object(value: object, path: FieldPath) -> Json:
    if not isinstance(value, dict):
        raise wrong_type(value, "an object", path)
    return value


def array(holder: Json, key: str, path: FieldPath) -> list[Any]:
    value = holder.get(key)
    if value is None:
        return []
    if not isinstance(value, list):
        raise wrong_type(value, "an array", (*path, key))
    return value


def text(holder: Json, path: FieldPath, *keys: str) -> str | None:
    """The first of the keys that is not empty. A whole number counts as text, as it does for Egeria."""
    for key in keys:
        value = holder.get(key)
        if value is None or value == "":
            continue
        if type(value) is str or type(value) is int:
            return str(value)
        raise wrong_type(value, "text", (*path, key))
    return None


def safe(value: str | None, path: FieldPath, warnings: list[str]) -> str | None:
    """Free text without the credentials in it. Hiding one adds a warning."""
    if (shown := value and mask_secrets(value)) != value:
        warnings.append(f"A credential in {field_name(path)} is replaced by ***.")
    return shown
