"""Checks for what stands where a value should be: nothing, white space, or a placeholder."""

import re

from airflow_lineage_provider.naming import Quirk
from airflow_lineage_provider.naming.names import split_parts, unquote
from airflow_lineage_provider.naming.urls import split_host
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import Fault, Subject

CONNECTION_PREFIX = "airflow-connection://"

NOTHING = frozenset({"None", "NONE", "null", "NULL"})
# `{ ds }` is what an f-string leaves of Jinja, and `{{ ds }` is Jinja left open.
_UNFILLED = re.compile(r"\{\w+\}|\{ \w|<[\w -]+>")
_UNSET_IN_HOST = re.compile(r"(?<![^\W_])None(?![^\W_])|(?<!\w)\$[A-Z]")
_ADVICE = "find out why the value was missing, and give the real one"


def is_placeholder(value: str) -> bool:
    return value in NOTHING or (("{" in value or "<" in value) and _UNFILLED.search(value) is not None)


def has_placeholder_host(subject: Subject) -> bool:
    if not subject.url:
        return any(map(is_placeholder, subject.namespace.split(":")))
    host = split_host(subject.url.authority)[0]
    # These hosts are put together from settings. Elsewhere `null.example.com` may be a real machine.
    labels = re.split("[.@]", host) if subject.has(Quirk.COMPOSED_HOST) else host.split("@")
    return (
        any(label.upper() in ("NONE", "NULL", "UNDEFINED") for label in labels)
        or _UNSET_IN_HOST.search(host) is not None
        or _UNFILLED.search(subject.url.authority) is not None
    )


WHITESPACE = rule(
    "whitespace",
    "warning",
    "There is white space around the namespace, the name or a part of it.",
    bad=("s3://lake", "raw/orders "),
    good=examples.S3,
)


def whitespace(subject: Subject) -> Fault | None:
    namespace, name = subject.namespace.strip(), subject.name.strip()
    if namespace != subject.namespace:
        return Fault(WHITESPACE, "namespace", "has white space around it", namespace=namespace)
    if subject.store and subject.store.layout == "table" and " " in name:
        name = ".".join(part.strip() for part in split_parts(name))
    if name != subject.name:
        return Fault(WHITESPACE, "name", "has stray white space", name=name)
    return None


EMPTY_NAMESPACE = rule(
    "empty-namespace",
    "error",
    "The namespace is empty, absent or not text.",
    bad=("", examples.TABLE),
    good=examples.POSTGRES,
)
PLACEHOLDER = rule(
    "placeholder",
    "error",
    "`None`, `null`, port -1 or an unfilled `{field}` stands for a value.",
    bad=("postgres://db:-1", examples.TABLE),
    good=examples.POSTGRES,
)
UNUSUAL_NAMESPACE = rule(
    "unusual-namespace",
    "warning",
    "The namespace is not in its store's form, as with a custom host.",
    bad=("redshift://dwh.example.com:5439", examples.TABLE),
    good=examples.REDSHIFT,
)


def blank_namespace(subject: Subject) -> Fault | None:
    if not subject.namespace:
        return Fault(EMPTY_NAMESPACE, "namespace", "is empty", "name the store, such as 's3://bucket'")
    store, url = subject.store, subject.url
    # A scheme that we know nothing about may give these words a meaning, so there they only warn.
    broken = PLACEHOLDER if store or not url or url.dialect in ("http", "https") else UNUSUAL_NAMESPACE
    unrepaired = Fault(broken, "namespace", "has a placeholder where a value belongs", _ADVICE)
    if has_placeholder_host(subject):
        return unrepaired
    if not url:
        return None
    host, port = split_host(url.authority)
    if port is not None and port.lower() in ("none", "null", "undefined", "-1"):
        if store and "instance" in store.namespace_fields:
            return unrepaired  # Its instance stands where a port would.
        usual = store.sure_port if store else None
        repaired = str(url._replace(authority=f"{host}:{usual}" if usual else host))
        return Fault(broken, "namespace", f"has {port} for a port", namespace=repaired)
    return unrepaired if store and store.has_path and any(map(is_placeholder, url.path.split("/"))) else None


EMPTY_NAME = rule(
    "empty-name",
    "error",
    "The name, or one of its parts, is empty, absent or not text.",
    bad=("s3://lake", ""),
    good=("s3://lake", "/"),
)


def blank_name(subject: Subject) -> Fault | None:
    store, name = subject.store, subject.name
    if not name:
        has_root = store and (store.layout == "object" or Quirk.ROOT_HAS_A_NAME in store.quirks)
        if has_root and not (subject.url and subject.url.path):
            return Fault(EMPTY_NAME, "name", "is empty; the root of a bucket is '/'", name="/")
        return Fault(EMPTY_NAME, "name", "is empty", "name the table, file or topic")
    if store and store.layout == "table":
        if not all(map(unquote, parts := split_parts(name))):
            return Fault(EMPTY_NAME, "name", "has an empty part", f"give every part of {store.name}")
    elif not store or store.holds_files:
        parts = [name]  # A folder may really be called None, and /dev/null is a file.
    else:
        parts = re.split("[/:]", name)
    # dbt prints None for a database that is not set, whatever the store.
    has_none = "/" not in name and not (store and store.holds_files) and "None" in name.split(".")
    missing = has_none or any(map(is_placeholder, parts))
    return Fault(PLACEHOLDER, "name", "has a placeholder where a value belongs", _ADVICE) if missing else None
