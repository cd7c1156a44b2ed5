"""`with_lineage`, up to the body that SparkKubernetesOperator would send to a cluster."""

import pytest
import yaml

from airflow_lineage_provider.compat import DAG
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.hooks.spark import with_lineage
from tests.support.spark import (
    API_KEY,
    LISTENER,
    TASK_INSTANCE,
    TOKEN,
    backend_connection,
    by_name,
    connection_resource,
    http,
    kubeflow,
    lineage,
    stackable,
    verified,
)

pytestmark = pytest.mark.newest


@pytest.fixture
def body(tmp_path):
    from airflow.providers.cncf.kubernetes.operators.custom_object_launcher import CustomObjectLauncher
    from airflow.providers.cncf.kubernetes.operators.spark_kubernetes import SparkKubernetesOperator

    def launch(template):
        dag = DAG("sales")
        dag.fileloc = str(tmp_path / "sales.py")
        task = SparkKubernetesOperator(task_id="load", template_spec=template, dag=dag)
        task.render_template_fields({"task": task, "ti": TASK_INSTANCE, "ds": "2025-03-01", "team": "sales"})
        return CustomObjectLauncher(task.create_job_name(), "etl", None, None, task.template_body).body

    return launch


def test_a_file_is_rendered_and_patched_with_the_task_as_parent(body, tmp_path):
    settings = {"connection": {"reference": "marquez"}, "namespace": "{{ team }}"}
    application = kubeflow(lineage=settings, arguments=["--format", "json", "{{ ds }}.json"])
    documents = [application, connection_resource(host="{{ team }}-marquez")]
    (tmp_path / "job.yaml").write_text(yaml.safe_dump_all(documents))
    spec = body(with_lineage("job.yaml"))["spec"]
    assert spec["arguments"] == ["--format", "json", "2025-03-01.json"]
    assert spec["sparkConf"]["spark.openlineage.transport.url"] == "http://sales-marquez:5000"
    assert spec["sparkConf"]["spark.openlineage.namespace"] == "sales"
    assert spec["sparkConf"]["spark.openlineage.parentJobName"] == "sales.load"


def test_a_stackable_application_needs_no_driver_section(body):
    assert (
        body(with_lineage(stackable(lineage=lineage())))["spec"]["sparkConf"]["spark.extraListeners"]
        == LISTENER
    )


def test_the_job_name_has_no_random_suffix(body, caplog):
    sent = body(with_lineage(kubeflow(), lineage(appName="")))
    assert sent["metadata"]["name"].startswith("orders-by-nation-")
    assert sent["spec"]["sparkConf"]["spark.openlineage.appName"] == "orders-by-nation"
    assert "falls back" in caplog.text


def test_an_airflow_connection_gives_the_address_and_a_secret_the_token(body, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_BACKEND", backend_connection(password=TOKEN))
    connection = {"reference": "backend", "credentialsSecretName": "token"}
    sent = body(with_lineage(kubeflow(), {"connection": connection}))
    env = by_name(sent["spec"]["driver"]["env"])
    assert env["OPENLINEAGE__TRANSPORT__URL"]["value"] == "https://marquez:5000"
    assert env[API_KEY]["valueFrom"]["secretKeyRef"]["name"] == "token"
    assert TOKEN not in str(sent)
    with pytest.raises(LineageError, match="credentialsSecretName"):
        body(with_lineage(kubeflow(), "backend"))


def test_the_ca_survives_the_operators_own_kubernetes_section(body):
    lists = ["env_vars", "env_from", "image_pull_secrets", "config_map_mounts", "volumes", "volume_mounts"]
    lists += ["from_env_config_map", "from_env_secret", "affinity", "tolerations", "node_selector"]
    template = {"spark": kubeflow(labels={}), "kubernetes": {name: [] for name in lists}}
    spec = body(with_lineage(template, lineage(http(tls=verified(secret="ca")))))["spec"]
    assert by_name(spec["volumes"]).keys() == {"lineage-truststore", "lineage-ca"}
    assert by_name(spec["driver"]["volumeMounts"]).keys() == by_name(spec["volumes"]).keys()
