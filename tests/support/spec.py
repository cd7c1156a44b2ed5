"""The OpenLineage spec's JSON schemas, and other people's sample data. Neither is part of this repository."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from airflow_lineage_provider.producer import PRODUCER
from tests.support.services import ROOT, unavailable

SHARED_DATA = ROOT.parent / "shared" / "data"


def read_events(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()] if Path(path).exists() else []


def names(datasets):
    return [(dataset["namespace"], dataset["name"]) for dataset in datasets]


class Spec:
    """Checks a document against the core schema, and each facet against the schema that it names.

    A facet of ours must name one that is known, and be under the key that this schema gives it.
    """

    def __init__(self, folder):
        files = [*folder.rglob("*.json"), ROOT / "airflow_lineage_provider/events/FindingsRunFacet.json"]
        schemas = {path.name: json.loads(path.read_text()) for path in files}
        self.core = schemas["OpenLineage.json"]["$id"]
        self.ids = {name: schema["$id"] for name, schema in schemas.items()}
        self.registry = Registry().with_resources(
            (schema["$id"], Resource.from_contents(schema)) for schema in schemas.values()
        )

    def check_event(self, event):
        self._check(event, f"{self.core}#/$defs/RunEvent")
        for holder in [event["run"], event["job"], *event.get("inputs", []), *event.get("outputs", [])]:
            self._check_facets(holder)

    def check_dataset(self, dataset):
        self._check(dataset, f"{self.core}#/$defs/Dataset")
        self._check_facets(dataset)

    def _check_facets(self, holder):
        for group in ("facets", "inputFacets", "outputFacets"):
            for key, facet in holder.get(group, {}).items():
                self._check(facet, facet["_schemaURL"])
                if facet["_producer"] == PRODUCER:
                    schema = self.registry.contents(
                        self._in_the_current_spec(facet["_schemaURL"]).partition("#")[0]
                    )
                    assert key in schema.get("properties", ()), f"{key} has no schema of its own"

    def _in_the_current_spec(self, url):
        """An older client names an older version of a facet's schema, which the current one extends."""
        match = re.search(r"/facets/([0-9-]+)/(\w+\.json)(#.*)", url)
        current = match and self.ids.get(match[2])
        return current + match[3] if current and match[1] < current.split("/")[-2] else url

    def _check(self, document, url):
        url = self._in_the_current_spec(url)
        Draft202012Validator(
            {"$ref": url}, registry=self.registry, format_checker=Draft202012Validator.FORMAT_CHECKER
        ).validate(document)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        unavailable("../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def spec(shared_data):
    return Spec(shared_data / "openlineage-spec")
