"""What a crawler yields."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.naming import parse_glue_arn, store_for, table_namer
from airflow_lineage_provider.redaction import redact


@dataclass(frozen=True)
class Crawl:
    """One listing of a source. It is read once, so its assets may be a generator."""

    connections: tuple[Connection, ...]
    assets: Iterable[tuple[str, str]]
    """The connection's name, and the asset's as that connection lists it. Repeats do no harm."""

    @classmethod
    def of(cls, connection: Connection, assets: Iterable[str]) -> Self:
        return cls((connection,), ((connection.name, asset) for asset in assets))


def connection_at(name: str, kind: str, namespace: str | None) -> Connection:
    """A connection with the type and properties that its namespace implies. `kind` is the source's word."""
    store = store_for(namespace or kind)
    if kind != "iceberg":
        kind = store.key if store else "custom"
    if namespace and (arn := parse_glue_arn(namespace)):
        return Connection(name, kind, namespace, {"aws.region": arn.region})
    if kind == "iceberg" and namespace and namespace.startswith(("http://", "https://")):
        return Connection(name, kind, namespace, {"iceberg.httpuri": namespace})
    if kind == "redshift" and namespace:  # its URL has an account's id in the host, which a namespace lacks
        return Connection(name, kind, namespace, unknown_properties=("redshift.url",))
    return Connection(name, kind, namespace)


def stored_namer(namespace: str | None) -> Callable[[str, str, str], str]:
    """Like `table_namer`, for names as a database stores them. Their case is right, even in Snowflake."""
    namer = table_namer(namespace or "")
    return table_namer("") if namer("a", "b", "c").isupper() else namer


@contextmanager
def explained(what_failed: str) -> Iterator[None]:
    """Turns whatever a vendor's client raises into one line. Later lines may quote its input, secrets too."""
    try:
        yield
    except LineageError:
        raise
    except Exception as error:  # noqa: BLE001
        text = str(getattr(error, "reason", None) or error)  # where ADOC's SDK keeps a network fault
        reason = redact(text.strip().partition("\n")[0])[:500]
        raise LineageError(f"{what_failed}. {type(error).__name__}: {reason}") from None
