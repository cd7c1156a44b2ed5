"""Judges a namespace that comes without a name, as that of a connection or of a mapping file does."""

import re
from collections.abc import Collection
from os.path import commonprefix

from airflow_lineage_provider.model import Finding
from airflow_lineage_provider.naming import Quirk, store_for
from airflow_lineage_provider.naming.urls import split_url
from airflow_lineage_provider.validation.addresses import locator
from airflow_lineage_provider.validation.identity import judge
from airflow_lineage_provider.validation.instances import as_connection_url
from airflow_lineage_provider.validation.policy import DEFAULT_POLICY, Policy
from airflow_lineage_provider.validation.steps import Subject


def judge_namespace(namespace: str, policy: Policy) -> tuple[str, list[Finding]]:
    """The namespace repaired, and what is still wrong with it, whatever names it is used with."""
    store = store_for(namespace)
    # With no name at all, repair would take the end of a URL for one.
    name = re.sub(r"\{\w+\}", "A", store.name) if store else "A"
    if store and Quirk.INSTANCE_IN_PATH in store.quirks and "\\" in namespace and "=" not in namespace:
        name = "A.A.A"  # Only with a database can an instance follow a port.
    repaired = judge(as_connection_url(namespace), name, policy).repaired.namespace
    findings = judge(repaired, name, policy).findings
    return repaired, [finding for finding in findings if finding.message.startswith("namespace")]


def stored_spelling(written: str, repaired: str, stored: Collection[str]) -> str:
    """What a load that has stored these namespaces made of the written one, or else its repair.

    An earlier release knew fewer repairs, so it may have stored a namespace that is repaired today.
    """
    if written in stored and as_connection_url(written) != written:
        return written
    candidates = [own for own in sorted(stored) if own == repaired or _may_come_from(own, written, repaired)]

    def likeness(own: str) -> tuple[bool, int, int]:
        addresses = [each.lower().partition("://")[2] for each in (own, written)]
        return own == written, len(commonprefix(addresses)), -len(own)  # noqa: RUF071 (no paths)

    return max(candidates, key=likeness, default=repaired)


def _may_come_from(namespace: str, written: str, repaired: str) -> bool:
    """Whether it is an unfinished repair of the written namespace. No repair invents a path."""
    if (url := split_url(namespace)) and url.path.strip("/").lower() not in written.lower():
        return False
    today = judge_namespace(namespace, DEFAULT_POLICY)[0]
    return today != namespace and today.lower() == repaired.lower()


def with_whole_locator(namespace: str) -> str:
    """A Snowflake namespace as builders and producers complete it. Any other is unchanged."""
    fault = locator(Subject.of(namespace, "", False))
    return (fault and fault.namespace) or namespace
