"""One run of a DAG with the real spark-submit: in local mode, and against a stand-in Kubernetes API."""

import json
import os
import shutil
import sqlite3
import ssl
import subprocess
import sys
import zipfile
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution, version
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import trustme

from tests.support.backend import FakeBackend, serving
from tests.support.services import unavailable
from tests.support.spark import (
    API_KEY,
    DRIVER_OPTIONS,
    EXECUTOR_OPTIONS,
    JAR,
    LISTENER,
    OPENS,
    QUICK_JVM,
    TOKEN,
    backend_connection,
    by_name,
    ca_file,
    parent_keys,
    spark_connection,
)

pytestmark = pytest.mark.newest

OWN_LISTENER = "org.apache.spark.scheduler.StatsReportListener"
DAG = """
    from airflow.sdk import DAG
    from airflow_lineage_provider.operators import LineageSparkSubmitOperator

    with DAG("submit"):
        LineageSparkSubmitOperator(
            task_id="local",
            conn_id="local",
            application="{folder}/job.py",
            jars="{folder}/own.jar",
            verbose=True,
            conf={{
                "spark.extraListeners": "{own_listener}",
                "spark.driver.extraJavaOptions": "-Xss4m",
                "spark.app.name": "orders",
                "spark.ui.enabled": False,
            }},
            lineage={{
                "connection": "backend",
                "namespace": "{{{{ dag.dag_id }}}}",
                "jar": "{folder}/listener.jar",
            }},
        )
        LineageSparkSubmitOperator(
            task_id="kubernetes",
            conn_id="kubernetes",
            application="local:///job.py",
            conf={{
                "spark.kubernetes.container.image": "spark:own",
                "spark.kubernetes.driver.podTemplateFile": "{folder}/pod.yaml",
                "spark.kubernetes.submission.waitAppCompletion": False,
            }},
            lineage={{
                "connection": {{"reference": "backend", "credentialsSecretName": "openlineage-token"}},
                "sparkVersion": "4.0.1",
                "jar": "{jar}",
            }},
        )
"""


class KubernetesApi(BaseHTTPRequestHandler):
    """Accepts every object, and keeps it."""

    def accept(self):
        created = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        created["metadata"]["uid"] = "uid"
        self.server.objects[created["kind"]] = created
        body = json.dumps(created).encode()
        self.send_response(201)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PATCH = accept  # noqa: N815

    def log_message(self, *args):
        pass


def spark_home():
    # Both write the folder `pyspark`. In one release the common files are equal, so either may come last.
    assert version("pyspark") == version("pyspark-client"), "pin pyspark and pyspark-client to one release"
    return Path(distribution("pyspark").locate_file("pyspark"))


def write_job(folder):
    if not shutil.which("javac"):
        unavailable("a JDK is not installed")
    source = Path(__file__).with_name("OpenLineageSparkListener.java")
    command = ["javac", "-proc:none", "-cp", spark_home() / "jars/*", "-d", folder, source]
    subprocess.run(command, env=os.environ | {"JAVA_TOOL_OPTIONS": QUICK_JVM}, check=True)
    member = LISTENER.replace(".", "/") + ".class"
    with zipfile.ZipFile(folder / "listener.jar", "w") as jar:
        jar.write(folder / member, member)
    zipfile.ZipFile(folder / "own.jar", "w").close()
    (folder / "job.py").write_text("import pyspark\npyspark.SparkContext().stop()\n")
    (folder / "pod.yaml").write_text("{apiVersion: v1, kind: Pod, spec: {priorityClassName: batch}}")


@pytest.fixture(scope="module")
def ran(new_airflow, tmp_path_factory):
    folder, airflow = tmp_path_factory.mktemp("job"), new_airflow()
    write_job(folder)
    ca, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ca.issue_cert("127.0.0.1").configure_cert(tls)
    backend, api = FakeBackend(tls), ThreadingHTTPServer(("127.0.0.1", 0), KubernetesApi)
    api.objects, commands = {}, []

    def look_while_the_driver_waits(event):
        for child in psutil.Process().children(recursive=True):
            # A child that has ended, such as one that another test never waited for, has no command line.
            with suppress(psutil.NoSuchProcess):
                commands.append(" ".join(child.cmdline()))
        return 201

    backend.answer = look_while_the_driver_waits
    # The child that ends at once, and is waited for only after the run, is such a one.
    with serving(backend), serving(api), subprocess.Popen(["true"]):
        run = airflow.run(
            "submit",
            DAG.format(folder=folder, own_listener=OWN_LISTENER, jar=JAR),
            AIRFLOW_CONN_LOCAL=spark_connection("local[1]"),
            AIRFLOW_CONN_KUBERNETES=spark_connection(f"k8s://http://127.0.0.1:{api.server_port}", "cluster"),
            AIRFLOW_CONN_BACKEND=backend_connection(
                host="127.0.0.1",
                port=backend.server_port,
                password=TOKEN,
                extra={"path": "/gateway/lineage", "ca_file": ca_file(folder, ca)},
            ),
            SPARK_HOME=str(spark_home()),
            SPARK_LOCAL_IP="127.0.0.1",
            PYSPARK_PYTHON=sys.executable,
            JAVA_TOOL_OPTIONS=QUICK_JVM,
            KUBERNETES_AUTH_TRYKUBECONFIG="false",
            KUBERNETES_AUTH_TRYSERVICEACCOUNT="false",
        )
    assert run.states["local"] == "success", run.log
    # No pod runs, so the other task finds no exit code and fails after its submission.
    assert "Deployed Spark application" in run.log, run.log
    return SimpleNamespace(run=run, airflow=airflow, backend=backend, objects=api.objects, commands=commands)


def test_the_driver_gets_the_merged_conf(ran):
    (conf,) = ran.backend.events
    assert conf["spark.extraListeners"] == f"{OWN_LISTENER},{LISTENER}"
    assert [Path(jar).name for jar in conf["spark.jars"].split(",")] == ["own.jar", "listener.jar"]
    assert f"-Xss4m {OPENS} -Djavax.net.ssl.trustStore=" in conf[DRIVER_OPTIONS]
    assert conf[EXECUTOR_OPTIONS].endswith(OPENS)
    assert (conf["spark.openlineage.appName"], conf["spark.app.name"]) == ("orders", "arrow-spark")
    assert conf["spark.openlineage.namespace"] == "submit"


def test_the_task_is_the_parent(ran):
    assert parent_keys(ran.run.event("local", "START")).items() <= ran.backend.events[0].items()


def test_the_driver_has_the_token_and_trusts_the_private_ca(ran):
    ((path, headers),) = ran.backend.requests
    assert (path, headers["Authorization"]) == ("/gateway/lineage", f"Bearer {TOKEN}")


def test_the_token_is_in_no_command_line(ran):
    assert any("SparkSubmit" in command and LISTENER in command for command in ran.commands)
    assert TOKEN not in str(ran.commands)


def test_the_token_is_in_no_log_conf_event_or_rendered_template(ran):
    with closing(sqlite3.connect(ran.airflow.home / "airflow.db")) as database:
        rendered = str(database.execute("SELECT * FROM rendered_task_instance_fields").fetchall())
    assert "listener.jar" in rendered
    assert "Spark config:" in ran.run.log
    assert TOKEN not in ran.run.log + rendered + str(ran.backend.events)
    files = [file for file in ran.airflow.home.rglob("*") if file.is_file()]
    assert not [file for file in files if TOKEN.encode() in file.read_bytes()]


def test_the_driver_pod_refers_to_the_secret(ran):
    (container,) = ran.objects["Pod"]["spec"]["containers"]
    env = by_name(container["env"])
    assert env[API_KEY]["valueFrom"] == {"secretKeyRef": {"name": "openlineage-token", "key": "apiKey"}}
    assert env["OPENLINEAGE__TRANSPORT__URL"]["value"] == ran.backend.url
    assert TOKEN not in str(ran.objects)


def test_the_driver_pod_keeps_its_template_and_gains_the_trust_store(ran):
    pod, properties = ran.objects["Pod"]["spec"], ran.objects["ConfigMap"]["data"]["spark.properties"]
    (init,) = pod["initContainers"]
    assert (pod["priorityClassName"], init["image"]) == ("batch", "spark:own")
    assert init["volumeMounts"][0] in pod["containers"][0]["volumeMounts"]
    assert init["command"][-1] in properties
    assert f"spark.jars=local\\://{JAR}" in properties
