"""What the Spark on this machine would do by itself: its version and its properties files."""

import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from airflow_lineage_provider.errors import LineageError

_PROPERTY = re.compile(r"^[ \t]*([^#!\s=:][^\s=:]*)[ \t]*[=:]?[ \t]*(.*)$", re.MULTILINE)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")


def versions(binary: str, env: Mapping[str, str]) -> tuple[str, str]:
    """Spark's version and Scala's."""
    try:
        result = subprocess.run([binary, "--version"], env=env, capture_output=True, text=True, timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise LineageError(f"{binary} cannot be run ({error}). Is it on the worker's PATH?") from None
    banner = result.stdout + result.stderr
    spark = re.search(r"_\\ +version (\d\S*)", banner)
    scala = re.search(r"Scala version (\d+\.\d+)", banner)
    if not spark:
        raise LineageError(f"`{binary} --version` did not give Spark's version. Set lineage.sparkVersion.")
    return spark[1], scala[1] if scala else ""


def site_defaults(binary: str, env: Mapping[str, str]) -> dict[str, str]:
    """The content of spark-defaults.conf."""
    script = Path(shutil.which(binary, path=env.get("PATH")) or binary).resolve()
    home = Path(env.get("SPARK_HOME") or script.parent.parent)
    path = Path(env.get("SPARK_CONF_DIR") or home / "conf") / "spark-defaults.conf"
    return read_properties(path) if path.is_file() else {}


def read_properties(path: Path) -> dict[str, str]:
    """A Java properties file."""
    try:
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise LineageError(f"The Spark properties file {path} cannot be read: {error.strerror}.") from None
    text = re.sub(r"(?m)^[ \t]*[#!].*", "", text)
    text = re.sub(r"(\\\\)|\\\n[ \t]*", r"\1", text)
    return {key: _ESCAPE.sub(_unescaped, value).strip() for key, value in _PROPERTY.findall(text)}


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[1], 16)) if match[1] else {"t": "\t", "n": "\n", "r": "\r"}.get(match[2], match[2])
