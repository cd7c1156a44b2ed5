"""Sends the catalog's pending changes to their targets."""

from airflow_lineage_provider.delivery.deliver import Delivery, deliver
from airflow_lineage_provider.delivery.target import Receipt, Target

__all__ = ["Delivery", "Receipt", "Target", "deliver"]
