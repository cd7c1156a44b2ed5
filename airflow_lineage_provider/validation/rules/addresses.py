"""Checks of a namespace's host and port."""

import re

from airflow_lineage_provider.jinja import has_hole
from airflow_lineage_provider.naming import Quirk, parse_glue_arn
from airflow_lineage_provider.naming.store import REGION
from airflow_lineage_provider.naming.urls import is_port, split_host
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import Fault, Subject
from airflow_lineage_provider.validation.rules.empty_values import UNUSUAL_NAMESPACE, has_placeholder_host

_FILE_NAME = r"(?i).+\.(?:avro|csv|tsv|jsonl?|parquet|orc|txt|xml|xlsx?|gz|zip|tar|pkl|log|dat|sql|ya?ml)"
_OTHER_AZURE = r"\.(?:(core|kusto)\.(?:chinacloudapi\.cn|usgovcloudapi\.net)|fabric\.microsoft\.com)$"
_ALIAS = "declare a namespace alias"


HOST_CASE = rule(
    "host-case",
    "warning",
    "The host has capital letters.",
    bad=("postgres://DB:5432", examples.TABLE),
    good=examples.POSTGRES,
)


def host_case(subject: Subject) -> Fault | None:
    store, url = subject.store, subject.url
    if not (store and store.has_host and url) or url.authority == url.authority.lower():
        return None
    if has_placeholder_host(subject) or _is_file_name(subject) or "=" in url.authority:
        return None
    repaired = str(url._replace(authority=url.authority.lower()))
    return Fault(HOST_CASE, "namespace", "has capital letters in its host", namespace=repaired)


MISSING_PORT = rule(
    "missing-port",
    "warning",
    "The port is left out.",
    bad=("postgres://db", examples.TABLE),
    good=examples.POSTGRES,
)
MULTIPLE_HOSTS = rule(
    "multiple-hosts",
    "warning",
    "The namespace lists several hosts.",
    bad=(f"{examples.DB},standby:5432", examples.TABLE),
    good=examples.POSTGRES,
)


def port(subject: Subject) -> Fault | None:
    store, url = subject.store, subject.url
    if not url or not url.authority:
        return None
    if subject.has(Quirk.COMMA_BEFORE_PORT) and re.fullmatch("[^,:]+,[0-9]+", url.authority):
        repaired = str(url._replace(authority=url.authority.replace(",", ":")))
        return Fault(MISSING_PORT, "namespace", "has its port after a comma, as ODBC writes it", "", repaired)
    if "," in url.authority:
        advice = f"name one host, or {_ALIAS}; some backends refuse a comma, and the order may vary"
        return Fault(MULTIPLE_HOSTS, "namespace", "lists several hosts", advice)
    if not store or "port" not in store.namespace_fields:
        return None
    host, written = split_host(url.authority)
    # Jinja at the end may render the port. A named SQL Server instance and a descriptor take none.
    takes_none = not host or has_hole(host[-1]) or re.search(r"[\\=]", host)
    if written or takes_none or has_placeholder_host(subject):
        return None
    if store.optional_port:
        if written is None:
            return None
        return Fault(MISSING_PORT, "namespace", "has an empty port", "", str(url._replace(authority=host)))
    if store.sure_port is None or "instancename=" in url.query.lower():
        usual = " or ".join(str(number) for number in (store.port, *store.other_ports) if number)
        advice = f"add the port, usually {usual}" if usual else "add the port"
        return Fault(MISSING_PORT, "namespace", "has no port", advice)
    repaired = str(url._replace(authority=f"{host}:{store.port}"))
    return Fault(MISSING_PORT, "namespace", "has no port", namespace=repaired)


FILE_IN_NAMESPACE = rule(
    "file-in-namespace",
    "warning",
    "A file name stands where the host of a remote file system belongs.",
    bad=("file://orders.avro", "/"),
    good=examples.FILE,
)
SNOWFLAKE_REGION = rule(
    "snowflake-region",
    "warning",
    "An organization-account identifier seems to have a region.",
    bad=("snowflake://acme-prod.us-west-1.aws", examples.SNOWFLAKE[1]),
    good=examples.SNOWFLAKE,
)
SNOWFLAKE_LOCATOR = rule(
    "snowflake-locator",
    "warning",
    "An account locator lacks the region or the cloud that producers add.",
    bad=("snowflake://xy12345.us-east-1", examples.SNOWFLAKE[1]),
    good=("snowflake://xy12345.us-east-1.aws", examples.SNOWFLAKE[1]),
)


def locator(subject: Subject) -> Fault | None:
    url = subject.url
    if not url or not subject.has(Quirk.ACCOUNT_AS_HOST) or has_placeholder_host(subject):
        return None
    short = re.fullmatch(rf"[a-z0-9]+|([a-z0-9_]+\.{REGION})", url.authority)
    if not short:
        return None
    # Snowflake's default region is us-west-2, but every producer writes us-west-1.
    whole = f"{url.authority}.aws" if short[1] else f"{url.authority}.us-west-1.aws"
    problem = "is an account locator, which Airflow, dbt and Spark complete"
    return Fault(SNOWFLAKE_LOCATOR, "namespace", problem, namespace=str(url._replace(authority=whole)))


def suspect_host(subject: Subject) -> Fault | None:
    if not subject.url:
        return None
    if _is_file_name(subject):
        advice = "use namespace 'file', with the file's absolute path as the name"
        return Fault(FILE_IN_NAMESPACE, "namespace", "has a file name where a host belongs", advice)
    account, _, region = subject.url.authority.partition(".")
    if subject.has(Quirk.ACCOUNT_AS_HOST) and "-" in account and region:
        problem = "has a region after what looks like an organization and an account, which take none"
        advice = f"unless {account!r} is an account locator, use namespace 'snowflake://{account}'"
        return Fault(SNOWFLAKE_REGION, "namespace", problem, advice)
    return None


def _is_file_name(subject: Subject) -> bool:
    host = subject.url.authority if subject.url and subject.has(Quirk.REMOTE_FILES) else None
    return host is not None and (subject.name in ("", "/") or re.fullmatch(_FILE_NAME, host) is not None)


def _usual(subject: Subject) -> str:
    """The namespace without what is right, though the spec's template has no room for it."""
    return re.sub(_OTHER_AZURE, lambda match: f".{match[1] or 'core'}.windows.net", subject.namespace)


MALFORMED_NAMESPACE = rule(
    "malformed-namespace",
    "error",
    "The host, bucket, port, region or account is unusable.",
    bad=("postgres://:5432", examples.TABLE),
    good=examples.POSTGRES,
)


def form(subject: Subject) -> Fault | None:
    """Whatever else keeps a namespace from its store's template."""
    store, url = subject.store, subject.url
    if not store or has_hole(subject.namespace):
        return None
    if subject.loose and (store.holds_files or Quirk.SYMLINK_TO_BROKER in store.quirks):
        return None
    advice = f"use the form {store.namespace}"
    if arn := parse_glue_arn(subject.namespace):
        if store.read_namespace(arn._replace(partition="aws").namespace) is not None:
            return None
        return Fault(MALFORMED_NAMESPACE, "namespace", "lacks a region or a 12-digit account ID", advice)
    # Hadoop's own file systems may leave the host to the cluster's configuration.
    if url and store.namespace_fields and (url.authority or store.layout != "path"):
        host, written = split_host(url.authority)
        if not host or re.search(r"\s", host):
            return Fault(MALFORMED_NAMESPACE, "namespace", "has no usable host or bucket", advice)
        if written and "port" in store.namespace_fields and not is_port(written):
            return Fault(MALFORMED_NAMESPACE, "namespace", "has a port that is not from 1 to 65535", advice)
    if store.read_namespace(_usual(subject)) is not None:
        return None
    problem = f"is not in the form that the spec gives {store.title or store.key}"
    return Fault(UNUSUAL_NAMESPACE, "namespace", problem, f"{advice}, or {_ALIAS}")
