"""What is likely to be wrong with a sync that succeeded."""

from collections.abc import Iterator

from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.engine.identity import validate_name

FOUND_NOTHING = (
    "The crawl found nothing. Check what the credentials may read, that a prefix has no wildcard, and that "
    "a pattern fits an asset's whole name, such as 'shop.public.*' for shop.public.orders."
)


def connection_warnings(connection: Connection, assets: int) -> Iterator[str]:
    if connection.namespace:
        yield from _namespace_warnings(connection.namespace)
    if connection.type == "s3" or (connection.type == "redshift" and connection.namespace):
        return  # a bucket, or the namespace, is all that a check needs
    if unknown := connection.unknown_properties:
        yield f"The source did not reveal {', '.join(unknown)}. A check reports that as unknown."
    elif assets and not (connection.namespace or connection.properties):
        yield (
            "It has no namespace, so no dataset links to its assets, and its views give no lineage. "
            "Pass the namespace that its datasets have in your events, as with --namespace."
        )


def _namespace_warnings(namespace: str) -> Iterator[str]:
    """A check passes a dataset whose namespace no connection has, so a misspelt one would go unseen."""
    for finding in validate_name(redact(namespace), "any", Policy()).of_namespace[:1]:
        yield f"Its {finding.message}. Only datasets with just that namespace link to it: {finding.fix}."
