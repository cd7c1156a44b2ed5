"""One module for each command. Its `run` does the work, and its public function also renders the result."""
