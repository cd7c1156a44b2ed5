"""What is wrong with one dataset of a task, and what the task's mode emits for it."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import gaps
from airflow_lineage_provider.compat.tasks import airflows_dataset
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.extraction.context import Context
from airflow_lineage_provider.extraction.lookups import masks_a_secret
from airflow_lineage_provider.jinja import has_jinja
from airflow_lineage_provider.model import DatasetId, Finding, Gap, KnownBy, Side, TaskDataset
from airflow_lineage_provider.model.tree import map_strings, with_fields
from airflow_lineage_provider.redaction import redact, redact_name
from airflow_lineage_provider.validation import (
    CREDENTIALS,
    Rule,
    as_dataset,
    is_asset,
    repair,
    strip_credentials,
    validate,
)
from airflow_lineage_provider.validation.engine.declared import AIRFLOW_ASSET, connection_id, dropped
from airflow_lineage_provider.validation.engine.entities import entity_fields
from airflow_lineage_provider.validation.engine.identity import UNRENDERED_JINJA, UNRESOLVED_CONNECTION

# A description may well talk about Jinja, so only the facets that name or locate a dataset are rendered.
_NAMING_FACETS = ("catalog", "columnLineage", "dataSource", "symlinks")
_UNNAMED = DatasetId("", "")
_SECRET_IN_NAME = "its name cannot be rendered (it would put a secret into the name)"


class TaskValidator:
    def __init__(self, task: Any, context: Context) -> None:
        self._task, self._context, self._options = task, context, context.options(task)

    def written(self, obj: object, position: str, side: Side, known_by: KnownBy = "declared") -> TaskDataset:
        """A dataset as a DAG writes it. It may hold Jinja, name a connection, or be no dataset at all."""
        blank = TaskDataset(position, side, known_by, _UNNAMED)
        is_in_run = self._context.run is not None
        if self._options.mode == "off" and is_in_run and connection_id(obj) is None:
            return self._verdict(blank, obj)
        rendered, gap = self._rendered(obj)
        if gap and gap.code == gaps.BAD_TEMPLATE.code:
            return self._unusable(blank, obj, UNRENDERED_JINJA, gap.message, gap.fix)
        if gap:
            return self._pending(blank, obj, gap)
        conn_id = connection_id(rendered)
        if conn_id is None:
            return self._verdict(blank, rendered)
        if is_in_run:
            try:
                found = self._context.tables(conn_id).locate(rendered.name)
            except LineageError as error:
                fix = "mend the connection, or name the dataset with a builder; until then it is not emitted"
                return self._unusable(blank, obj, UNRESOLVED_CONNECTION, str(error), fix)
        else:
            from airflow_lineage_provider.connections.tables import in_context

            sql_context = self._context.sql_contexts.for_conn_id(conn_id)
            if not (known := sql_context and in_context(sql_context, rendered.name)):
                return self._pending(blank, rendered, self._context.sql_contexts.gap(conn_id, sql_context))
            found = known
        return self._verdict(blank, with_fields(rendered, namespace=found.namespace, name=found.name))

    def found(self, obj: Any, position: str, side: Side, known_by: KnownBy) -> TaskDataset:
        """A dataset whose name is whole. Airflow emits one that an extractor reports, whatever its class."""
        blank, dataset = TaskDataset(position, side, known_by, _UNNAMED), as_dataset(obj)
        if dataset is None:
            return replace(blank, name=_name(obj, None), emitted=obj)
        verdict = self._verdict(blank, dataset)
        return replace(verdict, emitted=obj) if verdict.emitted is dataset else verdict

    def _rendered(self, obj: Any) -> tuple[Any, Gap | None]:
        """A rendered copy of a dataset, an Asset or a URI. It is the object itself if it holds no Jinja."""
        context, found, has_masked = self._context, list[Gap](), False

        def render(text: str, _: str = "") -> str:
            nonlocal has_masked
            if not has_jinja(text) and not context.lookups.stand_in_of(text):
                return text
            rendered = context.templates.render(text, self._task, "its name")
            found.extend(filter(None, [rendered.gap]))
            has_masked |= masks_a_secret(text, rendered.text)
            return rendered.text

        rendered = _with_texts(obj, render)
        # OpenLineage masks no secret in a name, and we can take one out only where a URL keeps credentials.
        if has_masked and masks_a_secret(repr(obj), repr(strip_credentials(rendered))):
            found.append(gaps.BAD_TEMPLATE.gap(_SECRET_IN_NAME))
        return rendered, min(found, key=lambda gap: gap.code != gaps.STAND_IN.code, default=None)

    def _pending(self, blank: TaskDataset, obj: object, gap: Gap) -> TaskDataset:
        """The fixed parts of a template are still validated. A name with a stand-in's text is no name."""
        gap = replace(gap, hides=(blank.side,))
        verdict = replace(self._verdict(blank, obj, templates=True), emitted=None, gap=gap, is_dropped=False)
        return replace(blank, gap=gap) if self._context.lookups.stand_in_of(repr(obj)) else verdict

    def _unusable(self, blank: TaskDataset, obj: object, rule: Rule, message: str, fix: str) -> TaskDataset:
        """A name that cannot be rendered goes out as written, as in stock Airflow. A placeholder cannot."""
        verdict = self._verdict(blank, obj, templates=True)
        fault = self._options.policy.finding(rule, redact(message), fix)
        return replace(
            verdict,
            emitted=verdict.emitted if connection_id(obj) is None else None,
            findings=(*fault, *verdict.findings),
            remaining=(*fault, *verdict.remaining),
        )

    def _verdict(self, blank: TaskDataset, obj: object, *, templates: bool = False) -> TaskDataset:
        policy, written, airflows = self._options.policy, as_dataset(obj), airflows_dataset(obj)
        findings = self._findings(obj, airflows, templates)
        # Airflow's conversion of a `File` loses the slash that starts a path, so an entity is read anew.
        repairable = (written or airflows) if entity_fields(obj) else (airflows or written)
        if self._options.mode == "off":
            emitted, remaining = airflows, findings
        elif self._options.repairs and repairable:
            emitted = repair(repairable, policy, templates=templates)
            remaining = findings if emitted is obj else tuple(validate(emitted, policy, templates=templates))
        else:
            emitted = airflows and strip_credentials(airflows)
            remaining = tuple(finding for finding in findings if finding.code != CREDENTIALS.code)
        return replace(
            blank,
            name=_name(obj, written),
            written=written,
            emitted=emitted,
            findings=findings,
            remaining=remaining,
            is_asset=is_asset(obj),
            # An Asset may be there only to schedule.
            is_dropped=bool(written and not emitted and not is_asset(obj) and connection_id(obj) is None),
            has_credentials=strip_credentials(obj) is not obj
            if CREDENTIALS.code in policy.ignore
            else any(finding.code == CREDENTIALS.code for finding in findings),
        )

    def _findings(self, obj: object, dataset: Dataset | None, templates: bool) -> tuple[Finding, ...]:
        """Only this Airflow knows what it converts, since that depends on the providers installed."""
        policy = self._options.policy
        own = validate(obj, policy, templates=templates)
        if dataset is obj:
            return tuple(own)
        if dataset is not None:
            converted = validate(dataset, policy, templates=templates)
            leaks = [finding for finding in own if finding.code == CREDENTIALS.code]
            return (
                *leaks,
                *(finding for finding in converted if finding.code != CREDENTIALS.code or not leaks),
            )
        if is_asset(obj) and all(finding.code == CREDENTIALS.code for finding in own):
            message = "no installed provider converts this Asset, so Airflow leaves it out of the events"
            own += policy.finding(AIRFLOW_ASSET, message, "declare datasets.from_uri(asset) beside it")
        elif entity_fields(obj) and (converted_by_us := as_dataset(obj)):
            own[:0] = dropped(obj, converted_by_us, policy)
        return tuple(own)


def _with_texts(obj: Any, change: Callable[[str, str], str]) -> Any:
    """The object with a change made to each text that names the dataset. Only what changes is copied."""
    if isinstance(obj, str | dict):
        return map_strings(obj, change)
    fields = ("uri",) if is_asset(obj) else entity_fields(obj)
    if not fields and not (hasattr(obj, "namespace") and hasattr(obj, "facets")):
        return obj
    old = {field: getattr(obj, field) for field in fields or ("namespace", "name")}
    facets = obj.facets if not fields and isinstance(obj.facets, dict) else {}
    if naming := {key: facets[key] for key in _NAMING_FACETS if key in facets}:
        old["facets"] = naming
    if (new := map_strings(old, change)) is old:
        return obj
    return with_fields(obj, **new | ({"facets": facets | new["facets"]} if naming else {}))


def _name(obj: Any, dataset: Dataset | None) -> DatasetId:
    if isinstance(obj, str) or is_asset(obj):
        return DatasetId("", redact_name(getattr(obj, "uri", obj)))
    if dataset is None:
        return DatasetId("", type(obj).__name__)
    return DatasetId(redact_name(str(dataset.namespace)), redact_name(str(dataset.name)))
