"""Finds two spellings of what is probably one dataset, in time linear in their number."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from airflow_lineage_provider.model import DatasetId, Finding
from airflow_lineage_provider.naming import Quirk, parse_glue_arn, store_for
from airflow_lineage_provider.naming.urls import split_host, split_url
from airflow_lineage_provider.redaction import redact_name
from airflow_lineage_provider.validation.identity import judge
from airflow_lineage_provider.validation.policy import DEFAULT_POLICY, Policy
from airflow_lineage_provider.validation.rules import rule
from airflow_lineage_provider.validation.steps import quoted


class _Key(NamedTuple):
    """What is left of an identity once spelling is set aside."""

    store: str
    host: str
    port: str | None
    path: str
    parts: tuple[str, ...]


SPLIT_IDENTITY = rule(
    "split-identity",
    "warning",
    "What is probably one dataset is spelled in two ways.",
    bad="`public.orders` in one task, `shop.public.orders` in another",
    good="one spelling in both",
)


def split_identities(
    identities: Iterable[DatasetId], policy: Policy | None = None
) -> dict[DatasetId, Finding]:
    """A finding for each namespace and name of which another spelling is among the rest."""
    policy = policy or DEFAULT_POLICY
    spellings: defaultdict[_Key, list[DatasetId]] = defaultdict(list)
    for identity in dict.fromkeys(identities):
        if all(identity):
            spellings[_key(judge(identity.namespace, identity.name, policy, templates=True).repaired)].append(
                identity
            )
    others: dict[DatasetId, DatasetId] = {}
    for key, group in spellings.items():
        for identity in group:
            # Credentials are never sent, so they alone make no second spelling.
            different = (
                other for other in group if other is not identity and _shown(other) != _shown(identity)
            )
            if other := next(different, None):
                others[identity] = other
        for vague in filter(None, map(spellings.get, _vaguer(key))):
            others |= {identity: vague[0] for identity in group if identity not in others}
            others |= {identity: group[0] for identity in vague if identity not in others}
    fix = "use one spelling everywhere, or declare a namespace alias"
    return {
        identity: finding
        for identity, other in others.items()
        for finding in policy.finding(
            SPLIT_IDENTITY, f"{_shown(identity)} is probably the same dataset as {_shown(other)}", fix
        )
    }


def _shown(identity: DatasetId) -> str:
    return " ".join(quoted(redact_name(text)) for text in identity)


def _key(identity: DatasetId) -> _Key:
    namespace, name = identity.namespace.lower(), identity.name.lower().strip("/")
    store, url = store_for(namespace), split_url(namespace)
    parts = tuple(name.split(".")) if store and store.layout == "table" else (name,)
    if arn := parse_glue_arn(namespace):
        return _Key("glue", "", None, f"{arn.region}:{arn.account_id}", parts)
    if not url:
        return _Key(namespace, "", None, "", parts)
    kind = (store.same_server_as or store.key) if store else url.dialect
    host, port = split_host(url.authority)
    if "," in url.authority:
        host, port = split_host(min(url.authority.split(",")))
    host = "localhost" if host in ("127.0.0.1", "[::1]") else host.rstrip(".")
    if store and "host" not in store.namespace_fields and Quirk.ACCOUNT_AS_HOST not in store.quirks:
        # A bucket or a cluster is not known by its first label, as a machine is.
        return _Key(kind, "", port, host.replace(".blob.core.", ".dfs.core.") + url.path, parts)
    return _Key(kind, host, port, url.path.rstrip("/"), parts)


def _vaguer(key: _Key) -> Iterator[_Key]:
    """The same, with the domain, the port or the first parts of the name left out."""
    labels = [key.host] if re.fullmatch(r"[0-9.]+", key.host) else key.host.split(".")
    hosts = {key.host, ".".join(labels[:2]), labels[0]}
    endings = {key.parts, key.parts[-2:], key.parts[-1:]}
    for host, port, parts in product(sorted(hosts), dict.fromkeys([key.port, None]), sorted(endings)):
        if (vague := key._replace(host=host, port=port, parts=parts)) != key:
            yield vague
