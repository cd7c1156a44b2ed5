"""What the programs that move data read and write, by their command lines."""

import getopt
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from airflow_lineage_provider.extraction.shell.commands import Command, ShellSyntaxError, commands
from airflow_lineage_provider.extraction.unknown import is_open
from airflow_lineage_provider.model import SIDES, Side
from airflow_lineage_provider.model.gap import Part
from airflow_lineage_provider.project_file import DatasetEntry, SqlEntry
from airflow_lineage_provider.sql import UNKNOWN


class NotUnderstood(NamedTuple):
    """It never quotes an argument, which may be a password."""

    message: str
    hides: tuple[Part, ...] = SIDES
    unknown: str | None = None
    """The text that is not whole, if that is the reason. `message` then says what the text is."""


Found = tuple[Side, DatasetEntry] | SqlEntry | NotUnderstood
Place = dict[str, Any]
"""The fields of an entry that say in which database it is."""

_MOVES_NO_DATA = re.compile(
    r":|\[|basename|cd|chmod|date|dirname|echo|exit|false|ls|mkdir|printf|pwd|set|sleep|test|touch|true|wait"
)
_ACTIVATES = re.compile(r"(source|\.) .*/bin/activate")
_PSQL = (
    "aAbc:d:eEf:F:h:HlL:no:p:P:qR:sStT:U:v:wWxXz01",
    "command= dbname= file= host= port= username= set= variable= output= pset= field-separator= csv echo-all "
    "echo-errors echo-queries no-align no-password no-psqlrc quiet single-transaction tuples-only",
)
_MYSQL = (
    "ABCD:e:fh:NP:rsS:tu:v",
    "database= execute= host= port= user= socket= batch force local-infile raw silent "
    "skip-column-names verbose",
)
_BQ = (
    "afnqrt",
    "project_id= dataset_id= location= format= destination_table= source_format= destination_format= schema= "
    "field_delimiter= skip_leading_rows= max_bad_records= compression= parameter= time_partitioning_field= "
    "time_partitioning_type= clustering_fields= allow_jagged_rows allow_quoted_newlines append_table "
    "autodetect batch force headless ignore_unknown_values no_clobber noprint_header noreplace "
    "nouse_legacy_sql print_header quiet replace use_avro_logical_types use_legacy_sql",
)
_GSUTIL = ("a:AcCdDefIj:JL:nNpPrRs:uUvx:y:z:Z", "")
_GCLOUD = ("cnrR", "project= exclude= recursive no-clobber quiet delete-unmatched-destination-objects")
_AWS = (
    "",
    "acl= cache-control= content-encoding= content-type= endpoint-url= exclude= include= metadata= profile= "
    "region= sse= sse-kms-key-id= storage-class= delete exact-timestamps no-progress no-sign-request "
    "only-show-errors quiet recursive size-only",
)
# By the number of words that each takes.
_OGR_OPTIONS = {
    0: "-append|-explodecollections|-makevalid|-overwrite|-preserve_fid|-progress|-q|-skipfailures|-update"
    "|-upsert|-addfields|-forcenullable|-unsetfid|-relaxedfieldnamematch",
    1: "-a_srs|-dialect|-dim|-doo|-dsco|-f|-fid|-fieldtypetostring|-geomfield|-gt|-if|-lco|-limit"
    "|-mapfieldtype|-nln|-nlt|-of|-oo|-s_srs|-select|-simplify|-sql|-t_srs|-where",
    2: "--config",
    4: "-spat",
}
_OGR_VALUES = {name: count for count, names in _OGR_OPTIONS.items() for name in names.split("|")}


def read_shell(
    text: str, env: Mapping[str, str] | None = None, take: Callable[[Command], bool] | None = None
) -> Iterator[Found]:
    """The datasets and the SQL of a script, and each part of it that is not understood.

    `take` sees each command first, and says whether it has dealt with it.
    """
    try:
        found = commands(text, env)
    except ShellSyntaxError:
        yield NotUnderstood("its shell command cannot be parsed")
        return
    for command in found:
        if not (take and take(command)):
            yield from read_command(command)


def read_command(command: Command) -> list[Found]:
    program = command.program
    if is_open(program):
        return [NotUnderstood("its command", unknown=program)]
    if _MOVES_NO_DATA.fullmatch(program) or _ACTIVATES.fullmatch(" ".join(command.words)):
        return []
    if program not in _PROGRAMS:
        shown = f"`{program}`" if command.is_written else "the program in a variable"
        return [NotUnderstood(f"nothing says what {shown} reads or writes")]
    try:
        found = _PROGRAMS[program](command)
        return list(_from_outside(found, command) if command.is_contained else found)
    except (getopt.GetoptError, ValueError):
        return [NotUnderstood(f"this use of `{program}` is not understood")]


def _from_outside(told: Iterator[Found], command: Command) -> Iterator[Found]:
    """No other task sees a container's files, or knows its server as `localhost`."""
    for found in told:
        if isinstance(found, NotUnderstood):
            yield found
            continue
        entry = found if isinstance(found, SqlEntry) else found[1]
        uri = getattr(entry, "uri", None) or ""
        if re.search(r"//(localhost|127\.[\d.]+):", entry.namespace or ""):
            yield NotUnderstood(f"`{command.program}` knows its server only as its container's `localhost`")
        elif uri == command.stdout or not uri.startswith("/"):
            yield found


def _options(words: Sequence[str], known: tuple[str, str]) -> tuple[list[tuple[str, str]], list[str]]:
    """An unknown option might take the next word, so it is refused unless it holds its own value."""
    long = known[1].split()
    kept = (w for w in words if not (own := re.match(r"--([\w-]+=)", w)) or own[1] in long)
    options, rest = getopt.gnu_getopt(list(kept), known[0], long)
    return [(name.lstrip("-"), value) for name, value in options], rest


def _values(options: list[tuple[str, str]], *names: str) -> list[str]:
    return [value for name, value in options if name in names]


def _server(scheme: str, given: Mapping[str, str], port: str) -> Place:
    """A server with no host is a socket on whichever machine runs the task."""
    host = given.get("host") or UNKNOWN
    namespace = f"{scheme}://{UNKNOWN if re.search('[/,]', host) else host}:{given.get('port') or port}"
    return {"namespace": namespace, "store": scheme, "database": given.get("dbname") or None}


def _libpq(env: Mapping[str, str], options: Mapping[str, str], target: str) -> Place:
    """`target` is a database's name, a URI, or pairs such as `host=db dbname=shop`."""
    given = {key: env.get(f"PG{key.upper()}", "") for key in ("host", "port", "options", "service")}
    given |= {"dbname": env.get("PGDATABASE", ""), **options}
    if re.match(r"postgres(ql)?://", target):
        url = urlsplit(target)
        # A password that is not escaped would be taken for the port and the database.
        if target.count("@") > url.netloc.count("@"):
            raise ValueError
        host, _, port = url.netloc.rpartition("@")[2].partition(":")
        own = {"host": host, "port": port, "dbname": unquote(url.path[1:]), **dict(parse_qsl(url.query))}
    elif "=" in target:
        own = dict(pair.split("=", 1) for pair in shlex.split(re.sub(r"\s*=\s*", "=", target)))
    else:
        # What is not known may be any of the three.
        own = {"dbname": target, "host": target if is_open(target) else ""}
    given |= {key: value for key, value in own.items() if value}
    path = re.search(r"search_path=(\w+)(?:\s|$)", given["options"])
    place = _server("postgres", {} if given["service"] else given, "5432")
    return place | {"schema": given.get("active_schema") or (path[1] if path else None)}


def _sql(command: Command, place: Place, scripts: list[str], output: str | None = None) -> Iterator[Found]:
    scripts = scripts or [UNKNOWN if command.stdin is None else command.stdin]
    if UNKNOWN in scripts:
        yield NotUnderstood(f"`{command.program}` takes its SQL from a file or from another program")
    if known := [each for each in scripts if each != UNKNOWN]:
        yield SqlEntry(text="\n;\n".join(known), **place)
        if (output := output or command.stdout) and not output.startswith("/dev/"):
            yield "outputs", DatasetEntry(uri=output)


def _psql(command: Command) -> Iterator[Found]:
    options, rest = _options(command.words[1:], _PSQL)
    named = {key: value for key in ("host", "port") for value in _values(options, key, key[0])}
    place = _libpq(command.env, named, ["", *rest[:1], *_values(options, "d", "dbname")][-1])
    scripts = _values(options, "c", "command")
    scripts += [(name == "-" and command.stdin) or UNKNOWN for name in _values(options, "f", "file")]
    scripts = scripts or [UNKNOWN if command.stdin is None else command.stdin]
    scripts = [re.sub(r"(?im)^[ \t]*\\copy\b(.*)", r"COPY\1\n;", each) for each in scripts]
    # After `\connect`, the tables are another database's.
    if any(re.search(r"(?m)^[ \t]*\\c(onnect)?\b", each) for each in scripts):
        raise ValueError
    yield from _sql(command, place, scripts, next(iter(_values(options, "o", "output")), None))


def _mysql(command: Command) -> Iterator[Found]:
    options, rest = _options([word for word in command.words[1:] if not word.startswith("-p")], _MYSQL)
    given = {"host": command.env.get("MYSQL_HOST", ""), "port": command.env.get("MYSQL_TCP_PORT", "")}
    for key, *names in (("host", "h", "host"), ("port", "P", "port"), ("dbname", "D", "database")):
        given[key] = [given.get(key, ""), *_values(options, *names)][-1]
    given["dbname"] = rest[0] if rest else given["dbname"]
    yield from _sql(command, _server("mysql", given, "3306"), _values(options, "e", "execute"))


def _bq(command: Command) -> Iterator[Found]:
    if any(re.fullmatch(r"--dry_run(=true)?", word) for word in command.words):
        return
    options, (action, *rest) = _options(command.words[1:], _BQ)
    named = dict(options)
    project, _, dataset = named.get("dataset_id", "").rpartition(":")
    place: Place = {"namespace": "bigquery", "store": "bigquery", "schema": dataset or None}
    place["database"] = project or named.get("project_id")
    if action == "query":
        yield from _sql(command, place, [" ".join(rest)] if rest else [])
        if table := named.get("destination_table"):
            yield "outputs", DatasetEntry(table=table, **place)
    elif action in ("load", "extract", "cp"):
        sources, targets = (rest[1::-1] if action == "load" else rest)[:2]
        for side, names, is_file in zip(SIDES, (sources, targets), ("load", "extract"), strict=True):
            for name in names.split(","):
                yield side, DatasetEntry(uri=name) if action == is_file else DatasetEntry(table=name, **place)
    elif action not in ("ls", "show", "version", "wait"):
        raise ValueError


def _objects(command: Command, words: Sequence[str], known: tuple[str, str]) -> Iterator[Found]:
    if words[:1] and words[0] in ("du", "ls", "mb", "stat"):
        return
    options, (action, *paths) = _options(words, known)
    names = dict(options)
    # These list what they would do, take their sources from another program, or reach another service.
    if (action == "rsync" and "n" in names) or names.keys() & {"I", "endpoint-url"}:
        raise ValueError
    if action == "rm":
        yield from (("outputs", DatasetEntry(uri=path, kind="deletes")) for path in paths)
    elif action == "cat":
        yield from (("inputs", DatasetEntry(uri=path)) for path in paths)
        if command.stdout and not command.stdout.startswith("/dev/"):
            yield "outputs", DatasetEntry(uri=command.stdout)
    elif action in ("cp", "mv", "rsync", "sync", "compose") and paths[1:]:
        *sources, target = paths
        is_tree = action in ("rsync", "sync") or bool(names.keys() & {"r", "R", "recursive"})
        is_folder = target.endswith("/") or re.fullmatch(r"\w+://[^/]*", target) or sources[1:]
        keeps_names = is_folder and not is_tree and action != "compose"
        for source in sources:
            # What is not known may hold folders, which the copy leaves behind.
            name = UNKNOWN if is_open(source) and "/" not in source else posixpath.basename(source)
            is_named = keeps_names and "*" not in source and source != "-"
            ends = zip(SIDES, (source, posixpath.join(target, name) if is_named else target), strict=True)
            yield from ((side, DatasetEntry(uri=end)) for side, end in ends if end != "-")
    else:
        raise ValueError


def _gsutil(command: Command) -> Iterator[Found]:
    words = getopt.getopt(list(command.words[1:]), "Dh:i:mo:qu:")[1]
    return _objects(command, words, ("afIrR", "") if words[:1] == ["rm"] else _GSUTIL)


def _group(name: str, known: tuple[str, str]) -> Callable[[Command], Iterator[Found]]:
    """One group of a cloud's commands, such as `s3`. The program's own options may stand before it."""

    def read(command: Command) -> Iterator[Found]:
        at = command.words.index(name)
        return _objects(command, [*command.words[at + 1 :], *command.words[1:at]], known)

    return read


def _ogr2ogr(command: Command) -> Iterator[Found]:
    words, named, rest = list(command.words[1:]), dict[str, str](), list[str]()
    while words:
        word = words.pop(0)
        if not word.startswith("-"):
            rest.append(word)
        elif (count := _OGR_VALUES.get(word.lower())) is None or len(words) < count:
            raise ValueError
        else:
            value, words = " ".join(words[:count]), words[count:]
            key, _, setting = value.partition("=")
            named |= {key.upper(): setting} if word == "-lco" else {word.lower(): value}
    target, source, *layers = rest
    if source[:3].upper() != "PG:":
        yield from _ogr_file("inputs", source)
    elif "-sql" in named and not named["-sql"].startswith("@"):
        yield SqlEntry(text=named["-sql"], **_libpq(command.env, {}, source[3:]))
    elif layers:
        for layer in layers:
            yield "inputs", DatasetEntry(table=layer, **_libpq(command.env, {}, source[3:]))
    else:
        yield NotUnderstood("`ogr2ogr` is not told which tables to read", ("inputs",))
    if target[:3].upper() != "PG:":
        yield from _ogr_file("outputs", target)
        return
    tables = [named["-nln"]] if "-nln" in named else [] if "-sql" in named else layers
    if not tables:
        yield NotUnderstood("`ogr2ogr` has no `-nln`, so its source decides the table's name", ("outputs",))
    for schema, _, name in (each.rpartition(".") for each in tables):
        if named.get("LAUNDER", "").upper() not in ("NO", "FALSE", "OFF"):
            name = re.sub(r"['#-]", "_", name.lower())
        table = ".".join(filter(None, (named.get("SCHEMA") or schema, name)))
        yield "outputs", DatasetEntry(table=table, **_libpq(command.env, {}, target[3:]))


def _ogr_file(side: Side, path: str) -> Iterator[Found]:
    path = re.sub(r"^/vsi(s3|gs)/", r"\1://", path)
    if re.match(r"/vsi|(?!s3:|gs:)\w+:", path):
        yield NotUnderstood(f"one of the {side} of `ogr2ogr` is no file and no table of PostgreSQL", (side,))
    else:
        yield side, DatasetEntry(uri=path)


_PROGRAMS: dict[str, Callable[[Command], Iterator[Found]]] = {
    "aws": _group("s3", _AWS),
    "bq": _bq,
    "gcloud": _group("storage", _GCLOUD),
    "gsutil": _gsutil,
    "mysql": _mysql,
    "ogr2ogr": _ogr2ogr,
    "psql": _psql,
}
