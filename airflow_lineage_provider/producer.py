"""How this package names itself."""

DISTRIBUTION = "airflow-lineage-provider"
VERSION = "0.2.0"

# Airflow serializes a declared dataset's facets into the DAG. A version here would make a new DAG version
# on every upgrade, and the client's default would make one whenever the import order changes.
PRODUCER = f"urn:openlineage:producer:{DISTRIBUTION}"

FINDINGS_FACET = "lineageProvider_findings"
"""The key of the run facet in which the listener reports its findings."""
