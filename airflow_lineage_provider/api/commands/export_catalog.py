"""Write everything in the catalog."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from airflow_lineage_provider.api.answer import File
from airflow_lineage_provider.catalog import Catalog, export_text
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.atomic import replacing


def export_catalog(
    output: File | Callable[[Iterator[str]], object],
    *,
    catalog: str | None = None,
    catalog_conn_id: str | None = None,
) -> None:
    """Write everything in the catalog as JSON. An export may be large, so it is streamed and not returned.

    :param output: The file to replace once the export is whole, or a function such as a file's `writelines`.
    """
    with (
        Catalog(catalog_location(catalog, catalog_conn_id), upgrade=False) as opened,
        closing(export_text(opened)) as pieces,
    ):
        if callable(output):
            output(pieces)
        elif Path(output).expanduser().resolve() == Path(opened.label).expanduser().resolve():
            raise LineageError(f"{output} is the catalog itself. Write the export to another file.")
        else:
            with replacing(os.fspath(output)) as file:
                file.writelines(map(str.encode, pieces))
