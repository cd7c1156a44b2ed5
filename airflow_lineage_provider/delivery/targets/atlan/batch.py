"""Makes Atlan match one page of changes. Every step can be repeated, so a kill anywhere costs nothing."""

from collections import Counter
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from more_itertools import map_reduce

from airflow_lineage_provider.catalog import PendingChange
from airflow_lineage_provider.delivery.target import Receipt
from airflow_lineage_provider.delivery.targets.atlan import processes
from airflow_lineage_provider.delivery.targets.atlan.addresses import (
    Addresses,
    NoAddressError,
    column_address,
)
from airflow_lineage_provider.delivery.targets.atlan.archive import Archiver
from airflow_lineage_provider.delivery.targets.atlan.assets import Address, Entity, new_asset
from airflow_lineage_provider.delivery.targets.atlan.processes import Process
from airflow_lineage_provider.delivery.targets.atlan.tenant import Tenant, Write
from airflow_lineage_provider.model import DatasetId, DatasetRecord, Job, LineageSource


@dataclass
class ChangeBatch:
    source: LineageSource
    tenant: Tenant
    addresses: Addresses
    archiver: Archiver
    changes: Sequence[PendingChange]
    records: Mapping[DatasetId, DatasetRecord]
    creatable: Container[DatasetId] | None
    compare: bool
    """Read even the processes that the catalog takes to be new."""

    _refused: dict[int, str] = field(default_factory=dict)
    _skipped: dict[int, str] = field(default_factory=dict)
    _at: dict[DatasetId, Address] = field(default_factory=dict)
    _found: dict[Address, Entity] = field(default_factory=dict)
    _failed: dict[Address, str] = field(default_factory=dict)

    def send(self) -> Receipt:
        self._provide_assets()
        self._provide_columns()
        stored = self._stored_processes()
        parents = {position: [self._table_process(job)] for position, job in self._jobs()}
        self._save(parents, stored)
        columns = {
            position: list(self._column_processes(job, parents[position][0].entity))
            for position, job in self._jobs()
        }
        self._save(columns, stored)
        self._clear({position: parents[position] + some for position, some in columns.items()}, stored)
        left = self._refused.keys() | self._skipped.keys()
        accepted = [0 if position in left else change.events for position, change in enumerate(self.changes)]
        return Receipt(accepted, self._refused, skipped=self._skipped)

    def _is_open(self, position: int) -> bool:
        return position not in self._refused and position not in self._skipped

    def _jobs(self) -> list[tuple[int, Job]]:
        """Those that are still to be written."""
        active = ((position, each.job) for position, each in enumerate(self.changes) if not each.deprecated)
        return [(position, job) for position, job in active if self._is_open(position)]

    def _provide_assets(self) -> None:
        for position, job in self._jobs():
            try:
                for dataset in job.datasets:
                    self._at[dataset] = self.addresses.of(self.records.get(dataset) or DatasetRecord(dataset))
            except NoAddressError as error:
                self._refused[position] = str(error)
        self._found = self.tenant.locate({each: 0 for at in self._at.values() for each in at.ancestry()})
        for position, job in self._jobs():
            if hidden := next(filter(None, (self._hidden(self._at[each]) for each in job.datasets)), None):
                self._skipped[position] = f"The API key may not read {hidden}. Grant that, or remove the row."
            elif missing := next((each for each in job.datasets if not self._can_have(each)), None):
                self._skipped[position] = (
                    f"{self._at[missing].qualified_name} is not in Atlan, and no row may create it. "
                    "Crawl it, set the row's CREATE flag to TRUE, or remove the row."
                )
        used = dict.fromkeys(self._at[dataset] for _, job in self._jobs() for dataset in job.datasets)
        above = ((each, address) for address in used for each in address.ancestry())
        self._create({each: 0 for each, leaf in above if self._is_own(each) or not self._is_active(leaf)})
        self._refuse_failed(lambda job: [self._at[dataset] for dataset in job.datasets])

    def _provide_columns(self) -> None:
        tables = {column: dataset for _, job in self._jobs() for column, dataset in self._columns(job)}
        self._found |= self.tenant.locate(tables)
        self._create([column for column, table in tables.items() if self._can_add(column, table)])
        self._refuse_failed(lambda job: [column for column, _ in self._columns(job)])

    def _columns(self, job: Job) -> Iterator[tuple[Address, DatasetId]]:
        for dataset, name in processes.mapped_columns(job):
            if column := column_address(self._at.get(dataset), dataset, name):
                yield column, dataset

    def _is_active(self, address: Address) -> bool:
        return address in self._found and self._found[address].is_active

    def _hidden(self, address: Address) -> str | None:
        """What cannot be read is not written either, since it would become this instance's."""
        names = (name for each in address.ancestry() for name in each.qualified_names)
        unreadable = () if address in self._found else self.tenant.client.unreadable
        return next((name for name in names if name in unreadable), None)

    def _is_own(self, address: Address) -> bool:
        return address in self._found and self.tenant.owns(self._found[address])

    def _may_create(self, dataset: DatasetId) -> bool:
        return self.creatable is None or dataset in self.creatable

    def _can_have(self, dataset: DatasetId) -> bool:
        address = self._at[dataset]
        return self._is_active(address) or self._is_own(address) or self._may_create(dataset)

    def _can_add(self, column: Address, dataset: DatasetId) -> bool:
        """A table that no instance made is its crawler's to describe."""
        table = self._at[dataset]
        is_loaded = bool(self.tenant.tag.owner(self._found[table])) and self._may_create(dataset)
        return not self._hidden(column) and (self._is_own(column) or self._is_own(table) or is_loaded)

    def _create(self, addresses: Collection[Address]) -> None:
        """Create or restore those that are not active, parents first."""
        absent = (each for each in addresses if not self._is_active(each))
        orders: Counter[Address | None] = Counter()
        for _, level in sorted(map_reduce(absent, lambda each: len(list(each.ancestry()))).items()):
            writes = {}
            for address in level:
                parent, old = address.parent, self._found.get(address)
                orders[parent] += 1
                if parent and parent in self._failed:
                    self._failed[address] = self._failed[parent]
                elif old:
                    # It keeps its attributes and its owner.
                    names = {key: old.attributes.get(key) for key in ("qualifiedName", "name")}
                    back = Entity(old.type_name, names, old.guid, business_attributes=old.business_attributes)
                    writes[address] = Write(back, "restored", tagged=False)
                else:
                    entity = new_asset(address, self._found[parent] if parent else None, orders[parent])
                    writes[address] = Write(entity, "created")
            refused = self.tenant.save(list({w.entity.qualified_name: w for w in writes.values()}.values()))
            for address, write in writes.items():
                if why := refused.get(write.entity.qualified_name):
                    self._failed[address] = f"{write.entity.qualified_name}: {why}"
                else:
                    self._found[address] = write.entity

    def _refuse_failed(self, needs: Callable[[Job], list[Address]]) -> None:
        for position, job in self._jobs() if self._failed else ():
            if why := next(filter(None, map(self._failed.get, needs(job))), None):
                self._refused[position] = why

    def _table_process(self, job: Job) -> Process:
        ends = ([self._found[self._at[each]] for each in side] for side in (job.inputs, job.outputs))
        process = processes.table_process(self.source, job, *ends)
        if any(str(process.entity.attributes[key]).endswith(processes.CUT) for key in ("description", "sql")):
            self.tenant.changes.warn(f"A text of {job.name} is too long for Atlan, so its end is left out.")
        return process

    def _column_processes(self, job: Job, parent: Entity) -> Iterator[Process]:
        for written, edges in processes.column_edges(job).items():
            inputs = [found for edge in edges if (found := self._column(edge.source, edge.source_column))]
            if (output := self._column(*written)) and inputs:
                yield processes.column_process(self.source, parent, edges[0], inputs, output)

    def _column(self, dataset: DatasetId, name: str) -> Entity | None:
        column = column_address(self._at.get(dataset), dataset, name)
        if column and self._is_active(column):
            return self._found[column]
        self.tenant.changes.warn(f"Atlan has no column {name!r} in {dataset}, so its lineage is left out.")
        return None

    def _stored_processes(self) -> dict[int, dict[str, Entity]]:
        """What Atlan has of each change that is read, by place and then by qualified name."""
        positions = {
            name: position
            for position, change in enumerate(self.changes)
            if self._is_open(position) and (self.compare or change.deprecated or change.previous)
            for job in filter(None, (change.job, change.previous))
            for name in processes.process_names(self.source, job)
        }
        stored: dict[int, dict[str, Entity]] = {position: {} for position in positions.values()}
        for entity in self.tenant.client.named(positions, related=True):
            stored[positions[entity.qualified_name]][entity.qualified_name] = entity
        return stored

    def _save(self, wanted: Mapping[int, list[Process]], stored: Mapping[int, dict[str, Entity]]) -> None:
        writes, positions = [], {}
        for position, some in wanted.items():
            for process in some:
                positions[name := process.entity.qualified_name] = position
                if not (old := stored.get(position, {}).get(name)):
                    writes.append(Write(process.entity, "created" if position in stored else None))
                elif not (old.is_active and self.tenant.tag.marks(old) and process.matches(old)):
                    writes.append(Write(process.entity, "updated" if old.is_active else "restored"))
        self._refused |= {positions[name]: why for name, why in self.tenant.save(writes).items()}

    def _clear(self, wanted: Mapping[int, list[Process]], stored: Mapping[int, dict[str, Entity]]) -> None:
        """Archive the processes that have gone, and then the columns and orphans that they alone used."""
        gone, loose = [], set()
        positions: dict[str, int] = {}
        for position in stored.keys() - self._refused.keys():
            ends = {
                process.entity.qualified_name: {each.guid for each in (*process.inputs, *process.outputs)}
                for process in wanted.get(position, ())
            }
            for name, old in stored[position].items():
                dropped = old.related("inputs", "outputs", ever=True) - ends.get(name, set())
                if name in ends:
                    self.archiver.drop(old, dropped)
                else:
                    gone.append(old)
                # The catalog says when a table has left the file.
                loose |= dropped if old.type_name == "ColumnProcess" else dropped & self.archiver.orphans
                positions |= dict.fromkeys((old.guid, *dropped), position)
        refused = self.archiver.processes(gone)
        refused |= self.archiver.assets(sorted(loose))
        for guid, why in refused.items():
            blamed = [positions[guid]] if guid in positions else positions.values()
            self._refused |= dict.fromkeys(blamed, why)
