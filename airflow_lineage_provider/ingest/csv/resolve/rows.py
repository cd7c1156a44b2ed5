"""Turns each record of a mapping file into rows, or into the reasons why it gives none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from operator import itemgetter

from msgspec import Struct

from airflow_lineage_provider.ingest.csv.read import cells, remarks
from airflow_lineage_provider.ingest.csv.read.cells import (
    AbsentError,
    CellError,
    UnclearError,
    is_placeholder,
)
from airflow_lineage_provider.ingest.csv.read.header import PROSE, SIDES, Header
from airflow_lineage_provider.ingest.csv.read.records import Misquoted, Record, Unended
from airflow_lineage_provider.ingest.csv.resolve.connections import Endpoints
from airflow_lineage_provider.ingest.csv.resolve.holds import ANY, NO_COLUMN, Holds
from airflow_lineage_provider.ingest.csv.resolve.references import (
    Reference,
    ReferenceOptions,
    ReferenceReader,
    Side,
)
from airflow_lineage_provider.ingest.result import IngestResult, input_warning
from airflow_lineage_provider.linking.listing import listed_name
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.redaction import mask_secrets

_NAMED = ("SOURCE_COLUMN", "TARGET_COLUMN", "PROCESS", "OWNER")
_LONGEST_PLACEHOLDER = 16
_MISQUOTED = 'A quote is left open, or one inside a quoted cell is not doubled as "".'
_TOO_MANY_CELLS = "The row has more cells than the header. Quote each cell that holds the delimiter."
_CUT_OFF = "The file ends within this row, as a truncated upload does. If the row is whole, end its line."


class Row(Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """One source and one target. A record with several names in a cell gives several."""

    line: int
    source: DatasetId
    target: DatasetId
    description: str
    expression: str
    source_column: str = ""
    target_column: str = ""
    process: str = ""
    owners: tuple[str, ...] = ()


Read = tuple[Row, ReferenceOptions, ReferenceOptions]


class RowReader:
    """Adds what is wrong to the result, and what a skipped row may stand for to the holds."""

    def __init__(self, header: Header, endpoints: Endpoints, holds: Holds, result: IngestResult) -> None:
        self._header, self._holds, self._result = header, holds, result
        self._source, self._target = (ReferenceReader(side, header, endpoints, result) for side in SIDES)
        self._cut_off: dict[int, int] = {}
        """The last line and how many cells it has, if it lacks some and its line end."""

    def read(self, records: Iterable[Record]) -> Iterator[Read]:
        result, read_source, read_target = self._result, self._source.read, self._target.read
        pick_named, pick_prose = (itemgetter(*map(self._header.index, each)) for each in (_NAMED, PROSE))
        for line, record in self._completed(records):
            errors = len(result.errors)
            sources, targets = read_source(line, record), read_target(line, record)
            description, expression = pick_prose(record)
            description = description and self._text(line, "DESCRIPTION", description)
            expression = expression and self._text(line, "EXPRESSION", expression)
            named = pick_named(record)
            if any(named):
                named = [self._name(line, *each) for each in zip(_NAMED, named, strict=True)]
                if bool(named[0]) != bool(named[1]) and len(result.errors) == errors:
                    sources = self._lone_column(line, sources, targets, named)
            if isinstance(sources, AbsentError) or isinstance(targets, AbsentError):
                # A footnote's words are no connection or table, and need not be.
                del result.errors[errors:]
                self._skip_unclear(line, sources, targets, named, expression)
            elif sources is None or targets is None or len(result.errors) > errors:
                continue
            elif isinstance(sources, UnclearError) or isinstance(targets, UnclearError):
                self._skip_unclear(line, sources, targets, named, expression)
            elif len(sources) == 1 == len(targets) and not any(named):
                ((source, source_options),), ((target, target_options),) = sources, targets
                yield Row(line, source, target, description, expression), source_options, target_options
            else:
                yield from self._rows(line, sources, targets, named, description, expression)

    def _completed(self, records: Iterable[Record]) -> Iterator[Record]:
        """Each record that holds a row, trimmed, and with its defaults and its tail."""
        header, result = self._header, self._result
        width, tail, problems, titles = header.width, header.tail, header.problems, header.titles
        defaults = [(header.index(column), value) for column, value in header.layout.defaults.items()]
        source_column, target_column = map(header.index, _NAMED[:2])
        for line, written in records:
            record = list(map(str.strip, written))
            # Files joined end to end repeat their header, perhaps after a byte order mark.
            if record and record[0].endswith(titles[0]) and record[1:width] == titles[1:]:
                continue
            if problems is not None and problems < len(record):
                record[problems] = ""
            if isinstance(written, Misquoted):
                self._result.error(line, None, _MISQUOTED)
            elif not any(record):
                continue
            elif len(record) != width and any(record[width:]):
                self._result.error(line, None, _TOO_MANY_CELLS)
            else:
                if len(record) < width:
                    self._cut_off = {line: len(record)} if isinstance(written, Unended) else {}
                    record += [""] * (width - len(record))
                record[width:] = tail
                for index, value in defaults:
                    record[index] = record[index] or value
                if "." in record[source_column] or "." in record[target_column]:
                    yield from self._expanded(line, record)
                else:
                    yield line, record
            result.rows += 1

    def _expanded(self, line: int, record: list[str]) -> Iterator[Record]:
        sources = self._source.expanded(record)
        records = [each for source in sources for each in self._target.expanded(source)]
        # A list on each side says no more for naming its tables, so it is left as it is.
        return ((line, each) for each in (records if len(sources) in (1, len(records)) else [record]))

    def _rows(
        self,
        line: int,
        sources: list[Reference],
        targets: list[Reference],
        named: Sequence[str],
        description: str,
        expression: str,
    ) -> Iterator[Read]:
        process = "" if is_placeholder(named[2]) else named[2]
        if cells.needs_quotes(bare := cells.unquoted(process)):
            process = bare
        try:
            pairs = _column_pairs(named[0], named[1])
        except UnclearError as unclear:
            self._result.warn(
                line, unclear.field, f"{unclear.message} The row is loaded without column lineage."
            )
            # The description is the column's, and would conflict with the process's own.
            pairs, description = [("", "")], ""
        if not pairs[0][0] and (named[0] or named[1]):
            self._hold(line, sources, targets, *map(cells.column_name, named[:2]))
        if len(sources) > 1 and (pairs[0][0] or (len(targets) > 1 and not process)):
            what = (
                "which of these tables has the column" if pairs[0][0] else "which source feeds which target"
            )
            self._skip(line, "SOURCE_TABLE", f"The row does not say {what}. Give each a row of its own.")
            self._hold(line, sources, targets)
            return
        owners = _owners(named[3])
        if pairs[0][0] or len(sources) == 1 or len(targets) == 1:
            references = list(product(sources, targets))
        else:
            # One process has them all, so not every pair needs a row.
            references = [*product(sources, targets[:1]), *product(sources[:1], targets[1:])]
        for ((source, source_options), (target, target_options)), pair in product(references, pairs):
            row = Row(line, source, target, description, expression, *pair, process, owners)
            yield row, source_options, target_options

    def _lone_column(
        self, line: int, sources: Side | None, targets: Side | None, named: Sequence[str]
    ) -> Side | None:
        """The sources, unless the row is about a column that nothing feeds."""
        if is_placeholder(named[0] or named[1]) or not (
            isinstance(sources, list) and isinstance(targets, list)
        ):
            return sources
        if named[1] and self._header.has("SOURCE_COLUMN"):
            return AbsentError("COLUMN", "The row has no source column, so it gives no lineage.")
        empty = _NAMED[bool(named[0])]
        hint = "" if self._header.has(empty) else f" If a header holds table.column, rename it to {empty}."
        self._result.error(line, empty, f"Column lineage needs both columns.{hint}")
        return sources

    def _skip_unclear(
        self, line: int, sources: Side | None, targets: Side | None, named: Sequence[str], expression: str
    ) -> None:
        ends = zip(SIDES, (sources, targets), strict=True)
        faults = [(side, end) for side, end in ends if isinstance(end, UnclearError)]
        side, fault = max(faults, key=lambda each: isinstance(each[1], AbsentError))
        is_absent, has_table = isinstance(fault, AbsentError), list in (type(sources), type(targets))
        if is_absent and (cells_left := self._cut_off.get(line)):
            if cells_left > 1 and len(faults) == 1:
                self._result.error(line, None, _CUT_OFF)
            else:
                # It may be a footnote, or the start of any row with all later ones lost.
                self._skip(line, None, _CUT_OFF)
                self._holds.add(line, ANY, ANY)
            return
        self._skip(line, f"{side}_{fault.field}", fault.message)
        columns = [cells.column_name(cell) for cell in named[:2]]
        # A heading or a footnote stays for good, so it must not hold all that is deleted.
        if has_table or any(columns) or not is_absent:
            is_heading = is_absent and not (any(named) or expression)
            self._hold(line, sources, targets, *([NO_COLUMN] if is_heading else columns))

    def _hold(self, line: int, sources: Side | None, targets: Side | None, *columns: str) -> None:
        names = (
            [listed_name(ref) for ref, _ in each] if isinstance(each, list) else [ANY]
            for each in (sources, targets)
        )
        for source, target in product(*names):
            self._holds.add(line, source, target, *columns)

    def _name(self, line: int, column: str, cell: str) -> str:
        if not cell or cells.is_plain(cell):
            return cell
        try:
            cell = cells.checked(column, cell)
        except CellError as error:
            self._result.error(line, column, error.message)
        if column == "PROCESS" and "\n" in cell:
            self._result.error(line, column, "A process's name cannot hold a line break.")
        return cell

    def _text(self, line: int, column: str, text: str) -> str:
        if len(text) <= _LONGEST_PLACEHOLDER and is_placeholder(text):
            return ""
        if not text.isascii() or "\0" in text:
            try:
                cells.check_text(column, text)
            except CellError as error:
                self._result.error(line, column, error.message)
        masked = mask_secrets(text)
        if masked != text:
            self._result.warn(line, column, "A credential in this text is replaced by ***.")
        return masked

    def _skip(self, line: int, column: str | None, message: str) -> None:
        skipped = self._result.skipped
        if not (skipped and (last := skipped[-1].location) and last.line == line):
            skipped.append(input_warning(line, column, message, "skipped"))


def _column_pairs(source: str, target: str) -> list[tuple[str, str]]:
    if cells.is_plain(source) and cells.is_plain(target):
        return [(source, target)]
    if all(not cell or is_placeholder(cell) for cell in (source, target)):
        return [("", "")]
    if remarks.is_constant(source) and source.lower() != target.lower():
        raise cells.unclear("SOURCE_COLUMN", source, cells.REMARK)
    read, written = cells.names_in("SOURCE_COLUMN", source), cells.names_in("TARGET_COLUMN", target)
    if len(read) > 1 and len(written) > 1:
        raise cells.unclear("TARGET_COLUMN", target, cells.UNPAIRED)
    return list(product(map(cells.unquoted, read), map(cells.unquoted, written)))


def _owners(cell: str) -> tuple[str, ...]:
    names = (name.strip() for name in re.findall(r'\s*+"[^"\n]++"|[^,;\n]++', cell))
    return tuple(cells.unquoted(name) for name in names if name and not is_placeholder(name))
