"""Writes jobs and their edges, whether they are observed or owned."""
