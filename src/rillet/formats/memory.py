"""Arrays, data frames, and Python iterables, which may be endless or readable only once."""

import reprlib
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from numbers import Real
from typing import Any

import numpy as np

from rillet.errors import StreamError
from rillet.formats import ReadOptions, Source
from rillet.limits import SAMPLE_ROWS
from rillet.rows.cells import flatten
from rillet.rows.frames import DictColumns, is_frame, to_column, to_table
from rillet.rows.table import Table, count_from, rows_per_table
from rillet.schema import positional_names

_ROWS_PER_TABLE = 1_024
# A slow feed's rows are handed on after this long, however few they are.
_SECONDS_PER_TABLE = 0.1

_Row = dict[str, Any]
_ROW_TYPES = (Mapping, list, tuple, np.ndarray)


def is_table_and_labels(source: Any) -> bool:
    """Whether the source is ``(X, y)``, rather than two ``(x, y)`` pairs."""
    if not isinstance(source, tuple | list) or len(source) != 2:
        return False
    X = source[0]
    if is_frame(X) or hasattr(X, "ndim"):
        return True
    return isinstance(X, list | tuple) and all(isinstance(row, _ROW_TYPES) for row in X[:2])


class TableSource(Source):
    """An array or a data frame, with its labels inside it or beside it."""

    can_repeat = True

    def __init__(self, X: Any, y: Any, options: ReadOptions) -> None:
        table, columns = to_table(X), options.expected
        if not table.rows:
            raise StreamError("there are no rows. Give at least one.")
        width = len(table.names)
        if not is_frame(X) and table.names == positional_names(width):
            names = options.column_names(width) if y is None else columns.names_for_features(width)
            table = replace(table, names=names)
        if y is not None:
            self.label = columns.label_name(table.names, getattr(y, "name", None))
            table = replace(
                table,
                names=(*table.names, self.label),
                columns=[*table.columns, to_column(y, "y", table.rows)],
            )
        self._table, self._task = table, options.task
        self.sample = table.slice(0, SAMPLE_ROWS)

    def pieces(self) -> Iterator[Table]:
        step = rows_per_table(len(self._table.names))
        for start in range(0, self._table.rows, step):
            yield self._table.slice(start, start + step)

    def labelled_rows(self, target: int) -> int:
        return int(self._task.encode(self._table.columns[target]).known.sum())


class IterableSource(Source):
    """``(x, y)`` pairs, or dicts that hold their label. Bare rows too, if none is needed."""

    def __init__(self, items: Iterable[Any], options: ReadOptions) -> None:
        self._items, self.can_repeat = items, isinstance(items, Sequence)
        self._given, self._max_rows = options.expected, options.max_rows
        self._label, self._task = self._given.target, options.task
        self._positional: tuple[str, ...] = ()

        rows = self._rows(items)
        head = []
        for row in islice(rows, SAMPLE_ROWS):
            head.append(row)
            if self._is_labelled(row):
                break
        if not head:
            raise StreamError("there are no rows. Give at least one.")
        self._started: Iterator[_Row] | None = chain(head, rows)
        self.has_other_keys = options.takes_other_keys and not self._positional
        self._columns = DictColumns(
            self._column_names(head[-1]), self._given.spare_features, other_keys=self.has_other_keys
        )
        self.sample = self._columns.table(self._sample() or head[-1:], count_from(1))

    def pieces(self) -> Iterator[Table]:
        if self._started is None and isinstance(self._items, Iterator):
            raise StreamError("an iterator can be read only once. Make a new one, or give a list.")
        rows, self._started = self._started or self._rows(self._items), None
        columns, first_row = self._columns.for_one_pass(), 1
        for chunk in self._chunks(rows):
            for number, row in enumerate(chunk, first_row):
                if (new := columns.new_names(row)) and self._is_labelled(row):
                    for name in new:
                        columns.admit(name, row[name], f"row {number}")
            yield columns.table(chunk, count_from(first_row))
            first_row += len(chunk)

    def _sample(self) -> list[_Row]:
        """A list's first rows. Of any other iterable, nothing is read ahead."""
        rows: list[_Row] = []
        if isinstance(self._items, Sequence):
            try:
                rows.extend(islice(self._rows(self._items), SAMPLE_ROWS))
            except StreamError:
                return rows  # The error is raised if that row is reached.
        return rows

    def _column_names(self, first: _Row) -> tuple[str, ...]:
        given = self._given
        if given.features is None:
            return tuple(first)
        named = {given.weight, given.time, *given.ignore, *given.nominal, *given.text, self._label}
        return tuple(dict.fromkeys([*given.feature_names, *filter(named.__contains__, first)]))

    def _chunks(self, rows: Iterator[_Row]) -> Iterator[list[_Row]]:
        """Takes no row past max_rows, which would be lost to the caller or never come."""
        wanted = self._max_rows
        chunk: list[_Row] = []
        deadline = time.monotonic() + _SECONDS_PER_TABLE
        try:
            for row in rows:
                chunk.append(row)
                if wanted is not None and (wanted := wanted - self._is_labelled(row)) == 0:
                    break
                if len(chunk) == _ROWS_PER_TABLE or time.monotonic() > deadline:
                    yield chunk
                    chunk, deadline = [], time.monotonic() + _SECONDS_PER_TABLE
        except StreamError:
            if chunk:
                yield chunk
            raise
        if chunk:
            yield chunk

    def _is_labelled(self, row: _Row) -> bool:
        return not self._task.needs_labels or self._task.is_known(row.get(self._label or ""))

    def _rows(self, items: Iterable[Any]) -> Iterator[_Row]:
        """Copies, because a generator may change and yield one dict again."""
        for number, item in enumerate(items, 1):
            is_pair = isinstance(item, tuple | list) and len(item) == 2
            if not self._task.needs_labels and not (is_pair and isinstance(item[0], _ROW_TYPES)):
                yield self._features([item] if isinstance(item, Real) else item, number)
            elif is_pair:
                row = self._features(item[0], number)
                self.label = self._label = self._label or self._given.label_name(list(row))
                if self._label in row:
                    raise StreamError(
                        f"row {number} has a feature with the label's name, {self._label!r}. "
                        "Give the label another with target=."
                    )
                row[self._label] = item[1]
                yield row
            elif isinstance(item, Mapping) and self._label is not None:
                yield dict(flatten(item))
            else:
                raise StreamError(
                    f"row {number} is {reprlib.repr(item)}. Give (x, y) pairs, or give dicts and "
                    "name the label's key with target=."
                )

    def _features(self, x: Any, number: int) -> _Row:
        if isinstance(x, Mapping):
            return dict(flatten(x))
        if hasattr(x, "iloc"):
            return dict(flatten(x.to_dict()))
        values = x.tolist() if hasattr(x, "tolist") else x
        if not isinstance(values, list | tuple):
            raise StreamError(
                f"row {number} has the features {reprlib.repr(x)}. Give a dict or a list of values."
            )
        self._positional = self._positional or self._given.names_for_features(len(values))
        if len(values) != len(self._positional):
            raise StreamError(
                f"row {number} has {len(values)} features, but earlier rows have "
                f"{len(self._positional)}. Write a missing value as None."
            )
        return dict(zip(self._positional, values, strict=True))
