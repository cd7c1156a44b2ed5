"""The link from a task to its result on the Lineage page."""

from typing import Any
from urllib.parse import urlencode, urlsplit

from airflow_lineage_provider.compat import BaseOperatorLink, conf
from airflow_lineage_provider.web import ROUTE


class LineagePageLink(BaseOperatorLink):
    name = "Lineage"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        prefix = urlsplit(conf.get("api", "base_url", fallback="") or "").path.rstrip("/")
        run = {"dag": ti_key.dag_id, "task": ti_key.task_id, "run": ti_key.run_id}
        if ti_key.map_index is not None and ti_key.map_index >= 0:
            run["map_index"] = ti_key.map_index
        if try_number := getattr(ti_key, "try_number", None):
            run["try_number"] = try_number
        return f"{prefix}/{ROUTE}/open?{urlencode(run)}"
