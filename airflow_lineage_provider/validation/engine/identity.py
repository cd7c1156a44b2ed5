"""Validates one namespace and name.

The checks run in rounds, each seeing the repairs before it, until a round repairs nothing. What is left is
what cannot be repaired. So repair is idempotent, and its result has no finding that the original lacked.
"""

from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from airflow_lineage_provider.jinja import Mask, has_jinja
from airflow_lineage_provider.model import DatasetId, Finding
from airflow_lineage_provider.naming.registry import remembered
from airflow_lineage_provider.redaction import redact, redact_name
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import Fault, Step, Subject, quoted
from airflow_lineage_provider.validation.rules import (
    addresses,
    empty_values,
    instances,
    misplaced_parts,
    names,
    schemes,
)
from airflow_lineage_provider.validation.rules.partitions import partition, scratch

_ROUNDS = 16
# In their order, each with what decides whether it finds a fault. For those of the namespace, the name may
# still excuse the fault or shape its repair.
_STEPS: dict[Step, Literal["namespace", "name"]] = {
    empty_values.whitespace: "name",
    schemes.glue_arn: "namespace",
    schemes.second_scheme: "namespace",
    schemes.descriptor: "name",
    instances.connection: "name",
    schemes.scheme: "namespace",
    schemes.endpoint: "namespace",
    empty_values.blank_namespace: "namespace",
    misplaced_parts.uri_in_name: "name",
    misplaced_parts.port_in_name: "name",
    misplaced_parts.query: "namespace",
    misplaced_parts.path: "namespace",
    addresses.host_case: "namespace",
    addresses.port: "namespace",
    addresses.locator: "namespace",
    addresses.suspect_host: "name",
    names.slashes: "name",
    names.quotes: "name",
    names.absent_schema: "name",
    empty_values.blank_name: "name",
    names.form: "name",
    names.case: "name",
    scratch: "name",
}
_TEMPLATE_STEPS = (misplaced_parts.path, addresses.port)
_JDBC = (schemes.REDSHIFT_JDBC_NAMESPACE, schemes.JDBC_NAMESPACE)
_PARTS_OF_A_URL = (
    schemes.CLOUD_ENDPOINT,
    addresses.HOST_CASE,
    addresses.MISSING_PORT,
    misplaced_parts.PATH_IN_NAMESPACE,
    misplaced_parts.QUERY_IN_NAMESPACE,
    names.SLASHES,
)


class Verdict(NamedTuple):
    findings: tuple[Finding, ...]
    repaired: DatasetId
    of_namespace: tuple[Finding, ...]
    """Those of the findings that are about the namespace."""


def validate_name(
    namespace: str, name: str, policy: Policy, *, templates: bool = False, loose: bool = False
) -> Verdict:
    # For most names `templates` changes nothing, and then both kinds of caller share one cached verdict.
    templates = templates and ("{" in namespace + name or empty_values.CONNECTION_PREFIX in namespace)
    return _validate(namespace, name, policy, templates, loose)


@remembered(32768)
def _validate(namespace: str, name: str, policy: Policy, templates: bool, loose: bool) -> Verdict:
    given, repairs = _clean(DatasetId(namespace, name), templates)
    current = given
    for _ in range(_ROUNDS):
        repaired, made, left = _round(current, loose, policy)
        if repaired == current:
            break
        current, leaks = _clean(repaired, templates)
        repairs += made + leaks
    else:
        # Repairs that undo each other, as aliases can, have no right answer.
        current = given
    left = left if templates else left + _unfinished(current)
    if not repairs and not left:
        return Verdict((), current, ())
    faults = [(fault, given) for fault in _mistakes(repairs, policy)] + [(fault, current) for fault in left]
    found = [
        (fault.about, each) for fault, shown in faults for each in _finding(fault, shown, current, policy)
    ]
    of_namespace = tuple(each for about, each in found if about == "namespace")
    return Verdict(tuple(each for _, each in found), current, of_namespace)


def _mistakes(repairs: list[Fault], policy: Policy) -> list[Fault]:
    """One fault for each mistake. A JDBC URL is one, however many repairs make a namespace of it."""
    faults = list({(fault.rule.code, fault.about): fault for fault in repairs}.values())
    jdbc = next((fault for fault in faults if fault.rule in _JDBC), None)
    if jdbc is None:
        return faults
    # A code that the user gave a severity of its own must still count.
    implied = [
        fault
        for fault in faults
        if fault.about == "namespace"
        and fault.rule in _PARTS_OF_A_URL
        and fault.rule.code not in policy.severities
    ]
    whole = jdbc._replace(name=next((fault.name for fault in implied if fault.name), None))
    return [whole if fault is jdbc else fault for fault in faults if fault not in implied]


CREDENTIALS = rule(
    "credentials",
    "error",
    "A user name, password, key or token is in a name.",
    bad=("postgres://etl:EXAMPLE@db:5432", examples.TABLE),
    good=examples.POSTGRES,
)


def _clean(identity: DatasetId, templates: bool) -> tuple[DatasetId, list[Fault]]:
    namespace, name = redact_name(identity.namespace, templates), redact_name(identity.name, templates)
    problem = "held a credential, which is not shown here"
    leaks = []
    if namespace != identity.namespace:
        leaks.append(Fault(CREDENTIALS, "namespace", problem, namespace=namespace))
    if name != identity.name:
        leaks.append(Fault(CREDENTIALS, "name", problem, name=name))
    return DatasetId(namespace, name), leaks


# A repaired dataset is validated next, and its first round is the last one of the original.
@remembered(256)
def _round(identity: DatasetId, loose: bool, policy: Policy) -> tuple[DatasetId, list[Fault], list[Fault]]:
    """The identity after one run of the checks, the repairs made, and the faults left."""
    mask = Mask()
    subject = Subject.of(mask.hide(identity.namespace), mask.hide(identity.name), loose)
    # A connection's ID is no address, whatever it looks like.
    is_connection = subject.namespace.startswith(empty_values.CONNECTION_PREFIX)
    made: list[Fault] = []
    left: list[Fault] = []
    passed = () if is_connection else _passed(subject.namespace, loose)
    for step in [empty_values.blank_name] if is_connection else _steps(policy):
        if step in passed:
            continue
        if (fault := step(subject)) is None or (step in _TEMPLATE_STEPS and is_producers_form(subject)):
            continue
        if fault.repairs and fault.rule.code not in policy.ignore:
            made.append(fault)
            namespace = subject.namespace if fault.namespace is None else fault.namespace
            subject = Subject.of(namespace, subject.name if fault.name is None else fault.name, loose)
            passed = _passed(namespace, loose)
        else:
            left.append(fault._replace(problem=mask.show(fault.problem), advice=mask.show(fault.advice)))
    if addresses.form not in passed and all(each.about == "name" for each in left):
        left += [fault] if (fault := addresses.form(subject)) and not is_producers_form(subject) else []
    return DatasetId(mask.show(subject.namespace), mask.show(subject.name)), made, left


@remembered(1024)
def _passed(namespace: str, loose: bool) -> set[Step]:
    """The steps that find nothing in this namespace, whatever the name. Many names share a namespace."""
    subject = Subject.of(namespace, "name", loose)
    steps = [step for step, part in _STEPS.items() if part == "namespace"]
    return {step for step in (*steps, addresses.form) if not step(subject)}


def is_producers_form(subject: Subject) -> bool:
    """Whether the namespace departs from the spec's template as a real producer's does."""
    is_other = subject.store and subject.store.read_other_namespace(subject.namespace)
    return bool(is_other) or instances.names_an_instance(subject)


UNRENDERED_JINJA = rule(
    "unrendered-jinja",
    "error",
    "Jinja was not rendered, or could not be.",
    bad=("s3://lake", "raw/{{ params.table }}"),
    good=examples.S3,
)
UNRESOLVED_CONNECTION = rule(
    "unresolved-connection",
    "error",
    "A `from_connection` placeholder was not resolved.",
    bad=("airflow-connection://warehouse", "public.orders"),
    good=examples.POSTGRES,
)


def _unfinished(identity: DatasetId) -> list[Fault]:
    """What Airflow's listener would have filled in."""
    faults = []
    advice = "render it first; the listener does so for a task's inlets and outlets"
    if has_jinja(identity.namespace):
        faults.append(Fault(UNRENDERED_JINJA, "namespace", "holds Jinja that was not rendered", advice))
    if has_jinja(identity.name):
        faults.append(Fault(UNRENDERED_JINJA, "name", "holds Jinja that was not rendered", advice))
    if identity.namespace.startswith(empty_values.CONNECTION_PREFIX):
        advice = "declare it in a task's inlets or outlets, where the listener resolves it"
        faults.append(Fault(UNRESOLVED_CONNECTION, "namespace", "was never resolved", advice))
    return faults


def _finding(fault: Fault, shown: DatasetId, repaired: DatasetId, policy: Policy) -> list[Finding]:
    new = {"namespace": fault.namespace, "name": fault.name}
    changes = [
        f"{part} {quoted(after)}"
        for part, before, after in zip(new, shown, repaired, strict=True)
        if new[part] is not None and (after != before or part == fault.about)
    ]
    fix = f"use {' and '.join(changes)}" if changes else redact(fault.advice)
    if fault.rule is CREDENTIALS:
        fix += ", and change the credential if it was ever sent"
    message = f"{fault.about} {quoted(getattr(shown, fault.about))} {fault.problem}"
    return policy.finding(fault.rule, message, fix)


@remembered(32)
def _steps(policy: Policy) -> list[Step]:
    steps: list[Step] = [*_STEPS, partial(partition, trim=policy.trim_partitions)]
    return [partial(_alias, _aliases(policy)), *steps] if policy.aliases else steps


def _aliases(policy: Policy) -> dict[str, str]:
    """An alias also holds for the repaired spelling of its namespace, and so for every other spelling."""
    plain = replace(policy, aliases={})
    table: dict[str, str] = {}
    for source, target in policy.aliases.items():
        table[source] = _spelling(target, plain)
        table.setdefault(_spelling(source, plain), table[source])
    return table


def _spelling(namespace: str, policy: Policy) -> str:
    """The namespace repaired, unless that would move a folder or a database out of it."""
    repaired, name = validate_name(namespace, "", policy).repaired
    return namespace if name.strip("/") else repaired


NAMESPACE_ALIAS = rule(
    "namespace-alias",
    "warning",
    "The namespace is one that your policy maps to another.",
    bad="`postgres://cname:5432`, where that is an alias",
    good="the namespace that it maps to",
)


def _alias(aliases: dict[str, str], subject: Subject) -> Fault | None:
    target = aliases.get(subject.namespace, subject.namespace)
    if target == subject.namespace:
        return None
    return Fault(NAMESPACE_ALIAS, "namespace", "is declared as an alias of another", namespace=target)
