"""Tells which events need their credentials taken out.

Airflow's facets echo a task's Assets, its source code and its errors, and so whatever a name held.
"""

import re
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

from openlineage.client.generated.schema_dataset import SchemaDatasetFacet, SchemaDatasetFacetFields

from airflow_lineage_provider.model.tree import get, list_at, map_strings, rewrite, text_at
from airflow_lineage_provider.producer import FINDINGS_FACET
from airflow_lineage_provider.redaction import (
    MASK,
    is_secret_key,
    mask_secrets,
    redact,
    redact_tree,
    tree_may_hold_secret,
)
from airflow_lineage_provider.validation.rules.facet_fields import HOLDERS

_FIELD = attrgetter("name", "type", "description", "fields")
_CONF = "run", "facets", "*", "dagRun", "conf"
_PAIR = re.compile(r"-{0,2}([\w.-]{1,80})[:=](\S+)")


class LeakSearch:
    """For what no finding covers: an Asset that Airflow cleaned, a command, SQL, prose or an error."""

    def __init__(self) -> None:
        self._clean: dict[int, Any] = {}

    def look_ahead(self, datasets: Iterable[Any]) -> None:
        """Search the facets of declared datasets once, and not for each event."""
        if not _has_secret(facets := self._unsearched(datasets)):
            self._clean.update(zip(map(id, facets), facets, strict=True))

    def finds(self, event: Any) -> bool:
        datasets = (*(event.inputs or ()), *(event.outputs or ()))
        # A finding is made without credentials.
        own = [facet for key, facet in (event.run.facets or {}).items() if key != FINDINGS_FACET]
        own += (event.job.facets or {}).values()
        return (
            any(redact(text) != text for text in _echoes(event, datasets))
            or _has_secret(own + self._unsearched(datasets))
            or rewrite(event, _CONF, _masked) is not event
        )

    def _unsearched(self, datasets: Iterable[Any]) -> list[Any]:
        return [
            facet
            for dataset in datasets
            for holder in HOLDERS
            if (facets := getattr(dataset, holder, None))
            for facet in (facets.values() if isinstance(facets, dict) else [facets])
            if id(facet) not in self._clean
        ]


def redact_event(event: Any) -> Any:
    """The states of a DAG's tasks stay, though a task's ID may read like the name of a secret."""
    path = "run", "facets", "airflowState"
    return rewrite(redact_tree(rewrite(event, _CONF, _masked)), path, lambda _: get(event, *path))


def _masked(value: Any, name: str = "") -> Any:
    """In a run's `conf`, all that a secret's name or flag stands before goes, whatever its type."""
    new = value
    if value and value is not True and is_secret_key(name):
        new = MASK
    elif isinstance(value, dict):
        labels = {"value": text_at(value, "name")}
        new = {key: _masked(item, labels.get(key) or str(key)) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        flags = (each[2:] if isinstance(each, str) and each.startswith("--") else "" for each in ("", *value))
        new = type(value)(map(_masked, value, flags))
    elif isinstance(value, str) and (pair := _PAIR.fullmatch(value)) and is_secret_key(pair[1]):
        new = value[: pair.start(2)] + MASK
    return value if new == value else new


def _has_secret(facets: list[Any]) -> bool:
    parts = list(map(_contents, facets))
    suspects = filter(tree_may_hold_secret, parts) if tree_may_hold_secret(parts) else ()
    return any(map_strings(part, lambda text, _: mask_secrets(text)) is not part for part in suspects)


def _contents(facet: Any) -> Any:
    """Most of an event is schemas, and most of a schema is the names of its fields' attributes."""
    fields = list_at(facet, "fields") if type(facet) is SchemaDatasetFacet else ()
    return list(map(_FIELD, fields)) if set(map(type, fields)) == {SchemaDatasetFacetFields} else facet


def _echoes(event: Any, datasets: Iterable[Any]) -> Iterator[str]:
    for dataset in datasets:
        yield from (str(dataset.namespace), str(dataset.name))
    task = getattr((event.run.facets or {}).get("airflow"), "task", {})
    yield from (str(task.get(side)) for side in ("inlets", "outlets"))
    code = getattr((event.job.facets or {}).get("sourceCode"), "sourceCode", None) or ""
    yield from (word for word in code.split() if "://" in word)
