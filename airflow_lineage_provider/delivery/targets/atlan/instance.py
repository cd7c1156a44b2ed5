"""One run of a loader instance or a receiver in Atlan."""

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from functools import cached_property

from more_itertools import chunked

from airflow_lineage_provider.catalog import RUN_EVENTS, PendingChange
from airflow_lineage_provider.delivery import Delivery, Receipt, TargetError
from airflow_lineage_provider.delivery.changes import TargetChanges
from airflow_lineage_provider.delivery.targets.atlan import processes
from airflow_lineage_provider.delivery.targets.atlan.addresses import Addresses, column_address
from airflow_lineage_provider.delivery.targets.atlan.archive import Archiver
from airflow_lineage_provider.delivery.targets.atlan.assets import Address, Entity
from airflow_lineage_provider.delivery.targets.atlan.batch import ChangeBatch
from airflow_lineage_provider.delivery.targets.atlan.client import ACTIVE, AtlanClient, AtlanError, of_type
from airflow_lineage_provider.delivery.targets.atlan.tag import PROCESS_TYPES, TAGGED_TYPES, Tag, tag_names
from airflow_lineage_provider.delivery.targets.atlan.tenant import TERMS, Tenant
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Connection, DatasetId, DatasetRecord, Job, LineageSource, keys

PAGE_SIZE = 500


class Instance:
    def __init__(
        self,
        client: AtlanClient,
        source: LineageSource,
        connections: Iterable[Connection],
        changes: TargetChanges,
        *,
        dry_run: bool,
    ) -> None:
        self.source, self.addresses = source, Addresses(client, connections)
        if not source.connection:
            raise LineageError(
                "Atlan keeps processes under a connection. Give its qualified name, such as "
                "default/custom-etl/1234567890, as --connection (connection= in a DAG)."
            )
        if not self.addresses.has_connection(source.connection):
            raise LineageError(
                f"Atlan has no connection {source.connection!r} for the processes, or the API key cannot see "
                "it. Create it there, and give its qualified name, such as default/custom-etl/1234567890."
            )
        self.creatable: Container[DatasetId] | None = None
        """The datasets that a row may create. None means all, as for a receiver."""
        self._tenant = Tenant(client, Tag(client, source), changes, dry_run=dry_run)
        self._archiver = Archiver(self._tenant)
        self._compare = dry_run

    def check_tag(self, earlier: LineageSource) -> None:
        """Refuse new names for the tag, which would disown what carries the old one."""
        if tag_names(earlier) != tag_names(self.source):
            client = self._tenant.client
            old = Tag(client, earlier)
            names = (each.qualified_name for each in client.search(ACTIVE, old.filter)) if old.exists else ()
            if any(any(map(old.marks, client.named(some))) for some in chunked(names, TERMS)):
                set_name, property_name = tag_names(earlier)
                raise LineageError(
                    f"This instance's records in Atlan are tagged with {property_name!r} of {set_name!r}. "
                    "Keep that metadata set and property, or rename them in Atlan first."
                )

    def survey(self, records: Iterable[DatasetRecord]) -> tuple[set[DatasetId], set[DatasetId]]:
        """The datasets that others have in Atlan, and those that this instance made, archived or not."""
        others, own = set(), set()
        for some in chunked(records, TERMS):
            at = [(record, address) for record in some if (address := self.addresses.find(record))]
            # One that may be created is looked for again just before it is, so the index will do for now.
            names = (name for each, where in at if each.status == "active" for name in where.qualified_names)
            indexed = self._tenant.indexed(names)
            asked = {
                record.id: address
                for record, address in at
                if record.status != "active" or not indexed.isdisjoint(address.qualified_names)
            }
            found = self._tenant.locate(asked.values())
            for dataset, address in asked.items():
                if address in found and self._tenant.owns(found[address]):
                    own.add(dataset)
                elif address in found and found[address].is_active:
                    others.add(dataset)
        return others, own

    def send(self, changes: Sequence[PendingChange], records: Mapping[DatasetId, DatasetRecord]) -> Receipt:
        shared = self.source, self._tenant, self.addresses, self._archiver
        return ChangeBatch(*shared, changes, records, self.creatable, self._compare).send()

    def remove(self, records: Sequence[DatasetRecord]) -> Receipt:
        """Archive those that this instance made."""
        at = [self.addresses.find(each) for each in records]
        found = self._tenant.locate(list(filter(None, at)))
        own = {address: entity.guid for address, entity in found.items() if self._tenant.owns(entity)}
        positions = {own[address]: position for position, address in enumerate(at) if address in own}
        refused = {
            position: why
            for guid, why in self._archiver.assets(positions).items()
            for position in ([positions[guid]] if guid in positions else positions.values())
        }
        return Receipt([int(position not in refused) for position in range(len(records))], refused)

    def plan(self, jobs: Iterable[Job], records: Mapping[DatasetId, DatasetRecord]) -> Delivery:
        """A dry run's `send`. It tells which jobs would be refused or skipped."""
        planned, name = Delivery(), self.source.job_name
        for page in chunked(jobs, PAGE_SIZE):
            receipt = self.send([PendingChange(0, job, False, 0, RUN_EVENTS) for job in page], records)
            planned.refused |= {name(page[position]): why for position, why in receipt.refused.items()}
            planned.skipped |= {name(page[position]): why for position, why in receipt.skipped.items()}
        return planned

    def disown(self, known: Container[int]) -> int:
        """Leave alone the tagged processes whose jobs are not known, and return how many there are.

        Another catalog may have made them. Its assets cannot be told from ours, so none is then swept.
        """
        unknown = (each for each in self._tagged if each.type_name in PROCESS_TYPES)
        others = self._confirmed(each for each in unknown if not _has_row(each, known.__contains__))
        if others:
            own = (each for each in self._tagged if _has_row(each, known.__contains__))
            self._tagged = [each for each in own if each.type_name in PROCESS_TYPES]
            self._compare = True
        return len(others)

    def census(self, in_file: Callable[[int], bool]) -> tuple[int, list[int | None]]:
        """How many processes carry the tag, and the job's key of each that the file does not have."""
        found = [each for each in self._tagged if each.type_name == "Process"]
        self._compare |= bool(self._tagged)
        strays = self._confirmed(each for each in found if not _has_row(each, in_file))
        return len(found), [processes.job_key(each.qualified_name) for each in strays]

    def sweep(
        self,
        jobs: Collection[Job],
        records: Mapping[DatasetId, DatasetRecord],
        in_file: Callable[[int], bool],
        within: Container[str] | None = None,
    ) -> None:
        """Archive what carries the tag and is not among the jobs, or only what is `within` these names.

        `in_file` is true for the key of each job that has a row, even a skipped one, which keeps its process.
        """
        wanted = self._archiver.wanted = self.names(jobs, records) if self._tagged else set()
        written = {keys.owned_job_key(self.source.name, job.name) for job in jobs}

        def is_held(process: Entity) -> bool:
            is_here = process.qualified_name.startswith(f"{self.source.connection}/")
            return is_here and _has_row(process, in_file) and not _has_row(process, written.__contains__)

        extra = (each for each in self._tagged if each.qualified_name not in wanted and not is_held(each))
        if why := self._archive(each for each in extra if within is None or each.qualified_name in within):
            raise TargetError(f"{why} Then run with reconcile.")

    def leave(self, connection: str) -> None:
        """Archive the instance's processes under a connection that it no longer writes to."""
        there = (each for each in self._tagged if each.qualified_name.startswith(f"{connection}/"))
        if why := self._archive(each for each in there if each.type_name in PROCESS_TYPES):
            raise AtlanError(why)

    def _archive(self, indexed: Iterable[Entity]) -> str | None:
        """Says why, if some stay. An asset that an outdated process uses goes when that process is sent."""
        strays = self._confirmed(indexed)
        assets = [each.guid for each in strays if each.type_name not in PROCESS_TYPES]
        self._archiver.orphans = set(assets)
        refused = self._archiver.processes(each for each in strays if each.type_name in PROCESS_TYPES)
        refused |= self._archiver.assets(assets)
        return next((f"Not every record can be archived. {why}" for why in refused.values()), None)

    @cached_property
    def _tagged(self) -> list[Entity]:
        tag, types = self._tenant.tag, of_type(*sorted(TAGGED_TYPES))
        return list(self._tenant.client.search(ACTIVE, types, tag.filter)) if tag.exists else []

    def _confirmed(self, indexed: Iterable[Entity]) -> list[Entity]:
        stored = self._tenant.client.named(each.qualified_name for each in indexed)
        return [each for each in stored if each.is_active and self._tenant.tag.marks(each)]

    def names(self, jobs: Iterable[Job], records: Mapping[DatasetId, DatasetRecord]) -> set[str]:
        """Every qualified name that the datasets and the jobs may use."""
        at = {dataset: self.addresses.find(record) for dataset, record in records.items()}
        names: set[str] = set()
        columns: set[Address | None] = set()
        for job in jobs:
            at |= {each: self.addresses.find(DatasetRecord(each)) for each in job.datasets if each not in at}
            columns.update(column_address(at.get(of), of, name) for of, name in processes.mapped_columns(job))
            names.update(processes.process_names(self.source, job))
        for address in filter(None, (*at.values(), *columns)):
            names.update(name for each in address.ancestry() for name in each.qualified_names)
        return names


def _has_row(process: Entity, has_job: Callable[[int], bool]) -> bool:
    key = processes.job_key(process.qualified_name)
    return key is not None and has_job(key)
