"""Clean arguments for the builder of every store."""

from airflow_lineage_provider import datasets
from airflow_lineage_provider.naming import stores

STORES = [store for store in stores() if store.key != "iceberg"]

_VALUES = {
    "account": "acme-prod",
    "account_id": "123456789012",
    "endpoint": "dfs",
    "host": "db.example.com",
    "key": "raw/orders",
    "path": "/raw/orders",
    "port": 4321,
    "region": "eu-west-1",
}


def arguments(store):
    values = {field: _VALUES.get(field, f"my_{field}") for field in store.fields}
    return values | {field: values[field].upper() for field in store.name_fields if store.upper_case}


def builder(store):
    return getattr(datasets, "pubsub_topic" if store.key == "pubsub" else store.key)


def example(store, **changes):
    return builder(store)(**arguments(store) | changes)


def identity(dataset):
    return dataset.namespace, dataset.name


def key(store):
    return store.key
