"""Notes a missing folder that the team's code lists, since it may make a task of each file there."""

import sys
from pathlib import PurePath
from types import FrameType

from airflow_lineage_provider.dagbag import paths
from airflow_lineage_provider.dagbag.isolation import is_own
from airflow_lineage_provider.dagbag.stand_ins.usage import Usage
from airflow_lineage_provider.model import StandIn
from airflow_lineage_provider.redaction import redact

_LISTING = {"listdir", "scandir", "iterdir", "walk", "glob", "iglob", "rglob"}
_PASSING = {"os", "pathlib", "glob", "genericpath", "airflow_lineage_provider"}


def install(usage: Usage) -> None:
    def note(function: str, path: str) -> None:
        frame: FrameType | None = sys._getframe(2)
        names = {function}
        while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _PASSING:
            names.add(frame.f_code.co_name)
            frame = frame.f_back
        if not (frame and is_own(frame.f_code.co_filename)):
            return
        # Code often asks whether a folder is there, and lists it only then.
        if function == "stat" and not PurePath(path).suffix:
            names.update(frame.f_code.co_names)
        if names & _LISTING:
            shown = redact(usage.lookups.shown(str(PurePath(path))))
            stand_in = usage.lookups.stand_in_of(path) or StandIn("folder", shown)
            usage.lookups.stand_in(stand_in)
            usage.hiding[stand_in] = None

    paths.when_missing.append(note)
