"""The part of a catalog that a running task writes. The whole takes twice as long to import."""

from typing import TYPE_CHECKING

from airflow_lineage_provider.catalog.db.database import Database
from airflow_lineage_provider.catalog.history.gone import GoneTasks
from airflow_lineage_provider.catalog.lineage.job_writer import JobWriter
from airflow_lineage_provider.catalog.lineage.observed import ObservedJobs

if TYPE_CHECKING:
    from airflow_lineage_provider.validation import Policy


class Recorder:
    """It creates the catalog, or upgrades it, as a `Catalog` would."""

    def __init__(self, location: str, policy: "Policy", wait: float) -> None:
        database = Database(location, True, wait)
        self.close = database.close
        try:
            if not database.is_current():
                from airflow_lineage_provider.catalog.facade import Catalog

                Catalog(location, create=True, policy=policy, wait=wait).database.close()
        except BaseException:
            self.close()
            raise
        self.observed = ObservedJobs(database, JobWriter(database, policy))
        self.gone = GoneTasks(database, self.observed)
