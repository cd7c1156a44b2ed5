"""Keeps a fault of this package away from the task and its events."""

import gc
import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from airflow_lineage_provider.compat import Stats

log = logging.getLogger(__name__)


@contextmanager
def contained(work: str) -> Iterator[None]:
    """Log an exception instead of raising it. On Airflow 3 a listener that raises costs the START event."""
    try:
        yield
    except Exception as error:  # noqa: BLE001
        log.warning(
            "airflow-lineage-provider failed to %s. The task and its events go on.\n%s", work, _trace(error)
        )
        with suppress(Exception):
            Stats.incr("lineage_provider.faults")


@contextmanager
def without_gc() -> Iterator[None]:
    """Imports make many objects and no garbage. In a fork, to walk the older ones also copies their pages."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _trace(error: Exception) -> str:
    """The frames and the type. The message is left out, because it may quote a credential."""
    frames = traceback.extract_tb(error.__traceback__)
    return "\n".join(
        [*(f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames), type(error).__name__]
    )
