"""The catalog as a file: import and export."""
