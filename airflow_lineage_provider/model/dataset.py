"""A dataset's identity, what is known about it, and the connection that lists it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

DatasetStatus = Literal["active", "deprecated", "referenced"]
"""A source's dataset is `referenced` when its jobs use it but something else created it."""


class DatasetId(Struct, frozen=True, order=True, gc=False):
    """A dataset's OpenLineage identity. It unpacks as `namespace, name`."""

    namespace: str
    name: str

    def __iter__(self) -> Iterator[str]:
        return iter((self.namespace, self.name))

    def __str__(self) -> str:
        return f"{self.namespace.removesuffix('/')}/{self.name.removeprefix('/')}"


class DatasetFacets(Struct, frozen=True, gc=False):
    """The facets by which a dataset links, as a job gave them: `symlinks` and `catalog`."""

    namespace: str
    name: str
    facets: dict[str, Any]


class Column(Struct, frozen=True, omit_defaults=True, gc=False):
    """A column of a crawled table."""

    name: str
    type: str | None = None


class Attribute(Struct, frozen=True, omit_defaults=True, gc=False):
    """A field of a message, with the fields inside it."""

    name: str
    type: str | None = None
    description: str | None = None
    formula: str | None = None
    attributes: "tuple[Attribute, ...]" = ()


class EventType(Struct, frozen=True, omit_defaults=True, gc=False):
    """One kind of message on a topic."""

    name: str
    description: str | None = None
    attributes: tuple[Attribute, ...] = ()


class DatasetDetails(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a source says about a dataset, beyond its name."""

    display_name: str | None = None
    event_types: tuple[EventType, ...] = ()
    facets: dict[str, dict[str, Any]] = {}


class DatasetRecord(Struct, frozen=True, gc=False):
    """One source's record of a dataset. Sources never write each other's records."""

    id: DatasetId
    connection: str | None = None
    details: DatasetDetails | None = None
    status: DatasetStatus = "active"


class Connection(Struct, frozen=True, omit_defaults=True):
    """A system whose assets can be crawled. Acceldata calls it an assembly, and Atlan a connection."""

    name: str
    type: str
    namespace: str | None = None
    properties: dict[str, str] = {}
    unknown_properties: tuple[str, ...] = ()
    """Properties that the source did not reveal. They can be neither a match nor a mismatch."""
    crawled: bool = False
    crawled_at: datetime | None = None
    default_database: str | None = None
    default_schema: str | None = None
    airflow_conn_ids: tuple[str, ...] = ()
    """The Airflow connections that it stands for, if not the one of its own name."""
