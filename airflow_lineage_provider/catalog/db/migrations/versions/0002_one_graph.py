"""Runs, findings, aliases, column edges, crawled columns, and a queue for each target.

The rows that follow from a job's body are filled in afterwards, by `JobWriter.index_all`.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    ordered = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

    for name in ("origin", "name", "dag_id", "last_run"):
        op.add_column("lineage_process", sa.Column(name, sa.Text))
    for name in ("recorded_at", "digest"):
        op.add_column("lineage_process", sa.Column(name, sa.BigInteger))
    op.create_table(
        "lineage_crawled_column",
        sa.Column("connection_id", key, primary_key=True),
        sa.Column("asset", ordered, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "lineage_column_edge",
        sa.Column("job_id", key, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("source_id", key, nullable=False),
        sa.Column("source_column", sa.Text, nullable=False),
        sa.Column("target_id", key, nullable=False),
        sa.Column("target_column", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("lineage_column_edge_source", "lineage_column_edge", ["source_id"])
    op.create_index("lineage_column_edge_target", "lineage_column_edge", ["target_id"])
    op.create_table(
        "lineage_alias",
        sa.Column("job_id", key, primary_key=True),
        sa.Column("from_id", key, primary_key=True),
        sa.Column("to_id", key, primary_key=True),
        sa.Column("from_namespace", sa.Text, nullable=False),
        sa.Column("from_name", sa.Text, nullable=False),
        sa.Column("to_namespace", sa.Text, nullable=False),
        sa.Column("to_name", sa.Text, nullable=False),
    )
    op.create_index("lineage_alias_from", "lineage_alias", ["from_id"])
    op.create_index("lineage_alias_to", "lineage_alias", ["to_id"])
    op.create_table(
        "lineage_run",
        sa.Column("job_id", key, primary_key=True),
        sa.Column("id", key, primary_key=True),
        sa.Column("map_index", sa.Integer, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("lineage", sa.Text),
    )
    op.create_table(
        "lineage_finding",
        sa.Column("job_id", key, primary_key=True),
        sa.Column("id", key, primary_key=True),
        sa.Column("is_open", sa.Boolean, nullable=False),
        sa.Column("last_seen", sa.BigInteger, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "lineage_coverage",
        sa.Column("day", sa.Integer, primary_key=True),
        sa.Column("dag_id", sa.Text, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "lineage_task_coverage",
        sa.Column("dag_id", sa.Text, primary_key=True),
        sa.Column("task_id", sa.Text, primary_key=True),
        sa.Column("reporter", sa.BigInteger, nullable=False),
        sa.Column("reported_at", sa.BigInteger, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("owners", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    for name, kind in (("run_key", sa.BigInteger), ("map_index", sa.Integer), ("state", sa.Text)):
        op.add_column("lineage_activity", sa.Column(name, kind))
    op.create_index(
        "lineage_activity_task",
        "lineage_activity",
        ["dag_id", "task_id", "map_index", "kind", "run_key", "state"],
    )
    op.create_table(
        "lineage_queue",
        sa.Column("id", key, primary_key=True, autoincrement=False),
        sa.Column("owner_id", key, nullable=False),
        sa.Column("target", sa.Text, nullable=False),
        sa.Column("removes", sa.Boolean, nullable=False),
    )
    op.create_table(
        "lineage_pending",
        sa.Column("queue_id", key, primary_key=True),
        sa.Column("is_dataset", sa.Boolean, primary_key=True),
        sa.Column("record_id", key, primary_key=True),
        sa.Column("changed_at", sa.BigInteger, nullable=False),
        sa.Column("events", sa.SmallInteger, nullable=False),
        sa.Column("previous", sa.Text),
        sqlite_with_rowid=False,
    )

    # Format 0001 did not note where its events went. The first OpenLineage target to be used takes this
    # queue.
    op.execute("INSERT INTO lineage_queue SELECT id, id, '', false FROM lineage_owner")
    op.execute(
        "INSERT INTO lineage_pending "
        "SELECT owner_id, false, process_id, changed_at, events, NULL FROM lineage_outbox"
    )
    op.drop_table("lineage_outbox")
    op.execute("DELETE FROM lineage_memo")
