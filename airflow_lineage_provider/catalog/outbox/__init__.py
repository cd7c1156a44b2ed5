"""The changes that a delivery target has not accepted yet."""
