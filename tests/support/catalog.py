import json

from airflow_lineage_provider.catalog import export_text


def export(catalog):
    return json.loads("".join(export_text(catalog)))


def rejections(catalog):
    return list(catalog.history.reader().rejections(0, 100_000)[0].values())
