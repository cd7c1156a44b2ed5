"""Sends the catalog's pending changes to their targets."""

from airflow_lineage_provider.delivery.deliver import deliver
from airflow_lineage_provider.delivery.target import (
    Contents,
    Delivery,
    Receipt,
    Stored,
    Survey,
    Target,
    TargetError,
)
