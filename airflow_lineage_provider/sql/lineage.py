"""The way into the package."""

from collections.abc import Mapping, Sequence

from airflow_lineage_provider.sql.definitions import FindDefinitions
from airflow_lineage_provider.sql.result import FindTable, SqlLineage, SqlWarning, Table

MAX_CHARACTERS = 1_000_000
MAX_SECONDS = 10.0


def sql_lineage(
    sql: str | Sequence[str] | Mapping[str, str],
    dialect: str | None = None,
    *,
    default_database: str | None = None,
    default_schema: str | None = None,
    schemas: Mapping[str, Sequence[str]] | FindTable | None = None,
    strict: bool = False,
    assume_columns: bool = False,
    seconds: float = MAX_SECONDS,
    into: Table | None = None,
    definitions: Sequence[FindDefinitions] = (),
) -> SqlLineage:
    """The lineage of a script, or of several that run in one session. What is not known gives a warning.

    :param sql: One script or several. With a mapping, warnings call each script by its key.
    :param dialect: sqlglot's name for it, or a store's. None is standard SQL.
    :param default_database: The database of a table whose name has none.
    :param default_schema: The schema of a table whose name has none.
    :param schemas: Each table's columns in their order, or a function that finds a table by its name.
    :param strict: Give only what a run of this very text does. The body of a routine that is only being
        defined is then not read.
    :param assume_columns: Where a table's columns are not known, take an INSERT with no list to fill those
        that its SELECT names, and a bare name in a subquery to be the subquery's own.
    :param seconds: After this long, the result is a `sql-too-large` warning and no lineage.
    :param into: The table or view that the SQL defines. A bare query fills it, and so does a CREATE VIEW of
        any name. If it has columns, they are filled by position.
    :param definitions: Functions that find the definitions of routines, materialized views and partitions.
    :raises LineageError: If the dialect is not known.
    """
    from airflow_lineage_provider.sql.dialects import dialect_named
    from airflow_lineage_provider.sql.limits import Deadline, TooLargeError
    from airflow_lineage_provider.sql.resolve.names import Names
    from airflow_lineage_provider.sql.session import Session
    from airflow_lineage_provider.sql.statements.script import Scripts
    from airflow_lineage_provider.sql.statements.summary import summarise

    texts = [sql] if isinstance(sql, str) else list(sql.values()) if isinstance(sql, Mapping) else sql
    files = [f" of {name}" for name in sql] if isinstance(sql, Mapping) else [""] * len(texts)
    names = Names(dialect_named(dialect), default_database, default_schema, schemas or {}, definitions)
    session = Session(names, Deadline(seconds), strict=strict, assume_columns=assume_columns)
    scripts = Scripts(session)
    try:
        if sum(map(len, texts)) > MAX_CHARACTERS:
            raise TooLargeError(f"the SQL has more than {MAX_CHARACTERS:,} characters")
        for of_file, text in zip(files, texts, strict=True):
            session.body.into, session.body.of_file = into, of_file
            scripts.run(text)
        return summarise(session)
    except TooLargeError as error:
        # A later statement may drop or rename what an earlier one wrote, so a part is not an answer.
        return SqlLineage(warnings=(SqlWarning("sql-too-large", str(error)),))
