"""Checks of how a namespace starts: its scheme, a Glue ARN, or a cloud's endpoint in their place."""

import re
from urllib.parse import unquote

from airflow_lineage_provider.jinja import has_hole
from airflow_lineage_provider.naming import (
    Quirk,
    Store,
    endpoints,
    parse_glue_arn,
    parse_glue_name,
    store_for,
    store_named,
    stores,
)
from airflow_lineage_provider.naming.aws import s3_bucket
from airflow_lineage_provider.naming.urls import Url, split_host, split_url
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import Fault, Subject, inner_url
from airflow_lineage_provider.validation.rules.addresses import HOST_CASE, MALFORMED_NAMESPACE
from airflow_lineage_provider.validation.rules.empty_values import has_placeholder_host
from airflow_lineage_provider.validation.rules.names import SLASHES

_AZURE_HOST = r"[a-z0-9]+\.(dfs|blob)\.core\.windows\.net"
_PROTOCOLS = ("http", "https", "tcp", "thrift", "plaintext", "ssl", "sasl_plaintext", "sasl_ssl")
_DESCRIPTOR = re.compile(
    r"(?i)\(\s*\w+\s*=|(?:\w+ ?=.*[; ])?(?:server|host|address|dsn|driver|data source|dbname) ?="
)
_ADDRESS = r"(?:[\w.-]+:[0-9]{2,5}|[\w-]+(?:\.[\w-]+){2,})(?:/.*)?|/.+"


GLUE_FUSED_ARN = rule(
    "glue-fused-arn",
    "error",
    "A Glue namespace goes on after the account.",
    bad=(f"{examples.GLUE}:table/sales/orders", "sales.orders"),
    good=examples.GLUE_TABLE,
)
GLUE_MISSING_ARN_PREFIX = rule(
    "glue-missing-arn-prefix",
    "error",
    "A Glue namespace starts `aws:glue:`, without `arn:`.",
    bad=(examples.GLUE.removeprefix("arn:"), "table/sales/orders"),
    good=examples.GLUE_TABLE,
)


def glue_arn(subject: Subject) -> Fault | None:
    if not subject.has(Quirk.ARN_NAMESPACE) or not (arn := parse_glue_arn(subject.namespace)):
        return None
    if not arn.has_prefix:
        problem = "lacks the 'arn:' that starts an ARN"
        return Fault(GLUE_MISSING_ARN_PREFIX, "namespace", problem, namespace=f"arn:{subject.namespace}")
    if arn.resource:
        problem = "goes on after the account, so no backend matches it"
        if (name := _unfused(arn.resource, subject.name)) is not None:
            return Fault(GLUE_FUSED_ARN, "namespace", problem, namespace=arn.namespace, name=name)
        advice = (
            f"use namespace {arn.namespace!r}, and the table that you mean as name 'table/DATABASE/TABLE'"
        )
        return Fault(GLUE_FUSED_ARN, "namespace", f"{problem}, and the name does not agree with it", advice)
    if not arn.region or not arn.account_id or has_placeholder_host(subject):
        return None
    if subject.namespace.lower() != subject.namespace:
        return Fault(HOST_CASE, "namespace", "has capital letters", namespace=subject.namespace.lower())
    if subject.namespace != arn.namespace:
        return Fault(SLASHES, "namespace", "ends with a separator", namespace=arn.namespace)
    return None


def _unfused(resource: str, name: str) -> str | None:
    """The one table that the end of an ARN and the name both mean."""
    kind, *parts = resource.strip("/").split("/")
    if kind == "catalog" and not parts:
        return name
    named = parse_glue_name(name[name.rfind(":") + 1 :])
    if kind in ("database", "table") and len(parts) == 1:
        parts.append(named[1] if named else name)
    if kind not in ("database", "table") or len(parts) != 2 or not parts[1]:
        return None
    agrees = named == tuple(parts) or name in ("", "/", parts[1])
    return f"table/{parts[0]}/{parts[1]}" if agrees else None


def second_scheme(subject: Subject) -> Fault | None:
    """The client's naming classes give `s3://s3://lake` when they are handed a URL for a host."""
    store, outer = subject.store, None if subject.url else split_url(subject.namespace)
    if not store or not outer or not (inner := inner_url(outer)):
        return None
    repaired = None
    if store_for(str(inner)) is store or (inner.dialect in _PROTOCOLS and not store.holds_files):
        if inner.dialect == "https" and store.port and split_host(inner.authority)[1] is None:
            inner = inner._replace(authority=f"{inner.authority}:443")
        repaired = str(inner._replace(scheme=outer.scheme))
    advice = f"use the form {store.namespace}"
    return Fault(MALFORMED_NAMESPACE, "namespace", "has a whole URL where a host belongs", advice, repaired)


CONNECTION_DESCRIPTOR = rule(
    "connection-descriptor",
    "error",
    "A TNS descriptor or a driver's connection string stands where an address or a name belongs.",
    bad=("Server=db;Database=shop", examples.TABLE),
    good=examples.POSTGRES,
)


def descriptor(subject: Subject) -> Fault | None:
    store, url, problem = subject.store, subject.url, "is a connection's settings, which no backend matches"
    address = url.authority if url else subject.namespace
    if "=" in address and _DESCRIPTOR.match(address):
        oracle = split_url(f"oracle:thin:@{address}") if re.match(r"(?i)\(\s*description", address) else None
        repaired = str(oracle._replace(scheme="oracle")) if oracle and "(" not in oracle.authority else None
        advice = f"use the form {store.namespace if store else 'scheme://host:port'}"
        return Fault(CONNECTION_DESCRIPTOR, "namespace", problem, advice, repaired)
    if "=" in subject.name and _DESCRIPTOR.match(subject.name) and not (store and store.holds_files):
        return Fault(CONNECTION_DESCRIPTOR, "name", problem, "put the address in the namespace")
    return None


REDSHIFT_JDBC_NAMESPACE = rule(
    "redshift-jdbc-namespace",
    "error",
    "A Redshift namespace is a JDBC URL.",
    bad=(f"jdbc:redshift://{examples.ENDPOINT}/shop", "public.orders"),
    good=examples.REDSHIFT,
)
JDBC_NAMESPACE = rule(
    "jdbc-namespace",
    "error",
    "The namespace of another known store is a JDBC URL.",
    bad=("jdbc:postgresql://db:5432", examples.TABLE),
    good=examples.POSTGRES,
)
ICEBERG_SCHEME = rule(
    "iceberg-scheme",
    "error",
    "The namespace is `iceberg://`. Facets identify Iceberg, not a scheme.",
    bad=("iceberg://main", "demo.orders"),
    good=examples.iceberg(examples.REST),
)
SCHEME_ALIAS = rule(
    "scheme-alias",
    "warning",
    "The scheme is another spelling of the spec's, or names a driver.",
    bad=("s3a://lake", "raw/orders"),
    good=examples.S3,
)


def scheme(subject: Subject) -> Fault | None:
    store, url = subject.store, subject.url
    if store is None:
        return _unknown_scheme(url) if url else _no_scheme(subject.namespace)
    if Quirk.KNOWN_BY_FACETS in store.quirks:
        problem = "uses a scheme that no backend knows; Iceberg is identified by its facets"
        advice = "name the table's location, with catalog and symlinks facets: use datasets.iceberg_rest or "
        return Fault(ICEBERG_SCHEME, "namespace", problem, f"{advice}datasets.iceberg_glue")
    if Quirk.ARN_NAMESPACE in store.quirks or (
        subject.loose and store.holds_files and url and not url.authority
    ):
        return None
    if not store.namespace_fields and not (url and (url.authority or url.path.strip("/") or url.query)):
        repaired = store.namespace
    elif url and url.scheme != store.scheme:
        repaired = str(url._replace(scheme=store.scheme))
    else:
        return None
    if repaired == subject.namespace:
        return None
    if url and url.is_jdbc:
        broken = REDSHIFT_JDBC_NAMESPACE if Quirk.JDBC_ENDPOINT in store.quirks else JDBC_NAMESPACE
        return Fault(broken, "namespace", "is a JDBC URL, which no backend matches", namespace=repaired)
    problem = f"is not how the spec spells {store.title or store.key}"
    return Fault(SCHEME_ALIAS, "namespace", problem, namespace=repaired)


MISSPELT_SCHEME = rule(
    "misspelt-scheme",
    "warning",
    "The namespace starts almost as a known store's does.",
    bad=("postgress://db:5432", examples.TABLE),
    good=examples.POSTGRES,
)


def _unknown_scheme(url: Url) -> Fault | None:
    if url.is_jdbc:
        repaired = str(url._replace(scheme=url.dialect)) if url.dialect else None
        problem = "is a JDBC URL, and other producers leave 'jdbc:' out"
        return Fault(SCHEME_ALIAS, "namespace", problem, "start it with the store's scheme", repaired)
    if url.dialect in ("http", "https"):
        return None
    if (named := store_named(url.dialect)) is not None:
        return _misspelt(named)
    from difflib import get_close_matches

    close = get_close_matches(url.dialect, [store.scheme for store in stores()], n=1, cutoff=0.86)
    if not close:
        return None
    problem = f"has an unknown scheme that is close to {close[0]!r}"
    advice = f"use '{close[0]}://', or add your store with datasets.register_store"
    return Fault(MISSPELT_SCHEME, "namespace", problem, advice)


def _misspelt(store: Store) -> Fault:
    problem = f"does not start as the spec has it for {store.title or store.key}"
    return Fault(MISSPELT_SCHEME, "namespace", problem, f"use the form {store.namespace}")


MISSING_SCHEME = rule(
    "missing-scheme",
    "warning",
    "The namespace is an address with no scheme.",
    bad=("query.example.com:8080", "hive.sales.orders"),
    good=("trino://query.example.com:8080", "hive.sales.orders"),
)


def _no_scheme(namespace: str) -> Fault | None:
    # `pathlib` turns the two slashes of a URI into one.
    for spelling in (re.sub(":/(?!/)", "://", namespace, count=1), namespace.rstrip(":/")):
        if spelling != namespace and store_for(spelling):
            return Fault(SLASHES, "namespace", "has a slash too few or too many", namespace=spelling)
    if has_hole(namespace):
        return None
    if not re.fullmatch(_ADDRESS, namespace):
        start, colon, _ = namespace.lower().partition(":")
        meant = store_for(start) or store_named(start)
        return _misspelt(meant) if colon and meant and Quirk.KNOWN_BY_FACETS not in meant.quirks else None
    url = split_url(f"https://{namespace}")
    repaired = _from_web(url) if url else None
    advice = "start it with the store's scheme, such as 'trino://' or 'postgres://'"
    return Fault(
        MISSING_SCHEME, "namespace", "has no scheme to say what kind of store it is", advice, repaired
    )


CLOUD_ENDPOINT = rule(
    "cloud-endpoint",
    "warning",
    "The namespace holds a full cloud endpoint.",
    bad=(f"redshift://{examples.ENDPOINT}", examples.TABLE),
    good=examples.REDSHIFT,
)


def endpoint(subject: Subject) -> Fault | None:
    url = subject.url
    if not url:
        bucket = re.fullmatch(r"(?s)arn:aws[a-z-]*:s3:::(.+)", subject.namespace)
        repaired = bucket and f"s3://{bucket[1]}"
    elif url.dialect in ("http", "https"):
        # A symlink's URL is an Iceberg REST catalog, which is compared verbatim.
        repaired = None if subject.loose else _from_web(url)
    else:
        repaired = subject.store.short_address(url) if subject.store and subject.store.short_address else None
    if not repaired or repaired.lower() == subject.namespace.lower():
        return None
    problem = "is a cloud's own address, where the spec has a shorter form"
    return Fault(CLOUD_ENDPOINT, "namespace", problem, namespace=repaired)


def _from_web(url: Url) -> str | None:
    host, path = split_host(url.authority)[0].lower(), unquote(url.path)
    if s3_bucket(host) is not None:
        return endpoints.s3(Url("s3", host, path, ""))
    if host in ("storage.googleapis.com", "storage.cloud.google.com") and path.strip("/"):
        return f"gs:/{path}"
    if bucket := re.fullmatch(r"([\w.-]+)\.storage\.googleapis\.com", host):
        return f"gs://{bucket[1]}{path}"
    if (azure := re.fullmatch(_AZURE_HOST, host)) and path.strip("/"):
        container, slash, key = path[1:].partition("/")
        return f"{'abfss' if azure[1] == 'dfs' else 'wasbs'}://{container}@{host}{slash}{key}"
    if ".redshift" in host:
        return endpoints.redshift(url._replace(scheme="redshift"))
    # With a path, this is the address of Snowflake's Iceberg REST catalog.
    return None if path.strip("/") else endpoints.snowflake(url._replace(scheme="snowflake"))
