"""Turns each record of a mapping file into rows, or into the reasons why it gives none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from operator import itemgetter

from msgspec import Struct

from airflow_lineage_provider.ingest.csv.read import cells
from airflow_lineage_provider.ingest.csv.read.cells import CellError, UnclearError, is_placeholder
from airflow_lineage_provider.ingest.csv.read.header import PROSE, SIDES, Header
from airflow_lineage_provider.ingest.csv.read.records import Misquoted, Record
from airflow_lineage_provider.ingest.csv.resolve.connections import Endpoints
from airflow_lineage_provider.ingest.csv.resolve.holds import Holds
from airflow_lineage_provider.ingest.csv.resolve.references import (
    Reference,
    ReferenceOptions,
    ReferenceReader,
)
from airflow_lineage_provider.ingest.result import IngestResult, input_error, input_warning
from airflow_lineage_provider.linking.listing import listed_name
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.redaction import mask_secrets

_NAMED = ("SOURCE_COLUMN", "TARGET_COLUMN", "PROCESS", "OWNER")
_LONGEST_PLACEHOLDER = 16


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


class RowReader:
    """Adds what is wrong to the result, and what a skipped row may stand for to the holds."""

    def __init__(self, header: Header, endpoints: Endpoints, holds: Holds, result: IngestResult) -> None:
        self._header, self._holds, self._result = header, holds, result
        self._source, self._target = (ReferenceReader(side, header, endpoints, result) for side in SIDES)

    def read(self, records: Iterable[Record]) -> Iterator[tuple[Row, ReferenceOptions, ReferenceOptions]]:
        header, result, read_source, read_target = (
            self._header,
            self._result,
            self._source.read,
            self._target.read,
        )
        pick_named, pick_prose = (itemgetter(*map(header.index, columns)) for columns in (_NAMED, PROSE))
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
                    self._lone_column(line, named, sources, targets)
            if sources is None or targets is None or len(result.errors) > errors:
                continue
            if isinstance(sources, UnclearError) or isinstance(targets, UnclearError):
                self._skip_unclear(line, sources, targets, named)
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
        for line, written in records:
            record = list(map(str.strip, written))
            # Files joined end to end repeat their header, perhaps after a byte order mark.
            if record and record[0].endswith(titles[0]) and record[1:width] == titles[1:]:
                continue
            if problems is not None and problems < len(record):
                record[problems] = ""
            if isinstance(written, Misquoted):
                self._error(
                    line, None, 'A quote is left open, or one inside a quoted cell is not doubled as "".'
                )
            elif not any(record):
                continue
            elif len(record) != width and any(record[width:]):
                self._error(
                    line,
                    None,
                    "The row has more cells than the header. Quote each cell that holds the delimiter.",
                )
            else:
                record[width:] = tail if len(record) >= width else [""] * (width - len(record)) + tail
                for index, value in defaults:
                    record[index] = record[index] or value
                yield line, record
            result.rows += 1

    def _rows(
        self,
        line: int,
        sources: list[Reference],
        targets: list[Reference],
        named: Sequence[str],
        description: str,
        expression: str,
    ) -> Iterator[tuple[Row, ReferenceOptions, ReferenceOptions]]:
        process = "" if is_placeholder(named[2]) else named[2]
        if cells.needs_quotes(bare := cells.unquoted(process)):
            process = bare
        try:
            pairs = self._column_pairs(line, sources, targets, named[0], named[1])
        except UnclearError as unclear:
            self._warn(line, unclear.field, f"{unclear.message} The row is loaded without column lineage.")
            self._hold(line, sources, targets, named)
            # The description is the column's, and would conflict with the process's own.
            pairs, description = [("", "")], ""
        if len(sources) > 1 and (pairs[0][0] or (len(targets) > 1 and not process)):
            what = (
                "which of these tables has the column" if pairs[0][0] else "which source feeds which target"
            )
            self._skip(line, "SOURCE_TABLE", f"The row does not say {what}. Give each a row of its own.")
            self._hold(line, sources, targets, ("", ""))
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

    def _column_pairs(
        self, line: int, sources: list[Reference], targets: list[Reference], source: str, target: str
    ) -> list[tuple[str, str]]:
        if cells.is_plain(source) and cells.is_plain(target):
            return [(source, target)]
        if all(not cell or is_placeholder(cell) for cell in (source, target)):
            if source or target:
                self._hold(line, sources, targets, ("", ""))
            return [("", "")]
        read, written = cells.names_in("SOURCE_COLUMN", source), cells.names_in("TARGET_COLUMN", target)
        if len(read) > 1 and len(written) > 1:
            raise UnclearError(
                "TARGET_COLUMN",
                "The row does not say which column feeds which. Give each target column a row.",
            )
        return list(product(map(cells.unquoted, read), map(cells.unquoted, written)))

    def _lone_column(self, line: int, named: Sequence[str], *references: object) -> None:
        if not is_placeholder(named[0] or named[1]) and not any(
            isinstance(end, UnclearError) for end in references
        ):
            self._error(
                line, "TARGET_COLUMN" if named[0] else "SOURCE_COLUMN", "Column lineage needs both columns."
            )

    def _skip_unclear(
        self,
        line: int,
        sources: list[Reference] | UnclearError,
        targets: list[Reference] | UnclearError,
        named: Sequence[str],
    ) -> None:
        for side, end in zip(SIDES, (sources, targets), strict=True):
            if isinstance(end, UnclearError):
                self._skip(line, f"{side}_{end.field}", end.message)
                break
        self._hold(line, sources, targets, named)

    def _hold(
        self,
        line: int,
        sources: list[Reference] | UnclearError,
        targets: list[Reference] | UnclearError,
        named: Sequence[str],
    ) -> None:
        references = (
            [""] if isinstance(each, UnclearError) else [listed_name(ref) for ref, _ in each]
            for each in (sources, targets)
        )
        source_column, target_column = (cell if cells.is_plain(cell) else "" for cell in named[:2])
        for source, target in product(*references):
            self._holds.add(line, source, target, source_column, target_column)

    def _name(self, line: int, column: str, cell: str) -> str:
        if not cell or cells.is_plain(cell):
            return cell
        try:
            cell = cells.checked(column, cell)
        except CellError as error:
            self._error(line, column, error.message)
        if column == "PROCESS" and "\n" in cell:
            self._error(line, column, "A process's name cannot hold a line break.")
        return cell

    def _text(self, line: int, column: str, text: str) -> str:
        if len(text) <= _LONGEST_PLACEHOLDER and is_placeholder(text):
            return ""
        if not text.isascii() or "\0" in text:
            try:
                cells.check_text(column, text)
            except CellError as error:
                self._error(line, column, error.message)
        masked = mask_secrets(text)
        if masked != text:
            self._warn(line, column, "A credential in this text is replaced by ***.")
        return masked

    def _skip(self, line: int, column: str, message: str) -> None:
        self._result.skipped.append(input_warning(line, column, message, "skipped"))

    def _error(self, line: int, column: str | None, message: str) -> None:
        self._result.errors.append(input_error(line, column, message))

    def _warn(self, line: int, column: str, message: str) -> None:
        self._result.warnings.append(input_warning(line, column, message))


def _owners(cell: str) -> tuple[str, ...]:
    names = (name.strip() for name in re.findall(r'\s*+"[^"\n]++"|[^,;\n]++', cell))
    return tuple(cells.unquoted(name) for name in names if name and not is_placeholder(name))
