"""Writes a dbt project with the manifest that `dbt compile` would give it, for tests that start no dbt."""

import json
import re
from datetime import UTC, datetime
from hashlib import sha256

from msgspec import msgpack

_CALL = re.compile(r"\{\{ (ref|source)\('(?:raw', ')?(\w+)'\) \}\}")


def write_project(folder, models, *, compiled=True, package="shop", tests=(), exposures=(), **details):
    """`models` has each model's SQL by its name. They are in the schema `mart`, and sources in `raw`.

    `tests` has a model and a column for each `not_null`, and `exposures` a name and a model for each.
    Any other keyword is a model's name, with more fields for its node.
    """
    (folder / "models").mkdir(parents=True, exist_ok=True)
    (folder / "target").mkdir(exist_ok=True)
    (folder / "dbt_project.yml").write_text(f"name: {package}\n")
    (folder / "models/schema.yml").write_text("version: 2\n")
    for file in (folder / "models").glob("*.sql"):
        file.unlink()
    nodes, sources = {}, {}

    def node(kind, name, parents=(), **fields):
        own = {"unique_id": f"{kind}.{package}.{name}", "resource_type": kind, "name": name}
        own |= {"package_name": package, "fqn": [package, name], "original_file_path": "models/schema.yml"}
        return {own["unique_id"]: own | {"depends_on": {"nodes": list(parents)}, "database": "shop"} | fields}

    for name, sql in models.items():
        (folder / f"models/{name}.sql").write_text(sql)
        calls = _CALL.findall(sql)
        for table in (table for call, table in calls if call == "source"):
            sources |= node("source", table, schema="raw", source_name="raw", identifier=table)
        parents = (f"{'model' if call == 'ref' else call}.{package}.{table}" for call, table in calls)
        code = _CALL.sub(lambda found: f'"shop"."{"mart" if found[1] == "ref" else "raw"}"."{found[2]}"', sql)
        fields = {"schema": "mart", "alias": name, "original_file_path": f"models/{name}.sql"}
        fields |= {"raw_code": sql, "compiled_code": code if compiled else None} | details.get(name, {})
        nodes |= node("model", name, parents, **fields)
    for model, column in tests:
        said = {"name": "not_null", "kwargs": {"column_name": column}}
        nodes |= node("test", f"not_null_{model}_{column}", [f"model.{package}.{model}"], test_metadata=said)
    metadata = {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
        "generated_at": datetime.now(UTC).isoformat(),
        "project_name": package,
        "adapter_type": "postgres",
    }
    manifest = {"metadata": metadata, "nodes": nodes, "sources": sources, "exposures": {}}
    for name, model in exposures:
        manifest["exposures"] |= node("exposure", name, [f"model.{package}.{model}"], owner={"name": "Bi"})
    (folder / "target/manifest.json").write_text(json.dumps(manifest))
    hashes = {
        name: {"checksum": sha256((folder / name).read_bytes()).hexdigest()}
        for name in ("dbt_project.yml", "models/schema.yml")
    }
    parsed = {
        "files": {f"{package}://models/schema.yml": {"checksum": hashes["models/schema.yml"]}},
        "state_check": {"project_hashes": {package: hashes["dbt_project.yml"]}},
    }
    (folder / "target/partial_parse.msgpack").write_bytes(msgpack.encode(manifest | parsed))
    return folder / "target/manifest.json"
