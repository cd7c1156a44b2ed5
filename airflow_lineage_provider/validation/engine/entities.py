"""Reads Airflow's lineage entities, `Table` and `File`, without importing Airflow.

Airflow 2 has them in `airflow.lineage.entities`, and the common.compat provider has a second set.
"""

from functools import cache
from typing import TYPE_CHECKING, Any

from airflow_lineage_provider.producer import PRODUCER

if TYPE_CHECKING:
    from openlineage.client.event_v2 import Dataset
    from openlineage.client.facet_v2 import DatasetFacet

_NAMING_FIELDS = {"Table": ("cluster", "database", "name"), "File": ("url",)}


@cache
def dataset_class() -> "type[Dataset]":
    """The client takes a quarter of a second to import, and a load or a receive validates only names."""
    from openlineage.client.event_v2 import Dataset

    return Dataset


def entity_fields(obj: object) -> tuple[str, ...]:
    """The fields that name a `Table` or a `File`, or a subclass of one. Empty for any other object."""
    for kind in type(obj).__mro__:
        if kind.__module__.startswith("airflow.") and kind.__module__.endswith(".lineage.entities"):
            return _NAMING_FIELDS.get(kind.__name__, ())
    return ()


def table_dataset(table: Any) -> "Dataset":
    return dataset_class()(str(table.cluster), f"{table.database}.{table.name}", facets=_facets(table))


def _facets(table: Any) -> "dict[str, DatasetFacet]":
    from openlineage.client.facet_v2 import documentation_dataset, ownership_dataset, schema_dataset

    facets: dict[str, DatasetFacet] = {}
    if table.columns:
        fields = [
            schema_dataset.SchemaDatasetFacetFields(column.name, column.data_type, column.description)
            for column in table.columns
        ]
        facets["schema"] = schema_dataset.SchemaDatasetFacet(fields, producer=PRODUCER)
    if table.owners:
        owners = [ownership_dataset.Owner(_owner_name(user)) for user in table.owners]
        facets["ownership"] = ownership_dataset.OwnershipDatasetFacet(owners, producer=PRODUCER)
    if table.description:
        facets["documentation"] = documentation_dataset.DocumentationDatasetFacet(
            table.description, producer=PRODUCER
        )
    return facets


def _owner_name(user: Any) -> str:
    """The spelling of Airflow's own converter, so that a backend sees one owner."""
    return "user:" + " ".join(filter(None, (user.first_name, user.last_name, f"<{user.email}>")))
