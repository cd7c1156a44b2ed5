"""Delivers changes as OpenLineage events, to a file, a URL or a configured transport."""
