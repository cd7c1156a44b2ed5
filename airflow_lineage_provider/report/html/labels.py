"""Shortens a dataset's name to fit a node of the graph."""

from airflow_lineage_provider.model import DatasetId, Json
from airflow_lineage_provider.naming import store_for


def labels(dataset: DatasetId) -> Json:
    """The last part of the name as the title, and below it the kind of store and the parts before."""
    store = store_for(dataset.namespace)
    if store is None:
        return {"title": dataset.name, "subtitle": dataset.namespace}
    is_dotted = store.layout == "table" and "/" not in dataset.name
    parents, _, title = dataset.name.rstrip("/").rpartition("." if is_dotted else "/")
    return {
        "title": title or dataset.name,
        "subtitle": " · ".join(filter(None, [store.key, parents.strip("/")])),
    }
