from airflow.models import BaseOperator


class LakeToTableOperator(BaseOperator):
    """Has the warehouse copy files from the lake into a table."""

    template_fields = ("source_uri",)

    def __init__(self, *, source_uri, target_table, conn_id, **kwargs):
        super().__init__(**kwargs)
        self.source_uri = source_uri
        self.target_table = target_table
        self.conn_id = conn_id

    def execute(self, context):
        from airflow.providers.postgres.hooks.postgres import PostgresHook

        PostgresHook(self.conn_id).run(
            "CALL lake.import(%s, %s)", parameters=(self.source_uri, self.target_table)
        )
