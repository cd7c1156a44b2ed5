"""Finds two spellings of what is probably one dataset, in time linear in their number."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from airflow_lineage_provider.model import DatasetId, Finding
from airflow_lineage_provider.model.tree import is_local
from airflow_lineage_provider.naming import Quirk, parse_glue_arn, parse_glue_name, store_for, store_named
from airflow_lineage_provider.naming.aws import athena_region
from airflow_lineage_provider.naming.registry import remembered, through_protocol
from airflow_lineage_provider.naming.urls import split_host, split_url
from airflow_lineage_provider.redaction import redact_name
from airflow_lineage_provider.validation.engine.identity import validate_name
from airflow_lineage_provider.validation.engine.policy import DEFAULT_POLICY, Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import shown


class _Server(NamedTuple):
    store: str
    host: str
    port: str | None
    path: str


_Key = tuple[_Server, tuple[str, ...]]
"""What is left of an identity once spelling is set aside: its server, and the parts of its name."""

SPLIT_IDENTITY = rule(
    "split-identity",
    "warning",
    "What is probably one dataset is spelled in two ways.",
    bad="`public.orders` in one task, `shop.public.orders` in another",
    good="one spelling in both",
)


def split_identities(
    identities: Iterable[DatasetId],
    policy: Policy | None = None,
    symlinks: Mapping[DatasetId, Sequence[DatasetId]] | None = None,
) -> dict[DatasetId, Finding]:
    """A finding for each namespace and name of which another spelling is among the rest.

    `symlinks` gives the tables that each dataset's TABLE symlinks name.
    """
    policy = policy or DEFAULT_POLICY
    spellings: defaultdict[_Key, list[DatasetId]] = defaultdict(list)
    for identity in dict.fromkeys(identities):
        if all(identity):
            spellings[_key(identity, policy)].append(identity)
    others: dict[DatasetId, DatasetId] = {}
    for key, group in spellings.items():
        for identity in group:
            # Credentials are never sent, so they alone make no second spelling.
            apart = (other for other in group if other is not identity and _shown(other) != _shown(identity))
            if other := next(apart, None):
                others[identity] = other
        for vague in filter(None, map(spellings.get, _vaguer(*key))):
            others |= {identity: vague[0] for identity in group if identity not in others}
            others |= {identity: group[0] for identity in vague if identity not in others}
    fixes = dict.fromkeys(others, "use one spelling everywhere, or declare a namespace alias")
    for identity, other in _rival_claims(spellings, symlinks or {}, policy):
        if identity not in others:
            others[identity], fixes[identity] = other, "both claim one table: name it in one way in every job"
    found: dict[DatasetId, Finding] = {}
    for identity, other in others.items():
        message = f"{_shown(identity)} is probably the same dataset as {_shown(other)}"
        for finding in policy.finding(SPLIT_IDENTITY, message, fixes[identity]):
            found[identity] = finding
    return found


def _rival_claims(
    spellings: Mapping[_Key, list[DatasetId]],
    symlinks: Mapping[DatasetId, Sequence[DatasetId]],
    policy: Policy,
) -> Iterator[tuple[DatasetId, DatasetId]]:
    """Pairs that claim one table. A dataset and the very name in its symlink are none, being joined."""
    by_symlink: defaultdict[_Key, dict[_Key, DatasetId]] = defaultdict(dict)
    links: defaultdict[_Key, set[_Key]] = defaultdict(set)
    for own, group in spellings.items():
        for identity in group:
            for link in (each for each in symlinks.get(identity, ()) if all(each) and not is_local(each)):
                links[own].add(table := _key(link, policy, loose=True))
                by_symlink[table].setdefault(own, identity)
    in_glue: defaultdict[tuple[str, ...], dict[_Key, DatasetId]] = defaultdict(dict)
    in_athena: defaultdict[tuple[str, ...], dict[_Key, DatasetId]] = defaultdict(dict)
    for own, group in spellings.items():
        for table in (own, *links.get(own, ())):
            if glue_table := _glue_table(*table):
                (in_glue if table[0].store == "glue" else in_athena)[glue_table][own] = group[0]
    rivals = [(claims, claims) for claims in by_symlink.values()]
    for shared in in_glue.keys() & in_athena.keys():
        rivals += [(in_glue[shared], in_athena[shared]), (in_athena[shared], in_glue[shared])]
    for ours, theirs in rivals:
        for own, identity in ours.items():
            apart = (key for key in theirs if key != own and key not in links[own] and own not in links[key])
            if rival := next(apart, None):
                yield identity, theirs[rival]


def _glue_table(server: _Server, parts: tuple[str, ...]) -> tuple[str, ...] | None:
    """The region, database and table. Athena's names do not say which account it is."""
    if server.store == "glue":
        table = parse_glue_name(parts[0])
        return table and (server.path.partition(":")[0], *table)
    if not (store := store_named(server.store)) or Quirk.SHARES_GLUE_TABLES not in store.quirks:
        return None
    is_default = parts[:-2] in ((), (str(store.default_catalog).lower(),))
    return (region, *parts[-2:]) if is_default and (region := athena_region(server.path)) else None


def _shown(identity: DatasetId) -> str:
    return shown(map(redact_name, identity))


def _key(identity: DatasetId, policy: Policy, loose: bool = False) -> _Key:
    repaired = validate_name(identity.namespace, identity.name, policy, templates=True, loose=loose).repaired
    name, (server, has_tables) = repaired.name.lower().strip("/"), _server(repaired.namespace.lower())
    return server, tuple(name.split(".")) if has_tables else (name,)


@remembered(1024)
def _server(namespace: str) -> tuple[_Server, bool]:
    """Also whether its names are those of tables."""
    if url := split_url(namespace):
        namespace = str(through_protocol(url))
    store = store_for(namespace)
    if store and (fields := store.read_other_namespace(namespace)):
        namespace = store.namespace.format_map({"endpoint": "blob"} | fields)
    url = split_url(namespace)
    has_tables = store is not None and store.layout == "table"
    if arn := parse_glue_arn(namespace):
        return _Server("glue", "", None, f"{arn.region}:{arn.account_id}"), has_tables
    if not url:
        return _Server(namespace, "", None, ""), has_tables
    kind = (store.same_server_as or store.key) if store else url.dialect
    host, port = split_host(url.authority)
    if "," in url.authority:
        host, port = split_host(min(url.authority.split(",")))
    if store and store.jdbc_port and port == str(store.jdbc_port):
        port = str(store.port)
    if store and Quirk.ACCOUNT_AS_HOST in store.quirks:
        host = re.sub(r"\.privatelink$", ".aws", host)
    host = "localhost" if host in ("127.0.0.1", "[::1]") else host.rstrip(".")
    if store and "host" not in store.namespace_fields and Quirk.ACCOUNT_AS_HOST not in store.quirks:
        # A bucket or a cluster is not known by its first label, as a machine is.
        return _Server(kind, "", port, host.replace(".blob.core.", ".dfs.core.") + url.path), has_tables
    return _Server(kind, host, port, url.path.rstrip("/")), has_tables


def _vaguer(server: _Server, parts: tuple[str, ...]) -> list[_Key]:
    """The same, with the domain, the port or the first parts of the name left out."""
    keys = product(_vaguer_servers(server), sorted({parts, parts[-2:], parts[-1:]}))
    return [key for key in keys if key != (server, parts)]


@lru_cache(maxsize=1024)
def _vaguer_servers(server: _Server) -> list[_Server]:
    labels = [server.host] if re.fullmatch(r"[0-9.]+", server.host) else server.host.split(".")
    hosts, ports = sorted({server.host, ".".join(labels[:2]), labels[0]}), dict.fromkeys([server.port, None])
    return [server._replace(host=host, port=port) for host, port in product(hosts, ports)]
