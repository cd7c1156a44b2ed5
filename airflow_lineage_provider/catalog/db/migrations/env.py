from alembic import context

from airflow_lineage_provider.catalog.db.tables import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
