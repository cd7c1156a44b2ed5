"""Stores connections, jobs, runs and findings, in SQLite or PostgreSQL."""

from airflow_lineage_provider.catalog.db.engines import MissingCatalogError
from airflow_lineage_provider.catalog.facade import Catalog
from airflow_lineage_provider.catalog.lineage.unit_of_work import UnitOfWork

__all__ = ["Catalog", "MissingCatalogError", "UnitOfWork"]
