"""The ways in which a store departs from its templates. An entry of the naming table lists its own."""

from enum import Enum, auto


class Quirk(Enum):
    ACCOUNT_AS_HOST = auto()
    """The host is an account, perhaps with a region, and names in lower case are suspect."""
    ARN_NAMESPACE = auto()
    """The namespace is a Glue ARN and no URL. The name may also be written `database.table`."""
    COMMA_BEFORE_PORT = auto()
    """ODBC writes the address as `host,port`."""
    COMPOSED_HOST = auto()
    """The host is put together from settings, so a label such as `None` is a setting that was missing."""
    DOMAIN_IN_FIRST_PART = auto()
    """The first part of a name may hold dots, as the service `sales.example.com` does."""
    FOLDS_TO_LOWER_CASE = auto()
    """The server keeps an unquoted name in lower case."""
    FREE_SLASHES = auto()
    """A slash at either end of a name may be meant."""
    GOOGLE_TABLE_ID = auto()
    """A name may be in backticks, start with `project:`, be a resource path, or end in a `$` partition."""
    INSTANCE_IN_PATH = auto()
    """Spark puts a named instance after the host, where other URLs have the database."""
    JDBC_ENDPOINT = auto()
    """Its JDBC URL holds a cloud endpoint, which is so common a mistake that it has a code of its own."""
    KIND_IN_NAME = auto()
    """A name starts with `topic:` or `subscription:`."""
    KNOWN_BY_FACETS = auto()
    """Facets identify its tables. No namespace is its own, so it has no generic builder."""
    NO_LEADING_SLASH = auto()
    """Producers now leave out the slash that starts a path. Older ones kept it, so both are right."""
    OPTIONAL_SCHEMA = auto()
    """A table may be in no schema."""
    OPTIONS_IN_PATH = auto()
    """A connection's URL lists its options after a slash, with commas between them."""
    REMOTE_FILES = auto()
    """People put a file's name where the host belongs."""
    ROOT_HAS_A_NAME = auto()
    """The root of a container is named `/`, as that of a bucket is."""
    SHARES_GLUE_TABLES = auto()
    """The tables of its default catalog are those of Glue in the same region."""
    SYMLINK_TO_BROKER = auto()
    """A TABLE symlink may use its namespace in any form."""
