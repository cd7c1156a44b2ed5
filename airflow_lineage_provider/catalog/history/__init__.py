"""What is remembered of the past: operators' results, coverage and findings."""
