"""The one reader of OpenLineage events, and the facet that carries findings."""
