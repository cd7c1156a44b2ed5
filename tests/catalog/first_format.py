"""The tables of format 0001, from which the migrations start."""

import sqlalchemy as sa


def create(op):
    key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    ordered = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

    op.create_table(
        "lineage_connection",
        sa.Column("id", key, primary_key=True, autoincrement=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "lineage_crawled_asset",
        sa.Column("connection_id", key, primary_key=True),
        sa.Column("name", ordered, primary_key=True),
        sa.Column("backwards", ordered, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("lineage_crawled_asset_suffix", "lineage_crawled_asset", ["connection_id", "backwards"])
    op.create_table(
        "lineage_owner",
        sa.Column("id", key, primary_key=True, autoincrement=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("clock", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "lineage_process",
        sa.Column("id", key, primary_key=True, autoincrement=False),
        sa.Column("owner_id", key, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_index("lineage_process_owner", "lineage_process", ["owner_id"])
    op.create_table(
        "lineage_dataset",
        sa.Column("id", key, primary_key=True),
        sa.Column("owner_id", key, primary_key=True),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("namespace", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("connection", sa.Text),
        sa.Column("details", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "lineage_flow",
        sa.Column("dataset_id", key, primary_key=True),
        sa.Column("process_id", key, primary_key=True),
        sa.Column("is_output", sa.Boolean, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "lineage_outbox",
        sa.Column("owner_id", key, primary_key=True),
        sa.Column("process_id", key, primary_key=True),
        sa.Column("changed_at", sa.BigInteger, nullable=False),
        sa.Column("events", sa.SmallInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "lineage_memo",
        sa.Column("owner_id", key, primary_key=True, autoincrement=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "lineage_activity",
        sa.Column("id", key, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("dag_id", sa.Text, nullable=False),
        sa.Column("task_id", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "lineage_rejection",
        sa.Column("id", key, primary_key=True),
        sa.Column("fingerprint", key, nullable=False),
        sa.Column("dag_id", sa.Text),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_index("lineage_rejection_fingerprint", "lineage_rejection", ["fingerprint"], unique=True)
