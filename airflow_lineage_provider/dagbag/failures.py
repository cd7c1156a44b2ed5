"""Finds the first cause of a file's failure, and the step that removes it."""

import linecache
import re
import traceback
from collections.abc import Iterator
from importlib.metadata import version
from types import FrameType

from airflow_lineage_provider.dagbag.isolation import is_own
from airflow_lineage_provider.dagbag.stand_ins import Usage
from airflow_lineage_provider.gaps import PROJECT_FILE, how_to_supply
from airflow_lineage_provider.model import StandIn

IGNORE = "if it is no DAG file, list it in .airflowignore"

_NETWORK = "move that call into a task, or read the files where the service can be reached"
_LOGIN = "make that client inside a task, or read the files where the cloud's credentials are set"
# By the name of the error's class or of one of its bases, since most of these libraries may be missing.
_STEPS = {
    "SyntaxError": "mend that line, or use the release of Python that the file is written for",
    "FileNotFoundError": f"create that file, or give its place under `mounts` or `env` in {PROJECT_FILE}",
    "ImportError": "correct the import, or create the module if a build step makes it",
    "gaierror": _NETWORK,
    "ConnectionError": _NETWORK,
    "TimeoutError": _NETWORK,
    "URLError": _NETWORK,
    "DefaultCredentialsError": _LOGIN,
    "NoCredentialsError": _LOGIN,
    "AirflowConfigException": f"set that option as AIRFLOW__SECTION__KEY, as under `env` in {PROJECT_FILE}",
    "NoRegionError": f"set AWS_DEFAULT_REGION, or add it to `env` in {PROJECT_FILE}",
    "OperationalError": "move that query into a task, since no database is there while files are read",
}


def explain(error: BaseException, usage: Usage) -> tuple[str, str]:
    """The cause and the next step."""
    chain = list(_chain(error))
    first = chain[-1]
    cause = (
        traceback.format_exception_only(first)[-1].strip() if isinstance(first, SyntaxError) else _said(first)
    )
    if stand_in := next(filter(None, (_stand_in_behind(each, usage) for each in chain)), None):
        return f"it cannot do without {stand_in} ({type(error).__name__})", how_to_supply(stand_in)
    if isinstance(first, FileNotFoundError) and (folder := StandIn("folder", first.filename)) in usage.hiding:
        return cause, how_to_supply(folder)
    names = (kind.__name__ for each in chain[::-1] for kind in type(each).__mro__)
    if step := next((_STEPS[name] for name in names if name in _STEPS), None):
        return cause, step
    frames = [frame for frame, _ in traceback.walk_tb(first.__traceback__)]
    if stand_in := usage.branched_on or next(iter(usage.hiding), None):
        return cause, f"{how_to_supply(stand_in)}, since the file has used {stand_in}; or mend that line"
    if isinstance(first, TypeError | AttributeError) or (
        frames and not is_own(frames[-1].f_code.co_filename)
    ):
        release = f"this is Airflow {version('apache-airflow')}"
        return cause, f"install the releases that the file is written for ({release}), or mend that line"
    return cause, f"mend that line, or {IGNORE}"


def line_in(file: str, error: BaseException) -> int | None:
    if isinstance(error, SyntaxError) and error.filename == file:
        return error.lineno
    lines = [
        line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file
    ]
    return lines[-1] if lines else None


def _said(error: BaseException) -> str:
    """Not the code that a traceback quotes, which may hold a secret that looks harmless."""
    text = re.sub(r" at 0x[0-9a-f]+", "", str(error).strip().partition("\n")[0])
    return f"{type(error).__name__}: {text}".removesuffix(": ")


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and then each one that led to it."""
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _stand_in_behind(error: BaseException, usage: Usage) -> StandIn | None:
    """One that the error quotes, or that the failing line was working on."""
    if isinstance(error, SyntaxError | ImportError):
        return None
    own = [each for each in traceback.walk_tb(error.__traceback__) if is_own(each[0].f_code.co_filename)]
    texts = [str(error), *(_texts_on(*own[-1]) if own else ())]
    return next(filter(None, map(usage.lookups.stand_in_of, texts)), None)


def _texts_on(frame: FrameType, line: int) -> Iterator[str]:
    for name in re.findall(r"\w+", linecache.getline(frame.f_code.co_filename, line)):
        if isinstance(value := frame.f_locals.get(name, frame.f_globals.get(name)), str):
            yield value
