"""JSON Lines: one object on each line."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from rillet._native.core import occurrences
from rillet.errors import BadRow, StreamError
from rillet.formats import Piece, ReadOptions
from rillet.formats.file_source import TextSource, gather_rows
from rillet.formats.header import check_width
from rillet.formats.text import TextReader
from rillet.limits import SAMPLE_ROWS
from rillet.rows.cells import flatten
from rillet.rows.columns import Finder
from rillet.rows.frames import DictColumns, Row, to_table
from rillet.rows.table import Table, rows_per_table

# A feed may be joined in the middle of a line, and a file may start with a comment.
JSON_START = re.compile(r'\s*+(?:\{\s*+["}]|(?:[^\n]*+\n\s*+){1,3}\{ *+"[^\n]*\}[ \t]*\n)')
JSON_DOCUMENT = re.compile(r"\s*+(?:\[\s*+[\[{]|\{[ \t]*+\n)")

_NUMBERED_KEY = re.compile(r"\.\d+$")
_decode = json.JSONDecoder().raw_decode
_FEWEST_QUICK_ROWS = 64
_ROWS_OVER_USUAL = 4
# PyArrow can reuse its buffers for parts of this size. It leaves a longer line to the json module.
_BYTES_AT_ONCE = 1 << 19
_MOST_OPTIONAL_KEYS = 128
# Among sparse keys, one is a feature if this share of the rows has it.
_COMMON = 0.5
_ARROW_TYPES: dict[frozenset[type], Any] = {
    frozenset(): pa.null(),
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({str}): pa.string(),
}


class JsonLinesSource(TextSource):
    """The columns are the keys of the first rows, and those that the options expect."""

    has_keys = needs_target = True

    def __init__(self, reader: TextReader, head: str, options: ReadOptions) -> None:
        is_pipe = reader.is_pipe
        good = (row for _, row in self._rows(head, 1) if not isinstance(row, BadRow))
        first = list(islice(good, SAMPLE_ROWS))
        if not any(_has_features(row, options) for row in first):
            first += islice((row for row in good if _has_features(row, options)), SAMPLE_ROWS)
        # A row may omit keys, so the fullest shows their order.
        fullest: Row = max(first, key=len, default={})
        self.has_other_keys, self._widest = self.has_keys and options.takes_other_keys, len(fullest)
        finder = Finder(fullest)
        for row in first:
            for key in row:
                if not finder.present([key]) and not _is_empty_list(row, key, finder):
                    finder.add(key)
            if not self.has_other_keys:
                check_width(len(finder.names), "the start of the file")
        if self.has_other_keys:
            finder = Finder(_columns_among(finder, first, options))
        if (
            len(first) == 1
            and not (is_pipe or options.serves_model)
            and all(map(_NUMBERED_KEY.search, finder.names))
        ):
            raise StreamError(
                "this is JSON by columns, not JSON Lines. Put each row's object on a line of its "
                'own, as pandas does with orient="records", lines=True.'
            )
        is_live = is_pipe or options.follows
        self.unseen_keys = tuple(_expected(finder, options, is_live))
        names = (*self._in_order(finder.names), *self.unseen_keys)
        self._columns = DictColumns(names, options.spare_features, other_keys=self.has_other_keys)
        self._most_rows = rows_per_table(len(names) + options.spare_features)
        # Rows that have yet to come may bring keys, as far as a file's would.
        is_open = is_live and options.columns.features is None and not options.serves_model
        self._tells_of_keys = options.serves_model and not (options.columns.id or options.stored.id)
        self._open_lines = SAMPLE_ROWS if is_open else 0
        self._spelled = _spelled(names, options)
        super().__init__(reader, options, guessed_header=False)

    def _parse(self, reader: TextReader) -> Iterator[Piece]:
        """The json module says what a line means, and PyArrow reads on while nothing changes."""
        columns, most, schema = self._columns.for_one_pass(), self._most_rows, None
        finder = Finder(columns.names)

        def joined(lines: list[int], rows: list[Row]) -> Table:
            return columns.table(rows, lambda row: f"line {lines[row]}", from_text=True)

        while True:
            line = reader.line
            if not (block := reader.take()):
                return
            lines = range(line, reader.line)
            is_large = len(lines) >= _FEWEST_QUICK_ROWS
            table = _read_quickly(block, lines, schema, most) if schema and is_large else None
            spelled = finder.present(self._spelled)
            if table and not any(_respells(table, at, block) for at in spelled):
                yield table
                continue
            rows = (
                (number, self._with_known_keys(row, number, columns, finder))
                for number, row in self._rows(block, line)
            )
            for piece in gather_rows(rows, joined, most):
                if is_large and isinstance(piece, Table):
                    last = max(piece.rows - _FEWEST_QUICK_ROWS, 0)  # Labels may begin late.
                    schema = _schema_of(piece.slice(last, piece.rows))
                yield piece

    def _with_known_keys(
        self, row: Row | BadRow, line: int, columns: DictColumns, finder: Finder
    ) -> Row | BadRow:
        """A new key is a column in another spelling, or else takes a spare feature."""
        if isinstance(row, BadRow):
            return row
        if new := columns.new_names(row):
            row = dict(row)
            for key in new:
                if found := finder.present([key]):
                    row.setdefault(finder.names[min(found)], row.pop(key))
                elif _is_empty_list(row, key, finder):
                    del row[key]
                elif line <= self._open_lines and not self._is_sparse(finder, row):
                    columns.add(key)
                    finder.add(key)
                    check_width(len(finder.names), f"up to line {line}, the stream")
                else:
                    columns.admit(key, row[key], f"line {line}", tells=self._tells_of_keys)
        if self.unseen_keys and not row.keys().isdisjoint(self.unseen_keys):
            self.unseen_keys = tuple(key for key in self.unseen_keys if key not in row)
        return row

    def _is_sparse(self, finder: Finder, row: Row) -> bool:
        self._widest = max(self._widest, len(row))
        return self.has_other_keys and _are_sparse(finder.names, self._widest)

    def _rows(self, block: str, first_line: int) -> Iterator[tuple[int, Row | BadRow]]:
        """Each line's number and its flat object, unless that holds nothing."""
        for number, line in enumerate(block.split("\n"), first_line):
            if not (text := line.strip().lstrip("\ufeff\x1e")):
                continue
            if isinstance(row := self._row(text, number), BadRow):
                yield number, row
                continue
            check_width(len(row), f"line {number}")
            for value in row.values():
                if value is not None and value != "":
                    yield number, row
                    break

    def _in_order(self, names: list[str]) -> list[str]:
        return names

    def _row(self, text: str, line: int) -> Row | BadRow:
        try:
            return _object(text)
        except (ValueError, RecursionError) as error:
            return BadRow(f"line {line} is not a JSON object ({_cause(error)}). Correct it.")


def shows_features(lines: str, options: ReadOptions) -> bool:
    """Whether a model can start from these. A feed with IDs may begin with some bare labels."""
    if options.serves_model or options.columns.id is None:
        return "}" in lines
    for line in lines.split("\n"):
        with suppress(ValueError, RecursionError):
            if _has_features(_object(line.strip()), options):
                return True
    return False


def _has_features(row: Row, options: ReadOptions) -> bool:
    if options.serves_model or (given := options.columns).id is None:
        return True
    roles = given.id, given.target, given.weight, *given.ignore, *given.keep
    return len(Finder(row).present(roles)) < len(row)


def _are_sparse(keys: Sequence[str], widest_row: int) -> bool:
    """As those of a bag of words, of which each row has a few."""
    return len(keys) > 2 * widest_row + _MOST_OPTIONAL_KEYS


def _columns_among(keys: Finder, rows: Sequence[Row], options: ReadOptions) -> list[str]:
    """The keys that have a role and, for a new model, those that are worth a feature."""
    named = keys.present([*options.columns.named, *options.stored.named])
    if not (options.serves_model or options.columns.features):
        counts = Counter(chain.from_iterable(rows))
        chosen = {at for at, key in enumerate(keys.names) if counts[key] > _COMMON * len(rows)}
        if not (chosen or named) or not _are_sparse(keys.names, max(map(len, rows), default=0)):
            check_width(len(keys.names), "the start of the file")
            return keys.names
        # A model has at least one feature, and its label may be among the common keys.
        others = (at for at in range(len(keys.names)) if at not in chosen and at not in named)
        if len(chosen - named.keys()) < 1 + (options.columns.target is None):
            chosen.add(max(others, key=lambda at: counts[keys.names[at]], default=0))
    else:
        has_target = options.columns.target or options.stored.target
        chosen = {len(keys.names) - 1} if options.purpose.is_scored and not has_target else set()
    chosen.update(named)
    chosen.update(
        at
        for name in options.columns.named
        for at in keys.inside(name)
        if name not in options.columns.feature_names
    )
    return [key for at, key in enumerate(keys.names) if at in chosen]


def _is_empty_list(row: Row, key: str, finder: Finder) -> bool:
    """In place of one whose items are columns already."""
    return row[key] in (None, []) and bool(finder.present([f"{key}.0"]))


def _expected(finder: Finder, options: ReadOptions, is_live: bool) -> list[str]:
    """Keys that the first rows may omit. In a file, an option's is more likely a slip."""
    given, stored = options.columns, options.stored
    names: list[str | None] = [*stored.feature_names, *given.feature_names]
    names += [*stored.ignore, stored.weight, stored.target]
    if given.id or not options.task.needs_labels:  # Labels may be late, or mark only anomalies.
        names += [given.target]
    if is_live:
        names += [*given.ignore, *given.keep, *given.nominal, given.weight, given.target]
        names += [*given.text, given.time, given.id]
    lacking = [name for name in dict.fromkeys(names) if name and not finder.present([name])]
    return [name for name in lacking if name in stored.feature_names or not finder.inside(name)]


def _spelled(names: Sequence[str], options: ReadOptions) -> list[str]:
    """The keys whose values are given back as they were written: kept ones, and a class."""
    given, stored = options.columns, options.stored
    keys = [*given.keep, given.id, *stored.keep, stored.id]
    if not options.task.has_numeric_target:
        taken = Finder(names).present([*given.ignore, given.weight, *given.feature_names])
        free = [name for at, name in enumerate(names) if at not in taken]
        keys += [given.target or stored.target or (free[-1] if free else None)]
    return [key for key in keys if key]


def _schema_of(table: Table) -> Any:
    """The types that the next rows will probably have; None if there are no such."""
    types = [_ARROW_TYPES.get(frozenset(map(type, each)) - {type(None)}) for each in table.columns]
    is_plain = (
        all(types) and table.other_keys is None and all(name.isprintable() for name in table.names)
    )
    return pa.schema(zip(table.names, types, strict=True)) if is_plain else None


def _read_quickly(block: str, lines: range, schema: Any, most_rows: int) -> Table | None:
    """None unless each line is one flat object with a value, and with these keys and types."""
    rows, joints = len(lines), occurrences(block, "}\n{")
    is_flat = block[0] == "{" and occurrences(block, "{") == rows == joints + 1
    if not is_flat or rows > _ROWS_OVER_USUAL * most_rows:
        return None
    try:
        parsed = pa.json.read_json(
            pa.BufferReader(block.encode()),
            pa.json.ReadOptions(use_threads=False, block_size=_BYTES_AT_ONCE),
            pa.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        parsed.validate(full=True)  # An escape may stand for half a character.
    except pa.ArrowException:
        return None
    if parsed.num_rows != rows or not any(map(_is_always_filled, parsed.columns)):
        return None
    if any(map(_may_be_rounded, (table := to_table(parsed)).columns)):
        return None
    return replace(table, place=lambda row: f"line {lines.start + row}", from_text=True)


def _is_always_filled(column: Any) -> bool:
    if column.null_count or column.type != pa.string():
        return not column.null_count
    return bool(pc.min(pc.binary_length(column)).as_py())


def _may_be_rounded(column: Any) -> bool:
    """A long whole number among fractions may be a label, and needs all its digits."""
    is_float = isinstance(column, np.ndarray) and column.dtype.kind == "f"
    return is_float and bool((np.abs(column) >= 2.0**53).any())


def _respells(table: Table, position: int, block: str) -> bool:
    """Whether a 7 in this column may have become 7.0, which an answer would show."""
    column = table.columns[position]
    if not (isinstance(column, np.ndarray) and column.dtype.kind == "f"):
        return False
    # Only the key's last letters, since others may be escaped.
    ending = re.split(r"\W", table.names[position], flags=re.ASCII)[-1]
    return bool(re.search(rf'{ending}"\s*:\s*-?\d+\s*[,}}]', block))


def _object(text: str) -> Row:
    row, end = _decode(text)
    if text[end:] not in ("", ","):
        raise json.JSONDecodeError("more follows it", text, end)
    if type(row) is not dict:
        raise ValueError("it has no keys")
    return flatten(row) if text.count("{") > 1 or "[" in text else row


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at').lower()} at character {error.pos + 1}"
    return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)[:60]
