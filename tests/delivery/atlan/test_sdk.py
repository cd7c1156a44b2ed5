"""Atlan's own SDK keeps the client and the stand-in honest."""

import json

import pytest

from tests.delivery.atlan.tenant import ETL, S3, SCHEMA, SNOWFLAKE, column_row, row
from tests.support.atlan import API_KEY

pytestmark = [
    pytest.mark.newest,
    pytest.mark.filterwarnings("ignore::DeprecationWarning:(pyatlan|httpx|importlib)"),
]

SET, PROPERTY = "Lineage Loader", "Loader Instance"
OTHER_SCOPES = (
    *("applicableGlossaries", "applicableDomains"),
    *("glossaryTypeList", "domainTypesList", "aiAssetsTypeList", "otherAssetTypeList"),
)
ROWS = [
    column_row("A:X", "B:Y", PROCESS="copy", DESCRIPTION="Copies", EXPRESSION="select x"),
    row("raw/a", "B"),
]


@pytest.fixture
def sdk(atlan):
    from pyatlan.client.atlan import AtlanClient

    return AtlanClient(base_url=atlan.url, api_key=API_KEY)


def saved(atlan):
    """By qualified name: each entity that was sent, without its placeholder GUID, and its request's flags."""
    return {
        entity["attributes"]["qualifiedName"]: (entity | {"guid": None}, request.query)
        for request in atlan.writes
        for entity in request.body.get("entities", ())
    }


def test_our_entities_are_the_sdks(atlan, push, sdk):
    from pyatlan.model import assets as a
    from pyatlan.model.enums import EntityStatus

    push(ROWS)
    ours = saved(atlan)
    (parent,) = (name for name, (entity, _) in ours.items() if entity["attributes"]["name"] == "copy")
    (child,) = (name for name in ours if name.startswith(f"{parent}/"))

    def process(kind, name, qualified_name, end, source, target, **more):
        inputs, outputs = ([end.ref_by_qualified_name(f"{SCHEMA}/{each}")] for each in (source, target))
        process_id = qualified_name.removeprefix(f"{ETL}/")
        return kind.creator(
            name=name,
            connection_qualified_name=ETL,
            inputs=inputs,
            outputs=outputs,
            process_id=process_id,
            **more,
        )

    bucket = a.S3Bucket.creator(name="lake", connection_qualified_name=S3)
    bucket.attributes.__fields_set__.discard("aws_arn")  # The SDK sends a null for it.
    copy = process(a.Process, "copy", parent, a.Table, "A", "B")
    copy.description, copy.sql = "Copies", "select x"
    theirs = [
        a.Database.creator(name="DB", connection_qualified_name=SNOWFLAKE),
        a.Schema.creator(name="PUBLIC", database_qualified_name=f"{SNOWFLAKE}/DB"),
        a.Table.creator(name="A", schema_qualified_name=SCHEMA),
        a.Column.creator(name="X", parent_qualified_name=f"{SCHEMA}/A", parent_type=a.Table, order=1),
        bucket,
        a.S3Object.creator_with_prefix(
            name="a",
            prefix="raw",
            connection_qualified_name=S3,
            s3_bucket_name="lake",
            s3_bucket_qualified_name=f"{S3}/lake",
        ),
        copy,
        process(
            a.ColumnProcess,
            "DB.PUBLIC.B.Y",
            child,
            a.Column,
            "A/X",
            "B/Y",
            parent=copy.ref_by_qualified_name(parent),
        ),
    ]
    for entity in theirs:
        metadata = entity.get_custom_metadata(sdk, SET)
        metadata[PROPERTY], entity.status = "etl", EntityStatus.ACTIVE
    atlan.requests.clear()
    sdk.asset.save_merging_cm(theirs)
    assert saved(atlan) == {entity.qualified_name: ours[entity.qualified_name] for entity in theirs}


def test_our_metadata_set_is_the_sdks(atlan, push, sdk):
    from pyatlan.model.enums import AtlanCustomAttributePrimitiveType
    from pyatlan.model.typedef import AttributeDef, CustomMetadataDef

    push(ROWS)
    (ours,) = atlan.writes[0].body["businessMetadataDefs"]
    options = ours["attributeDefs"][0]["options"]
    theirs = CustomMetadataDef.create(SET, ours["description"])
    theirs.options = CustomMetadataDef.Options.with_logo_as_emoji("\N{LINK SYMBOL}", locked=True)
    theirs.attribute_defs = [
        AttributeDef.create(
            sdk,
            PROPERTY,
            AtlanCustomAttributePrimitiveType.STRING,
            applicable_asset_types=set(json.loads(options["assetTypesList"])),
            description=ours["description"],
        )
    ]
    atlan.metadata_sets.clear()
    sdk.typedef.create(theirs)
    (sent,) = atlan.writes[-1].body["businessMetadataDefs"]
    listed = sent["attributeDefs"][0]["options"]
    for name in ("assetTypesList", "applicableConnections"):
        listed[name] = json.dumps(sorted(json.loads(listed[name])))
    # The SDK also offers the property on glossaries, domains and the like, which no load tags.
    for name in OTHER_SCOPES:
        del listed[name]
    assert sent == ours


def test_the_sdk_reads_back_what_we_wrote(atlan, push, sdk):
    from pyatlan.model.assets import Process, Table
    from pyatlan.model.fields.atlan_fields import CustomMetadataField
    from pyatlan.model.fluent_search import FluentSearch

    push(ROWS)
    search = FluentSearch().where(FluentSearch.active_assets()).where(Process.TYPE_NAME.within(["Process"]))
    found = search.where(CustomMetadataField(sdk, SET, PROPERTY).eq("etl")).execute(sdk)
    name = {each.name: each.qualified_name for each in found}["copy"]
    process = sdk.asset.get_by_qualified_name(name, Process, ignore_relationships=False)
    table = sdk.asset.get_by_qualified_name(f"{SCHEMA}/A", Table, ignore_relationships=False)
    assert (process.description, process.sql, process.inputs[0].guid) == ("Copies", "select x", table.guid)
    assert (table.input_to_processes[0].guid, len(table.columns)) == (process.guid, 1)
    assert table.get_custom_metadata(sdk, SET)[PROPERTY] == "etl"
    assert sdk.custom_metadata_cache.get_custom_metadata_def(SET).options.is_locked


def test_we_archive_and_restore_as_the_sdk_does(atlan, push, sdk):
    from pyatlan.model.assets import Table

    def request(method):
        (found,) = (each for each in atlan.writes if each.method == method and concerns(each))
        return found

    def concerns(each):
        entities = each.body.get("entities", [{}])
        return each.query.get("guid") == [guid] or entities[0].get("typeName") == "Table"

    both, one = [row("A", "B"), row("B", "C")], [row("B", "C")]
    push(both)
    guid = atlan.find("Table", f"{SCHEMA}/A")["guid"]
    push(one)
    archive = request("DELETE")
    push(both)
    restore = request("POST")
    atlan.requests.clear()
    sdk.asset.delete_by_guid(guid)
    sdk.asset.restore(Table, f"{SCHEMA}/A")
    assert request("DELETE")[:3] == archive[:3]
    (theirs,) = request("POST").body["entities"]
    # Its null for the custom metadata changes nothing, as leaving it out does.
    assert theirs | {"guid": "-1"} == restore.body["entities"][0] | {"businessAttributes": None}


def test_the_relationships_that_we_read_are_the_sdks():
    from pyatlan.model.assets import Database, S3Bucket, Schema, Table

    from airflow_lineage_provider.delivery.targets.atlan import archive

    kinds = (Database, Schema, Table, S3Bucket)
    known = {field.alias for kind in kinds for field in kind.Attributes.__fields__.values()}
    assert {*archive._USERS, *archive._CHILDREN, "lastSyncWorkflowName"} <= known
