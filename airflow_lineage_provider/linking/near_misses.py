"""Sentences about what almost matched."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from airflow_lineage_provider.catalog.mirror import Mirror
from airflow_lineage_provider.linking.link import Comparison
from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.naming import parse_redshift_namespace, redshift_namespace

_SIMILAR = 0.75


def slight_difference(event: str, catalog: str) -> str | None:
    """The one small way in which two unequal values differ."""
    for difference, pattern in (
        ("a trailing slash", r"/+$"),
        ("the port", r":[0-9]+(?=/|$)"),
        ("http or https", r"^https?"),
    ):
        if re.sub(pattern, "", event) == re.sub(pattern, "", catalog):
            return difference
    return "case" if event.lower() == catalog.lower() else None


def near_property(comparison: Comparison) -> str | None:
    event, catalog = comparison.event, comparison.catalog
    if catalog is None:
        return None
    difference: str | None
    if comparison.field == "redshift.url":
        catalog = redshift_namespace(catalog) or ""
        if catalog == event:
            return (
                f"{comparison.connection} is this cluster, but its redshift.url is not of the form "
                "redshift://<cluster>.<id>.<region>.redshift.amazonaws.com:<port>/<database>"
            )
        difference = slight_difference(event, catalog) or _other_region(event, catalog)
    elif comparison.field == "aws.region":
        difference = slight_difference(event, catalog) or "the region"
    else:
        difference = slight_difference(event, catalog)
    if difference is None:
        return None
    return f"{comparison.connection} differs only in {difference}: it has {catalog!r}, not {event!r}"


def _other_region(event: str, catalog: str) -> str | None:
    ours, theirs = parse_redshift_namespace(event), parse_redshift_namespace(catalog)
    return "the region" if ours and theirs and ours._replace(region=theirs.region) == theirs else None


def near_assets(mirror: Mirror, connection: Connection, name: str) -> Iterator[str]:
    """The connection's closest asset, if any is close."""
    assets = {*mirror.ending_with(connection.name, name, limit=5), *mirror.neighbours(connection.name, name)}
    matcher, best, closest = SequenceMatcher(b=name.lower()), _SIMILAR, None
    for asset in sorted(assets):
        matcher.set_seq1(_tail(asset, name).lower())
        if matcher.real_quick_ratio() > best and matcher.quick_ratio() > best and matcher.ratio() > best:
            best, closest = matcher.ratio(), asset
    if closest is None:
        return
    uid, tail = f"{connection.name}.{closest}", _tail(closest, name)
    if tail != name and (difference := slight_difference(name, tail)):
        yield f"{uid} differs only in {difference}"
    else:
        yield f"the closest asset is {uid}"


def _tail(asset: str, name: str) -> str:
    """As many of the asset's last parts as the name has, since a name may leave out the database."""
    return asset if "/" in asset else ".".join(asset.split(".")[-name.count(".") - 1 :])
