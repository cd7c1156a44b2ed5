"""Archives what an instance made, unless something else still needs it."""

from collections.abc import Iterable, Sequence

from airflow_lineage_provider.delivery.targets.atlan.assets import Entity
from airflow_lineage_provider.delivery.targets.atlan.tenant import Tenant

_USERS = (
    *("inputToProcesses", "outputFromProcesses", "inputToAirflowTasks", "outputFromAirflowTasks"),
    *("inputToSparkJobs", "outputFromSparkJobs"),
)
_CHILDREN = (
    *("columns", "partitions", "objects", "schemas", "tables", "views", "materialisedViews"),
    *("snowflakeDynamicTables", "procedures", "functions"),
)
_CONTAINERS = ("Schema", "Database", "S3Bucket")


class Archiver:
    """Each method returns why Atlan refused some entities, by GUID."""

    def __init__(self, tenant: Tenant) -> None:
        self.wanted: set[str] = set()
        """Qualified names that the file has, though no process in Atlan may use them yet."""
        self.orphans: set[str] = set()
        """The GUIDs of assets that the file does not have, and that the catalog knows nothing of."""
        self._tenant = tenant
        # A dry run cannot read these two from Atlan.
        self._archived: set[str] = set()
        self._dropped: set[tuple[str, str]] = set()

    def processes(self, entities: Iterable[Entity]) -> dict[str, str]:
        active = [each for each in entities if self._is_active(each)]
        return self._archive(sorted(active, key=lambda each: each.type_name != "ColumnProcess"))

    def drop(self, process: Entity, assets: Iterable[str]) -> None:
        """Note that a process no longer uses these."""
        self._dropped.update((process.guid, asset) for asset in assets)

    def assets(self, guids: Iterable[str]) -> dict[str, str]:
        """A table goes with its columns, and then a schema, a database or a bucket that is left empty."""
        own = self._own(guids)
        leaves = [each for each in own if each.type_name not in ("Column", *_CONTAINERS)]
        held = (guid for each in leaves if not self._is_needed(each) for guid in each.related("columns"))
        refused = self._unused([*_of_type(own, "Column"), *self._own(held)]) | self._unused(leaves)
        # Also above what is already archived, since a run may have been killed between the two.
        schemas = self._above(leaves, "atlanSchema") + _of_type(own, "Schema")
        refused |= self._unused(schemas, note=False)
        tops = self._above(leaves + schemas, "bucket", "database") + _of_type(own, "Database", "S3Bucket")
        return refused | self._unused(tops, note=False)

    def _own(self, guids: Iterable[str]) -> list[Entity]:
        stored = self._tenant.client.with_guids(guids, related=True)
        return [
            each for each in stored if self._tenant.tag.marks(each) and each.qualified_name not in self.wanted
        ]

    def _above(self, entities: Sequence[Entity], *relationships: str) -> list[Entity]:
        parents = (guid for each in entities for guid in each.related(*relationships, ever=True))
        # Another's schema may hold very many tables, so its relationships are not read.
        stored = self._tenant.client.with_guids(parents)
        return self._own([each.guid for each in stored if self._tenant.tag.marks(each)])

    def _is_active(self, entity: Entity) -> bool:
        return entity.is_active and entity.guid not in self._archived

    def _is_needed(self, entity: Entity) -> bool:
        is_crawled = bool(entity.attributes.get("lastSyncWorkflowName"))
        users = entity.related(*_USERS) - self._archived
        return is_crawled or any((user, entity.guid) not in self._dropped for user in users)

    def _unused(self, entities: Sequence[Entity], *, note: bool = True) -> dict[str, str]:
        free = []
        for entity in {each.guid: each for each in entities if self._is_active(each)}.values():
            if not (self._is_needed(entity) or entity.related(*_CHILDREN) - self._archived):
                free.append(entity)
            elif note and entity.type_name != "Column":
                self._tenant.note("kept", entity)
        return self._archive(free)

    def _archive(self, entities: Sequence[Entity]) -> dict[str, str]:
        refused = self._tenant.archive(entities)
        self._archived |= {each.guid for each in entities} - refused.keys()
        return refused


def _of_type(entities: Iterable[Entity], *names: str) -> list[Entity]:
    return [each for each in entities if each.type_name in names]
