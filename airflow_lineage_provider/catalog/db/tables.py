"""The tables as the newest migration leaves them. An `id` is a key from `model.keys`."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, MetaData, SmallInteger, Table, Text, text

REVISION = "0003"
VERSION_TABLE = "lineage_version"
NO_OWNER = 0
IS_TASK = text("origin = 'task'")


# In SQLite only an INTEGER primary key is the row's own address. Its INTEGER has 64 bits.
_Key = BigInteger().with_variant(Integer(), "sqlite")
# Range scans need byte order, which is SQLite's default but not PostgreSQL's.
_Ordered = Text().with_variant(Text(collation="C"), "postgresql")

metadata = MetaData()


def _table(name: str, *parts: Any, **options: Any) -> Table:
    return Table(name, metadata, *parts, **options)


connections = _table(
    "lineage_connection",
    Column("id", _Key, primary_key=True, autoincrement=False),
    Column("body", Text, nullable=False),
)

crawled_assets = _table(
    "lineage_crawled_asset",
    Column("connection_id", _Key, primary_key=True),
    Column("name", _Ordered, primary_key=True),
    # The name backwards and in lower case, so that a suffix is a range of the index.
    Column("backwards", _Ordered, nullable=False),
    Index("lineage_crawled_asset_suffix", "connection_id", "backwards"),
    sqlite_with_rowid=False,
)

# The columns of the crawled assets that have any, as a JSON list.
crawled_columns = _table(
    "lineage_crawled_column",
    Column("connection_id", _Key, primary_key=True),
    Column("asset", _Ordered, primary_key=True),
    Column("body", Text, nullable=False),
)

# The SQL that defines a connection's routines and materialized views, as a JSON list. `name` is the last part
# of their names, in lower case.
crawled_definitions = _table(
    "lineage_crawled_definition",
    Column("connection_id", _Key, primary_key=True),
    Column("name", _Ordered, primary_key=True),
    Column("body", Text, nullable=False),
)

sources = _table(
    "lineage_owner",
    Column("id", _Key, primary_key=True, autoincrement=False),
    Column("body", Text, nullable=False),
    # Epoch milliseconds of its last change. It only grows, so a job's events sort in order.
    Column("clock", BigInteger, nullable=False),
    # From each namespace that a load stored before it was known to need repair, to that repair, as JSON.
    Column("kept_namespaces", Text),
)

# Every job, owned or observed. The owner is a source, a view's connection, or `NO_OWNER`.
jobs = _table(
    "lineage_process",
    Column("id", _Key, primary_key=True, autoincrement=False),
    Column("owner_id", _Key, nullable=False),
    Column("status", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("origin", Text),
    Column("name", Text),
    # The DAG that wrote it, which decides who may see it in Airflow.
    Column("dag_id", Text),
    # Of an observed job: its newest run, when it was last recorded, and a hash of all that its rows follow
    # from.
    Column("last_run", Text),
    Column("recorded_at", BigInteger),
    Column("digest", BigInteger),
    # The map index of its newest good run. From 0 on, the body has no lineage: that is its runs' together.
    Column("newest_index", Integer),
    Index("lineage_process_owner", "owner_id"),
    Index("lineage_process_task", "dag_id", sqlite_where=IS_TASK, postgresql_where=IS_TASK),
)

# One row for each source that created or uses the dataset, and one for each observed job that uses it.
datasets = _table(
    "lineage_dataset",
    Column("id", _Key, primary_key=True),
    Column("owner_id", _Key, primary_key=True),
    Column("status", Text, nullable=False),
    Column("namespace", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("connection", Text),
    Column("details", Text),
    # Of a receiver's record: the DAG that brought all of its details.
    Column("dag_id", Text),
    sqlite_with_rowid=False,
)

# The edges of active jobs, by the dataset's name as it was sent. A job's body has them the other way round.
flows = _table(
    "lineage_flow",
    Column("dataset_id", _Key, primary_key=True),
    Column("process_id", _Key, primary_key=True),
    Column("is_output", Boolean, primary_key=True),
    sqlite_with_rowid=False,
)

column_edges = _table(
    "lineage_column_edge",
    Column("job_id", _Key, primary_key=True),
    Column("position", _Key, primary_key=True),
    Column("source_id", _Key, nullable=False),
    Column("source_column", Text, nullable=False),
    Column("target_id", _Key, nullable=False),
    Column("target_column", Text, nullable=False),
    Index("lineage_column_edge_source", "source_id"),
    Index("lineage_column_edge_target", "target_id"),
    sqlite_with_rowid=False,
)

# A job's word that two names are one dataset. It points from a spelling to the better name.
aliases = _table(
    "lineage_alias",
    Column("job_id", _Key, primary_key=True),
    Column("from_id", _Key, primary_key=True),
    Column("to_id", _Key, primary_key=True),
    Column("from_namespace", Text, nullable=False),
    Column("from_name", Text, nullable=False),
    Column("to_namespace", Text, nullable=False),
    Column("to_name", Text, nullable=False),
    # A rename joins its names only while the runs show that they are one table's.
    Column("is_rename", Boolean),
    Index("lineage_alias_from", "from_id"),
    Index("lineage_alias_to", "to_id"),
)

runs = _table(
    "lineage_run",
    Column("job_id", _Key, primary_key=True),
    Column("id", _Key, primary_key=True),
    Column("map_index", Integer, nullable=False),
    Column("body", Text, nullable=False),
    # What the run read and wrote, for as long as that is or may become the job's lineage.
    Column("lineage", Text),
    Index("lineage_run_index", "job_id", "map_index"),
)

# The edges, datasets and aliases that each index of a mapped task needs. `id` is the key of a row's address.
claims = _table(
    "lineage_claim",
    Column("job_id", _Key, primary_key=True),
    Column("map_index", Integer, primary_key=True),
    Column("id", _Key, primary_key=True),
    Column("rank", _Ordered, nullable=False),
    Column("body", Text, nullable=False),
    Index("lineage_claim_rank", "job_id", "id", "rank"),
)

findings = _table(
    "lineage_finding",
    Column("job_id", _Key, primary_key=True),
    Column("id", _Key, primary_key=True),
    Column("is_open", Boolean, nullable=False),
    Column("last_seen", BigInteger, nullable=False),
    Column("body", Text, nullable=False),
    Column("map_index", Integer),
    Index("lineage_finding_index", "job_id", "map_index"),
)

# A DAG's coverage on one day, counted in days from 1970.
coverage = _table(
    "lineage_coverage",
    Column("day", Integer, primary_key=True),
    Column("dag_id", Text, primary_key=True),
    Column("body", Text, nullable=False),
)

# Each task as the latest coverage report saw it. `reporter` is the key of the task that made the report.
task_coverage = _table(
    "lineage_task_coverage",
    Column("dag_id", Text, primary_key=True),
    Column("task_id", Text, primary_key=True),
    Column("reporter", BigInteger, nullable=False),
    Column("reported_at", BigInteger, nullable=False),
    Column("status", Text, nullable=False),
    Column("owners", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("operator", Text),
    # The job namespace of the Airflow that made the report. Format 0002 did not note it.
    Column("namespace", Text),
)

# The tasks that their DAG no longer has. `body` is a recorded one's job and history, for when it comes back.
gone = _table(
    "lineage_gone",
    Column("dag_id", Text, primary_key=True),
    Column("task_id", Text, primary_key=True),
    Column("namespace", Text, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("body", Text),
)

# One for each target that a source delivers to.
queues = _table(
    "lineage_queue",
    Column("id", _Key, primary_key=True, autoincrement=False),
    Column("owner_id", _Key, nullable=False),
    Column("target", Text, nullable=False),
    # Whether the target can take lineage out again, and so needs earlier edges and deprecated datasets.
    Column("removes", Boolean, nullable=False),
    # Whether the source's last run delivered elsewhere, or nowhere.
    Column("is_idle", Boolean),
)

# A row for each job or dataset whose last change the queue's target has not wholly accepted.
pending = _table(
    "lineage_pending",
    Column("queue_id", _Key, primary_key=True),
    Column("is_dataset", Boolean, primary_key=True),
    Column("record_id", _Key, primary_key=True),
    Column("changed_at", BigInteger, nullable=False),
    # 2 for START and COMPLETE, 1 for COMPLETE alone.
    Column("events", SmallInteger, nullable=False),
    # The job with every edge that the target may still have.
    Column("previous", Text),
    sqlite_with_rowid=False,
)

load_cache = _table(
    "lineage_memo",
    Column("owner_id", _Key, primary_key=True, autoincrement=False),
    Column("digest", Text, nullable=False),
    Column("body", Text, nullable=False),
)

activity = _table(
    "lineage_activity",
    Column("id", _Key, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("dag_id", Text, nullable=False),
    Column("task_id", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("run_key", BigInteger),
    Column("map_index", Integer),
    Column("state", Text),
    Column("try_number", Integer),
    # It answers which results are the latest without a look at their bodies, which are large.
    Index(
        "lineage_activity_task", "dag_id", "task_id", "map_index", "kind", "run_key", "state", "try_number"
    ),
)

rejections = _table(
    "lineage_rejection",
    Column("id", _Key, primary_key=True),
    Column("fingerprint", _Key, nullable=False),
    Column("dag_id", Text),
    Column("body", Text, nullable=False),
    Index("lineage_rejection_fingerprint", "fingerprint", unique=True),
)


def of_dags(columns: Any, dag_ids: Collection[str] | None) -> list[Any]:
    """The conditions that keep a table's rows of these DAGs. With None, all rows count."""
    return [] if dag_ids is None else [columns.dag_id.in_(list(dag_ids))]
