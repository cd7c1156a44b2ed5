"""Alembic migrations. Importing Alembic is slow, so this package loads only when a catalog is behind."""

import logging
import threading
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy.engine import Connection

from airflow_lineage_provider.errors import LineageError

_log = logging.getLogger("alembic.runtime")
# Alembic keeps the running migration's context in a global.
_one_at_a_time = threading.Lock()


def upgrade(connection: Connection, current: str | None) -> None:
    """Bring the catalog up to date, inside the connection's open transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if current and current not in known:
        raise LineageError(f"The catalog has format {current}, from a newer release. Upgrade this package.")
    with _one_at_a_time:
        level = _log.level
        _log.setLevel(logging.WARNING)
        try:
            command.upgrade(config, "head")
        finally:
            _log.setLevel(level)
