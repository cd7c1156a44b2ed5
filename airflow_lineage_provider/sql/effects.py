"""What a script does to each stored table, once its later statements have undone some of its earlier ones."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from airflow_lineage_provider.model.job import EVERY_COLUMN, WriteKind


class Effect(NamedTuple):
    """A `Write` to a table that has only a name."""

    table: str
    kind: WriteKind
    columns: tuple[str, ...] = ()


def net_effects(log: Iterable[Effect], schemas: Mapping[str, Sequence[str]]) -> tuple[Effect, ...]:
    """`schemas` has the columns that each table is left with."""
    tables: dict[str, dict[WriteKind, dict[str, None]]] = {}
    made: set[str] = set()
    for table, kind, columns in log:
        done = tables.setdefault(table, {})
        if kind in ("drops", "renames") and not columns:
            done.clear()
            # One that the script both makes and drops was temporary.
            done.update({} if table in made else {kind: {}})
            made.discard(table)
        elif kind == "defines" and (not columns or {} in (done.get("drops"), done.get("renames"))):
            tables[table] = {"defines": {}, "empties": {}}
            made.add(table)
        elif kind in ("drops", "renames") and table in made:
            for names in done.values():
                for column in columns:
                    names.pop(column, None)
        elif kind != "alters" or table not in made:
            if kind in ("fills", "empties"):
                done.pop("empties" if kind == "fills" else "fills", None)
            done.setdefault(kind, {}).update(dict.fromkeys(columns))
    for table in made:
        tables[table]["defines"] = dict.fromkeys(schemas.get(table) or [EVERY_COLUMN])
    return tuple(Effect(t, kind, tuple(own)) for t in sorted(tables) for kind, own in tables[t].items())
