"""Compares a connection's properties with what an event implies."""

import re
from dataclasses import dataclass

from airflow_lineage_provider.linking.link import Comparison, Outcome
from airflow_lineage_provider.linking.lookups import TOPIC_LISTS
from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.naming import parse_redshift_namespace

_SHOWN_VALUES = 10


@dataclass(frozen=True, eq=False)
class Candidate:
    """A connection that may hold a dataset."""

    connection: Connection
    comparisons: tuple[Comparison, ...]

    def having(self, outcome: Outcome) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.outcome == outcome]


def compare(connection: Connection, properties: tuple[tuple[str, str], ...]) -> Candidate:
    return Candidate(connection, tuple(_compare(connection, key, value) for key, value in properties))


def _compare(connection: Connection, key: str, event: str) -> Comparison:
    values = _values(connection, key)
    for value in values:
        if _fits_redshift_url(event, value) if key == "redshift.url" else value == event:
            return Comparison(connection.name, key, event, value, "match")
    if any(_is_entry(name, key) for name in connection.unknown_properties):
        if key == "redshift.url" and (namespace := connection.namespace):
            outcome: Outcome = "match" if namespace == event else "mismatch"
            return Comparison(connection.name, "namespace", event, namespace, outcome)
        return Comparison(connection.name, key, event, None, "unknown")
    alike = [value for value in values if value.lower() == event.lower()] or values
    shown = ", ".join(alike[:_SHOWN_VALUES]) + (", ..." if len(alike) > _SHOWN_VALUES else "")
    return Comparison(connection.name, key, event, shown or None, "mismatch")


def _values(connection: Connection, key: str) -> list[str]:
    return [value for name, value in connection.properties.items() if _is_entry(name, key)]


def _is_entry(name: str, key: str) -> bool:
    """The key of a list's first entry stands for all of its entries."""
    return (re.sub(r"\.[0-9]+\b", ".0", name) if key in TOPIC_LISTS else name) == key


def _fits_redshift_url(namespace: str, url: str) -> bool:
    """Acceldata's own pattern. It is a search, since it leaves out the `jdbc:` that the URL starts with."""
    parts = parse_redshift_namespace(namespace)
    if parts is None:
        return False
    cluster, region = re.escape(parts.cluster), re.escape(parts.region)
    host = rf"{cluster}\.[^.]+\.{region}\.redshift(-serverless)?\.amazonaws\.com"
    return re.search(rf"redshift(:iam)?://{host}(:{parts.port})?/.*", url) is not None
