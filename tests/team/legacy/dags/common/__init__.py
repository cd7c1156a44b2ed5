"""Shared by the DAGs."""
