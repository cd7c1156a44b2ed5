"""Reads shell text, and needs no task: `commands` finds the commands, and `programs` says what they do."""
