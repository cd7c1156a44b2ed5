"""The first step: from a script's text to a tree for each statement."""
