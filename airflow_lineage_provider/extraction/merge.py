"""Joins the datasets of one side of an event."""

from collections.abc import Iterable
from typing import Any

from more_itertools import map_reduce
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.model import SIDES, DatasetId, TaskDataset
from airflow_lineage_provider.model.tree import dataset_id, with_fields

_FACET_FIELDS = ("facets", "inputFacets", "outputFacets")


class DatasetSet:
    """Datasets cannot be hashed, and comparing each with every other takes minutes for thousands."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self._by_name = map_reduce(filter(None, datasets), dataset_id)

    def __contains__(self, dataset: Any) -> bool:
        return dataset in self._by_name.get(dataset_id(dataset), ())


def event_sides(datasets: Iterable[TaskDataset]) -> dict[str, list[Any]]:
    """The inputs and the outputs that a task's event has."""
    sent = [each for each in datasets if each.emitted and not each.is_left_out]
    return {side: merge(each.emitted for each in sent if each.side == side) for side in SIDES}


def merge(datasets: Iterable[Dataset]) -> list[Dataset]:
    """One dataset for each namespace and name, with the facets of all. The first facet of a kind wins."""
    merged: dict[DatasetId, Dataset] = {}
    for dataset in datasets:
        key = DatasetId(str(dataset.namespace), str(dataset.name))
        merged[key] = _combine(merged[key], dataset) if key in merged else dataset
    return list(merged.values())


def _combine(first: Dataset, second: Dataset) -> Dataset:
    # An InputDataset or an OutputDataset has a field that a plain Dataset has no room for.
    base = second if type(first) is Dataset else first
    fields = {
        name: _combine_facets(getattr(first, name, None) or {}, getattr(second, name, None) or {})
        for name in _FACET_FIELDS
        if hasattr(base, name)
    }
    return with_fields(base, **fields)


def _combine_facets(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    facets = second | first
    ours, theirs = (getattr(side.get("symlinks"), "identifiers", None) for side in (first, second))
    if ours and theirs:
        # A catalog may link through either side's symlink.
        identifiers = [*ours, *(link for link in theirs if link not in ours)]
        facets["symlinks"] = with_fields(first["symlinks"], identifiers=identifiers)
    return facets
