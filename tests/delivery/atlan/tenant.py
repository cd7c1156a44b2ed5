"""A tenant with a few connections, and a loader that writes to it."""

from tests.support.atlan import Atlan
from tests.support.atlan_store import RefusalError
from tests.support.mappings import s3, table

SNOWFLAKE, S3, ETL = "default/snowflake/1234567890", "default/s3/1234567890", "default/custom-etl/1234567890"
KAFKA, MYSQL = "default/kafka/1234567890", "default/mysql/1234567890"
SCHEMA = f"{SNOWFLAKE}/DB/PUBLIC"
CONNECTIONS = (
    {"name": SNOWFLAKE, "type": "snowflake", "namespace": "snowflake://acme-prod"},
    {"name": S3, "type": "s3"},
    {"name": KAFKA, "type": "kafka", "namespace": "kafka://broker:9092"},
    {"name": MYSQL, "type": "mysql", "namespace": "mysql://db:3306"},
)


def flags(create):
    return dict.fromkeys(("CREATE_SOURCE_IF_NOT_EXISTS", "CREATE_TARGET_IF_NOT_EXISTS"), str(create).upper())


def row(source, target, create=True, conn=SNOWFLAKE, **cells):
    """A bare name is a table in DB.PUBLIC, and one with a slash is an object in the bucket `lake`."""

    def end(side, name):
        if "/" in name:
            return s3(side, "lake", name, S3)
        return table(side, name if "." in name else f"DB.PUBLIC.{name}", conn)

    return end("SOURCE", source) | end("TARGET", target) | flags(create) | cells


def column_row(source, target, **cells):
    (source, source_column), (target, target_column) = source.split(":"), target.split(":")
    return row(source, target, SOURCE_COLUMN=source_column, TARGET_COLUMN=target_column, **cells)


def refusing(status, when=lambda request: True, times=float("inf"), **headers):
    """For the stand-in's `before` or `after`."""

    def refuse(request):
        nonlocal times
        if times > 0 and when(request):
            times -= 1
            raise RefusalError(
                status, "As the test asked", {k.replace("_", "-"): v for k, v in headers.items()}
            )

    return refuse


def from_write(atlan, number):
    """True from the tenant's next write but `number`."""
    first = len(atlan.writes) + number
    return lambda request: len(atlan.writes) > first


class Tenant(Atlan):
    def __init__(self):
        super().__init__()
        for name in (SNOWFLAKE, S3, ETL, KAFKA, MYSQL):
            self.add("Connection", name)

    def crawled(self, name, kind="Table", columns=(), **attributes):
        """A table in DB.PUBLIC that no loader made."""
        database = self.find("Database", f"{SNOWFLAKE}/DB") or self.add("Database", f"{SNOWFLAKE}/DB")
        schema = self.find("Schema", SCHEMA) or self.add("Schema", SCHEMA, database=database)
        made = self.add(kind, f"{SCHEMA}/{name}", atlanSchema=schema, **attributes)
        for column in columns:
            self.add("Column", f"{SCHEMA}/{name}/{column}", table=made)
        return made

    def of_type(self, *kinds, status="ACTIVE"):
        return [
            each for each in self.entities.values() if each["typeName"] in kinds and each["status"] == status
        ]

    def names(self, *kinds, status="ACTIVE"):
        return sorted(map(_short, self.of_type(*kinds, status=status)))

    def lineage(self, kind="Process", status="ACTIVE"):
        """Each process by the names of its inputs and outputs, such as `A,B>C`."""
        return sorted(
            ">".join(",".join(sorted(map(_short, self.ends(each, side)))) for side in ("inputs", "outputs"))
            for each in self.of_type(kind, status=status)
        )

    def state(self):
        """All that is active, without what depends on the order in which it was made."""
        return {
            each["attributes"]["qualifiedName"]: (
                {key: value for key, value in each["attributes"].items() if key != "order"},
                each["businessAttributes"],
                [sorted(map(_short, self.ends(each, side))) for side in ("inputs", "outputs")],
            )
            for each in self.entities.values()
            if each["status"] == "ACTIVE"
        }


def _short(entity):
    return entity["attributes"]["qualifiedName"].removeprefix(f"{SCHEMA}/").removeprefix(f"{S3}/")


def owners(entity):
    return [value for values in entity["businessAttributes"].values() for value in values.values()]


def tally(result):
    return {key: count for key, count in result["atlan"].items() if isinstance(count, int) and count}
