"""Whether the backend will match a dataset, and why not. The field names are the keys of the JSON."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

Status = Literal["linked", "unlinked", "ambiguous", "out_of_scope"]
Reason = Literal["format", "no_connection", "connection_mismatch", "not_crawled", "no_asset"]
Outcome = Literal["match", "mismatch", "unknown"]


@dataclass(frozen=True)
class Comparison:
    """The event's value beside the catalog's."""

    connection: str
    field: str
    event: str
    catalog: str | None
    outcome: Outcome


@dataclass(frozen=True)
class Link:
    status: Status
    source_type: str | None
    _: KW_ONLY
    asset_uid: str | None = None
    reason: Reason | None = None
    message: str
    fix: str | None = None
    comparisons: tuple[Comparison, ...] = ()
    near_misses: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    """The UIDs of an ambiguous match."""

    @property
    def code(self) -> str | None:
        """The code under which a dataset that will not link is ignored or kept in a baseline."""
        return self.reason or ("ambiguous" if self.status == "ambiguous" else None)


def unlinked(source_type: str | None, reason: Reason, message: str, fix: str, **evidence: Any) -> Link:
    """The evidence is a link's `comparisons` and `near_misses`."""
    return Link("unlinked", source_type, reason=reason, message=message, fix=fix, **evidence)


def out_of_scope(source_type: str | None, message: str) -> Link:
    return Link("out_of_scope", source_type, message=message)
