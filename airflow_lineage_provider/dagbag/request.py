"""What the child processes are told, and what they answer."""

from dataclasses import dataclass, field
from typing import Any

from airflow_lineage_provider.dagbag.project import Project
from airflow_lineage_provider.dbt.project import DbtProject
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.naming import Store
from airflow_lineage_provider.validation import Policy


@dataclass(frozen=True)
class Request:
    """It may hold secrets, so it goes through a pipe and is never printed."""

    project: Project
    shown: str
    """The DAG folder as the user gave it. Files are named by way of it."""
    policy: Policy
    catalog: str | None = field(repr=False)
    variables: dict[str, str] = field(repr=False)
    connections: dict[str, str] = field(repr=False)
    environment: dict[str, str] = field(repr=False)
    python_path: list[str]
    working_folder: str
    stores: tuple[Store, ...]
    import_timeout: int
    dbt: tuple[DbtProject, ...] = ()
    with_models: bool = False
    with_fingerprints: bool = True
    defined: dict[DatasetId, tuple[str, ...]] = field(default_factory=dict)
    """The columns of the tables that the folder's tasks are known to create."""
    only: frozenset[str] | None = None
    """The paths of the files to read, if not all."""


@dataclass(frozen=True)
class FileAnswer:
    file: dict[str, Any]
    """A `DagFile` as plain values, so that no class of a team's own is needed to read it."""
    stores: tuple[Store, ...] = ()
    libraries: tuple[str, ...] = ()
    """The installed modules that it imported."""
    helpers: tuple[str, ...] = ()
    """The full paths of the team's other files that it imported."""
    may_retry: bool = False
    """Whether it may do better if nothing that is missing is left to the file's own fallback."""
    bad_connections: tuple[str, ...] = ()
    left_traces: bool = True
    """Whether its process may have changed in a way that another file could notice."""
