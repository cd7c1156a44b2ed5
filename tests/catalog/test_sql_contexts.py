import pytest

from airflow_lineage_provider.catalog.exchange.importing import open_for_reading
from airflow_lineage_provider.catalog.queries.sql_contexts import SqlContexts
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import ColumnEdge, DatasetId

CATALOG = """
connections:
  - name: warehouse
    type: postgres
    namespace: postgres://db:5432
    default_database: shop
    default_schema: public
    airflow_conn_ids: [pg]
    assets: [shop.public.orders, shop.public.daily]
    columns:
      shop.public.orders: [id, {name: total, type: numeric}]
      shop.public.daily: [order_no, amount]
"""


@pytest.fixture
def warehouses(tmp_path):
    (tmp_path / "catalog.yaml").write_text(CATALOG)
    with open_for_reading(str(tmp_path / "catalog.yaml")) as catalog:
        yield SqlContexts(catalog.inventory)


def test_a_connection_gives_the_namespace_the_defaults_and_the_columns(warehouses):
    warehouse = warehouses.for_conn_id("pg")
    job = warehouse.job("load", warehouse.read("INSERT INTO daily SELECT * FROM Orders"))
    orders, daily = (DatasetId("postgres://db:5432", f"shop.public.{name}") for name in ("orders", "daily"))
    assert (job.inputs, job.outputs) == ((orders,), (daily,))
    assert job.columns == (
        ColumnEdge(orders, "id", daily, "order_no", "DIRECT", "IDENTITY"),
        ColumnEdge(orders, "total", daily, "amount", "DIRECT", "IDENTITY"),
    )


def test_an_unknown_connection_is_refused_with_the_known_ones(warehouses):
    assert warehouses.for_conn_id("other") is None
    with pytest.raises(LineageError, match="It has: warehouse"):
        warehouses.named("other")
