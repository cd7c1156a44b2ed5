"""Builders for topics, and for data that is never stored."""

from dataclasses import replace
from typing import Unpack

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.datasets.details import Details, described
from airflow_lineage_provider.datasets.generic import Port, from_call
from airflow_lineage_provider.datasets.parts import identity
from airflow_lineage_provider.naming.table import PUBSUB

_SUBSCRIPTION = replace(PUBSUB, name=PUBSUB.other_names[0])


def in_memory(*, name: str, **details: Unpack[Details]) -> Dataset:
    """A temporary dataset that lives in memory."""
    return from_call("in_memory", locals())


def kafka(*, host: str, topic: str, port: Port = 9092, **details: Unpack[Details]) -> Dataset:
    """A Kafka topic. `host` is a bootstrap server."""
    return from_call("kafka", locals())


def pubsub_topic(*, project: str, topic: str, **details: Unpack[Details]) -> Dataset:
    """A Pub/Sub topic."""
    return from_call("pubsub", locals())


def pubsub_subscription(*, project: str, subscription: str, **details: Unpack[Details]) -> Dataset:
    """A Pub/Sub subscription. It is valid, but backends hold only topics, so it never links."""
    return described(identity(_SUBSCRIPTION, {"project": project, "subscription": subscription}), details)
