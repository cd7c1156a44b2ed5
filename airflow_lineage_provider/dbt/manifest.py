"""The parts of `manifest.json` and `catalog.json` that lineage needs. The rest is skipped, not decoded."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.text import read_text
from airflow_lineage_provider.model.tree import get
from airflow_lineage_provider.redaction import redact

T = TypeVar("T")

_ARTIFACT = re.compile(rb'"dbt_schema_version"\s*:\s*"[^"]*dbt\\?/([\w-]+)')
_FIRST_VERSION = 7


class _DependsOn(Struct, frozen=True):
    nodes: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()


class Node(Struct, frozen=True, eq=False):
    """A model, seed, snapshot, test, source, exposure or macro, or whatever else a selector can name."""

    unique_id: str
    resource_type: str
    name: str
    package_name: str = ""
    fqn: tuple[str, ...] = ()
    original_file_path: str = ""
    patch_path: str | None = None
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    source_name: str = ""
    description: str | None = None
    tags: tuple[str, ...] = ()
    config: dict[str, Any] = {}
    meta: dict[str, Any] = {}
    depends_on: _DependsOn = _DependsOn()
    language: str = "sql"
    raw_code: str | None = None
    compiled_code: str | None = None
    macro_sql: str | None = None
    version: str | float | None = None
    access: str | None = None
    owner: dict[str, Any] | None = None
    freshness: dict[str, Any] | None = None
    test_metadata: dict[str, Any] | None = None
    created_at: float = 0

    @property
    def is_table(self) -> bool:
        kinds = ("model", "seed", "snapshot", "source")
        return self.resource_type in kinds and self.config.get("materialized") != "ephemeral"

    @property
    def has_work(self) -> bool:
        """dbt skips an empty file, and a source that has no freshness to check."""
        if self.resource_type == "source":
            return any(get(self.freshness, key, "count") for key in ("warn_after", "error_after"))
        return self.resource_type == "seed" or self.raw_code is None or bool(self.raw_code.strip())

    @property
    def parts(self) -> list[str]:
        return list(filter(None, (self.database, self.schema, self.identifier or self.alias or self.name)))

    @property
    def table(self) -> str:
        """In lower case, since the SQL may spell it in any."""
        return ".".join(self.parts).lower()

    @property
    def code(self) -> str:
        return self.raw_code or self.macro_sql or ""


class _Metadata(Struct, frozen=True):
    dbt_schema_version: str
    generated_at: datetime | None = None
    project_name: str | None = None
    adapter_type: str | None = None


class _Group(Struct, frozen=True):
    name: str
    owner: dict[str, Any] = {}


class Manifest(Struct, frozen=True, eq=False, dict=True):
    metadata: _Metadata
    nodes: dict[str, Node]
    sources: dict[str, Node] = {}
    exposures: dict[str, Node] = {}
    metrics: dict[str, Node] = {}
    semantic_models: dict[str, Node] = {}
    saved_queries: dict[str, Node] = {}
    unit_tests: dict[str, Node] = {}
    functions: dict[str, Node] = {}
    macros: dict[str, Node] = {}
    groups: dict[str, _Group] = {}
    selectors: dict[str, dict[str, Any]] = {}
    disabled: dict[str, list[Node]] | None = None

    @cached_property
    def graph(self) -> dict[str, Node]:
        """All that can be selected."""
        others = (self.exposures, self.metrics, self.semantic_models, self.saved_queries, self.unit_tests)
        parts = (self.nodes, self.sources, *others, self.functions)
        return {key: node for part in parts for key, node in part.items() if node.config.get("enabled", True)}

    @cached_property
    def children(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for key in self.graph:
            for parent in self.parents(key):
                found[parent].append(key)
        return dict(found)

    @cached_property
    def databases(self) -> set[str | None]:
        return {node.database for node in self.graph.values() if node.is_table}

    def parents(self, key: str) -> list[str]:
        return [each for each in self.graph[key].depends_on.nodes if each in self.graph]

    def inputs(self, node: Node) -> list[Node]:
        """The tables that it reads, also through ephemeral models and metrics."""
        return [each for each in self.inlined(node) if each.is_table]

    def inlined(self, node: Node, *, with_macros: bool = False) -> Iterator[Node]:
        """What it depends on, as far as the nearest tables."""
        waiting, seen = [node], {node.unique_id}
        for each in waiting:
            for key in (*each.depends_on.nodes, *(each.depends_on.macros if with_macros else ())):
                if key not in seen and (found := self.graph.get(key) or self.macros.get(key)):
                    seen.add(key)
                    waiting += [] if found.is_table else [found]
                    yield found

    def owners(self, node: Node) -> tuple[str, ...]:
        """Those of `meta.owner`, else an exposure's own, else that of its group."""
        said = node.meta.get("owner") or get(node.config, "meta", "owner") or node.owner
        group = (each.owner for each in self.groups.values() if each.name == node.config.get("group"))
        return tuple(_names([said or next(group, None)]))


def _names(owners: Iterable[Any]) -> Iterator[str]:
    for owner in filter(None, owners):
        if isinstance(owner, dict | list):
            yield from _names(owner if isinstance(owner, list) else [owner.get("name") or owner.get("email")])
        else:
            yield str(owner)


class _Column(Struct, frozen=True):
    name: str
    index: int = 0


class _Relation(Struct, frozen=True):
    columns: dict[str, _Column] = {}


class _Catalog(Struct, frozen=True):
    nodes: dict[str, _Relation]
    sources: dict[str, _Relation] = {}


def artifact_kind(path: Path) -> str | None:
    """Such as `manifest` or `run-results`, if dbt wrote the file."""
    if path.suffix != ".json" or not path.is_file():
        return None
    with path.open("rb") as file:
        # A tool that sorts the keys moves the metadata from the start. Events are never one such object.
        start = file.read(4096).replace(b"\0", b"")
        found = _ARTIFACT.search(start + file.read() if path.name == "manifest.json" else start)
    return found[1].decode() if found else None


def read_manifest(path: Path) -> Manifest:
    manifest = _decoded(path, Manifest)
    version = re.search(r"manifest/v(\d+)", manifest.metadata.dbt_schema_version)
    if not version or int(version[1]) < _FIRST_VERSION:
        raise LineageError(f"{path} is not a manifest of dbt 1.3 or later.")
    return manifest


def read_catalog(path: Path) -> dict[str, list[str]]:
    """The columns that the warehouse had for each node, in their order."""
    catalog = _decoded(path, _Catalog)
    return {
        key: [column.name for column in sorted(each.columns.values(), key=lambda column: column.index)]
        for key, each in (catalog.nodes | catalog.sources).items()
    }


def _decoded(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(read_text(path), type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise LineageError(f"{path} is not as dbt writes it: {redact(str(error))}.") from None
