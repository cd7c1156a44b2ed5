"""The checksums of the files that dbt has parsed, from `partial_parse.msgpack` beside the manifest."""

from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from airflow_lineage_provider.dbt.manifest import Manifest

PARTIAL_PARSE = "partial_parse.msgpack"


class _Hash(Struct):
    checksum: str


class _File(Struct):
    checksum: _Hash


class _State(Struct):
    project_hashes: dict[str, _Hash] = {}


class _Node(Struct):
    created_at: float = 0


class Checksums(Struct):
    files: dict[str, _File] = {}
    """By `package://path`."""
    state_check: _State = msgspec.field(default_factory=_State)
    nodes: dict[str, _Node] = {}
    sources: dict[str, _Node] = {}

    @classmethod
    def of(cls, manifest: Manifest, path: Path) -> "Checksums":
        """There are none if the file is missing, or is of another parse than the manifest at this path."""
        try:
            found = msgspec.msgpack.decode(path.with_name(PARTIAL_PARSE).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError):
            return cls()
        ours = {key: each.created_at for key, each in (manifest.nodes | manifest.sources).items()}
        theirs = {key: each.created_at for key, each in (found.nodes | found.sources).items()}
        found.files = {key.replace("\\", "/"): each for key, each in found.files.items()}
        return found if ours == theirs else cls()

    def matches(self, package: str, name: str, file: Path) -> bool | None:
        """Whether dbt has parsed this very text under that name. None if it has no such checksum."""
        listed = self.files.get(f"{package}://{name}")
        own = listed.checksum if listed else None
        own = self.state_check.project_hashes.get(package) if name == "dbt_project.yml" else own
        if own is None:
            return None
        # Releases of dbt differ in the white space that they drop, and a checkout may change the line ends.
        text = file.read_bytes().decode(errors="replace").replace("\r\n", "\n")
        forms = (text, text.strip(), " ".join(text.split()), text.strip().replace("\n", "\r\n"))
        return any(sha256(each.encode()).hexdigest() == own.checksum for each in forms)
