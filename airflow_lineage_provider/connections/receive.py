"""Opens what a receiver needs, for the command and the operator alike."""

from collections.abc import Sequence

from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.delivery import Target
from airflow_lineage_provider.delivery.targets.atlan.changes import AtlanChanges
from airflow_lineage_provider.delivery.targets.openlineage.sink import OpenLineageTarget
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import LineageSource


def begin_receiving(
    catalog: Catalog, source: LineageSource, targets: Sequence[Target], connection: str | None
) -> tuple[LineageSource, AtlanChanges | None]:
    """The source with its Atlan connection, which it remembers, and what its delivery will change there.

    The caller holds `catalog.lock(source.name)`.
    """
    stored, atlan = catalog.sources().get(source.name, source), None
    if not all(isinstance(target, OpenLineageTarget) for target in targets):
        # It brings the HTTP stack, which a file of events does not need.
        from airflow_lineage_provider.delivery.targets.atlan.target import atlan_among

        atlan = atlan_among(targets)
    if connection and not atlan:
        raise LineageError("`connection` says where processes go in Atlan, so it needs `atlan_conn_id`.")
    source = replace(source, connection=connection or stored.connection)
    if not atlan:
        return source, None
    instance = atlan.begin(catalog, source)
    if stored.kind == source.kind and stored.connection and stored.connection != source.connection:
        instance.leave(stored.connection)
    return source, instance.changes
