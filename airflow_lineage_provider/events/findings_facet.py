"""Reads the findings that this package's listener put in an event."""

from collections.abc import Iterator
from typing import Any

from airflow_lineage_provider.model import DatasetId, Finding, Location
from airflow_lineage_provider.model.tree import get, list_at, text_at
from airflow_lineage_provider.producer import FINDINGS_FACET
from airflow_lineage_provider.redaction import redact


def read_findings(event: Any) -> Iterator[Finding]:
    """The event may be JSON or the client's object."""
    for entry in list_at(event, "run", "facets", FINDINGS_FACET, "findings"):
        code, message, fix, location, namespace, name = (
            redact(text_at(entry, key)) for key in ("code", "message", "fix", "place", "namespace", "name")
        )
        finding = Finding(code, "error" if get(entry, "severity") == "error" else "warning", message, fix)
        yield finding.at(
            Location(position=location), DatasetId(namespace, name), get(entry, "repaired") is True
        )
