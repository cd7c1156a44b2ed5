"""The oldest format that can be upgraded. Nothing creates it: a new catalog is made from `tables`."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    pass
