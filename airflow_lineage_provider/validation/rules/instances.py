"""Reads SQL Server's named instances as Spark does: `sqlserver://host[:port]/instance`."""

from airflow_lineage_provider.jinja import has_hole
from airflow_lineage_provider.naming import Quirk, store_for
from airflow_lineage_provider.naming.names import split_parts, unquote
from airflow_lineage_provider.naming.urls import query_values, split_host, split_url
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import Fault, Subject
from airflow_lineage_provider.validation.rules.misplaced_parts import HAS_OPTIONS, QUERY_IN_NAMESPACE
from airflow_lineage_provider.validation.rules.names import NAME_PARTS
from airflow_lineage_provider.validation.rules.schemes import JDBC_NAMESPACE

NAMED_INSTANCE = rule(
    "named-instance",
    "warning",
    "A SQL Server instance follows a backslash, where Spark has a slash.",
    bad=("sqlserver://db\\sales", "shop.dbo.orders"),
    good=("sqlserver://db/sales", "shop.dbo.orders"),
)


def names_an_instance(subject: Subject) -> bool:
    """Whether the namespace's path is an instance. After a port, it is a database if the name allows that."""
    url, parts = subject.url, _parts(subject)
    if not url or not parts or url.is_jdbc or url.query or url.path.count("/") != 1 or url.path == "/":
        return False
    has_port = split_host(url.authority)[1] is not None
    return not has_port or (len(parts) == 3 and unquote(parts[0]).lower() != url.path[1:].lower())


def as_connection_url(namespace: str) -> str:
    """Marks the path as a database, which it is wherever a person gives the URL of a connection."""
    url, store = split_url(namespace), store_for(namespace)
    has_path = url and url.path.strip("/") and not url.is_jdbc
    return f"jdbc:{namespace}" if has_path and store and Quirk.INSTANCE_IN_PATH in store.quirks else namespace


def connection(subject: Subject) -> Fault | None:
    """Takes a connection's URL apart at once. Step by step, its database would pass for an instance."""
    store, url, parts = subject.store, subject.url, _parts(subject)
    if not store or not url or not parts or "/" in url.path.strip("/"):
        return None
    if names_an_instance(subject) and len(parts) == 2:
        problem = "has no database, since the namespace's path is read as a named instance"
        return Fault(NAME_PARTS, "name", problem, "start the name with its database")
    if not (url.is_jdbc or url.query or "\\" in url.authority):
        return None
    values = query_values(url.query)
    address, port = split_host((url.authority or values.get("servername", "")).replace(",", ":", 1))
    host, _, instance = address.partition("\\")
    port = port or values.get("portnumber") or values.get("port")
    instance = instance or values.get("instancename") or values.get("instance", "")
    database = url.path.strip("/") or values.get("databasename") or values.get("database")
    name = f"{database}.{subject.name}" if database and len(parts) == 2 else subject.name
    namespace = f"{store.scheme}://{host}{f':{port}' if port else ''}{f'/{instance}' if instance else ''}"
    if instance and not names_an_instance(Subject.of(namespace, name, subject.loose)):
        return None
    if url.is_jdbc:
        broken, problem = JDBC_NAMESPACE, "is a JDBC URL, which no backend matches"
    elif url.query:
        broken, problem = QUERY_IN_NAMESPACE, HAS_OPTIONS
    else:
        broken, problem = NAMED_INSTANCE, "has a backslash before its instance, which no producer writes"
    return Fault(broken, "namespace", problem, namespace=namespace, name=name)


def _parts(subject: Subject) -> list[str] | None:
    """The parts of a name that can be seen to have a schema, with or without a database."""
    if not subject.has(Quirk.INSTANCE_IN_PATH):
        return None
    parts = split_parts(subject.name)
    return parts if len(parts) == 3 or (len(parts) == 2 and not has_hole(subject.name)) else None
