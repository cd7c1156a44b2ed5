"""Runs the rules on a dataset, and repairs it until nothing changes."""
