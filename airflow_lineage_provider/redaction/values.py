"""Removes credentials from names, settings, jobs and whole events."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.jinja import Mask
from airflow_lineage_provider.model import ColumnEdge, DatasetFacets, DatasetId, InputSql, Job, LineageSource
from airflow_lineage_provider.model.tree import map_strings
from airflow_lineage_provider.redaction.hints import tree_may_hold_secret
from airflow_lineage_provider.redaction.prose import MASK, mask_secrets
from airflow_lineage_provider.redaction.sql import redact_sql
from airflow_lineage_provider.redaction.text import is_secret_key, redact

T = TypeVar("T")
S = TypeVar("S", bound=msgspec.Struct)

_ROUNDS = 16
_WRITTEN_BY_HAND = ("query", "description")
_JOB_PROSE = ("description", "sql", "display_name", "team", "bounded_context", "exempt")
_PROSE = frozenset({*_JOB_PROSE, "expression", "formula", "message", "fix", "reason"})
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"?')
_LITERAL = re.compile(r"""(['"])((?:(?!\1)[^\\]|\\.)*+)\1""")


@lru_cache(maxsize=8192)
def redact_name(text: str, templates: bool = False) -> str:
    """A namespace or a name without credentials, even a login that Jinja would render.

    With `templates`, the Jinja that stays is untouched.
    """
    if text.isascii() and "{" not in text and redact(text) == text:
        return text
    for _ in range(_ROUNDS):
        mask = Mask()
        cleaned = mask.show(redact(mask.hide(text)))
        cleaned = cleaned if templates else redact(cleaned)
        if cleaned == text:
            break
        text = cleaned
    return text


def redact_settings(settings: Mapping[str, Any], templates: bool = False) -> dict[str, Any]:
    """A connection's properties, without those that are secrets and without credentials in the rest."""
    return {
        key: redact_name(value, templates) if isinstance(value, str) else value
        for key, value in settings.items()
        if not is_secret_key(str(key))
    }


def redact_tree(value: T) -> T:
    """An event, or any part of one, without credentials. Any facet may echo a connection."""
    return map_strings(value, _redact_field)


def redact_job(job: Job) -> Job:
    """The job without credentials in any of its text. It is the same object if it had none."""
    if not tree_may_hold_secret(job):
        return job
    changes: dict[str, Any] = {}
    for name, change in _JOB_FIELDS.items():
        if (old := getattr(job, name)) and (new := change(old)) != old:
            changes[name] = new
    return replace(job, **changes) if changes else job


def redact_record(record: S) -> S:
    """Any of the model's structs, without credentials in any of its text."""
    if not tree_may_hold_secret(record):
        return record
    plain = msgspec.to_builtins(record)
    cleaned = map_strings(plain, _redact_stored)
    return record if cleaned is plain else msgspec.convert(cleaned, type(record))


def redact_payload(text: str) -> str:
    """What was meant to be JSON, without credentials, even those that its escapes disguise."""
    return redact(mask_secrets(_JSON_STRING.sub(_redact_string, text)))


def refuse_credentials(source: LineageSource) -> None:
    """Backends know jobs by a source's settings, so taking a credential out would rename them all."""
    for setting, value in asdict(source).items():
        if value and redact(value) != value:
            what = f"{source.kind}'s ID" if setting == "name" else setting.replace("_", " ")
            raise LineageError(f"The {what} holds a credential, which every event would show. Remove it.")


def redact_dataset(dataset: DatasetId) -> DatasetId:
    return DatasetId(redact(dataset.namespace), redact(dataset.name))


def _redact_field(text: str, label: str) -> str:
    if label in _WRITTEN_BY_HAND:
        return redact_sql(text)
    if is_secret_key(label):
        return MASK
    if text.startswith("[{"):
        # Airflow writes a task's Assets as a Python literal. A query's last value would take its quote along.
        text = _LITERAL.sub(lambda match: match[1] + redact(match[2]) + match[1], text)
    return redact(text)


def _redact_stored(text: str, label: str) -> str:
    if label == "payload":
        return redact_payload(text)
    return mask_secrets(text) if label in _PROSE else _redact_field(text, label)


def _redact_string(match: re.Match[str]) -> str:
    try:
        text = msgspec.json.decode(match[0], type=str)
    except (msgspec.DecodeError, UnicodeError):
        return match[0]
    cleaned = redact(mask_secrets(text))
    return match[0] if cleaned == text else msgspec.json.encode(cleaned).decode()


def _datasets(datasets: tuple[DatasetId, ...]) -> tuple[DatasetId, ...]:
    return tuple(dict.fromkeys(map(redact_dataset, datasets)))


def _edge(edge: ColumnEdge) -> ColumnEdge:
    source = redact_dataset(edge.source), redact(edge.source_column)
    target = redact_dataset(edge.target), redact(edge.target_column)
    how = redact(edge.type), redact(edge.subtype), mask_secrets(edge.description)
    return ColumnEdge(*source, *target, *how)


def _facets(facets: dict[str, Any]) -> dict[str, Any]:
    owners = {key: map_strings(facet, _redact_owner) for key, facet in facets.items() if key == "ownership"}
    return redact_tree(facets) | owners


def _redact_owner(text: str, label: str) -> str:
    return mask_secrets(text) if label == "name" else _redact_field(text, label)


_JOB_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("name", "namespace", "dag", "task"), redact),
    **dict.fromkeys(_JOB_PROSE, mask_secrets),
    **dict.fromkeys(("inputs", "outputs"), _datasets),
    "columns": lambda edges: tuple(map(_edge, edges)),
    "input_sql": lambda flows: tuple(InputSql(redact_dataset(f.input), mask_secrets(f.sql)) for f in flows),
    # As a name, the owner `user:ann@example.com` would read as a login.
    "owners": lambda owners: tuple(map(mask_secrets, owners)),
    **dict.fromkeys(("gaps", "writes", "reads", "flows"), lambda some: tuple(map(redact_record, some))),
    "silenced": lambda codes: tuple(map(redact, codes)),
    "dataset_facets": lambda said: tuple(
        DatasetFacets(redact(each.namespace), redact(each.name), _facets(each.facets)) for each in said
    ),
}
