"""The systems that lineage is delivered to, one package each."""
