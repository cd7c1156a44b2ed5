"""Checks of a name, by the layout of its store."""

import re

from airflow_lineage_provider.jinja import has_hole
from airflow_lineage_provider.naming import Quirk, Store, object_name, parse_glue_name
from airflow_lineage_provider.naming.names import has_quote, is_quoted, path_name, split_parts, unquote
from airflow_lineage_provider.naming.store import field_pattern
from airflow_lineage_provider.naming.urls import split_url
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import Fault, Subject
from airflow_lineage_provider.validation.rules.empty_values import NOTHING

_PROJECT = field_pattern("project")
_PUBSUB_PATH = r"(?://pubsub\.googleapis\.com/)?(?:projects/)?([^/]+)/(topic|subscription)s/([^/:]+)"


SLASHES = rule(
    "slashes",
    "warning",
    "A slash is missing, doubled or left over.",
    bad=("s3://lake/", "/raw/orders/"),
    good=examples.S3,
)
RELATIVE_PATH = rule(
    "relative-path", "warning", "A local path is relative.", bad=("file", "orders.avro"), good=examples.FILE
)


def slashes(subject: Subject) -> Fault | None:
    store, name = subject.store, subject.name
    if not store or not name or subject.has(Quirk.FREE_SLASHES) or split_url(name):
        return None
    if name in NOTHING:
        return None  # A slash before it would make a placeholder look like a path.
    if store.layout == "object":
        repaired = object_name(name)
    elif store.layout == "path":
        repaired = path_name(name)
        if store.rooted and not subject.loose and repaired[0] != "/" and not has_hole(repaired[0]):
            if store.namespace_fields:
                return Fault(SLASHES, "name", "lacks the slash that starts a path", name=f"/{repaired}")
            if repaired == name and not re.match(r"[A-Za-z]:[\\/]|\\\\", name):
                problem = "is relative, so it depends on the working directory"
                return Fault(RELATIVE_PATH, "name", problem, "use the absolute path")
    else:
        repaired = name.strip("/")
    return None if repaired == name else Fault(SLASHES, "name", "has a stray slash", name=repaired)


QUOTED_NAME = rule(
    "quoted-name",
    "warning",
    "Parts of the name are in SQL quotes.",
    bad=(examples.DB, '"shop"."public"."orders"'),
    good=examples.POSTGRES,
)


def quotes(subject: Subject) -> Fault | None:
    store, name = subject.store, subject.name
    if not store or (store.layout != "table" and Quirk.ARN_NAMESPACE not in store.quirks):
        return None
    if not has_quote(name):
        return None
    if Quirk.GOOGLE_TABLE_ID in store.quirks:
        # Its backticks may go round several parts, and no part holds a dot.
        name = name.replace("`", "")
    repaired = "/".join(".".join(map(unquote, split_parts(piece))) for piece in name.split("/"))
    return None if repaired == subject.name else Fault(QUOTED_NAME, "name", "has SQL quotes", name=repaired)


NAME_FORM = rule(
    "name-form",
    "warning",
    "The name has the right parts, joined in the wrong way.",
    bad=("bigquery", "acme:sales.orders"),
    good=("bigquery", "acme.sales.orders"),
)
NAME_PARTS = rule(
    "name-parts",
    "warning",
    "The name has too few or too many parts.",
    bad=(examples.REDSHIFT[0], "public.orders"),
    good=examples.REDSHIFT,
)
GLUE_SHORT_NAME = rule(
    "glue-short-name",
    "warning",
    "A Glue name is `database.table`, which only some backends read.",
    bad=(examples.GLUE, "sales.orders"),
    good=examples.GLUE_TABLE,
)


def absent_schema(subject: Subject) -> Fault | None:
    """Airflow prints the schema of such a table when it names it from the SQL alone."""
    parts = split_parts(subject.name) if subject.has(Quirk.OPTIONAL_SCHEMA) else []
    if len(parts) != 3 or parts[1] != "None":
        return None
    return Fault(
        NAME_FORM, "name", "has None for a table that is in no schema", name=f"{parts[0]}.{parts[2]}"
    )


def form(subject: Subject) -> Fault | None:
    store, name = subject.store, subject.name
    if not store or not name or store.holds_files:
        return None
    if Quirk.KIND_IN_NAME in store.quirks:
        return _pubsub(name)
    if store.layout == "table":
        return _table(store, name)
    is_short = Quirk.ARN_NAMESPACE in store.quirks and "/" not in name and not has_hole(name)
    if is_short and (table := parse_glue_name(name)):
        problem = "is not the spec's form, which is the only one that every backend reads"
        return Fault(GLUE_SHORT_NAME, "name", problem, name="table/{}/{}".format(*table))
    if has_hole(name) or store.read_name(name) is not None:
        return None
    prefix = store.name.partition("{")[0]
    parts = re.split("[/.]", name.removeprefix(prefix))
    # Glue's `database/sales` is the resource of a database, not a table in one called `database`.
    if len(parts) == len(store.name_fields) and all(parts) and not (prefix and name.startswith("database/")):
        repaired = store.name.format_map(dict(zip(store.name_fields, parts, strict=True)))
        return Fault(NAME_FORM, "name", f"is not in the form {store.name}", name=repaired)
    return Fault(NAME_PARTS, "name", "does not have the parts of its store", f"use the form {store.name}")


def _table(store: Store, name: str) -> Fault | None:
    parts = split_parts(name)
    if Quirk.GOOGLE_TABLE_ID in store.quirks:
        if re.fullmatch(rf"{_PROJECT}\.[^.:]+\.(?:INFORMATION_SCHEMA\.)?[^.:]+", name):
            return None
        legacy = re.fullmatch(rf"({_PROJECT}):(\w+)\.([^.:]+)", name)
        if match := legacy or re.fullmatch("projects/([^/]+)/datasets/([^/]+)/tables/([^/]+)", name):
            return Fault(NAME_FORM, "name", f"is not in the form {store.name}", name=".".join(match.groups()))
    if len(parts) == 1 and not is_quoted(name) and name.count("/") + 1 in store.part_counts:
        return Fault(NAME_FORM, "name", "has slashes between its parts", name=name.replace("/", "."))
    if Quirk.DOMAIN_IN_FIRST_PART in store.quirks and len(parts) > 4:
        return None  # Its service has a domain, as in sales.example.com.
    # Jinja may render several parts.
    if len(parts) in store.part_counts or (has_hole(name) and len(parts) < max(store.part_counts)):
        return None
    count = "1 part" if len(parts) == 1 else f"{len(parts)} parts"
    problem = f"has {count}, where {store.title or store.key} has {len(store.name_fields)}"
    return Fault(NAME_PARTS, "name", problem, f"use the form {store.name}")


PUBSUB_MISSING_PREFIX = rule(
    "pubsub-missing-prefix",
    "error",
    "A Pub/Sub name lacks `topic:`.",
    bad=("pubsub", "acme:orders"),
    good=examples.TOPIC,
)
PUBSUB_MALFORMED_NAME = rule(
    "pubsub-malformed-name",
    "error",
    "A Pub/Sub name has another form, such as a resource path.",
    bad=("pubsub", "projects/acme/topics/orders"),
    good=examples.TOPIC,
)
PUBSUB_SUBSCRIPTION = rule(
    "pubsub-subscription",
    "warning",
    "The dataset is a subscription. Backends hold only topics.",
    bad=("pubsub", "subscription:acme:orders-sub"),
    good=examples.TOPIC,
)


def _pubsub(name: str) -> Fault | None:
    if path := re.fullmatch(_PUBSUB_PATH, name.rstrip("/")):
        problem = "is a resource path, which no backend matches"
        return Fault(PUBSUB_MALFORMED_NAME, "name", problem, name=f"{path[2]}:{path[1]}:{path[3]}")
    kind, _, rest = name.partition(":")
    has_kind = kind.lower() in ("topic", "subscription")
    # A project may have a domain before it, as in example.com:acme.
    fits = re.fullmatch(r"(?:[^:/.]+\.[^:/]+:)?[^:/]+:[^:/]+", rest if has_kind else name) is not None
    if has_kind and (fits or has_hole(rest)):
        if not kind.islower():
            return Fault(
                PUBSUB_MALFORMED_NAME, "name", "has capitals in its prefix", name=f"{kind.lower()}:{rest}"
            )
        if kind == "topic":
            return None
        advice = f"name the topic that it reads: 'topic:{rest.rpartition(':')[0] or 'PROJECT'}:TOPIC'"
        return Fault(PUBSUB_SUBSCRIPTION, "name", "is a subscription, and backends hold only topics", advice)
    if has_hole(kind):
        return None
    advice = "use the form topic:{project}:{topic}"
    if has_kind or "/" in name or (":" in name and not fits):
        return Fault(PUBSUB_MALFORMED_NAME, "name", "does not name a project and a topic", advice)
    repaired = f"topic:{name}" if fits else None
    return Fault(PUBSUB_MISSING_PREFIX, "name", "lacks the prefix 'topic:'", advice, name=repaired)


SNOWFLAKE_CASE = rule(
    "snowflake-case",
    "warning",
    "A Snowflake name has lower-case letters.",
    bad=(examples.SNOWFLAKE[0], examples.TABLE),
    good=examples.SNOWFLAKE,
)


def case(subject: Subject) -> Fault | None:
    catalog, dot, rest = subject.name.partition(".")
    usual = subject.store and subject.store.default_catalog
    if usual and "." in rest and catalog != usual and catalog.lower() == usual.lower():
        return Fault(NAME_FORM, "name", f"does not spell {usual} as Airflow does", name=usual + dot + rest)
    if not subject.has(Quirk.ACCOUNT_AS_HOST):
        return None
    upper = ".".join(part if is_quoted(part) else part.upper() for part in split_parts(subject.name))
    if upper == subject.name:
        return None
    problem = "has lower-case letters, and Snowflake keeps unquoted names in upper case"
    return Fault(SNOWFLAKE_CASE, "name", problem, f"unless it was created in quotes, use name {upper!r}")
