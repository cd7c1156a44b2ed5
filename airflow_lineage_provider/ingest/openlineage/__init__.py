"""Takes any producer's OpenLineage events into the graph. They are recorded, and never sent on."""
