"""The FAB auth manager with its own roles, and one role that may read a single DAG.

Run as a module in an Airflow home, it makes the tables and the users. That spares five starts of Airflow.
"""

from tests.support.api_server import PASSWORD

ENV = {
    "AIRFLOW__CORE__AUTH_MANAGER": "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
    "AIRFLOW__FAB__AUTH_RATE_LIMITED": "False",
}
USERS = {"admin": "Admin", "viewer": "Viewer", "ann": "Orders"}
"""The role `Orders` may read the DAG `orders` and no other."""


def main():
    from airflow.providers.fab.auth_manager.cli_commands.utils import get_application_builder
    from airflow.providers.fab.auth_manager.models.db import FABDBManager
    from airflow.utils.session import create_session
    from werkzeug.security import generate_password_hash

    with create_session() as session:
        FABDBManager(session).initdb()
    with get_application_builder() as builder:
        manager = builder.sm
        manager.sync_roles()
        role = manager.add_role("Orders")
        for resource in ("Website", "Plugins", "DAG:orders"):
            manager.add_permission_to_role(role, manager.create_permission("can_read", resource))
        quick_hash = generate_password_hash(PASSWORD, "pbkdf2:sha256:1")
        for user, name in USERS.items():
            email = f"{user}@example.com"
            assert manager.add_user(
                user, user, user, email, manager.find_role(name), hashed_password=quick_hash
            )


if __name__ == "__main__":
    main()
