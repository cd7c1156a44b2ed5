"""The namespaces that a stored load keeps. A job's body also gains its operator, gaps and fingerprint.

The namespaces are filled in afterwards, by `OwnedRecords.record_kept_namespaces`.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("lineage_owner", sa.Column("kept_namespaces", sa.Text))
    op.execute("DELETE FROM lineage_memo")
