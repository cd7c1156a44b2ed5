"""Checks for what belongs in the name but is in the namespace, and the other way round."""

import re
from urllib.parse import unquote as decode

from airflow_lineage_provider.jinja import has_hole
from airflow_lineage_provider.naming import Quirk, Store, parse_glue_arn, store_for
from airflow_lineage_provider.naming.names import file_name, split_parts, unquote
from airflow_lineage_provider.naming.store import field_pattern
from airflow_lineage_provider.naming.urls import Url, is_port, query_values, split_host, split_url
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import Fault, Subject
from airflow_lineage_provider.validation.rules.names import SLASHES

_HOST = field_pattern("host")
_DATABASE_KEYS = ("databasename", "database", "dbname", "db", "service_name", "catalog", "projectid")
URI_IN_NAME = rule(
    "uri-in-name",
    "warning",
    "The name is a whole URI or ARN.",
    bad=("s3://lake", "s3://lake/raw/orders"),
    good=examples.S3,
)


def uri_in_name(subject: Subject) -> Fault | None:
    store, url = subject.store, subject.url
    arn = parse_glue_arn(subject.name) if subject.has(Quirk.ARN_NAMESPACE) else None
    if arn and arn.resource and arn.namespace == subject.namespace:
        return Fault(URI_IN_NAME, "name", "is a whole ARN", name=arn.resource)
    if not store or not store.holds_files or not (inner := split_url(subject.name)):
        return None
    problem = "is a whole URI"
    same_host = not url or not url.authority or url.authority.lower() == inner.authority.lower()
    other = store_for(subject.name)
    if other and other.scheme == store.scheme and same_host and not (url and url.path.strip("/")):
        namespace = f"{store.scheme}://{inner.authority}" if inner.authority else subject.namespace
        name = file_name(store, inner.path + inner.query)
        return Fault(URI_IN_NAME, "name", problem, namespace=namespace, name=name)
    return Fault(URI_IN_NAME, "name", problem, "split it into a namespace and a name with datasets.from_uri")


PORT_IN_NAME = rule(
    "port-in-name",
    "warning",
    "The name starts with the server's port.",
    bad=("oracle://db", "1521/SALES.APP.ORDERS"),
    good=("oracle://db:1521", "SALES.APP.ORDERS"),
)


def port_in_name(subject: Subject) -> Fault | None:
    """A producer that reads `host/1521/SERVICE` as a host and a database gives this."""
    store, url = subject.store, subject.url
    if not subject.name[:1].isdigit():
        return None
    if not store or not url or store.layout != "table" or "port" not in store.namespace_fields:
        return None
    misplaced = re.fullmatch(r"([0-9]{3,5})[/:]([^/:]+\.[^/:]+)", subject.name)
    host, port = split_host(url.authority)
    if not misplaced or not host or not is_port(misplaced[1]) or port not in (None, misplaced[1]):
        return None
    namespace = str(url._replace(authority=f"{host}:{misplaced[1]}"))
    return Fault(PORT_IN_NAME, "name", "starts with a port", namespace=namespace, name=misplaced[2])


QUERY_IN_NAMESPACE = rule(
    "query-in-namespace",
    "warning",
    "The namespace has a query string or driver properties.",
    bad=(f"{examples.DB}?sslmode=require", examples.TABLE),
    good=examples.POSTGRES,
)
HAS_OPTIONS = "has connection options, which differ from one client to the next"


def query(subject: Subject) -> Fault | None:
    store, url = subject.store, subject.url
    if url and subject.has(Quirk.OPTIONS_IN_PATH) and "=" in url.path:
        url = url._replace(path="", query=f";{url.path[1:].replace(',', ';')}")
    if not url or not url.query or url.dialect in ("http", "https"):
        return None
    values = query_values(url.query)
    # An option that we do not know may be what tells one server from another.
    if not store or "instancename" in values:
        return Fault(QUERY_IN_NAMESPACE, "namespace", HAS_OPTIONS, "leave the options out")
    authority, path = url.authority, url.path
    host = _first(values, ("host", "servername"))
    if host and not authority and "host" in store.namespace_fields and re.fullmatch(_HOST, host):
        authority = host
    port = _first(values, ("port", "portnumber", "dbs_port"))
    if port and "port" in store.namespace_fields and split_host(authority)[1] is None:
        authority = f"{authority}:{port}"
    if store.layout == "table" and "/" not in path.strip("/"):
        path = "".join(
            f"/{part}" for part in _scope(store, path.strip("/"), values, split_parts(subject.name))
        )
    return Fault(QUERY_IN_NAMESPACE, "namespace", HAS_OPTIONS, namespace=f"{url.scheme}://{authority}{path}")


def _scope(store: Store, path: str, values: dict[str, str], name: list[str]) -> list[str]:
    """The database, and the schema if the name needs one, that a connection's URL selects."""
    if store.default_catalog:
        # Its path is the second part of a name, not the first.
        catalog = _first(values, ("catalog", "catalog_name")) or store.default_catalog
        database = name[0] if len(name) == 2 else path or _first(values, ("schema", "database"))
        return [catalog, database] if database and len(name) < 3 else []
    database = path or _first(values, _DATABASE_KEYS)
    schema = _first(values, ("schema", "currentschema"))
    if database and schema and "," not in schema and len(name) == 1 and len(store.name_fields) == 3:
        return [database, schema]
    return [database] if database else []


def _first(values: dict[str, str], keys: tuple[str, ...]) -> str | None:
    return next((values[key] for key in keys if values.get(key)), None)


PATH_IN_NAMESPACE = rule(
    "path-in-namespace",
    "warning",
    "A database or a folder is in the namespace.",
    bad=(f"{examples.DB}/shop", "public.orders"),
    good=examples.POSTGRES,
)


def path(subject: Subject) -> Fault | None:
    store, url = subject.store, subject.url
    if not store or not url or url.query or Quirk.KNOWN_BY_FACETS in store.quirks:
        return None
    namespace, extra = _cut(store, url)
    if not extra or (subject.loose and store.holds_files and (extra.strip("/") or not url.authority)):
        return None
    if not extra.strip("/"):
        return Fault(SLASHES, "namespace", "ends with a slash", namespace=namespace)
    problem = f"holds {'a folder' if store.holds_files else 'a database or a part of the name'}"
    if store.layout == "table":
        name = _table(store, extra, subject.name)
    else:
        name = _file(store, extra, subject.name) if store.holds_files else _other(store, extra, subject.name)
    if name is None:
        advice = f"use namespace {namespace!r}, and a name of the form {store.name}"
        return Fault(PATH_IN_NAMESPACE, "namespace", problem, advice)
    return Fault(PATH_IN_NAMESPACE, "namespace", problem, namespace=namespace, name=name)


def _cut(store: Store, url: Url) -> tuple[str, str]:
    """The namespace as far as its template goes, and what follows."""
    if not store.namespace_fields:
        return store.namespace, url.authority + url.path
    if not url.authority and store.layout == "path" and url.path:
        # Hadoop leaves the host to the cluster's configuration, and Spark then reports the scheme alone.
        return url.scheme, url.path
    kept = store.namespace.count("/") - 2
    if "site" in store.namespace_fields:
        kept = url.path.rstrip("/").count("/")
    path = "/".join(url.path.split("/")[: kept + 1])
    return f"{url.scheme}://{url.authority}{path}", url.path[len(path) :]


def _file(store: Store, folder: str, name: str) -> str | None:
    start, end = folder.strip("/"), name.strip("/")
    root = "/" if store.layout == "path" and Quirk.NO_LEADING_SLASH not in store.quirks else ""
    if end in ("", start):
        return root + start
    # With an overlap, the name may repeat the folder or lie inside it.
    overlaps = end.startswith(f"{start}/") or start.endswith(f"/{end}")
    return None if overlaps or split_url(name) else f"{root}{start}/{end}"


def _table(store: Store, extra: str, name: str) -> str | None:
    start = [part for segment in extra.split("/") if segment for part in split_parts(decode(segment))]
    end = split_parts(name) if name.strip("/") else []
    if not end:
        return ".".join(start) if len(start) >= min(store.part_counts) else None
    is_service = Quirk.DOMAIN_IN_FIRST_PART in store.quirks and "/" not in extra.strip("/")
    if is_service and len(end) == 2 and start[-2:] != end:
        start = [".".join(start)]  # A service may have a domain.
    wanted = max(store.part_counts)
    missing = wanted - len(end)
    if not 0 <= missing <= len(start) <= wanted or (missing and has_hole(name)):
        return None
    if missing and store.default_catalog and len(start) == 1:
        return None  # A catalog or a database: producers differ.
    repeated = zip(start[missing:], end, strict=False)
    agrees = all(unquote(ours).lower() == unquote(theirs).lower() for ours, theirs in repeated)
    return ".".join(start[:missing] + end) if agrees else None


def _other(store: Store, extra: str, name: str) -> str | None:
    extra, name = extra.strip("/"), name.strip("/")
    if Quirk.KIND_IN_NAME in store.quirks and not name and extra.count("/") == 1:
        return extra.replace("/", ":")
    if name in ("", extra):
        return extra
    if store.name == "{database}/{table}" and "/" not in extra:
        return (
            name if name.startswith(f"{extra}/") else None if re.search("[/.]", name) else f"{extra}/{name}"
        )
    if Quirk.KIND_IN_NAME in store.quirks and not re.search("[/:]", extra + name):
        return f"{extra}:{name}"
    return None
