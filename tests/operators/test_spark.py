"""The operator's call of spark-submit, in every deploy mode. A recorder stands in for the binary."""

import logging
import os
import runpy
from pathlib import Path

import pytest
from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator

from airflow_lineage_provider.compat import AirflowException
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.operators import LineageSparkSubmitOperator
from airflow_lineage_provider.spark import trust_store
from tests.support.services import ROOT
from tests.support.spark import (
    API_KEY,
    DRIVER_OPTIONS,
    JAR,
    LISTENER,
    PACKAGE,
    TASK_INSTANCE,
    TOKEN,
    Recorder,
    backend_connection,
    http,
    lineage,
    parent_keys,
    spark_connection,
    verified,
)

EXAMPLE = ROOT / "example_dags" / "spark_job.py"
KUBERNETES = "k8s://https://cluster.invalid"
on_kubernetes = pytest.mark.newest


@pytest.fixture
def recorder(tmp_path, monkeypatch):
    recorder = Recorder(tmp_path / "spark")
    connections = {
        "AIRFLOW_CONN_OPEN": backend_connection(schema="http"),
        "AIRFLOW_CONN_TOKEN": backend_connection(password=TOKEN),
    }
    for name, value in (recorder.env | connections).items():
        monkeypatch.setenv(name, value)
    return recorder


@pytest.fixture
def submit(recorder, monkeypatch):
    monkeypatch.setattr(LineageSparkSubmitOperator, "log", logging.getLogger("for-caplog"))

    def execute(operator=None, master="local", mode=None, **arguments):
        monkeypatch.setenv("AIRFLOW_CONN_SPARK_DEFAULT", spark_connection(master, mode))
        (operator or LineageSparkSubmitOperator(task_id="load", **arguments)).execute({"ti": TASK_INSTANCE})
        return recorder.call

    return execute


def test_without_lineage_it_is_the_stock_operator(submit):
    arguments = {"application": "job.py", "jars": "a.jar", "conf": {"a": "b"}, "env_vars": {"A": "b"}}
    assert submit(**arguments) == submit(SparkSubmitOperator(task_id="load", **arguments))


def test_one_argument_is_enough(submit, caplog):
    conf = submit(lineage="open").conf
    assert conf["spark.extraListeners"] == LISTENER
    assert conf["spark.jars.packages"] == PACKAGE.format("2.13")
    assert conf["spark.openlineage.transport.url"] == "http://marquez:5000"
    assert conf["spark.openlineage.appName"] == "load"
    assert "falls back to 'load'" in caplog.text


@pytest.mark.parametrize(
    ("flag", "settings", "added"), [("jars", {"jar": JAR}, JAR), ("packages", {}, PACKAGE.format("2.13"))]
)
def test_a_flag_that_overrides_conf_is_extended_instead(submit, flag, settings, added):
    call = submit(lineage=lineage(**settings), **{flag: "own"})
    assert call.flag(f"--{flag}") == f"own,{added}"
    assert not [key for key in call.conf if key.startswith("spark.jars")]


@pytest.mark.parametrize("arguments", [{"name": "orders"}, {"conf": {"spark.app.name": "orders"}}])
def test_the_job_name_does_not_depend_on_the_name_flag(submit, arguments):
    assert submit(lineage="open", **arguments).conf["spark.openlineage.appName"] == "orders"


def test_the_sites_lists_are_extended_and_its_lineage_settings_outranked(submit, recorder, caplog):
    recorder.site(
        "spark.extraListeners com.acme.Audit\nspark.openlineage.transport.url http://old\n"
        "spark.openlineage.transport.compression gzip\n"
    )
    conf = submit(lineage="open").conf
    assert conf["spark.extraListeners"] == f"com.acme.Audit,{LISTENER}"
    assert conf["spark.openlineage.transport.url"] == "http://marquez:5000"
    assert "spark-defaults.conf sets spark.openlineage.transport.compression" in caplog.text
    with pytest.raises(LineageError, match=r"spark-defaults\.conf sets spark\.openlineage\.transport\.url"):
        submit(lineage="token")


def test_a_properties_file_replaces_the_sites_and_counts_as_the_users(submit, recorder, tmp_path):
    recorder.site("spark.extraListeners com.acme.Audit")
    (tmp_path / "job.conf").write_text("spark.extraListeners com.acme.Job\nspark.openlineage.namespace mine")
    conf = submit(lineage="open", properties_file=str(tmp_path / "job.conf")).conf
    assert conf["spark.extraListeners"] == f"com.acme.Job,{LISTENER}"
    assert "spark.openlineage.namespace" not in conf


@pytest.mark.parametrize(
    "master", ["local", "yarn", "spark://master.invalid:7077", pytest.param(KUBERNETES, marks=on_kubernetes)]
)
def test_in_client_mode_the_token_is_in_the_environment_alone(submit, master):
    call = submit(master=master, mode="client", lineage="token", env_vars={"TZ": "UTC"})
    assert call.env[API_KEY] == TOKEN
    assert TOKEN not in str(call.args)


@pytest.mark.newest
def test_airflows_own_transport_stays_out_of_the_job(submit, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__HEADERS__KEY", "the worker's")
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__TYPE", "http")
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__URL", "http://worker.invalid")
    call = submit(lineage="token", openlineage_inject_transport_info=True)
    assert "OPENLINEAGE__TRANSPORT__HEADERS__KEY" not in call.env
    assert not [key for key in call.conf if "transport" in key]


def test_a_failed_run_leaves_nothing_behind(submit, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__TYPE", "console")
    operator = LineageSparkSubmitOperator(
        task_id="load", application="fail.py", packages="own", lineage="token"
    )
    with pytest.raises(AirflowException) as error:
        submit(operator)
    assert TOKEN not in str(error.value)
    assert (operator.conf, operator.packages) == (None, "own")
    assert (os.environ.get(API_KEY), os.environ["OPENLINEAGE__TRANSPORT__TYPE"]) == (None, "console")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"master": "yarn", "mode": "cluster"}, "Use client mode"),
        ({"master": "yarn", "conf": {"spark.submit.deployMode": "cluster"}}, "Use client mode"),
        ({"master": "spark://master.invalid:7077", "deploy_mode": "cluster"}, "Use client mode"),
        pytest.param({"master": KUBERNETES, "mode": "cluster"}, "credentialsSecretName", marks=on_kubernetes),
        ({"conf": {"spark.openlineage.transport.url": "http://other"}}, "drop the credentials"),
        ({"env_vars": {"OPENLINEAGE__TRANSPORT__URL": "http://other"}}, "env_vars sets"),
    ],
)
def test_a_token_without_a_safe_route_stops_the_submission(submit, recorder, arguments, message):
    with pytest.raises(LineageError, match=message):
        submit(lineage="token", **arguments)
    assert recorder.call is None


@pytest.mark.parametrize("key", ["spark.files", "spark.yarn.dist.files"])
def test_yarn_ships_the_trust_store_to_a_cluster_driver(submit, monkeypatch, key):
    built = []
    monkeypatch.setattr(trust_store, "build", lambda ca, store: built.append(store))
    settings = lineage(http(tls=verified(file="ca.pem")))
    operator = LineageSparkSubmitOperator(task_id="load", conf={key: "own.txt"}, lineage=settings)
    operator.durable = False
    conf = submit(operator, "yarn", "cluster").conf
    assert conf[key] == f"own.txt,{built[0].as_uri()}"
    assert f"-Djavax.net.ssl.trustStore={built[0].name} " in conf[DRIVER_OPTIONS]


def test_the_example_dag_submits_its_job(submit, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_LINEAGE_BACKEND_DEFAULT", backend_connection())
    (task,) = runpy.run_path(str(EXAMPLE))["dag"].tasks
    call = submit(task)
    assert Path(call.args[-2]).is_file()
    assert call.conf["spark.openlineage.appName"] == "orders_by_nation"


def test_in_airflow_the_task_is_the_parent_and_the_token_stays_hidden(airflow, tmp_path):
    recorder = Recorder(tmp_path / "spark")
    run = airflow.run(
        "lineage_spark_job",
        EXAMPLE,
        AIRFLOW_CONN_SPARK_DEFAULT=spark_connection("local"),
        AIRFLOW_CONN_LINEAGE_BACKEND_DEFAULT=backend_connection(password=TOKEN),
        **recorder.env,
    )
    assert run.states == {"orders_by_nation": "success"}, run.log
    assert parent_keys(run.event("orders_by_nation", "START")).items() <= recorder.call.conf.items()
    assert recorder.call.env[API_KEY] == TOKEN
    assert TOKEN not in run.log + str(run.events) + str(recorder.call.args)
