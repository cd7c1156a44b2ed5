"""One run of a loader instance or a receiver in Atlan."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cached_property

from more_itertools import chunked

from airflow_lineage_provider.catalog.outbox import RUN_EVENTS, PendingChange
from airflow_lineage_provider.delivery.targets.atlan import processes
from airflow_lineage_provider.delivery.targets.atlan.addresses import Addresses, column_address
from airflow_lineage_provider.delivery.targets.atlan.archive import Archiver
from airflow_lineage_provider.delivery.targets.atlan.changes import AtlanChanges
from airflow_lineage_provider.delivery.targets.atlan.client import ACTIVE, AtlanClient, AtlanError, of_type
from airflow_lineage_provider.delivery.targets.atlan.entity import Entity
from airflow_lineage_provider.delivery.targets.atlan.page import Page
from airflow_lineage_provider.delivery.targets.atlan.tag import TAGGED_TYPES, Tag
from airflow_lineage_provider.delivery.targets.atlan.tenant import TERMS, Tenant
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Connection, DatasetId, DatasetRecord, Job, LineageSource, keys

PAGE_SIZE = 500
METADATA_SET = "Lineage Loader"
METADATA_PROPERTY = "Loader Instance"
_PROCESSES = {"Process", "ColumnProcess"}


class Instance:
    def __init__(
        self, client: AtlanClient, source: LineageSource, connections: Iterable[Connection], *, dry_run: bool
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
        names = source.metadata_set or METADATA_SET, source.metadata_property or METADATA_PROPERTY
        self.changes = AtlanChanges()
        self.creatable: Container[DatasetId] | None = None
        """The datasets that a row may create. None means all, as for a receiver."""
        self._tenant = Tenant(client, Tag(client, *names, source.name), self.changes, dry_run=dry_run)
        self._archiver = Archiver(self._tenant)
        self._compare = dry_run

    def survey(self, records: Iterable[DatasetRecord]) -> tuple[set[DatasetId], set[DatasetId]]:
        """The datasets that others have in Atlan, and those that this instance made, archived or not."""
        others, own = set(), set()
        for some in chunked(records, TERMS):
            at = [(record, address) for record in some if (address := self.addresses.find(record))]
            # One that may be created is looked for again just before it is, so the index will do for now.
            names = (name for each, place in at if each.status == "active" for name in place.qualified_names)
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

    def send(
        self, changes: Sequence[PendingChange], records: Mapping[DatasetId, DatasetRecord]
    ) -> dict[int, str]:
        """Returns why some were refused, by their place."""

        def may_create(dataset: DatasetId) -> bool:
            return self.creatable is None or dataset in self.creatable

        shared = self.source, self._tenant, self.addresses, self._archiver
        return Page(*shared, changes, records, may_create, self._compare).send()

    def remove(self, records: Sequence[DatasetRecord]) -> dict[int, str]:
        """Archive those that this instance made. Returns why some were refused, by their place."""
        at = {place: address for place, each in enumerate(records) if (address := self.addresses.find(each))}
        found = self._tenant.locate(at.values())
        places = {
            found[address].guid: place
            for place, address in at.items()
            if address in found and self._tenant.owns(found[address])
        }
        return {
            place: why
            for guid, why in self._archiver.assets(places).items()
            for place in ([places[guid]] if guid in places else places.values())
        }

    def plan(self, jobs: Iterable[Job], records: Mapping[DatasetId, DatasetRecord]) -> dict[str, str]:
        """A dry run's `send`. Returns why some would be refused, by job name."""
        return {
            self.source.job_name(page[place]): why
            for page in chunked(jobs, PAGE_SIZE)
            for place, why in self.send(
                [PendingChange(0, job, False, 0, RUN_EVENTS) for job in page], records
            ).items()
        }

    def census(self, in_file: Callable[[int], bool]) -> tuple[int, int]:
        """How many processes carry the tag, and how many of them belong to no job of the file."""
        found = [each for each in self._tagged if each.type_name == "Process"]
        self._compare |= bool(self._tagged)
        return len(found), len(self._confirmed(each for each in found if not _has_row(each, in_file)))

    def sweep(
        self, jobs: Sequence[Job], records: Mapping[DatasetId, DatasetRecord], in_file: Callable[[int], bool]
    ) -> None:
        """Archive what carries the tag and is not among the jobs.

        `in_file` is true for the key of each job that has a row, even a skipped one, which keeps its process.
        """
        wanted = self._archiver.wanted = self._names(jobs, records) if self._tagged else set()
        written = {keys.owned_job_key(self.source.name, job.name) for job in jobs}

        def is_held(process: Entity) -> bool:
            is_here = process.qualified_name.startswith(f"{self.source.connection}/")
            return is_here and _has_row(process, in_file) and not _has_row(process, written.__contains__)

        extra = (each for each in self._tagged if each.qualified_name not in wanted and not is_held(each))
        self._archive(self._confirmed(extra))

    def leave(self, connection: str) -> None:
        """Archive the instance's processes under a connection that it no longer writes to."""
        there = (each for each in self._tagged if each.qualified_name.startswith(f"{connection}/"))
        self._archive(self._confirmed(each for each in there if each.type_name in _PROCESSES))

    def _archive(self, strays: Sequence[Entity]) -> None:
        """An asset that an outdated process still uses goes when that process is sent."""
        assets = [each.guid for each in strays if each.type_name not in _PROCESSES]
        self._archiver.orphans = set(assets)
        refused = self._archiver.processes(each for each in strays if each.type_name in _PROCESSES)
        refused |= self._archiver.assets(assets)
        if refused:
            raise AtlanError(f"Not every record can be archived. {next(iter(refused.values()))}")

    @cached_property
    def _tagged(self) -> list[Entity]:
        tag, types = self._tenant.tag, of_type(*sorted(TAGGED_TYPES))
        return list(self._tenant.client.search(ACTIVE, types, tag.filter)) if tag.exists else []

    def _confirmed(self, indexed: Iterable[Entity]) -> list[Entity]:
        stored = self._tenant.client.named(each.qualified_name for each in indexed)
        return [each for each in stored if each.is_active and self._tenant.tag.marks(each)]

    def _names(self, jobs: Sequence[Job], records: Mapping[DatasetId, DatasetRecord]) -> set[str]:
        """Every qualified name that the jobs may use."""
        names: set[str] = set()
        for job in jobs:
            at = {
                each: self.addresses.find(records.get(each) or DatasetRecord(each)) for each in job.datasets
            }
            columns = (
                column_address(at.get(each), each, name) for each, name in processes.mapped_columns(job)
            )
            for address in filter(None, (*at.values(), *columns)):
                names.update(name for each in address.ancestry() for name in each.qualified_names)
            names.update(processes.process_names(self.source, job))
        return names


def _has_row(process: Entity, has_job: Callable[[int], bool]) -> bool:
    key = processes.job_key(process.qualified_name)
    return key is not None and has_job(key)
