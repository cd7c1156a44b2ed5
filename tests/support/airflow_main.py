"""Airflow's own command, less three costs that take half of each `airflow dags test`."""

import gc
import sys
from contextlib import suppress


def serve_only_this_sdk():
    """Airflow 3 would build its execution API again for each older release of the Task SDK."""
    from airflow.api_fastapi.execution_api import routes, versions
    from cadwyn import HeadVersion, Version, VersionBundle

    versions.bundle = VersionBundle(HeadVersion(), Version(versions.bundle.versions[0].value))
    router = routes.execution_api_router
    router.routes = [route for route in router.routes if "_CADWYN_DELETED_ROUTE" not in route.tags]


if __name__ == "__main__":
    # Airflow's start makes a million objects, and none is garbage.
    gc.set_threshold(200_000, 50, 50)
    from airflow.__main__ import main

    # OpenLineage forks for each event, and each fork would import this again.
    with suppress(ImportError):
        import boto3  # noqa: F401
    if sys.argv[1:3] == ["dags", "test"]:
        with suppress(ModuleNotFoundError):
            serve_only_this_sdk()
    main()
