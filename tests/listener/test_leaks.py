from openlineage.client.event_v2 import Job
from openlineage.client.facet_v2 import sql_job

from airflow_lineage_provider.redaction import redact_tree


def test_sql_loses_its_secrets_and_nothing_else():
    sql = "SELECT * FROM dblink('postgres://etl:hunter2@db/shop') a JOIN b ON a.api_key = b.api_key"
    job = redact_tree(Job("etl", "join", {"sql": sql_job.SQLJobFacet(sql)}))
    assert job.facets["sql"].query == sql.replace("etl:hunter2@", "")
