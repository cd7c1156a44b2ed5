"""One run's reads and writes in Atlan. In a dry run, it remembers the writes and makes none."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from more_itertools import chunked, consume

from airflow_lineage_provider.delivery.changes import Change, Outcome, TargetChanges
from airflow_lineage_provider.delivery.targets.atlan.assets import Address, Entity
from airflow_lineage_provider.delivery.targets.atlan.client import ACTIVE, AtlanClient, one_of, refusals
from airflow_lineage_provider.delivery.targets.atlan.tag import Tag
from airflow_lineage_provider.model import Json
from airflow_lineage_provider.model.tree import text_at

T = TypeVar("T")

TERMS = 1000
"""How many values one search asks for."""
MAX_REFUSALS_IN_A_ROW = {400: 100, 403: 100, 404: 100, 413: 100, 422: 100, 409: 3, 500: 3}
"""The answers that one entity can cause, and after how many of each the cause must lie elsewhere."""


class Write(NamedTuple):
    entity: Entity
    outcome: Outcome | None
    """None where it was not read first, so that only Atlan's answer can tell."""
    tagged: bool = True


class Tenant:
    def __init__(self, client: AtlanClient, tag: Tag, changes: TargetChanges, *, dry_run: bool) -> None:
        self.client, self.tag, self.changes = client, tag, changes
        self._dry_run = dry_run
        self._planned: dict[str, Entity] = {}
        self._refusals: Counter[int] = Counter()

    def locate(self, addresses: Collection[Address]) -> dict[Address, Entity]:
        """What is at each address. An active asset wins over an archived one."""
        names = (name for address in addresses for name in address.qualified_names)
        stored = {entity.qualified_name: entity for entity in self.client.named(names)}
        # The store gives one entity for a name, and a view may have replaced an archived table.
        archived = [name for name, entity in stored.items() if not entity.is_active]
        stored |= {entity.qualified_name: entity for entity in self._active("qualifiedName", archived)}
        found = {}
        for address in addresses:
            there = [self._planned.get(name) or stored.get(name) for name in address.qualified_names]
            if best := max(filter(None, there), key=lambda entity: entity.is_active, default=None):
                found[address] = best
        return found | self._objects([each for each in addresses if each not in found])

    def indexed(self, names: Iterable[str]) -> set[str]:
        """Those that the index has. It takes fewer requests than the store, and may be out of date."""
        searches = (self.client.search(one_of("qualifiedName", some)) for some in chunked(names, TERMS))
        return {entity.qualified_name for search in searches for entity in search}

    def owns(self, entity: Entity) -> bool:
        return self.tag.marks(entity) or not entity.guid

    def save(self, writes: Sequence[Write]) -> dict[str, str]:
        """Returns why Atlan refused some, by qualified name."""

        def send(batch: Sequence[Write]) -> None:
            mutated = {} if self._dry_run else self.client.save([self._body(write) for write in batch])
            for entity, outcome, _ in batch:
                if self._dry_run:
                    self._planned[entity.qualified_name] = entity
                if not outcome and (operation := mutated.get(entity.qualified_name)):
                    outcome = "created" if operation == "CREATE" else "updated"
                if outcome:
                    self.note(outcome, entity)

        connections = {write.entity.attributes["connectionQualifiedName"] for write in writes if write.tagged}
        if connections and not self._dry_run:
            self.tag.define(connections)
        return {write.entity.qualified_name: why for write, why in self._in_batches(writes, send)}

    def archive(self, entities: Sequence[Entity]) -> dict[str, str]:
        """Returns why Atlan refused some, by GUID."""

        def send(batch: Sequence[Entity]) -> None:
            if not self._dry_run:
                self.client.archive([entity.guid for entity in batch])
            for entity in batch:
                self.note("archived", entity)

        return {entity.guid: why for entity, why in self._in_batches(entities, send)}

    def note(self, outcome: Outcome, entity: Entity) -> None:
        name = text_at(entity.attributes, "name")
        self.changes.add(Change(outcome, entity.type_name, entity.qualified_name, name))

    def _body(self, write: Write) -> Json:
        body = {"typeName": write.entity.type_name, "attributes": write.entity.attributes, "status": "ACTIVE"}
        return body | self.tag.value if write.tagged else body

    def _in_batches(self, items: Sequence[T], send: Callable[[Sequence[T]], None]) -> Iterator[tuple[T, str]]:
        def request(batch: Sequence[T]) -> None:
            send(batch)
            self._refusals.clear()

        for batch in chunked(items, self.client.batch_size):
            for item, error in refusals(batch, request, MAX_REFUSALS_IN_A_ROW):
                self._refusals[error.status] += 1
                if self._refusals[error.status] >= MAX_REFUSALS_IN_A_ROW[error.status]:
                    raise error
                yield item, str(error)

    def _active(self, field: str, values: Iterable[str]) -> list[Entity]:
        """Found in the index, and confirmed in the store, since the index may list one that was purged."""
        searches = (self.client.search(ACTIVE, one_of(field, some)) for some in chunked(values, TERMS))
        guids = [entity.guid for search in searches for entity in search]
        stored: list[Entity] = []
        consume(refusals(guids, lambda some: stored.extend(list(self.client.with_guids(some))), {404}))
        return [entity for entity in stored if entity.is_active]

    def _objects(self, addresses: Iterable[Address]) -> dict[Address, Entity]:
        """S3 objects whose qualified name is an ARN of another shape."""
        wanted = {
            (each.connection, each.parent.name, each.name): each
            for each in addresses
            if each.type_name == "S3Object" and each.parent
        }
        fields = ("connectionQualifiedName", "s3BucketName", "s3ObjectKey")
        found = {
            tuple(text_at(entity.attributes, field) for field in fields): entity
            for entity in self._active("s3ObjectKey", {key for _, _, key in wanted})
        }
        return {address: found[key] for key, address in wanted.items() if key in found}
