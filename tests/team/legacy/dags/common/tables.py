from openlineage.client.event_v2 import Dataset

WAREHOUSE = "postgres://db.example.com:5432"


def table(name):
    return Dataset(WAREHOUSE, f"shop.{name}")
