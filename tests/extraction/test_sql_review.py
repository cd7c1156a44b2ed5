from types import SimpleNamespace

import pytest
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.budget import Budget
from airflow_lineage_provider.extraction.context import Reported
from airflow_lineage_provider.extraction.sql_reading import SqlReading
from airflow_lineage_provider.extraction.sql_review import SqlReview
from airflow_lineage_provider.sql.context import SqlContext
from airflow_lineage_provider.validation import Policy

DB = "postgres://db:5432"


@pytest.mark.parametrize("repairs", [False, True])
def test_columns_are_recorded_from_a_table_that_airflow_left_out(repairs):
    context = SqlContext(DB, "postgres", "shop", "raw")
    lineage = context.read("INSERT INTO totals (n) WITH paid AS (SELECT id FROM orders) SELECT id FROM paid")
    event = Reported([], [Dataset(DB, "shop.raw.totals")], None, None, Budget(), has_run=True)
    options = SimpleNamespace(policy=Policy(), repairs=repairs)
    review = SqlReview(SqlReading(context, lineage, {}), event, options).run((), is_whole_job=True)
    ((edge,),) = review.edges.values()
    assert (edge.source.name, edge.source_column, edge.target_column) == ("shop.raw.orders", "id", "n")
    assert [each.name for each in review.inputs] == ["shop.raw.orders"] * repairs
