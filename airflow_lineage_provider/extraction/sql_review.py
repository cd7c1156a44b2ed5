"""Compares Airflow's lineage of some SQL with the SQL's own, and puts the latter in its place."""

from collections.abc import Collection, Iterable
from typing import Any, Self

from more_itertools import map_reduce
from openlineage.client.event_v2 import Dataset
from openlineage.client.facet_v2 import column_lineage_dataset as column_facet
from openlineage.client.facet_v2 import schema_dataset

from airflow_lineage_provider.events.reader import column_edges
from airflow_lineage_provider.extraction.context import Reported
from airflow_lineage_provider.extraction.options import Options
from airflow_lineage_provider.extraction.sql_reading import SqlReading
from airflow_lineage_provider.gaps import UNKNOWN_COLUMNS
from airflow_lineage_provider.model import SIDES, ColumnEdge, DatasetId, Finding, Location, Side
from airflow_lineage_provider.model.tree import dataset_id, get, with_fields
from airflow_lineage_provider.producer import PRODUCER
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.redaction.values import redact_dataset
from airflow_lineage_provider.validation import Rule
from airflow_lineage_provider.validation.rules import columns as rules

_REPAIR = "use the mode repair, which emits the SQL's own lineage"


class SqlReview:
    def __init__(self, reading: SqlReading, event: Reported, options: Options) -> None:
        self.inputs, self.outputs, self.findings = event.inputs, event.outputs, list[Finding]()
        self.edges: dict[DatasetId, list[ColumnEdge]] = {}
        """What to record for each output. One with a gap has none, since some edges would hide the others."""
        self.has_all_tables = False
        self.left_out: list[tuple[Side, DatasetId]] = []
        """The SQL's tables that the event still lacks."""
        self._reading, self._lineage, self._has_run = reading, reading.lineage, event.has_run
        self._policy, self._repairs = options.policy, options.repairs
        names = (*reading.lineage.inputs, *reading.lineage.outputs)
        self._datasets = {name: dataset for name in names if (dataset := reading.dataset(name))}
        self._names = {dataset: name for name, dataset in self._datasets.items()}
        self._by_lower_case = {_lower(dataset): dataset for dataset in self._names}
        short = (f"the database or the schema of {n} is not known" for n in names if n not in self._datasets)
        self._unknown = hiding.message if (hiding := reading.lineage.unknown_tables) else next(short, None)

    def run(self, declared: Collection[DatasetId], *, is_whole_job: bool) -> Self:
        """`declared` have column lineage of the task's own. A whole job has no datasets but the SQL's."""
        if is_whole_job:
            self._tables()
        edges = map_reduce(self._lineage.edges(self._datasets.get), lambda edge: edge.target)
        emitted = {self._own(each) for each in (*self.inputs, *self.outputs)}
        self.outputs = [
            self._output(f"outputs[{index}]", output, edges.get(target, []), emitted)
            if (target := self._own(output)) and self._is_written(target) and target not in declared
            else output
            for index, output in enumerate(self.outputs)
        ]
        if self._repairs:
            self.inputs = list(map(self._with_schema, self.inputs))
            self.outputs = list(map(self._with_schema, self.outputs))
        return self

    def _own(self, dataset: Any) -> DatasetId | None:
        """The SQL's table for one of Airflow's, which keeps the case that it was written in."""
        given = dataset_id(dataset)
        return given if given in self._names else self._by_lower_case.get(_lower(given))

    def _is_written(self, dataset: DatasetId) -> bool:
        return self._names[dataset] in self._lineage.outputs and "://" not in self._names[dataset]

    def _tables(self) -> None:
        if self._unknown:
            message = f"not all of the SQL's tables are known: {self._unknown}"
            self._note(rules.SQL_UNKNOWN, message, "declare them in inlets and outlets", "sql", None, False)
        repairs = self._repairs and rules.SQL_NOT_REPORTED.code not in self._policy.ignore
        if repairs and not self._unknown:
            self.has_all_tables = True
            # With no schema facet, the database has not confirmed it: it is a CTE or a temporary table.
            own = (each for each in self.inputs if each.namespace == self._reading.sql_context.namespace)
            unreal = {dataset_id(each) for each in own if not self._own(each) and not _has_schema(each)}
            self.inputs = [each for each in self.inputs if dataset_id(each) not in unreal]
            self.outputs = [each for each in self.outputs if dataset_id(each) not in unreal]
        for side in SIDES:
            names, listed = getattr(self._lineage, side), getattr(self, side)
            reported = {self._own(each) for each in listed}
            missing = [each for name in names if (each := self._datasets.get(name)) and each not in reported]
            # Until the SQL has run, Airflow cannot find the tables that it creates.
            for index, dataset in enumerate(missing if self._has_run else (), len(listed)):
                message = f"Airflow left {dataset.name} out of the SQL's {side}"
                self._note(rules.SQL_NOT_REPORTED, message, _REPAIR, f"{side}[{index}]", dataset, repairs)
            if repairs:
                setattr(self, side, [*listed, *(Dataset(*each) for each in missing)])
            else:
                self.left_out += ((side, each) for each in missing)

    def _output(self, position: str, output: Any, edges: list[ColumnEdge], emitted: Collection[Any]) -> Any:
        target, name = dataset_id(output), self._names[self._own(output) or dataset_id(output)]
        is_traced = name in self._lineage.traced and not self._unknown
        ours = {_key(edge): edge for edge in edges if edge.target_column}
        theirs = {_key(edge): edge for edge in column_edges(output, target) if edge.target_column}
        wrong = [theirs[key] for key in theirs.keys() - ours.keys()] if is_traced else []
        missing = [ours[key] for key in ours.keys() - theirs.keys()]
        before = len(self.findings)
        for rule, verb, found in (
            (rules.SQL_COLUMNS_WRONG, "wrongly has", wrong),
            (rules.SQL_COLUMNS_MISSING, "lacks", missing),
        ):
            if found:
                message = f"Airflow's column lineage of {name} {verb} {_shown(found)}"
                self._note(rule, message, _REPAIR, position, target, self._repairs)
        is_ignored = bool(wrong or missing) and len(self.findings) == before
        if not is_traced and not self._unknown:
            message = self._reading.why_untraced(name)
            self._note(rules.SQL_UNKNOWN, message, UNKNOWN_COLUMNS.fix, position, target, False)
        # A table that is left out of the event is recorded all the same.
        recorded = {*emitted, *(dataset for _, dataset in self.left_out)}
        self.edges[target] = edges if is_traced and all(edge.source in recorded for edge in edges) else []
        if not self._repairs or is_ignored:
            return output
        return with_column_lineage(output, [edge for edge in edges if edge.source in emitted])

    def _with_schema(self, dataset: Any) -> Any:
        """Marquez keeps a column's edge only if both its ends are in a schema facet of the same spelling."""
        if (own := self._own(dataset)) is None or _has_schema(dataset):
            return dataset
        facets, table = dict(dataset.facets or {}), self._names[own]
        columns = self._lineage.schemas.get(table, ())
        types = {name: self._reading.types.get((table, name)) for name in columns}
        # Marquez keys a field by its name and its type, so a missing type would double the column.
        if types and all(types.values()):
            fields = [schema_dataset.SchemaDatasetFacetFields(*each) for each in types.items()]
            facets["schema"] = schema_dataset.SchemaDatasetFacet(fields=fields, producer=PRODUCER)
        return with_fields(dataset, name=own.name, facets=facets)

    def _note(
        self, rule: Rule, message: str, fix: str, position: str, dataset: DatasetId | None, repaired: bool
    ) -> None:
        found = self._policy.finding(rule, redact(message), fix)
        where = Location(position=position), dataset and redact_dataset(dataset)
        self.findings += (each.at(*where, repaired) for each in found)


def with_column_lineage(output: Any, edges: Collection[ColumnEdge]) -> Any:
    facets = {key: facet for key, facet in (output.facets or {}).items() if key != "columnLineage"}
    return with_fields(output, facets=facets | ({"columnLineage": column_facet_of(edges)} if edges else {}))


def _has_schema(dataset: Any) -> bool:
    return bool(get(dataset, "facets", "schema", "fields"))


def _lower(dataset: DatasetId) -> DatasetId:
    return DatasetId(dataset.namespace, dataset.name.lower())


def _key(edge: ColumnEdge) -> tuple[DatasetId, str, str]:
    return _lower(edge.source), edge.source_column.lower(), edge.target_column.lower()


def _shown(edges: Iterable[ColumnEdge]) -> str:
    return rules.some(f"{edge.target_column} from {edge.source.name}.{edge.source_column}" for edge in edges)


def column_facet_of(edges: Iterable[ColumnEdge]) -> column_facet.ColumnLineageDatasetFacet:
    sources: dict[str, list[column_facet.InputField]] = {}
    pairs = map_reduce(edges, lambda edge: (edge.target_column, edge.source, edge.source_column))
    for (column, source, field), own in pairs.items():
        ways = [column_facet.Transformation(edge.type, edge.subtype) for edge in own]
        sources.setdefault(column, []).append(
            column_facet.InputField(source.namespace, source.name, field, ways)
        )
    of_rows = sources.pop("", [])
    fields = {column: column_facet.Fields(each) for column, each in sources.items()}
    return column_facet.ColumnLineageDatasetFacet(fields, of_rows, producer=PRODUCER)
