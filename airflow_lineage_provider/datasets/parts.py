"""Checks a builder's arguments, and fills them into a store's templates."""

import os
import re
from collections.abc import Mapping

from airflow_lineage_provider.jinja import STAND_IN, Mask, fill_holes, has_hole
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.naming import Quirk, Store
from airflow_lineage_provider.naming.names import is_quoted, name_part
from airflow_lineage_provider.naming.store import field_pattern
from airflow_lineage_provider.naming.urls import is_port
from airflow_lineage_provider.redaction import redact_name
from airflow_lineage_provider.validation.engine.identity import validate_name
from airflow_lineage_provider.validation.engine.policy import DEFAULT_POLICY
from airflow_lineage_provider.validation.engine.steps import quoted
from airflow_lineage_provider.validation.rules.empty_values import NOTHING, is_placeholder
from airflow_lineage_provider.validation.rules.misplaced_parts import URI_IN_NAME

_EXPECTED = {
    "account_id": "12 digits",
    "bucket": "a bucket's name alone; from_uri reads a whole URI",
    "cluster": "the cluster's identifier alone; from_uri reads an endpoint",
    "endpoint": "'dfs' or 'blob'",
    "host": "a host name or [IPv6 address] alone, with no scheme, port or path; from_uri reads a whole URL",
    "port": "a number from 1 to 65535",
    "project": "a project ID",
    "region": "a region such as 'us-east-1'",
}


def text(argument: str, value: object) -> str:
    """An argument as text that is not empty and holds no credential."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str | int) or isinstance(value, bool):
        raise ValueError(f"{argument} must be text, not {'None' if value is None else type(value).__name__}.")
    # `str` would give the name of an enum's member, where its value is meant.
    stripped = (value if isinstance(value, str) else str(value)).strip()
    if not stripped:
        raise ValueError(f"{argument} must not be empty.")
    if redact_name(stripped, True) != stripped:
        raise ValueError(f"{argument} holds a credential. Leave it out.")
    # A stand-in fits no region and no port, where a template does.
    return STAND_IN.sub(r"{{ \g<0> }}", stripped) if "standin" in stripped.lower() else stripped


def identity(store: Store, parts: Mapping[str, object]) -> DatasetId:
    mask = Mask()
    given = dict(parts)
    template, name_template = store.namespace, store.name
    if store.other_namespace and "endpoint" in given and given["endpoint"] is None:
        template = store.other_namespace
    if Quirk.OPTIONAL_SCHEMA in store.quirks and given.get("schema") is None:
        name_template = name_template.replace(".{schema}", "")
    if "port" in store.namespace_fields and given.get("port") is None:
        given["port"] = store.port
        if store.optional_port and store.port is None:
            template = template.replace(":{port}", "")
    if store.layout == "object" and given.get("key") == "":
        given["key"] = "/"
    values = {
        field: _value(store, field, mask.hide(text(field, given.get(field))), mask)
        for field in store.fields
        if f"{{{field}}}" in template + name_template
    }
    namespace, name = template.format_map(values), name_template.format_map(values)
    if Quirk.NO_LEADING_SLASH in store.quirks:
        name = name.lstrip("/") or "/"
    return checked(
        DatasetId(mask.show(namespace), mask.show(name)), store.namespace_fields, store.name_fields
    )


def checked(given: DatasetId, namespace_from: tuple[str, ...], name_from: tuple[str, ...]) -> DatasetId:
    """The identity as repair would leave it. An error is blamed on the arguments that it was made from."""
    repaired = validate_name(given.namespace, given.name, DEFAULT_POLICY, templates=True).repaired
    verdict = validate_name(repaired.namespace, repaired.name, DEFAULT_POLICY, templates=True)
    for finding in verdict.findings:
        if finding.severity == "error" or finding.code == URI_IN_NAME.code:
            arguments = namespace_from if finding in verdict.of_namespace else name_from
            raise ValueError(f"{' or '.join(arguments)}: {finding.message}; {finding.fix}.")
    return repaired


def _value(store: Store, field: str, value: str, mask: Mask) -> str:
    def refuse(expected: str) -> ValueError:
        return ValueError(f"{field} is {quoted(mask.show(value))}, but must be {expected}.")

    is_path = store.holds_files and field in store.name_fields
    if value in NOTHING or (is_placeholder(value) and not is_path):
        raise refuse("a real value, not a placeholder")
    if field in store.namespace_fields or field == "project":
        value = _without_suffix(store, field, value.lower() if field in ("region", "endpoint") else value)
        if not _fits(field, value):
            raise refuse(_EXPECTED.get(field, "a plain name, with none of / : @ ? # ; ,"))
        return value
    if not store.separators:
        return value
    may_have_domain = Quirk.DOMAIN_IN_FIRST_PART in store.quirks and field == "service"
    if store.layout == "table" and "." in value and not is_quoted(value) and not may_have_domain:
        raise refuse(f"one part of {store.name}; put it in double quotes if the dot belongs to it")
    if store.layout != "table" and {"/", *store.separators} & set(value):
        raise refuse(f"one part of {store.name}")
    return name_part(store, value)


def _without_suffix(store: Store, field: str, value: str) -> str:
    """People give the whole host where the template already has its domain."""
    suffix = re.match(r"[\w.]*", store.namespace.partition(f"{{{field}}}")[2])
    return value.removesuffix(suffix[0]) if suffix and suffix[0].count(".") > 1 else value


def _fits(field: str, value: str) -> bool:
    if has_hole(value):
        return field == "site" or re.search(r"[/@?#;,\s]", fill_holes(value, "")) is None
    return is_port(value) if field == "port" else re.fullmatch(field_pattern(field), value) is not None
