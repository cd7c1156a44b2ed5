"""One module for each source of a task's lineage. Each has a function that adds to a `TaskReading`."""
