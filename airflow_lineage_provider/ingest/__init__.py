"""The ways in: mapping files, process events and OpenLineage events."""
