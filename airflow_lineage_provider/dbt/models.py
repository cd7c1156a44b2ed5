"""Turns a manifest into jobs: one for each model, seed, snapshot and exposure, with its columns."""

import csv
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace as changed
from graphlib import CycleError, TopologicalSorter
from hashlib import blake2b

from more_itertools import collapse
from msgspec.structs import replace

from airflow_lineage_provider import gaps
from airflow_lineage_provider.dbt.manifest import Manifest, Node, read_catalog
from airflow_lineage_provider.dbt.project import DbtProject
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import DatasetFacets, DatasetId, Job, Read, Write
from airflow_lineage_provider.model.job import EVERY_COLUMN
from airflow_lineage_provider.model.tree import list_at, text_at
from airflow_lineage_provider.sql import SqlLineage, Table
from airflow_lineage_provider.sql.context import SqlContext

_ANY = (EVERY_COLUMN,)
_SNAPSHOT_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
_BUILT_IN_TESTS = ("accepted_values", "not_null", "unique")
# dbt_utils leaves these comments where it found no table to ask for its columns.
_UNBUILT = re.compile("no columns were returned|no columns from any of the relations", re.IGNORECASE)
_COMMENT = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_QUOTES = re.compile(r'["`\[\]]')
_HOOKS = ("pre-hook", "post-hook")
_ASKS_FOR_COLUMNS = "columns_in_relation"
_CHANGES_DATA = re.compile(
    r"(?i)\b((insert|merge)\s+into|delete\s+from|update\s+\S.*\s+set|truncate\s+table)\s"
)
_COMPILE = "run `dbt compile` against a database in which the project is built"


class Models:
    """`dataset_of` names a node's table. `defined` has the columns of the tables that tasks create."""

    def __init__(
        self,
        project: DbtProject,
        manifest: Manifest,
        sql_context: SqlContext,
        dataset_of: Callable[[Node], DatasetId],
        defined: Mapping[DatasetId, Sequence[str]],
    ) -> None:
        self._project, self._manifest, self._sql_context = project, manifest, sql_context
        self._datasets = {node: dataset_of(node) for node in manifest.graph.values() if node.is_table}
        self._by_name = {node.table: node for node in self._datasets}
        self._built = read_catalog(project.catalog) if project.catalog and project.catalog.is_file() else {}
        made = {name for node, name in self._datasets.items() if node.resource_type != "source"}
        self._columns = {name: columns for name, columns in defined.items() if name not in made}

    def jobs(self) -> Iterator[Job]:
        """In the order of their dependencies, so that each model knows the columns of those before it."""
        manifest = self._manifest
        try:
            order = list(TopologicalSorter({k: manifest.parents(k) for k in manifest.graph}).static_order())
        except CycleError as error:
            raise LineageError(f"These models depend on each other: {', '.join(error.args[1])}.") from None
        for node in map(manifest.graph.__getitem__, order):
            if node.resource_type == "exposure":
                yield self._job(node, node.unique_id)
            elif node.is_table and node.resource_type != "source" and node.has_work:
                yield self._writer(node)

    def _job(self, node: Node, name: str) -> Job:
        inputs = tuple(dict.fromkeys(self._datasets[each] for each in self._manifest.inputs(node)))
        return Job(
            name,
            inputs,
            (),
            description=node.description or None,
            bounded_context=self._manifest.metadata.project_name,
            owners=self._manifest.owners(node),
            known_by=("dbt",),
            fingerprint=node.unique_id,
            origin="dbt",
            namespace=os.environ.get("OPENLINEAGE_NAMESPACE", "dbt"),
        )

    def _writer(self, node: Node) -> Job:
        """Its name and its namespace are those that openlineage-dbt gives it."""
        kind, output = node.resource_type, self._datasets[node]
        name = [*node.parts[:-1], node.unique_id.partition(".")[2], *["snapshot"] * (kind == "snapshot")]
        parts = [node, *(p for p in self._manifest.inlined(node, with_macros=True) if not p.is_table)]
        hooks = [text_at(each, "sql") for key in _HOOKS for each in list_at(node.config, key)]
        # The macros of dbt and of its adapters hold the statements that build the model itself.
        code = "\n".join([*hooks, *(each.code for each in parts if not _is_dbts(each, node))])
        said = [hooks, [each.code for each in parts], "var(" in code and self._project.settings.get("vars")]
        job = replace(
            self._job(node, ".".join(name)),
            outputs=(output,),
            fingerprint=blake2b(repr((name[-1], said)).encode(), digest_size=8).hexdigest(),
        )
        job, columns = (job, self._header(node)) if kind == "seed" else self._traced(job, node, parts)
        if node.config.get("materialized") in ("view", "materialized_view"):
            job = replace(job, reads=tuple(replace(each, is_of_view=True) for each in job.reads))
        if columns:
            self._columns[output] = columns
            # Under a `*`, only the configuration still names a column by which dbt matches rows.
            if lost := _keys(node) - set(map(str.lower, columns)):
                job = replace(job, reads=(*job.reads, Read(output, tuple(sorted(lost)))))
        if _CHANGES_DATA.search(code):
            gap = gaps.UNKNOWN_SQL.gap("a hook or a macro of it changes data", fix="make a model of that SQL")
            job = replace(job, gaps=(*job.gaps, gap))
        facets = {"schema": {"fields": [{"name": each} for each in columns]}} if columns else {}
        facets |= {"ownership": {"owners": [{"name": each} for each in job.owners]}} if job.owners else {}
        return replace(
            job,
            writes=(Write(output, "defines", columns or _ANY), Write(output, "fills", columns or _ANY)),
            dataset_facets=(DatasetFacets(output.namespace, output.name, facets),) if facets else (),
        )

    def _header(self, seed: Node) -> tuple[str, ...]:
        is_own = seed.package_name == self._project.settings.get("name")
        header = self._project.text(seed.original_file_path) if is_own else ""
        found = next(csv.reader([header], delimiter=str(seed.config.get("delimiter") or ",")[0]), ())
        return tuple(found or self._built.get(seed.unique_id, ()))

    def _traced(self, job: Job, node: Node, parts: list[Node]) -> tuple[Job, tuple[str, ...]]:
        """The job with what its SQL reads, and all the columns that it writes if those are known."""
        (output,) = job.outputs
        if node.language != "sql" or not node.compiled_code:
            why = "it is not compiled" if node.language == "sql" else "it is not written in SQL"
            return _untraced(job, why), ()
        context = changed(self._sql_context, default_database=node.database, find=self._find)
        lineage = context.read(node.compiled_code, into=Table(".".join(node.parts)))
        names = {name: self._dataset(name) for name in (*lineage.inputs, *lineage.outputs)}
        named = [each for name in lineage.inputs if (each := names[name]) and each != output]
        idle = {self._datasets[each] for each in self._manifest.inputs(node) if _is_commented(each, node)}
        missing = [each for each in job.inputs if each not in {*named, *idle}]
        job = replace(job, inputs=tuple(dict.fromkeys([*job.inputs, *named])))
        if hiding := lineage.unknown_datasets or not all(names.values()):
            why = "its SQL names a table with no schema" if hiding is True else hiding.message
            job = replace(job, gaps=(gaps.UNKNOWN_SQL.gap(why, ("inputs",), "use ref() or source()"),))
        if doubt := self._distrust(node, parts, lineage):
            return _untraced(job, doubt), ()
        reads = {each: lineage.read(table, each) for table, each in names.items() if each}
        if has_branches := any("is_incremental" in each.code for each in parts if not each.macro_sql):
            # Only one branch was compiled. The other may use any column that the model's text names.
            words = set(re.findall(r"\w+", " ".join(each.code for each in parts).lower()))
            for table, read in ((table, reads[each]) for table, each in names.items() if each):
                more = (name for name in lineage.schemas.get(table, _ANY) if name.lower() in {*words, *_ANY})
                reads[read.dataset] = replace(read, columns=tuple(dict.fromkeys([*read.columns, *more])))
        reads |= {each: Read(each, _ANY, lineage.merges_rows) for each in (job.inputs if hiding else missing)}
        edges = tuple(edge for edge in lineage.edges(names.get) if edge.source != output)
        job = replace(job, reads=tuple(reads.get(each, Read(each, ())) for each in job.inputs), columns=edges)
        if not (columns := next(iter(lineage.traced.values()), ())):
            why = next((each.message for each in lineage.warnings), "a column has no name")
            job = _with_gap(job, why, "run `dbt docs generate`, or name the columns in the SQL")
            # A column's name is known even where its source is not.
            columns = next((lineage.schemas.get(each, ()) for each in lineage.outputs), ())
        elif missing or has_branches:
            why = f"its compiled SQL does not read {missing[0]}" if missing else "it is incremental"
            job = _with_gap(job, why, _COMPILE if missing else "check its other branch yourself")
        return job, (*columns, *_added_columns(node)) if columns else ()

    def _distrust(self, node: Node, parts: list[Node], lineage: SqlLineage) -> str | None:
        """A macro that asks the database for columns may have got none, or those of an older version."""
        asking = [each for each in parts if _ASKS_FOR_COLUMNS in each.code]
        if not asking:
            return None
        is_built = all(each.unique_id in self._built for each in self._manifest.inputs(node))
        is_silent = not all(_is_dbts(each, node) for each in asking)
        if _UNBUILT.search(node.compiled_code or "") or (is_silent and not is_built):
            return "it asks the database for columns, and its inputs may not have been built"
        return "it asks the database for columns, which have changed" if lineage.absent_columns else None

    def _dataset(self, name: str) -> DatasetId | None:
        node = self._by_name.get(name.lower())
        return self._datasets[node] if node else self._sql_context.dataset(name)

    def _find(self, name: str) -> Table | None:
        node, dataset = self._by_name.get(name.lower()), self._dataset(name)
        if dataset and dataset in self._columns:
            return Table(name, self._columns[dataset])
        built = self._built.get(node.unique_id) if node else None
        return Table(name, built) if built else self._sql_context.find(name)


def _is_dbts(part: Node, model: Node) -> bool:
    return part.package_name.startswith("dbt") and part.package_name != model.package_name


def _is_commented(parent: Node, model: Node) -> bool:
    """dbt renders a ref() in a SQL comment too. `depends_on` marks one that another branch does read."""
    comments = _QUOTES.sub("", " ".join(_COMMENT.findall(model.compiled_code or ""))).lower()
    return "depends_on" not in comments and parent.table in re.findall(r"[\w.$-]+", comments)


def _with_gap(job: Job, why: str, fix: str) -> Job:
    gap = gaps.UNKNOWN_COLUMNS.gap(f"not all of its columns can be traced: {why}", ("columns",), fix)
    return replace(job, has_column_gaps=True, gaps=(*job.gaps, gap))


def _untraced(job: Job, why: str) -> Job:
    return _with_gap(replace(job, reads=tuple(Read(each, _ANY) for each in job.inputs)), why, _COMPILE)


def _keys(node: Node) -> set[str]:
    is_merged = node.config.get("materialized") in ("incremental", "snapshot")
    given = collapse(map(node.config.get, ("unique_key", "updated_at", "check_cols")) if is_merged else ())
    return {each.lower() for each in given if isinstance(each, str) and each.isidentifier()} - {"all"}


def _added_columns(node: Node) -> list[str]:
    """Those that dbt gives a snapshot."""
    own = node.config.get("snapshot_meta_column_names")
    names = (*_SNAPSHOT_COLUMNS, *["dbt_is_deleted"] * (node.config.get("hard_deletes") == "new_record"))
    return [text_at(own, each) or each for each in names if node.resource_type == "snapshot"]


def columns_tested(
    manifest: Manifest, test: Node, sql_context: SqlContext | None
) -> Iterator[tuple[Node, tuple[str, ...]]]:
    """Each table that a test reads, with the columns that it needs. Only a SQL context parses it."""
    said, tables, used = test.test_metadata or {}, manifest.inputs(test), dict[str, Sequence[str]]()
    column = text_at(said, "kwargs", "column_name")
    is_plain = said.get("name") in _BUILT_IN_TESTS and not said.get("namespace") and column.isidentifier()
    if is_plain and not test.config.get("where") and tables == list(manifest.inlined(test)):
        used = {each.table: [column] for each in tables}
    elif sql_context and test.compiled_code and not _UNBUILT.search(test.compiled_code):
        # A test only counts the rows that it selects, so its `*` needs no particular column.
        read = sql_context.read(test.compiled_code).used
        used = {name.lower(): [each for each in read[name] if each != EVERY_COLUMN] for name in read}
    return ((each, tuple(used.get(each.table, _ANY))) for each in tables)
