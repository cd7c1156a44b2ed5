"""The run facet that carries a task's findings."""

from collections.abc import Sequence

import attrs
from openlineage.client.facet_v2 import RunFacet

from airflow_lineage_provider.model import DatasetId, Finding, Json, Location
from airflow_lineage_provider.model.json import dataset_json, finding_json
from airflow_lineage_provider.producer import DISTRIBUTION, PRODUCER

SCHEMA_ID = f"urn:openlineage:schema:{DISTRIBUTION}:1-0-0:FindingsRunFacet.json"
MAX_FINDINGS = 1000
"""For one event. A backend may refuse a large one."""


@attrs.define
class FindingsRunFacet(RunFacet):
    """FindingsRunFacet.json, beside this file, describes it."""

    mode: str
    findings: list[Json]

    @staticmethod
    def _get_schema() -> str:
        return f"{SCHEMA_ID}#/$defs/FindingsRunFacet"


def findings_facet(mode: str, findings: Sequence[Finding]) -> FindingsRunFacet:
    entries = [
        finding_json(finding)
        | {"place": (finding.location or Location()).position, "repaired": finding.repaired}
        | dataset_json(finding.dataset or DatasetId("", ""))
        for finding in findings[:MAX_FINDINGS]
    ]
    return FindingsRunFacet(mode, entries, producer=PRODUCER)
