"""The class that stands in for an operator whose provider or library is missing."""

import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from airflow_lineage_provider.compat import BaseOperator
from airflow_lineage_provider.dagbag.stand_ins.usage import own_caller
from airflow_lineage_provider.model import StandIn

BASE_ARGUMENTS = frozenset(inspect.signature(BaseOperator.__init__).parameters) - {"self", "kwargs"} | {
    "default_args"
}

# An operator may give any other argument a meaning of its own, as the pod operator did `resources`.
_PLACING = {"task_id", "dag", "task_group", "default_args", "owner", "params", "inlets", "outlets"}


def operator_class(name: str, stand_in: StandIn, part: Callable[[str], object]) -> type:
    """Its tasks keep what they declare. A team's subclass finds every other argument as an attribute."""

    def init(self: Any, **kwargs: Any) -> None:
        defaults = kwargs.get("default_args") or {}
        BaseOperator.__init__(self, **{key: kwargs.pop(key) for key in _PLACING & kwargs.keys()})
        vars(self).update(
            {key: value for key, value in kwargs.items() if key not in BASE_ARGUMENTS and key[0] != "_"},
            stand_in_defaults=defaults if isinstance(defaults, dict) else {},
        )

    def attribute(_: object, key: str) -> Any:
        if key.startswith("_") or not own_caller():
            raise AttributeError(key)
        return part(f".{key}")

    def partial(kind: Any, /, **fixed: Any) -> Any:
        """A mapped task counts once."""

        def expanded(given: Any, **_: Any) -> Any:
            task = kind(**fixed)
            vars(task)["stand_in_expanded"] = given
            return task

        return SimpleNamespace(expand=lambda **given: expanded(given), expand_kwargs=expanded)

    kind: Any = type(
        name, (BaseOperator,), {"stand_in": stand_in, "__init__": init, "__getattr__": attribute}
    )
    # Airflow replaces `partial` while it makes a class.
    kind.partial = classmethod(partial)
    return kind  # type: ignore[no-any-return]
