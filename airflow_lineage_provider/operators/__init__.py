"""The operators. Each is imported on first use, so that a DAG pays only for those it has."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from airflow_lineage_provider.operators.check import CorrelationCheckOperator as CorrelationCheckOperator
    from airflow_lineage_provider.operators.coverage import LineageCoverageOperator as LineageCoverageOperator
    from airflow_lineage_provider.operators.load import LineageCsvLoaderOperator as LineageCsvLoaderOperator
    from airflow_lineage_provider.operators.receive import (
        LineageEventReceiverOperator as LineageEventReceiverOperator,
    )
    from airflow_lineage_provider.operators.spark import (
        LineageSparkSubmitOperator as LineageSparkSubmitOperator,
    )
    from airflow_lineage_provider.operators.sync import CatalogSyncOperator as CatalogSyncOperator

_MODULES = {
    "LineageCoverageOperator": "coverage",
    "CatalogSyncOperator": "sync",
    "CorrelationCheckOperator": "check",
    "LineageCsvLoaderOperator": "load",
    "LineageEventReceiverOperator": "receive",
    "LineageSparkSubmitOperator": "spark",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(_MODULES)
