from types import SimpleNamespace
from uuid import uuid4

import pytest
from openlineage.client.event_v2 import Dataset, Job, Run
from openlineage.client.facet_v2 import sql_job
from openlineage.client.generated.documentation_dataset import DocumentationDatasetFacet
from openlineage.client.generated.schema_dataset import SchemaDatasetFacet
from openlineage.client.generated.schema_dataset import SchemaDatasetFacetFields as Field

from airflow_lineage_provider.listener.leaks import LeakSearch
from airflow_lineage_provider.redaction import redact_tree


def test_sql_loses_its_secrets_and_nothing_else():
    sql = "SELECT * FROM dblink('postgres://etl:hunter2@db/shop') a JOIN b ON a.api_key = b.api_key"
    job = redact_tree(Job("etl", "join", {"sql": sql_job.SQLJobFacet(sql)}))
    assert job.facets["sql"].query == sql.replace("etl:hunter2@", "")


SECRET = "curl -u bob:hunter2 https://example.com"


@pytest.mark.parametrize(
    "facet",
    [
        DocumentationDatasetFacet(SECRET),
        SchemaDatasetFacet([Field("id", description=SECRET)]),
        SchemaDatasetFacet([Field("id", fields=[Field(SECRET)])]),
        SchemaDatasetFacet([{"name": SECRET}]),
    ],
)
def test_a_facet_that_the_body_adds_to_a_declared_dataset_is_searched_too(facet):
    outlet = Dataset("s3://lake", "raw", facets={"schema": SchemaDatasetFacet([Field("password", "text")])})
    event = SimpleNamespace(run=Run(str(uuid4())), job=Job("etl", "load"), inputs=[], outputs=[outlet])
    search = LeakSearch()
    search.look_ahead([outlet])
    assert not search.finds(event)
    outlet.facets["added"] = facet
    assert search.finds(event)
