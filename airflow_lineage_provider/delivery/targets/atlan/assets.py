"""Atlan's assets: where it keeps each kind, and what one holds."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from airflow_lineage_provider.model import Json
from airflow_lineage_provider.model.tree import get, text_at

S3_ARN = "arn:aws:s3:::"
PARENTS = {"Schema": "database", "Table": "atlanSchema", "Column": "table", "S3Object": "bucket"}
"""The relationship from each type to its parent."""
_PREFIXES = {"Database": "database", "Schema": "schema", "Table": "table", "S3Bucket": "s3Bucket"}
"""An asset repeats the names of its ancestors, in attributes that start like this."""


class Entity(Struct, frozen=True, rename="camel"):
    """An asset or a process, as Atlan has it."""

    type_name: str
    attributes: dict[str, Any]
    guid: str = ""
    """Empty for one that this run has only just saved."""
    status: str = "ACTIVE"
    create_time: int = 0
    relationship_attributes: dict[str, Any] | None = None
    business_attributes: dict[str, Any] | None = None

    @property
    def qualified_name(self) -> str:
        return text_at(self.attributes, "qualifiedName")

    @property
    def is_active(self) -> bool:
        return self.status == "ACTIVE"

    @property
    def reference(self) -> Json:
        unique = {"qualifiedName": self.qualified_name}
        return {"typeName": self.type_name, "uniqueAttributes": unique, "attributes": {}}

    def related(self, *relationships: str, ever: bool = False) -> set[str]:
        """The GUIDs of the active entities at the other end. With `ever`, also of those that once were."""
        found = (get(self.relationship_attributes, name) or [] for name in relationships)
        return {
            end["guid"]
            for ends in found
            for end in (ends if isinstance(ends, list) else [ends])
            if ever or "DELETED" not in (end.get("entityStatus"), end.get("relationshipStatus"))
        }


class Address(Struct, frozen=True, cache_hash=True):
    """An asset's place in Atlan. What is found there may be of another type, such as a view."""

    type_name: str
    connection: str
    name: str
    parent: "Address | None" = None
    other_name: str | None = None
    """A spelling that an existing asset may have."""

    def child(self, type_name: str, name: str, other_name: str | None = None) -> "Address":
        return Address(type_name, self.connection, name, self, other_name)

    @property
    def qualified_name(self) -> str:
        """The one that it is created under."""
        if self.type_name == "KafkaTopic":
            return f"{self.connection}/topic/{self.name}"
        return f"{self.parent.qualified_name if self.parent else self.connection}/{self.name}"

    @property
    def qualified_names(self) -> tuple[str, ...]:
        """Each that it may exist under."""
        name = self.qualified_name
        if self.type_name in {"S3Bucket", "S3Object"}:
            return name, name.replace(f"{self.connection}/", f"{self.connection}/{S3_ARN}", 1)
        return (name, name.removesuffix(self.name) + self.other_name) if self.other_name else (name,)

    def ancestry(self) -> Iterator["Address"]:
        """Its ancestors from the top, and then itself."""
        if self.parent:
            yield from self.parent.ancestry()
        yield self


def connection_attributes(connection: str) -> Json:
    return {"connectorName": connection.split("/")[1], "connectionQualifiedName": connection}


def new_asset(address: Address, parent: Entity | None, order: int = 1) -> Entity:
    attributes = {"qualifiedName": address.qualified_name, "name": address.name}
    attributes |= connection_attributes(address.connection)
    for above in address.parent.ancestry() if address.parent else ():
        prefix = _PREFIXES[above.type_name]
        qualified = parent.qualified_name if parent and above is address.parent else above.qualified_name
        attributes |= {f"{prefix}Name": above.name, f"{prefix}QualifiedName": qualified}
    own: Json = {PARENTS[address.type_name]: parent.reference} if parent else {}
    if address.type_name == "S3Object":
        own |= {"name": address.name.rpartition("/")[2], "s3ObjectKey": address.name}
    elif address.type_name == "Column":
        own["order"] = order
    return Entity(address.type_name, attributes | own)
