"""A stored load's namespaces, the DAG of a dataset's details, crawled routines, and each map index's rows.

The namespaces are filled in afterwards, by `OwnedRecords.record_kept_namespaces`.
"""

import json

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
ordered = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("lineage_owner", sa.Column("kept_namespaces", sa.Text))
    op.add_column("lineage_dataset", sa.Column("dag_id", sa.Text))
    op.add_column("lineage_alias", sa.Column("is_rename", sa.Boolean))
    op.execute("DELETE FROM lineage_memo")
    op.create_table(
        "lineage_crawled_definition",
        sa.Column("connection_id", key, primary_key=True),
        sa.Column("name", ordered, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
    )
    _separate_indexes()
    _follow_airflow()


def _follow_airflow() -> None:
    """The results' tries are filled in afterwards, by `History.index_all`."""
    for name in ("operator", "namespace"):
        op.add_column("lineage_task_coverage", sa.Column(name, sa.Text))
    op.add_column("lineage_queue", sa.Column("is_idle", sa.Boolean))
    op.add_column("lineage_activity", sa.Column("try_number", sa.Integer))
    op.drop_index("lineage_activity_task", "lineage_activity")
    columns = ["dag_id", "task_id", "map_index", "kind", "run_key", "state", "try_number"]
    op.create_index("lineage_activity_task", "lineage_activity", columns)
    task = sa.text("origin = 'task'")
    op.create_index(
        "lineage_process_task", "lineage_process", ["dag_id"], sqlite_where=task, postgresql_where=task
    )
    op.create_table(
        "lineage_gone",
        sa.Column("dag_id", sa.Text, primary_key=True),
        sa.Column("task_id", sa.Text, primary_key=True),
        sa.Column("namespace", sa.Text, primary_key=True),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("body", sa.Text),
    )


def _separate_indexes() -> None:
    database = op.get_bind()
    op.add_column("lineage_process", sa.Column("newest_index", sa.Integer))
    op.add_column("lineage_finding", sa.Column("map_index", sa.Integer))
    if database.dialect.name == "postgresql":
        op.alter_column("lineage_column_edge", "position", type_=sa.BigInteger)
    op.create_table(
        "lineage_claim",
        sa.Column("job_id", key, primary_key=True),
        sa.Column("map_index", sa.Integer, primary_key=True),
        sa.Column("id", key, primary_key=True),
        sa.Column("rank", ordered, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_index("lineage_claim_rank", "lineage_claim", ["job_id", "id", "rank"])
    for table in ("lineage_run", "lineage_finding"):
        op.create_index(f"{table}_index", table, ["job_id", "map_index"])
    fill = sa.text("UPDATE lineage_finding SET map_index = :index WHERE job_id = :job AND id = :id")
    for job, finding, body in database.execute(sa.text("SELECT job_id, id, body FROM lineage_finding")).all():
        database.execute(fill, {"index": json.loads(body).get("map_index", -1), "job": job, "id": finding})
