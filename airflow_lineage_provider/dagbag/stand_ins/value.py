"""The object that stands in for a value or for a part of a module."""

import dis
import inspect
import os
from collections.abc import Callable, Iterator
from functools import wraps
from types import FrameType
from typing import Any, Self

from airflow_lineage_provider.dagbag.stand_ins.operators import operator_class
from airflow_lineage_provider.dagbag.stand_ins.usage import Usage, own_caller
from airflow_lineage_provider.model import StandIn

_UNPACKING = ("DICT_MERGE", "DICT_UPDATE")
_ANSWERS = {"lt": False, "le": False, "gt": True, "ge": True, "int": 1, "index": 1, "float": 1.0}


class Value(str):
    """To a library it is its text, which marks any name that is made from it.

    To a team's own code it is whatever is needed: a mapping, a list, a function or a class. Where that code
    asks it something that has no unknown answer, such as whether it equals "prod", the answer is noted.
    """

    _usage: Usage
    _stand_in: StandIn
    _path: str
    _is_result: bool
    """False for a whole text or a name in a module, which is never empty. True for what comes of one."""

    def __new__(cls, usage: Usage, stand_in: StandIn, path: str = "", *, is_result: bool = False) -> Self:
        self = super().__new__(cls, usage.lookups.stand_in(stand_in, path))
        vars(self).update(_usage=usage, _stand_in=stand_in, _path=path, _is_result=is_result)
        return self

    def _part(self, step: str, *, is_result: bool = True) -> "Value":
        return Value(self._usage, self._stand_in, self._path + step, is_result=is_result or self._is_result)

    def _note_branch(self) -> None:
        if own_caller(2):
            self._usage.branch_on(self._stand_in)

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("__") or (name.startswith("_") and not own_caller()):
            return super().__getattribute__(name)
        if frame := own_caller():
            return _keys(self, frame) if name == "keys" else _attribute(self, name)
        return (lambda *_: self) if name == "get" else super().__getattribute__(name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        name = self._path.rpartition(".")[2]
        if self._stand_in.kind == "module":
            if "task_id" in kwargs and name[:1].isupper():
                return operator_class(name, self._stand_in, self._part)(**kwargs)
            if len(args) == 1 and not kwargs and (inspect.isfunction(args[0]) or inspect.isclass(args[0])):
                return _decorated(self, args[0])
            self._usage.hiding[self._stand_in] = None
            if setting := _setting(self, args, kwargs):
                return setting[0]
        texts = (str.__str__(each) for each in (*args, *kwargs.values()) if isinstance(each, str))
        return self._part(f"({','.join(texts)})")

    def __mro_entries__(self, _: object) -> tuple[type]:
        name = self._path.rpartition(".")[2]
        if name.endswith(("Operator", "Sensor")):
            return (operator_class(name, self._stand_in, self._part),)
        return (type(name, (Exception,), {}) if name.endswith(("Error", "Exception")) else _base_class(self),)

    def __getitem__(self, key: Any) -> Any:
        if not own_caller():
            return super().__getitem__(key)
        return self._part(f"[{str.__str__(key) if isinstance(key, str) else isinstance(key, int) and key}]")

    def __iter__(self) -> Iterator[Any]:
        """A loop makes one round. Airflow finds no task and no tag in it."""
        if not (frame := own_caller()):
            return iter(())
        name, count = _instruction(frame)
        if name == "UNPACK_EX":
            count += 1
        elif name != "UNPACK_SEQUENCE":
            count, self._usage.hiding[self._stand_in] = 1, None
        return iter([self._part(f"[{index}]") for index in range(count)])

    def __bool__(self) -> bool:
        if self._is_result:
            self._note_branch()
        return True

    def __hash__(self) -> int:
        if self._is_result or self._stand_in.kind != "module":
            self._note_branch()
        return super().__hash__()

    def __len__(self) -> int:
        self._note_branch()
        return 1 if own_caller() else super().__len__()

    def __add__(self, other: Any) -> Any:
        if isinstance(other, list | tuple):
            return type(other)([self._part("[0]"), *other])
        return "".join((self, other)) if isinstance(other, str) else self._part("+")

    def __radd__(self, other: Any) -> Any:
        if isinstance(other, list | tuple):
            return type(other)([*other, self._part("[0]")])
        return "".join((other, self)) if isinstance(other, str) else self._part("+")

    def __or__(self, other: Any) -> Any:
        if not isinstance(other, dict):
            return self._part("|")
        self._note_branch()
        return dict(other)

    def __str__(self) -> str:
        """A library, such as pathlib, may need a text that is of no subclass."""
        return self if own_caller() else super().__str__()

    def __reduce_ex__(self, _: object) -> tuple[Any, ...]:
        return str, (str.__str__(self),)

    def _same(self, *_: object) -> Any:
        return self

    def _other(self, other: Any) -> Any:
        return other

    def _derived(self, *_: object) -> Any:
        return self._part("*")

    def _nothing(self, *_: object) -> None:
        return None

    __ror__ = __or__
    __deepcopy__ = __copy__ = __enter__ = __rrshift__ = __rlshift__ = _same
    __rshift__ = __lshift__ = _other
    __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = __truediv__ = __floordiv__ = __neg__ = _derived
    __exit__ = __setitem__ = __delitem__ = __instancecheck__ = __subclasscheck__ = _nothing


def _answering(answer: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Value, *args: Any) -> Any:
        self._note_branch()
        return answer(self, *args)

    return method


for _name in ("eq", "ne", "contains"):
    setattr(Value, f"__{_name}__", _answering(getattr(str, f"__{_name}__")))
for _name, _answer in _ANSWERS.items():
    setattr(Value, f"__{_name}__", _answering(lambda *_, answer=_answer: answer))


def _attribute(value: Value, name: str) -> Any:
    if name in vars(value):
        return vars(value)[name]
    if name == "partial" and (kind := value._path.rpartition(".")[2])[:1].isupper():
        return getattr(operator_class(kind, value._stand_in, value._part), name)
    if name == "encode":
        # A hash of the bytes would be a name with no mark.
        value._usage.branch_on(value._stand_in)
        return lambda *_, **__: str.encode(value)
    if name == "items":
        return lambda: [(key, value._part("[item]")) for key in _one_key(value)]
    return value._part(f".{name}", is_result=value._stand_in.kind != "module")


def _setting(reader: Value, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
    """`env("STAGE", "dev")` looks like a library that reads settings. A second try takes it for one.

    That is a guess, which may find the file's tasks but gives none of them a name.
    """
    if not (args and type(args[0]) is str and args[0].isidentifier() and args[0].isupper()):
        return []
    defaults = [*args[1:2], *([kwargs["default"]] if "default" in kwargs else [])]
    given = [os.environ[args[0]]] if args[0] in os.environ else defaults
    reader._usage.has_fallen_back |= bool(given)
    if given and reader._usage.is_retry:
        reader._usage.branch_on(reader._stand_in)
        return given
    return []


def _one_key(value: Value) -> list[Value]:
    value._usage.hiding[value._stand_in] = None
    return [value._part("[0]")]


def _keys(value: Value, frame: FrameType) -> Callable[[], list[Value]]:
    if _instruction(frame)[0] not in _UNPACKING:
        return lambda: _one_key(value)
    # `**value` may have given any argument.
    value._usage.branch_on(value._stand_in)
    return list


def _instruction(frame: FrameType) -> tuple[str, int]:
    code = frame.f_code.co_code
    return dis.opname[code[frame.f_lasti]], code[frame.f_lasti + 1]


def _decorated(decorator: Value, target: Any) -> Any:
    """The decorator may be one that makes a task, so a call of the function must not run its body."""
    if inspect.isclass(target) or "." in target.__qualname__.rpartition("<locals>.")[2]:
        return target

    @wraps(target)
    def not_run(*_: object, **__: object) -> Any:
        return decorator._part(f".{target.__name__}")()

    return not_run


def _base_class(base: Value) -> type:
    def attribute(_: object, name: str) -> Value:
        if name.startswith("_") or not own_caller():
            raise AttributeError(name)
        return base._part(f".{name}")

    def nothing(*_: object, **__: object) -> None:
        return None

    members = {"__init__": nothing, "__init_subclass__": nothing, "__getattr__": attribute}
    return type(base._path.rpartition(".")[2], (), members)
