"""The second step: what each statement does to the tables of a session."""
