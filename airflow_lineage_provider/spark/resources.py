"""Finds a SparkApplication among the documents of a file, and the resources that it refers to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.spark.fields import Fields, unshared
from airflow_lineage_provider.spark.settings import RESOURCE_KIND, SparkConnection, read_transport
from airflow_lineage_provider.spark.transport import SecretKey

Manifest = Mapping[str, Any] | Sequence[object]
"""One document, or all the documents of a file."""


@dataclass(frozen=True)
class Resources:
    """A copy of the user's documents, which may be changed."""

    document: Fields
    """The application, or SparkKubernetesOperator's template that holds it under `spark`."""
    others: list[Fields]

    @classmethod
    def of(cls, manifest: Manifest, name: str | None = None) -> "Resources":
        documents = [Fields(document) for document in _flattened(unshared(manifest))]
        of_kind = [each for each in documents if _unwrapped(each).values.get("kind") == "SparkApplication"]
        found = [each for each in of_kind if name in {None, _name(_unwrapped(each))}]
        if not found:
            named = f" named {name!r}" if name else ""
            raise LineageError(f"The manifest has no document of kind SparkApplication{named}.")
        if len(found) > 1:
            names = ", ".join(_name(_unwrapped(document)) for document in found)
            raise LineageError(
                f"The manifest has {len(found)} SparkApplications ({names}). Choose one with --application, "
                "or give each its own file."
            )
        return cls(found[0], documents)

    @property
    def application(self) -> Fields:
        return _unwrapped(self.document)

    @property
    def name(self) -> str:
        return _name(self.application)

    def rendered(self, render: Callable[[Any], Any]) -> "Resources":
        """With templates filled in, except in Secrets: a template error would quote one."""
        others = [
            Fields(render(other.values)) if other.values.get("kind") == RESOURCE_KIND else other
            for other in self.others
        ]
        return Resources(Fields(unshared(render(self.document.values))), others)

    def connection(self, name: str) -> SparkConnection | None:
        found = [resource for resource in self._named(RESOURCE_KIND, name) if self._is_beside(resource)]
        if len(found) > 1:
            raise LineageError(f"The manifest has {len(found)} {RESOURCE_KIND}s named {name!r}. Keep one.")
        return read_transport(found[0].section("spec")) if found else None

    def secret_warnings(self, reference: SecretKey) -> Iterator[str]:
        """What is wrong with the Secret, where the file has it. Only the names of its keys are read."""
        named = self._named("Secret", reference.secret)
        beside = [secret for secret in named if self._is_beside(secret)]
        if named and not beside:
            yield f"The Secret {reference.secret!r} is in another namespace. Move it to the application's."
        for secret in beside:
            if not any(reference.key in secret.section(part) for part in ("data", "stringData")):
                yield f"The Secret {reference.secret!r} needs the key {reference.key} for the driver."

    def _named(self, kind: str, name: str) -> list[Fields]:
        of_kind = [Fields(other.values, kind) for other in self.others if other.values.get("kind") == kind]
        return [Fields(other.values, f"{kind}/{name}") for other in of_kind if _name(other) == name]

    def _is_beside(self, other: Fields) -> bool:
        """A resource that states no namespace goes to the one in which the file is applied."""
        namespaces = {each.section("metadata").text("namespace") for each in (self.application, other)}
        return len(namespaces - {""}) <= 1


def _flattened(value: object) -> Iterator[dict[Any, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item)
    elif isinstance(value, dict):
        yield from _flattened(value.get("items")) if value.get("kind") == "List" else [value]


def _unwrapped(document: Fields) -> Fields:
    return document.section("spark") if "kind" not in document and "spark" in document else document


def _name(resource: Fields) -> str:
    metadata = resource.section("metadata")
    return metadata.text("name") or metadata.text("generateName").rstrip("-")
