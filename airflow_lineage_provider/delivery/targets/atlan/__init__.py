"""Writes lineage into Atlan as its own assets and processes, and takes it out again."""
