from openlineage.client.event_v2 import Dataset, OutputDataset
from openlineage.client.facet_v2 import (
    documentation_dataset,
    output_statistics_output_dataset,
    symlinks_dataset,
)

from airflow_lineage_provider.extraction.merge import merge


def facets(description, *tables):
    links = [symlinks_dataset.Identifier("hive://metastore:9083", table, "TABLE") for table in tables]
    return {
        "documentation": documentation_dataset.DocumentationDatasetFacet(description),
        "symlinks": symlinks_dataset.SymlinksDatasetFacet(links),
    }


def test_the_first_facet_of_a_kind_wins_but_symlinks_and_output_facets_are_all_kept():
    statistics = {"outputStatistics": output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet(3)}
    declared = Dataset("s3://lake", "raw", facets=facets("declared", "db.a"))
    found = OutputDataset("s3://lake", "raw", facets=facets("found", "db.b", "db.a"), outputFacets=statistics)
    other = Dataset("s3://lake", "other")

    assert merge([declared, other, found]) == [
        OutputDataset("s3://lake", "raw", facets=facets("declared", "db.a", "db.b"), outputFacets=statistics),
        other,
    ]
    assert declared.facets == facets("declared", "db.a")
