"""Makes OpenLineage events from Airflow link in a backend.

The exports are lazy, because Airflow imports this package in every process that lists its providers.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from airflow_lineage_provider.producer import VERSION

if TYPE_CHECKING:
    from airflow_lineage_provider import datasets
    from airflow_lineage_provider.model import Finding
    from airflow_lineage_provider.validation import Policy, repair, validate

__version__ = VERSION
__all__ = ["Finding", "Policy", "datasets", "repair", "validate"]


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module(f"{__name__}.datasets")
    if name == "Finding":
        return import_module(f"{__name__}.model").Finding
    if name in __all__:
        return getattr(import_module(f"{__name__}.validation"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
