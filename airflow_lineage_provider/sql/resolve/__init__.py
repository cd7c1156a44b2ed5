"""The third step: which stored columns a query takes its own from."""
