"""What is known of particular functions."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlglot import exp

from airflow_lineage_provider.sql.dialects import Dialect, word_set
from airflow_lineage_provider.sql.resolve.names import Names

_DATE_PARTS = word_set(
    "year quarter month week day hour minute second millisecond microsecond nanosecond dayofweek dayofyear "
    "years quarters months weeks days hours minutes seconds isoweek isoyear dow doy weekday epoch "
    "yy yyyy qq mm wk dd hh mi ss ms"
)
_TAKING_DATE_PARTS = word_set(
    "dateadd datediff datediffbig datepart datename datetrunc datebucket timeadd timediff timestampadd "
    "timestampdiff trunc"
)
_NORMAL_FORMS = word_set("nfc nfd nfkc nfkd")
_TAKING_TYPES = word_set("convert tryconvert identity getformat")
_TYPES = word_set("int integer bigint smallint date datetime float varchar char decimal text bit")
_FROM_ITEMS = (exp.Table, exp.Lateral, exp.TableFromRows)
_XML_METHODS = word_set("value query exist nodes")
_NAMED_AFTER_THEMSELVES = word_set(
    "abs avg coalesce concat count greatest lag lead least lower max min nullif rank round sum upper"
)
_OTHER_NAMES = {"timestamptrunc": "date_trunc", "rownumber": "row_number", "arrayagg": "array_agg"}

_BUILT_IN = word_set(re.sub(r"#.*", "", Path(__file__).with_name("built_in.txt").read_text(encoding="utf-8")))
_FAMILIES = re.compile(
    r"(pg(?!_background)|pgp|txid|st|jsonb?|regexp|regr|uuid)_\w+|xml[a-z]+|has_\w+_privilege|to_reg[a-z]+"
    r"|(date|ts|tstz|num|int[48])(multi)?range"
)
# Table functions that make rows from their arguments alone. Any other may read any table.
_SELF_CONTAINED = re.compile(
    r"(open)?json(_?table)?|openxml|(string_|strtok_)?split(_to_table)?|(pos|variant_)?explode(_outer)?|flatten"
    r"|unnest|generator|generate_?random|(stack|inline|nodes|range|numbers|sequence|parse_url_tuple)(_outer)?"
)
_SYSTEM_PREFIX = re.compile(
    r"(information_schema|sys|system|builtin|snowflake|safe|net|ml|ai|keys|aead|hll_count|kll_quantiles"
    r"|td_sysfnlib|syslib|dbms_(?!sql\.|job\.|scheduler\.|mview\.)\w+|utl_\w+|sdo_\w+)\."
)
_METHOD = re.compile(r"st(as|geom|point|distance|area|inter)\w*|value|query|exist|nodes|modify|tostring")
_READING_FILES = re.compile(
    r"^read_?(parquet|csv|json|ndjson|files|xlsx)|(parquet|delta|iceberg)_scan$|^(s3|gcs|url|file|cloud_files)$"
)
_COLUMNS = {
    "explode": ("seq", "key", "path", "index", "value", "this"),
    "string_split": ("value",),
    **dict.fromkeys(("split_to_table", "splittotable", "strtok_split_to_table"), ("seq", "index", "value")),
    **dict.fromkeys(("jsonb_each", "jsonb_each_text", "json_each_text"), ("key", "value")),
    **{f"{kind}_array_elements{text}": ("value",) for kind in ("json", "jsonb") for text in ("", "_text")},
}
_OF_ONE_COLUMN = re.compile(r"generate_?series|regexp_split_to_table|string_to_table|_object_keys")


def name_of(call: Any) -> str:
    """In lower case. sqlglot's own name for a function that it knows has no underscore."""
    call = call.expression if isinstance(call, exp.Dot) else call
    return str(call.name if isinstance(call, exp.Anonymous) else call.key).lower()


def is_keyword(column: Any) -> bool:
    """`day` in `DATEADD(day, 1, x)` and the like, where the dialect does not know the function."""
    call, word = column.parent, column.name.lower()
    if not isinstance(call, exp.Func) or column.table or column.this.args.get("quoted"):
        return False
    if word in _NORMAL_FORMS:
        return name_of(call).startswith("normalize")
    name = name_of(call).replace("_", "")
    if name == "pgdatepart" or (word in _TYPES and name in _TAKING_TYPES):
        return bool(column.index == 0)
    if isinstance(call, exp.Extract):
        return bool(column.arg_key == "this")
    if word not in _DATE_PARTS or name not in _TAKING_DATE_PARTS:
        return False
    if not isinstance(call, exp.Anonymous):
        return bool(column.arg_key == "unit")
    # The unit is first or last. Two arguments of a sum or a difference are both values.
    first, count = call.expressions[0], len(call.expressions)
    if count < (3 if name.endswith(("add", "diff")) else 2):
        return False
    if name == "trunc":
        return bool(column.index == 1)
    starts_with_unit = first.is_string or first.name.lower() in _DATE_PARTS
    return bool(column.index == (0 if starts_with_unit else count - 1))


def method_receiver(dot: Any, dialect: Dialect) -> list[Any]:
    """The parts of the column in `column.method()`. Nothing, if it may be `schema.function()`."""
    if not isinstance(dot.expression, exp.Func):
        return []
    parts = list(dot.this.flatten()) if isinstance(dot.this, exp.Dot) else [dot.this]
    is_method = (dialect.is_tsql and name_of(dot) in _XML_METHODS) or (
        dialect.has_methods and not dot.expression.find(exp.Column)
    )
    return parts if is_method and all(isinstance(part, exp.Identifier) for part in parts) else []


def functions_in(tree: Any) -> list[tuple[str, ...]]:
    """The names of the functions in a statement's expressions that sqlglot does not know."""
    calls = (each for each in tree.find_all(exp.Anonymous) if not isinstance(each.parent, _FROM_ITEMS))
    return sorted(set(map(_whole_name, calls)))


def _whole_name(call: Any) -> tuple[str, ...]:
    holder = call.parent
    schema = holder.this if isinstance(holder, exp.Dot) and holder.this is not call else None
    schema = holder.args.get("db") if isinstance(holder, exp.Table) else schema
    return (*([schema.name.lower()] if isinstance(schema, exp.Identifier) else []), name_of(call))


def is_built_in(name: Sequence[str], dialect: Dialect) -> bool:
    """Whether it is the database's own function, one of a common extension, or a method of a value."""
    *schema, own = name
    if schema and schema[-1] not in ("pg_catalog", "public", "extensions"):
        is_system = _SYSTEM_PREFIX.match(".".join(name)) or _METHOD.fullmatch(own)
        return own.startswith("st_") or bool(is_system and not dialect.is_postgres)
    parser = dialect.syntax.parser_class
    is_parsed = own.upper() in parser.FUNCTIONS or own.upper() in parser.FUNCTION_PARSERS
    is_listed = own in _BUILT_IN or bool(_FAMILIES.fullmatch(own))
    return is_listed or (is_parsed and schema in ([], ["pg_catalog"]))


def implied_name(node: Any, names: Names) -> str:
    """What the database calls a column that is given no alias, where that is known."""
    dialect = names.dialect
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        return names.spell(node.expression)
    if not dialect.names_values:
        return ""
    while isinstance(node, exp.Cast | exp.Paren):
        node = node.this
    if isinstance(node, exp.Column):
        return names.spell(node)
    while isinstance(node, exp.Window | exp.Filter):
        node = node.this
    if not dialect.is_postgres or not isinstance(node, exp.Func):
        return ""
    name = name_of(node)
    is_own = isinstance(node, exp.Anonymous) or name in _NAMED_AFTER_THEMSELVES
    return name if is_own else _OTHER_NAMES.get(name, "")


def keys_taken(node: Any) -> list[str]:
    """The fixed keys of `x.a`, `x['a']` or `x:a.b`."""
    if isinstance(node, exp.Dot):
        return [node.name] if isinstance(node.expression, exp.Identifier) else []
    if isinstance(node, exp.Bracket):
        return [each.name for each in node.expressions[:1] if each.is_string]
    path = node.expression if isinstance(node, exp.JSONExtract | exp.JSONExtractScalar) else None
    steps = path.expressions[1:] if isinstance(path, exp.JSONPath) else []
    is_plain = all(isinstance(step, exp.JSONPathKey) and isinstance(step.this, str) for step in steps)
    return [step.this for step in steps if is_plain]


def is_self_contained(call: Any, dialect: Dialect) -> bool:
    if name_of(call) == "table":  # Oracle's, of a collection
        return isinstance(call.expressions[0], exp.Column)
    call = call.expression if isinstance(call, exp.Dot) else call
    if not isinstance(call, exp.Anonymous):
        return True
    return is_built_in(_whole_name(call), dialect) or bool(_SELF_CONTAINED.fullmatch(name_of(call)))


def files_read(call: Any) -> list[str] | None:
    """The locations that a table function reads. None if it is not of that kind."""
    if not _READING_FILES.search(name_of(call)):
        return None
    first = next(call.iter_expressions(), None)
    listed = first.expressions if isinstance(first, exp.Array) else [first]
    return [each.name if isinstance(each, exp.Literal) else "" for each in listed]


def result_columns(call: Any, alias: str, names: Names) -> list[str]:
    """All the columns of a table function, if they are known."""
    name = name_of(call)
    if name == "explode" and not names.dialect.flattens:
        return []
    if alias and names.dialect.is_postgres and _OF_ONE_COLUMN.search(name):
        return [alias]
    declared = call.find_all(exp.ColumnDef, exp.JSONColumnDef, exp.OpenJSONColumnDef, bfs=False)
    listed = [names.spell(each.this) for each in declared if each.this]
    return listed or list(map(names.dialect.fold, _COLUMNS.get(name, ())))


def stacked_arguments(call: Any, width: int) -> list[list[Any]] | None:
    """The arguments that fill each column, for Spark's `stack` and for a map that is built to be exploded."""
    if isinstance(call, exp.Explode) and isinstance(call.this, exp.VarMap) and width == 2:
        return [[call.this.args["keys"]], [call.this.args["values"]]]
    if name_of(call) != "stack":
        return None
    arguments = list(call.iter_expressions())[1:]
    return [arguments[index::width] for index in range(width)]
