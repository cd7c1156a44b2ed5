"""Finds the store of a namespace, among the built-in stores and those that users register."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar, cast

from airflow_lineage_provider.naming.aws import parse_glue_arn
from airflow_lineage_provider.naming.store import Store
from airflow_lineage_provider.naming.table import TABLE
from airflow_lineage_provider.naming.urls import Url, split_host, split_url

F = TypeVar("F", bound=Callable[..., object])

_by_key = {store.key: store for store in TABLE}
_by_scheme = {scheme: store for store in TABLE for scheme in (store.scheme, *store.aliases) if scheme}
_BUILT_IN = frozenset(_by_key)
_cache_clears: list[Callable[[], None]] = []


def stores() -> tuple[Store, ...]:
    return tuple(_by_key.values())


def registered_stores() -> tuple[Store, ...]:
    return tuple(store for key, store in _by_key.items() if key not in _BUILT_IN)


def store_named(key: str) -> Store | None:
    return _by_key.get(key)


def remembered(size: int) -> Callable[[F], F]:
    """`lru_cache` for what depends on the stores. Its answers are forgotten when one is registered."""

    def decorate(function: F) -> F:
        cached = lru_cache(size)(function)
        _cache_clears.append(cached.cache_clear)
        return cast(F, cached)

    return decorate


def forget_answers() -> None:
    for clear in _cache_clears:
        clear()


@remembered(4096)
def store_for(namespace: str) -> Store | None:
    """The store that a namespace means, even a misspelt one such as `s3a://lake` or a JDBC URL."""
    namespace = namespace.strip()
    if parse_glue_arn(namespace):
        return _by_key["glue"]
    url = split_url(namespace)
    scheme = url.dialect if url else namespace.lower()
    if scheme == "file":
        return _by_key["remote_file" if url and url.authority else "local_file"]
    return _by_scheme.get(scheme)


def through_protocol(url: Url) -> Url:
    """The URL as its store spells it, if its scheme is one of a store's `protocols`."""
    dialect = url.dialect
    for store in TABLE:
        if url.authority and store.protocols and (usual := dict(store.protocols).get(dialect)):
            host, port = split_host(url.authority)
            return url._replace(scheme=store.scheme, authority=f"{host}:{port or usual}")
    return url


def register_store(store: Store) -> None:
    """Add an in-house store. Registering a key again replaces it, since Airflow parses a DAG file often."""
    if not isinstance(store, Store):
        raise ValueError(f"store must be a Store, not {type(store).__name__}.")
    if store.key in _BUILT_IN:
        raise ValueError(f"key {store.key!r} is a built-in store; choose another.")
    if not re.fullmatch(r"[a-z][a-z0-9._-]*(://.*)?", store.namespace):
        raise ValueError(f"namespace must start with a lower-case scheme, such as '{store.key}://{{host}}'.")
    if "@" in store.namespace:
        raise ValueError("namespace must not have an '@', since what stands before one is taken for a login.")
    schemes = [scheme.lower() for scheme in (store.scheme, *store.aliases)]
    for scheme in schemes:
        if _by_scheme.get(scheme, store).key != store.key:
            raise ValueError(f"namespace scheme {scheme!r} already belongs to {_by_scheme[scheme].key}.")
    for scheme in [scheme for scheme, owner in _by_scheme.items() if owner.key == store.key]:
        del _by_scheme[scheme]
    _by_key[store.key] = store
    _by_scheme.update(dict.fromkeys(schemes, store))
    forget_answers()
