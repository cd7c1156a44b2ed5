"""Notes that let a load skip work whose outcome it knows.

A load or a sync that changes anything drops all.
"""

from sqlalchemy import delete, select

from airflow_lineage_provider.catalog.db import tables
from airflow_lineage_provider.catalog.db.database import Database
from airflow_lineage_provider.model import keys

_cached = tables.load_cache.c


class LoadCache:
    def __init__(self, database: Database) -> None:
        self._database = database

    def recall(self, source: str, digest: str) -> str | None:
        """The source's note, if it was made for inputs with this digest."""
        query = select(_cached.body).where(_cached.owner_id == keys.key(source), _cached.digest == digest)
        return next(iter(self._database.values(query)), None)

    def remember(self, source: str, digest: str, note: str) -> None:
        """Call it in the transaction that made the note true."""
        self._database.delete(tables.load_cache, [(keys.key(source),)])
        self._database.insert(tables.load_cache, [(keys.key(source), digest, note)])

    def forget(self) -> None:
        self._database.execute(delete(tables.load_cache))
