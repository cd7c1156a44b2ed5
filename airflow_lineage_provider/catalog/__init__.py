"""Stores connections, jobs, runs and findings, in SQLite or PostgreSQL."""

from airflow_lineage_provider.catalog.engines import MissingCatalogError
from airflow_lineage_provider.catalog.ledger import Ledger
from airflow_lineage_provider.catalog.store import Catalog

__all__ = ["Catalog", "Ledger", "MissingCatalogError"]
