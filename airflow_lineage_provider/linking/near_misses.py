"""Sentences about what almost matched."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile
from typing import TYPE_CHECKING

from more_itertools import ilen

from airflow_lineage_provider.linking.link import Comparison
from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.naming import parse_redshift_namespace, redshift_namespace
from airflow_lineage_provider.naming.urls import split_host, split_url
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.engine.namespaces import validate_namespace

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog import Inventory

_SIMILAR = 0.75
_SHORTEST_HOST = 5
_NUMBERING = re.compile(r"[0-9]|(?<![a-z])[a-z](?![a-z])")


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


def near_namespace(event: str, catalog: str) -> str | None:
    """The way in which a namespace almost names a connection's server: its scheme, its port or a typo."""
    if difference := slight_difference(event, catalog):
        return difference
    ours, theirs = (split_url(validate_namespace(each, Policy())[0]) for each in (event, catalog))
    if not ours or not theirs or not ours.authority:
        return None
    host, port = split_host(ours.authority.lower())
    known_host, known_port = split_host(theirs.authority.lower())
    if host == known_host and ours.scheme == theirs.scheme:
        return "how it is spelt" if port == known_port else "the port"
    if ours.authority.lower() == theirs.authority.lower():
        # Two buckets or accounts of one name, in different stores, have nothing to do with each other.
        return "the scheme" if port else None
    is_alike = (ours.scheme, port) == (theirs.scheme, known_port) and len(known_host) >= _SHORTEST_HOST
    return "a letter of the host" if is_alike and is_typo(host, known_host) else None


def is_typo(host: str, known: str) -> bool:
    """One slip of the hand. Names that differ in a digit or in one last letter are usually two servers."""
    if _NUMBERING.sub("", host) == _NUMBERING.sub("", known):
        return False
    # How many characters they share at each end.
    start = ilen(takewhile(bool, map(str.__eq__, host, known)))
    end = ilen(takewhile(bool, map(str.__eq__, reversed(host[start:]), reversed(known[start:]))))
    typed, meant = host[start : len(host) - end], known[start : len(known) - end]
    return (len(typed) <= 1 and len(meant) <= 1) or (len(typed) == 2 and typed == meant[::-1])


def near_property(comparison: Comparison) -> str | None:
    event, catalog = comparison.event, comparison.catalog
    if catalog is None:
        return None
    other = "the region" if comparison.field == "aws.region" else None
    if comparison.field == "redshift.url":
        catalog = redshift_namespace(catalog) or ""
        if catalog == event:
            return (
                f"{comparison.connection} is this cluster, but its redshift.url is not of the form "
                "redshift://<cluster>.<id>.<region>.redshift.amazonaws.com:<port>/<database>"
            )
        other = _other_region(event, catalog)
    if not (difference := slight_difference(event, catalog) or other):
        return None
    return f"{comparison.connection} differs only in {difference}: it has {catalog!r}, not {event!r}"


def _other_region(event: str, catalog: str) -> str | None:
    ours, theirs = parse_redshift_namespace(event), parse_redshift_namespace(catalog)
    return "the region" if ours and theirs and ours._replace(region=theirs.region) == theirs else None


def near_assets(inventory: "Inventory", connection: Connection, name: str) -> Iterator[str]:
    """The connection's closest asset, if any is close."""
    assets = {
        *inventory.ending_with(connection.name, name, limit=5),
        *inventory.neighbours(connection.name, name),
    }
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
