"""Renders the Jinja in a task's arguments and datasets. What cannot be known yet becomes `sql.UNKNOWN`."""

import re
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Literal, NamedTuple, NoReturn

from jinja2 import Environment, Template, TemplateNotFound
from jinja2.defaults import DEFAULT_NAMESPACE
from jinja2.ext import Extension
from jinja2.runtime import Context
from jinja2.utils import missing

from airflow_lineage_provider import gaps, settings
from airflow_lineage_provider.compat import redact as mask_known_secrets
from airflow_lineage_provider.extraction import unknown
from airflow_lineage_provider.extraction.lookups import SENSITIVE, Lookups
from airflow_lineage_provider.extraction.template_values import TemplateValues
from airflow_lineage_provider.extraction.unknown import UNKNOWN_VALUE, is_unknown, passing_unknown
from airflow_lineage_provider.jinja import STAND_IN, has_jinja
from airflow_lineage_provider.model import Gap
from airflow_lineage_provider.sql import UNKNOWN
from airflow_lineage_provider.sql.placeholders import placeholder

Use = Literal["text", "template", "script"]
"""A template keeps each unknown expression as its `placeholder`. So does a script, which may name a file."""

_MOST_BRANCHES = 32
_MARK = "lineage_mark"
_FILE = re.compile(r"[^\n]*\.sql")
_LOOKUP = re.compile(r"\{\{ *[\w.]+ *\}\}")
# A builder wraps a stand-in in braces.
_STAND_IN = re.compile(rf"\{{\{{ {STAND_IN.pattern} \}}\}}|{STAND_IN.pattern}", STAND_IN.flags)


class Rendered(NamedTuple):
    text: str
    gap: Gap | None = None
    """Why the text, or a part of it, is `UNKNOWN`."""


class _TooSlowError(BaseException):
    """It is no `Exception`, since Jinja and a team's macros catch those."""


class _MarkExpressions(Extension):
    """Rewrites `{{ a }}` as `{{ (a) | lineage_mark("a") }}`, so that a result is seen beside its text."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        pieces, start = list[str](), 0
        for _, kind, text in self.environment.lex(source, name, filename):
            if kind == "variable_end" and (expression := "".join(pieces[start:]).strip()):
                pieces[start:] = [f" ({expression}) | {_MARK}({expression!r}) "]
            pieces.append(text)
            if kind == "variable_begin":
                start = len(pieces)
        # The lexer has taken one last line break, and will take one again.
        return "".join(pieces) + "\n" * (not self.environment.keep_trailing_newline)


class _Context(Context):
    """Asks for a value only when the template uses it, in whichever file."""

    def resolve_or_missing(self, key: str) -> Any:
        found, values = super().resolve_or_missing(key), self.parent["__values"]
        return values.value(key) if found is missing else values.known(found)


class Templates:
    """The templates of one DAG. Outside a run, no function of the DAG's own is called."""

    def __init__(
        self, dag: Any, run: Callable[[], Mapping[str, Any]] | None, lookups: Lookups, *, is_running: bool
    ) -> None:
        self._dag, self._get_run, self._lookups, self._is_running = dag, run, lookups, is_running
        self._compiled: dict[str, Template] = {}
        self._too_slow: set[str] = set()
        self._keeps_jinja = False

    def branches(self, render: Callable[[], Rendered]) -> list[str]:
        """The text of each way through a template's branches. None in a run, or if there are too many."""
        found, answers = list[str](), list[bool]()
        while self._get_run is None and len(found) < _MOST_BRANCHES:
            token = unknown.ANSWERS.set(_extended(answers))
            try:
                found.append(render().text)
            finally:
                unknown.ANSWERS.reset(token)
            while answers and answers[-1]:
                answers.pop()
            if not answers:
                return list(dict.fromkeys(found))
            answers[-1] = True
        return []

    def render(
        self, value: object, task: Any, subject: str, params: object = None, use: Use = "text"
    ) -> Rendered:
        """`subject` names the value in a gap, and `params` are those of one instance of a mapped task."""
        self._keeps_jinja = use != "text"
        if not isinstance(value, str):
            return Rendered(UNKNOWN, gaps.unknown_gap(subject))
        stand_in = self._lookups.stand_in_of(value)
        text = _STAND_IN.sub(UNKNOWN, value) if stand_in else value
        is_file = use == "script" and bool(_FILE.fullmatch(text))
        if is_file and stand_in:
            text = UNKNOWN
        elif is_file or has_jinja(text):
            values = TemplateValues(task, params, self._run, self._lookups)
            try:
                text = self._in_time(text, values, is_file)
            except unknown.UnknownBranchError:
                text, subject = UNKNOWN, f"the branch or the loop that the Jinja of {subject} takes"
            except _TooSlowError:
                self._too_slow.add(text)
                message = f"the Jinja of {subject} takes more than {self._seconds} s to render"
                return Rendered(UNKNOWN, gaps.SLOW_TEMPLATE.gap(message))
            except Exception as error:  # noqa: BLE001 - a template can call anything
                if not values.stand_ins:
                    return Rendered(UNKNOWN, self._failure(subject, error))
                text = UNKNOWN
            stand_in = stand_in or next(iter(values.stand_ins), None)
        if not is_unknown(text):
            return Rendered(text)
        return Rendered(text, gaps.unknown_gap(subject, stand_in))

    def _failure(self, subject: str, error: Exception) -> Gap:
        reason = f"{type(error).__name__}: {error}"
        if isinstance(error, TemplateNotFound):
            reason = f"{error.name!r} is not found"
        return gaps.BAD_TEMPLATE.gap(self._lookups.shown(f"{subject} cannot be rendered ({reason})"))

    def _in_time(self, text: str, values: TemplateValues, is_file: bool) -> str:
        variables = {"__values": values}
        if not is_file and "{" not in _LOOKUP.sub("", text):
            # Compiling is the slow part, and a DAG's tasks tend to share their few expressions.
            return _LOOKUP.sub(lambda match: self._template(match[0]).render(variables), text)
        if text in self._too_slow:
            raise _TooSlowError
        environment = self._environment
        with _limited(self._seconds):
            return (environment.get_template(text) if is_file else self._template(text)).render(variables)

    def _template(self, source: str) -> Template:
        if source not in self._compiled:
            environment = self._environment
            # Airflow masks a password such as "postgres" wherever it stands, so only some are suspected.
            if self._get_run and SENSITIVE.search(source):
                environment = environment.overlay(finalize=_masked)
            self._compiled[source] = environment.from_string(source)
        return self._compiled[source]

    @cached_property
    def _run(self) -> Mapping[str, Any] | None:
        return self._get_run() if self._get_run else None

    @cached_property
    def _seconds(self) -> int:
        return settings.number("template_timeout")

    @cached_property
    def _environment(self) -> Environment:
        # Not the task's: with `render_template_as_native_obj`, a table called 2024 would become a number.
        environment: Any = self._dag.get_template_env(force_sandboxed=True)
        environment.context_class = _Context
        if self._get_run is None:
            for name, value in environment.globals.items():
                if name not in DEFAULT_NAMESPACE and not isinstance(value, str | int | float | list | dict):
                    environment.globals[name] = UNKNOWN_VALUE
            environment.filters |= dict.fromkeys(self._dag.user_defined_filters or (), UNKNOWN_VALUE.same)
        if not self._is_running:
            _pass_unknown_through(environment)
            environment.filters[_MARK] = self._marked
            environment.add_extension(_MarkExpressions)
        return environment  # type: ignore[no-any-return]

    def _marked(self, value: object, expression: str) -> object:
        return placeholder(expression) if self._keeps_jinja and value is UNKNOWN_VALUE else value


def _extended(answers: list[bool]) -> Iterator[bool]:
    """These, and then False for each further test. That is added to them."""
    yield from answers
    while True:
        answers.append(False)
        yield False


def _masked(value: Any) -> Any:
    return value if value is UNKNOWN_VALUE else mask_known_secrets(value)


def _pass_unknown_through(environment: Any) -> None:
    environment.filters = {name: passing_unknown(each) for name, each in environment.filters.items()}
    environment.tests = {name: passing_unknown(each) for name, each in environment.tests.items()}
    call = environment.call
    # A macro of the template's own is plain Jinja, and can give known text around an unknown argument.
    environment.call = lambda context, function, *args, **kwargs: (
        call if type(function).__module__.startswith("jinja2") else passing_unknown(call)
    )(context, function, *args, **kwargs)


@contextmanager
def _limited(seconds: int) -> Iterator[None]:
    """It counts processor time, so a busy machine changes no result and Airflow's own alarm is left alone."""
    if not seconds or threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> NoReturn:
        raise _TooSlowError

    earlier = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
