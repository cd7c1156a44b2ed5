"""Write a first project file."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from msgspec import to_builtins

from airflow_lineage_provider.api.answer import Answer, File
from airflow_lineage_provider.dagbag import read_dags
from airflow_lineage_provider.dagbag.compose import is_compose_file
from airflow_lineage_provider.dagbag.drafts import dbt_drafts, rule_drafts
from airflow_lineage_provider.dagbag.project import Project
from airflow_lineage_provider.dagbag.proposal import find_dag_folder, improved, project_text
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.atomic import replacing
from airflow_lineage_provider.gaps import PROJECT_FILE
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.report import dag_files as report


def init(dags: File | None = None, *, progress: Progress = no_progress) -> Answer:
    """Write `airflow-lineage.toml` at the top of the repository, with the folders and files that it finds."""
    folder = os.path.relpath(find_dag_folder(Path.cwd())) if dags is None else os.fspath(dags)
    project = Project.of(Path(folder))
    if project.file:
        raise LineageError(f"{project.file} exists already. Edit it, or delete it to start again.")
    project, file = replace(project, file=project.root / PROJECT_FILE), project.root / PROJECT_FILE
    files = read_dags(folder, project=project, progress=progress)
    if files.is_empty:
        raise LineageError(f"{folder} holds no DAG. Give the folder with the DAG files.")
    # A module that is found may ask for a Variable, and so on.
    notes: list[str] = []
    needed = Counter(files.stand_ins)
    while (settings := improved(project, files, notes)) != project.settings:
        project = replace(project, settings=settings)
        files = read_dags(folder, project=project, progress=progress)
        needed |= Counter(files.stand_ins)
    for name in (each for each in settings.connections if is_compose_file(Path(each).name)):
        notes.append(
            f"The hosts in {name} become part of each table's name. List another file if production's differ."
        )
    conn_id = next((each.name for each, _ in needed.most_common() if each.kind == "connection"), None)
    projects, rules = list(dbt_drafts(project.root, conn_id)), rule_drafts(files.tasks)
    with replacing(file) as written:
        written.write("\n".join([project_text(settings, files.stand_ins), *projects, *rules]).encode())
    shown = os.path.relpath(file)
    return Answer(
        lambda: {"file": shown, "dags": folder, **to_builtins(settings), **report.document(files)},
        notes=notes,
        text=lambda: report.init_lines(shown, files, len(projects), len(rules)),
    )
