"""Reads the one graph."""
