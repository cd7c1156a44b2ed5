"""What a job does with each of its datasets, so that a question about one column costs one look-up."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from airflow_lineage_provider.model import DatasetFacets, DatasetId, Job, WriteKind
from airflow_lineage_provider.model.job import EVERY_COLUMN, Flow
from airflow_lineage_provider.model.tree import dataset_id, names_at

_EXPRESSION = re.compile(r"\{\{(.*?)\}\}")

Columns = dict[str, str]
"""By lower-case name, since producers disagree on case."""


class Usage:
    """A job with no SQL of its own is taken to use the columns of its edges and its schemas, or else any."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.reads: dict[DatasetId, Columns] = {}
        self.writes: dict[DatasetId, dict[WriteKind, Columns]] = {}
        self.fed: defaultdict[DatasetId, Columns] = defaultdict(dict)
        """The columns that it takes from another dataset."""
        sources, targets = (defaultdict[DatasetId, list[str]](list) for _ in range(2))
        for edge in job.columns:
            sources[edge.source].append(edge.source_column)
            targets[edge.target] += filter(None, [edge.target_column])
            if edge.source != edge.target:
                self.fed[edge.target][edge.target_column.lower()] = edge.target_column
        for said in job.dataset_facets:
            names = names_at([said.facets], "schema", "fields")
            # A producer's schema has all the columns of a table, and a declared one those that are used.
            if "declared" in job.known_by or not (job.origin and sources[dataset_id(said)]):
                sources[dataset_id(said)] += names
            targets[dataset_id(said)] += names
        for read in job.reads:
            self.reads.setdefault(read.dataset, {}).update(_by_name(read.columns))
        self.ambiguous = {(read.dataset, key) for read in job.reads for key in read.ambiguous}
        for write in job.writes:
            columns = write.columns or [EVERY_COLUMN] * (write.kind in ("fills", "defines", "changes"))
            self.writes.setdefault(write.dataset, {}).setdefault(write.kind, {}).update(_by_name(columns))
        for dataset in set(job.inputs) - self.reads.keys():
            self.reads[dataset] = self._guessed(sources[dataset])
        self.may_create = set(job.outputs) - self.writes.keys()
        """Nothing says how it fills these, and a load or a script often makes its own table."""
        for dataset in self.may_create:
            self.writes[dataset] = {"fills": self._guessed(targets[dataset])}

    def does(self, dataset: DatasetId, kind: WriteKind) -> bool:
        return kind in self.writes.get(dataset, ())

    def written(self, dataset: DatasetId, *kinds: WriteKind) -> Columns:
        own = self.writes.get(dataset, {})
        return {key: name for kind in kinds for key, name in own.get(kind, {}).items()}

    def _guessed(self, names: list[str]) -> Columns:
        return _by_name(names if names and not self.job.has_column_gaps else [*names, EVERY_COLUMN])


def renamed(job: Job, name: Callable[[DatasetId], DatasetId]) -> Job:
    """The job with another name for each of its datasets."""
    return replace(
        job,
        inputs=tuple(dict.fromkeys(map(name, job.inputs))),
        outputs=tuple(dict.fromkeys(map(name, job.outputs))),
        columns=tuple(replace(e, source=name(e.source), target=name(e.target)) for e in job.columns),
        dataset_facets=tuple(
            DatasetFacets(new.namespace, new.name, said.facets)
            for said in job.dataset_facets
            for new in [name(dataset_id(said))]
        ),
        writes=tuple(replace(each, dataset=name(each.dataset)) for each in job.writes),
        reads=tuple(replace(each, dataset=name(each.dataset)) for each in job.reads),
        flows=tuple(Flow(tuple(map(name, f.inputs)), tuple(map(name, f.outputs))) for f in job.flows),
    )


def tidied(dataset: DatasetId) -> DatasetId:
    """Two templates that differ only in their spaces are one."""
    if "{{" not in dataset.name and "{{" not in dataset.namespace:
        return dataset
    return DatasetId(*(_EXPRESSION.sub(_spaced, part) for part in dataset))


def _spaced(found: re.Match[str]) -> str:
    expression = re.sub(r" ?\| ?", " | ", " ".join(found[1].split()))
    return f"{{{{ {expression} }}}}"


def restricted(job: Job, keeps: Callable[[DatasetId], bool]) -> Job:
    """The job with only some of its datasets."""
    return replace(
        job,
        inputs=tuple(filter(keeps, job.inputs)),
        outputs=tuple(filter(keeps, job.outputs)),
        columns=tuple(edge for edge in job.columns if keeps(edge.target)),
        dataset_facets=tuple(said for said in job.dataset_facets if keeps(dataset_id(said))),
        writes=tuple(each for each in job.writes if keeps(each.dataset)),
        reads=tuple(each for each in job.reads if keeps(each.dataset)),
    )


def _by_name(names: Iterable[str]) -> Columns:
    return {name.lower(): name for name in names}
