"""The first step of a load: from a file to its header and its records."""
