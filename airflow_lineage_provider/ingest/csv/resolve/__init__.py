"""The second step of a load: from a record's cells to datasets, rows and processes."""
