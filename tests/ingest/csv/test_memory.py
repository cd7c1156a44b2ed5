"""A load's memory does not grow with the SQL in its file. `benchmarks.load sql` measures the full size."""

import tracemalloc

from airflow_lineage_provider.catalog.db import database
from airflow_lineage_provider.catalog.lineage import unit_of_work
from tests.support.mappings import chain, counts

# One long line, since tracing an allocation for each of many lines is slow.
ROWS, SQL = 250, "select " + "total + " * 12_000


def test_long_sql_is_loaded_sent_and_edited_a_few_rows_at_a_time(load, monkeypatch):
    # Each limit shrinks as the SQL does from 3.4 MB.
    for module, limit in ((database, "PAGE_CHARACTERS"), (unit_of_work, "_MAX_NOTED_CHARACTERS")):
        monkeypatch.setattr(module, limit, getattr(module, limit) * len(SQL) // 3_400_000)
    load(chain(1))  # Imports are not what is measured.
    for ending, expected in (("-- 1", (ROWS - 1, 1, 0, 0)), ("-- 2", (0, ROWS, 0, 0))):
        load.write(chain(ROWS, EXPRESSION=SQL + ending))
        tracemalloc.start()
        try:
            result = load.cli(*load.arguments(events="/dev/null")).json
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert (counts(result), result["events"]["pending"]) == (expected, 0)
        assert peak < ROWS * len(SQL) * 500 / 850
