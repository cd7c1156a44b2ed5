"""The operator that receives process events from Kafka."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from airflow_lineage_provider import settings
from airflow_lineage_provider.api.commands.receive import ReceiveOptions, receiving
from airflow_lineage_provider.compat import AirflowException, AirflowFailException, Context
from airflow_lineage_provider.connections.catalog import shared_catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.json_items import parse_bytes
from airflow_lineage_provider.ingest.process_events import DEFAULT_NAMESPACE, DEFAULT_RECEIVER_ID, Batch
from airflow_lineage_provider.operators.base import XCOM_LIMIT, CatalogOperator
from airflow_lineage_provider.progress import logged_progress
from airflow_lineage_provider.report import load as report

if TYPE_CHECKING:
    from airflow_lineage_provider.connections.kafka import Message

_KAFKA = ("topics", "kafka_config_id", "group_id", "dead_letter_topic")
_NAMESPACES = ("input_namespace", "topic_namespace")
_PASSED_ON = ("receiver_id", "job_namespace", "events", "backend_conn_id", "atlan_conn_id", "connection")


class LineageEventReceiverOperator(CatalogOperator):
    """
    Takes a bounded batch of process events from Kafka into the catalog, and sends the changes as OpenLineage.

    :param topics: The topic or topics that carry the events.
    :param kafka_config_id: A connection of the Kafka provider.
    :param group_id: The consumer group that keeps the offsets, and has no other consumer. The default is the
        connection's `group.id`, or else `airflow-lineage-provider`.
    :param max_messages: The most messages in a batch.
    :param max_seconds: The longest time to read for. A batch also ends when nothing more is waiting.
    :param broker_timeout: Seconds without an answer after which the broker counts as unreachable.
    :param topic_namespace: The namespace of the topics that they write. The default is the broker's.
    :param dead_letter_topic: Where to copy rejected events.
    :param on_rejection: Whether a rejected event fails the task, once the others are stored and sent.
    :param kwargs: Airflow's own. An argument not described here is the flag of `airflow-lineage receive`.
    """

    template_fields: Sequence[str] = (*CatalogOperator.template_fields, *_KAFKA, *_NAMESPACES, *_PASSED_ON)
    _kind = "receive"

    def __init__(
        self,
        *,
        topics: str | Sequence[str],
        kafka_config_id: str = "kafka_default",
        group_id: str | None = None,
        max_messages: int = 10_000,
        max_seconds: float = 60,
        broker_timeout: float = 30,
        input_namespace: str = DEFAULT_NAMESPACE,
        topic_namespace: str | None = None,
        replace_flows: bool = False,
        dead_letter_topic: str | None = None,
        on_rejection: Literal["warn", "fail"] = "warn",
        receiver_id: str = DEFAULT_RECEIVER_ID,
        job_namespace: str | None = None,
        events: str | None = None,
        backend_conn_id: str | None = None,
        atlan_conn_id: str | None = None,
        connection: str | None = None,
        resend: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if on_rejection not in {"warn", "fail"}:
            raise ValueError(f"on_rejection is {on_rejection!r}; use 'warn' or 'fail'.")
        bounds = {"max_messages": max_messages, "max_seconds": max_seconds, "broker_timeout": broker_timeout}
        for name, value in bounds.items():
            if not isinstance(value, int | float) or not value > 0:
                raise ValueError(f"{name} is {value!r}; use a number above 0.")
        self._keep(_PASSED_ON, locals())
        self.topics = topics
        self.kafka_config_id = kafka_config_id
        self.group_id = group_id
        self.max_messages = max_messages
        self.max_seconds = max_seconds
        self.broker_timeout = broker_timeout
        self.input_namespace = input_namespace
        self.topic_namespace = topic_namespace
        self.replace_flows = replace_flows
        self.dead_letter_topic = dead_letter_topic
        self.on_rejection = on_rejection
        self.resend = resend

    def _run(self, context: Context) -> dict[str, Any]:
        from airflow_lineage_provider.connections.kafka import KafkaReader

        topics = self._topics()
        passed_on = {name: getattr(self, name) for name in _PASSED_ON}
        options = ReceiveOptions(**passed_on, resend=self.resend, dag_id=self.dag_id)
        location = shared_catalog_location(self.catalog, self.catalog_conn_id)
        with (
            # It lasts from the first read to the commit, so that two runs never take the same messages.
            receiving(options, location, logged_progress(self.log.info)) as take,
            KafkaReader(self.kafka_config_id, topics, self.group_id, self.broker_timeout) as kafka,
        ):
            namespaces = self.input_namespace, self.topic_namespace or kafka.namespace
            batch = Batch(*namespaces, replace_flows=self.replace_flows, policy=settings.policy())
            rejected = _add(batch, kafka.read(self.max_messages, self.max_seconds))
            result = take(batch, ", ".join(topics))
            self._log_lines(report.lines(result, "event"))
            document = report.document(result, XCOM_LIMIT)
            document |= {"owner": result.source, "rejected": len(rejected), "caught_up": kafka.caught_up}
            self._record(context, document)
            if self.dead_letter_topic and rejected:
                kafka.dead_letter(self.dead_letter_topic, rejected)
            kafka.commit()
        if not kafka.caught_up:
            self.log.warning("The batch ended before the topic did. The next run goes on from here.")
        if result.errors and self.on_rejection == "fail":
            # A retry would start after the rejected events, and pass.
            raise AirflowFailException(report.failure(result))
        if result.delivery.failed:
            raise AirflowException(report.failure(replace(result, errors=[])))
        return document

    def _topics(self) -> list[str]:
        topics = [self.topics] if isinstance(self.topics, str) else list(self.topics)
        if not topics or not all(topics):
            raise LineageError("`topics` is empty. Name the topic that carries the process events.")
        if self.dead_letter_topic in topics:
            raise LineageError(
                "`dead_letter_topic` is one of `topics`, so a bad event would go round for ever."
            )
        return topics


def _add(batch: Batch, messages: Sequence["Message"]) -> list[tuple["Message", dict[str, str]]]:
    """Returns the rejected messages, each with the headers of its dead letter."""
    rejected = []
    for message in messages:
        if message.value is None:
            batch.skip(message.position, "A tombstone deletes nothing.")
        elif problem := batch.add(parse_bytes(message.value), message.position):
            headers = {"position": message.position, "code": problem.code, "reason": problem.message}
            rejected.append((message, {f"lineage.{key}": str(value) for key, value in headers.items()}))
    return rejected
