"""What a template is given in place of a value that cannot be known yet."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import wraps
from typing import Any, NoReturn

from airflow_lineage_provider.jinja import STAND_IN, UNKNOWN, has_hole


class UnknownBranchError(Exception):
    """A template branches or loops on a value that is not known."""


ANSWERS: ContextVar[Iterator[bool] | None] = ContextVar("answers", default=None)
"""Those that one rendering gets to its tests of unknown values."""


class _Unknown:
    """Whatever is made of it is unknown too, and it renders as `sql.UNKNOWN`."""

    def same(self, *_: object, **__: object) -> "_Unknown":
        return self

    def _refuse(self, *_: object) -> NoReturn:
        raise UnknownBranchError

    def _decide(self, *_: object) -> bool:
        return next(answers) if (answers := ANSWERS.get()) else self._refuse()

    __call__ = __getitem__ = __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = same
    __mod__ = __truediv__ = __floordiv__ = __neg__ = same
    __bool__ = __contains__ = __eq__ = __lt__ = __le__ = __gt__ = __ge__ = _decide
    __iter__ = __len__ = _refuse
    __hash__ = object.__hash__
    # The sandbox asks these of whatever a template calls.
    unsafe_callable = alters_data = False
    jinja_pass_arg = None

    def __getattr__(self, name: str) -> "_Unknown":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __format__(self, _: str) -> str:
        return UNKNOWN

    def __repr__(self) -> str:
        return UNKNOWN


UNKNOWN_VALUE = _Unknown()


def is_unknown(value: object) -> bool:
    return value is UNKNOWN_VALUE or (isinstance(value, str) and UNKNOWN in value.lower())


def is_open(*texts: str | None) -> bool:
    """Whether a part of any is unknown, is hidden Jinja, or is a stand-in."""
    return any(text and (is_unknown(text) or has_hole(text) or STAND_IN.search(text)) for text in texts)


class PartlyKnown:
    """An object whose attributes and items a function gives. It has no text of its own."""

    def __init__(self, part: Callable[[str], Any], **fixed: Any) -> None:
        vars(self).update(fixed, _part=part)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._part(name)

    def __getitem__(self, name: str) -> Any:
        return UNKNOWN_VALUE if is_unknown(name) else self._part(name)

    def _refuse(self, *_: object) -> NoReturn:
        raise UnknownBranchError

    __contains__ = __iter__ = _refuse

    def __repr__(self) -> str:
        return UNKNOWN


def passing_unknown(function: Callable[..., Any]) -> Callable[..., Any]:
    """`int` would make 0 of an unknown value, and `replace` could make a name of its text."""

    def passing(*args: Any, **kwargs: Any) -> Any:
        values = (*args, *kwargs.values(), *(getattr(each, "__self__", None) for each in args))
        inner = (item for each in values if isinstance(each, list | tuple) for item in each)
        return UNKNOWN_VALUE if any(map(is_unknown, (*values, *inner))) else function(*args, **kwargs)

    return wraps(function, assigned=())(passing)
