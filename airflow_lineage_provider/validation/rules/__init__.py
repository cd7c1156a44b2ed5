"""Each rule, declared beside the check that finds it."""
