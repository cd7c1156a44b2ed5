"""Who may see what."""

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import AccessView, DagDetails
from airflow.api_fastapi.core_api.security import GetUserDep
from airflow.models.dag import DagModel
from airflow.utils.session import create_session
from sqlalchemy import select

# No DAG can have this ID, so only a right to DAGs in general covers it.
_ANY_DAG = DagDetails(id="(any DAG)")


def readable_dags(user: GetUserDep) -> set[str] | None:
    """The DAGs that the user may read. None means all, which includes the records that have no DAG."""
    manager = get_auth_manager()
    readable = manager.get_authorized_dag_ids(user=user)
    with create_session() as session:
        known = set(session.scalars(select(DagModel.dag_id).where(DagModel.bundle_name.is_not(None))))
    if known <= readable and manager.is_authorized_dag(method="GET", user=user, details=_ANY_DAG):
        return None
    return readable


def narrowed(dags: set[str] | None, dag: str) -> set[str] | None:
    """Only that DAG, if one is named and it is among those that the user may read."""
    if not dag:
        return dags
    return {dag} if dags is None else dags & {dag}


def may_read_plugins(user: GetUserDep) -> bool:
    return bool(get_auth_manager().is_authorized_view(access_view=AccessView.PLUGINS, user=user))
