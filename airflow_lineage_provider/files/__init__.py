"""Reads and writes the files that users give and get."""
