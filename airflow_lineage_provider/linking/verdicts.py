"""The verdict on a dataset whose connections are known, in words."""

from collections.abc import Mapping, Sequence

from airflow_lineage_provider.linking.link import Comparison, Link, unlinked
from airflow_lineage_provider.linking.properties import Candidate
from airflow_lineage_provider.model import Connection

SHOWN = 5
"""How many connections or assets one verdict names."""

Match = tuple[Candidate, str]
"""A connection, and the UID of its asset."""

_SYNC = "run `airflow-lineage catalog sync` or CatalogSyncOperator"


def matched(source_type: str, name: str, matches: Sequence[Match]) -> Link:
    # A connection that only might match must not make a certain match ambiguous.
    matches = [match for match in matches if not match[0].having("unknown")] or matches
    candidates = list(dict.fromkeys(candidate for candidate, _ in matches))
    uids = tuple(sorted(uid for _, uid in matches))
    unknown, comparisons = _unknown(candidates), _comparisons(candidates)
    if len(uids) == 1:
        message = f"links to {uids[0]}{unknown}"
        return Link("linked", source_type, asset_uid=uids[0], message=message, comparisons=comparisons)
    message = f"{name!r} matches more than one asset: {_some(uids)}{unknown}"
    fix = "keep the asset in one connection only" if len(candidates) > 1 else "use the asset's full name"
    return Link("ambiguous", source_type, message=message, fix=fix, comparisons=comparisons, candidates=uids)


def no_connection(source_type: str, near_misses: tuple[str, ...]) -> Link:
    message = f"the catalog has no connection of type {source_type}"
    return unlinked(source_type, "no_connection", message, f"add one: {_SYNC}", near_misses=near_misses)


def mismatch(source_type: str, nearest_first: Sequence[Candidate], near_misses: tuple[str, ...]) -> Link:
    first = nearest_first[0].having("mismatch")[0]
    theirs = "none" if first.catalog is None else repr(first.catalog)
    return unlinked(
        source_type,
        "connection_mismatch",
        f"no {source_type} connection matches on {first.field}: "
        f"the event has {first.event!r}, and {first.connection} has {theirs}",
        f"correct the dataset or the connection's {first.field}, or add a connection that matches",
        comparisons=_comparisons(nearest_first),
        near_misses=near_misses,
    )


def near_namespace(source_type: str | None, namespace: str, near: Mapping[str, tuple[str, str]]) -> Link:
    """`near` has the namespace of each close connection, and the way in which it differs."""
    shown = list(near.items())[:SHOWN]
    name, (theirs, _) = shown[0]
    comparisons = (Comparison(name, "namespace", namespace, its, "mismatch") for name, (its, _) in shown)
    return unlinked(
        source_type,
        "connection_mismatch",
        f"no connection declares {namespace!r}, but {name} has {theirs!r}",
        f"use namespace {theirs!r}, or if this is another server, add a connection for it",
        comparisons=tuple(comparisons),
        near_misses=tuple(
            f"{name} differs only in {how}: it has {theirs!r}, not {namespace!r}"
            for name, (theirs, how) in shown
        ),
    )


def not_crawled(source_type: str, candidates: Sequence[Candidate]) -> Link:
    names = _some([candidate.connection.name for candidate in candidates])
    message = f"no matching connection has been crawled: {names}{_unknown(candidates)}"
    fix = f"{_SYNC}, or list its assets in the catalog file"
    return unlinked(source_type, "not_crawled", message, fix, comparisons=_comparisons(candidates))


def no_asset(source_type: str, name: str, candidates: Sequence[Candidate], near: tuple[str, ...]) -> Link:
    crawls = _some([_crawl(candidate.connection) for candidate in candidates])
    message = f"no asset {name!r} is in {crawls}{_unknown(candidates)}"
    fix = f"correct the name, or if the asset is newer than the crawl, {_SYNC}"
    return unlinked(
        source_type, "no_asset", message, fix, comparisons=_comparisons(candidates), near_misses=near
    )


def _crawl(connection: Connection) -> str:
    if not connection.crawled:
        return f"{connection.name} (not crawled)"
    if connection.crawled_at is None:
        return f"{connection.name} (crawled at an unknown time)"
    import pendulum  # It is slow to import, and most commands word no verdict.

    at = pendulum.instance(connection.crawled_at).in_timezone("UTC")
    return f"{connection.name} (crawled {at.diff_for_humans(locale='en')}, at {at:%Y-%m-%d %H:%M} UTC)"


def _unknown(candidates: Sequence[Candidate]) -> str:
    unknown = [
        f"{c.field} of {c.connection}" for candidate in candidates for c in candidate.having("unknown")
    ]
    return f"; not compared, because unknown: {_some(unknown)}" if unknown else ""


def _comparisons(candidates: Sequence[Candidate]) -> tuple[Comparison, ...]:
    return tuple(comparison for candidate in candidates[:SHOWN] for comparison in candidate.comparisons)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:SHOWN]) + (f" and {len(names) - SHOWN} more" if len(names) > SHOWN else "")
