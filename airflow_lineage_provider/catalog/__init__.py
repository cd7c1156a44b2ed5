"""Stores connections, jobs, runs and findings in SQLite or PostgreSQL. `Catalog` leads to each subject."""

from typing import TYPE_CHECKING

from airflow_lineage_provider.exports import lazy_exports

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog.db.database import BATCH, by_length, to_json
    from airflow_lineage_provider.catalog.db.engines import MissingCatalogError, is_catalog_file
    from airflow_lineage_provider.catalog.exchange.exporting import export_text
    from airflow_lineage_provider.catalog.exchange.file_format import read_catalog_file
    from airflow_lineage_provider.catalog.exchange.importing import import_file, open_for_reading, store
    from airflow_lineage_provider.catalog.facade import Catalog
    from airflow_lineage_provider.catalog.history.coverage import FROM_RUNS, TaskRow, task_row
    from airflow_lineage_provider.catalog.history.gone import Task
    from airflow_lineage_provider.catalog.history.reader import HistoryReader, Stored
    from airflow_lineage_provider.catalog.history.results import MAX_REJECTIONS
    from airflow_lineage_provider.catalog.inventory.assets import Inventory
    from airflow_lineage_provider.catalog.lineage.observed import Retention
    from airflow_lineage_provider.catalog.lineage.owned import OwnedRecords, job_hash
    from airflow_lineage_provider.catalog.lineage.unit_of_work import FindCrawled, UnitOfWork
    from airflow_lineage_provider.catalog.outbox.queues import (
        DEFAULT_TARGET,
        RUN_EVENTS,
        PendingChange,
        PendingPage,
        Queue,
        QueueOwner,
    )
    from airflow_lineage_provider.catalog.recorder import Recorder
else:
    __getattr__ = lazy_exports(
        __name__,
        "db.engines db.database lineage.observed recorder facade exchange.importing exchange.exporting "
        "history.coverage history.gone history.reader history.results lineage.owned outbox.queues",
    )
