"""Arrays, data frames and lists of rows as tables."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from rillet.errors import RilletWarning, StreamError
from rillet.limits import SAMPLE_ROWS
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical, flatten, is_nested, is_number
from rillet.rows.encoder import encode_features
from rillet.rows.kinds import inferred_feature
from rillet.rows.table import Column, Table, arrow_numbers, count_from, object_column
from rillet.schema import Feature, check_feature_limit, is_too_long, positional_names

Row = Mapping[str, Any]

# For a value that Python has no object for, such as a date after the year 9999.
_BEYOND_PYTHON = (OverflowError, ValueError, LookupError)


class DictColumns:
    """A new name that has a value takes a spare feature, as in a model, or is an other key."""

    def __init__(
        self,
        names: Iterable[str],
        spare_features: int,
        warned: set[str] | None = None,
        *,
        other_keys: bool = False,
    ) -> None:
        self._names = dict.fromkeys(names)
        self._room = len(self._names) + spare_features
        self._warned = set() if warned is None else warned
        self._has_other_keys = other_keys

    def for_one_pass(self) -> "DictColumns":
        """Each pass over a stream admits names of its own, and only one of them warns."""
        spare = self._room - len(self._names)
        return DictColumns(self._names, spare, self._warned, other_keys=self._has_other_keys)

    def add(self, name: str) -> None:
        """A column of its own, whatever the spare features."""
        self._names[name] = None
        self._room += 1

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._names)

    def new_names(self, row: Row) -> list[str]:
        known = self._names.keys()
        return [] if row.keys() <= known else sorted(row.keys() - known)

    def admit(self, name: str, value: object, place: str, *, tells: bool = False) -> None:
        """If it ``tells``, even an other key brings a warning: a sender may have renamed it."""
        if canonical(value) is None:
            return
        has_room = len(self._names) < self._room and not is_too_long(name)
        if has_room and (is_number(value) or not self._has_other_keys):
            self._names[name] = None
        elif self._has_other_keys:
            if tells and not self._warned:
                self._warned.add(name)
                warnings.warn(
                    f"The key {name[:80]!r} on {place} is no feature, so Braid takes it and any "
                    "others as terms. If it is a feature under another name, rename it.",
                    RilletWarning,
                    stacklevel=3,
                )
        elif not self._warned:
            self._warned.add(name)
            warnings.warn(
                f"The key {name[:80]!r} on {place} is ignored, as are any other new ones. "
                "List them in a schema, or give it spare_features.",
                RilletWarning,
                stacklevel=3,
            )

    def table(
        self, rows: Sequence[Row], place: Callable[[int], str], *, from_text: bool = False
    ) -> Table:
        columns = [object_column([row.get(name) for row in rows]) for name in self._names]
        table = Table(self.names, columns, len(rows), place, from_text=from_text)
        if not self._has_other_keys or all(row.keys() <= self._names.keys() for row in rows):
            return table
        others = [
            {
                key: value
                for key, value in row.items()
                if key not in self._names and value is not None
            }
            for row in rows
        ]
        return replace(table, other_keys=object_column([each or None for each in others]))


def is_frame(source: object) -> bool:
    """Whether the source is a pandas, Polars or Arrow table."""
    if hasattr(source, "iloc"):
        return hasattr(source, "columns")
    return hasattr(source, "schema") and hasattr(source, "__arrow_c_stream__")


def to_table(X: Any, names: Sequence[str] | None = None, *, other_keys: bool = False) -> Table:
    """The raw columns of X. ``names`` are for an X that has none of its own.

    With ``other_keys``, they are also all the columns of dicts, or else the first one's keys are.
    """
    if is_frame(X):
        table = _pandas_table(X) if hasattr(X, "iloc") else _arrow_table(X)
        check_names(table.names)
        return table
    if hasattr(X, "toarray"):
        raise StreamError("X is a sparse matrix. Pass X.toarray(), a part at a time if need be.")
    if hasattr(X, "__array__"):
        matrix = _unmasked(X)
    elif isinstance(X, Iterable) and not isinstance(X, str | bytes | Mapping):
        rows = list(X)
        if rows and all(isinstance(row, Mapping) for row in rows):
            flat = [flatten(row) for row in rows]
            if other_keys:
                return DictColumns(names or flat[0], 0, other_keys=True).table(flat, count_from(1))
            return _dict_table(flat)
        matrix = _matrix(rows, len(names or ()))
    else:
        raise StreamError(
            f"X is a {type(X).__name__}. Give a 2-D array, a data frame or a list of rows."
        )
    if matrix.ndim != 2:
        raise StreamError(f"X has the shape {matrix.shape}. Give it one row for each example.")
    rows_given, width = matrix.shape
    if names is not None and len(names) != width:
        raise StreamError(
            f"X has {width} columns, but there are {len(names)} features. Give one column for each."
        )
    return Table(positional_names(width) if names is None else tuple(names), matrix.T, rows_given)


def to_column(values: Any, name: str, rows: int) -> Column:
    """One value for each of so many rows, as a column."""
    if is_frame(values) and len(columns := to_table(values).columns) == 1:
        column = columns[0]
    elif hasattr(values, "iloc") and values.ndim == 1:
        column = _pandas_column(values)
    elif hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        column = object_column(
            values.to_pylist() if hasattr(values, "to_pylist") else values.to_list()
        )
    elif hasattr(values, "__array__"):
        column = _unmasked(values)
        column = column[:, 0] if column.shape[1:] == (1,) else column
    elif isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping):
        column = object_column(list(values))
    else:
        raise StreamError(f"{name} is a {type(values).__name__}. Give one value for each row.")
    if getattr(column, "ndim", 1) != 1:
        raise StreamError(f"{name} has the shape {column.shape}. Give one value for each row.")
    if len(column) != rows:
        raise StreamError(f"X has {rows} rows, but {name} has {len(column)}. Give one for each.")
    return column


def check_names(names: Sequence[str]) -> None:
    """Refuse columns that share a name."""
    for name, count in Counter(names).items():
        if count > 1:
            first, second = [index for index, each in enumerate(names, 1) if each == name][:2]
            raise StreamError(f"columns {first} and {second} are both named {name!r}. Rename one.")


def encode_table(table: Table, given: tuple[Feature, ...] | None) -> Batch:
    """Every column as a feature: of the given kind if it is listed, or else as it looks."""
    check_feature_limit(len(table.names))
    matrix = table.columns
    if isinstance(matrix, np.ndarray) and matrix.dtype.kind in "biuf":
        features = given or tuple(map(Feature, table.names))
        if all(feature.holds_numbers and not feature.is_unsettled for feature in features):
            values = np.ascontiguousarray(matrix.T, dtype=np.float64)
            return Batch(features, values, {}, Targets.unknown(table.rows))
    known = table.declared | {each.name: each for each in given or () if not each.is_unsettled}
    chosen = [
        known.get(name) or inferred_feature(name, column)
        for name, column in zip(table.names, table.columns, strict=True)
    ]
    return encode_features(table, dict(enumerate(chosen)), {})


def _unmasked(values: Any) -> Any:
    if type(values).__name__ == "MaskedArray":  # By name, as numpy.ma is slow to import.
        return np.where(values.mask, np.array(None), np.asarray(values))
    return np.asarray(values)


def _matrix(rows: list[Any], width_if_empty: int) -> Any:
    for number, row in enumerate(rows, 1):
        if isinstance(row, str | bytes | Mapping) or not hasattr(row, "__len__"):
            raise StreamError(
                f"row {number} is a {type(row).__name__}. "
                "Give every row as a list of values, or every row as a dict."
            )
        if len(row) != len(rows[0]):
            raise StreamError(
                f"row {number} has {len(row)} values, but row 1 has {len(rows[0])}. "
                "Write a missing value as None."
            )
    cells = object_column([value for row in rows for value in row])
    return cells.reshape(len(rows), len(rows[0]) if rows else width_if_empty)


def _dict_table(rows: list[Mapping[str, Any]]) -> Table:
    names = tuple({name: None for row in rows for name in row})
    columns = [object_column([row.get(name) for row in rows]) for name in names]
    return Table(names, columns, len(rows))


def _pandas_column(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype):
        return series.to_numpy()
    # An extension array's to_numpy() may turn integers into floats.
    return series.astype(object).to_numpy()


def _spread(name: str, column: Column) -> Iterable[tuple[str, Column]]:
    """Lists of numbers, or dicts, as columns of their own."""
    if column.dtype.kind != "O" or not any(map(is_nested, column[:SAMPLE_ROWS])):
        return [(name, column)]
    table = _dict_table(
        [flatten({name: v}) if is_nested(v) or canonical(v) else {} for v in column]
    )
    return zip(table.names, table.columns, strict=True)


def _pandas_table(frame: Any) -> Table:
    series = [(str(name), column) for name, column in frame.items()]
    plain = [each for name, column in series for each in _spread(name, _pandas_column(column))]
    return Table(
        tuple(name for name, _ in plain),
        [column for _, column in plain],
        len(frame),
        declared={n: Feature(n, "nominal") for n, each in series if each.dtype.name == "category"},
    )


def _arrow_table(frame: Any) -> Table:
    import pyarrow as pa

    from rillet.rows.nested import spread

    table = spread(frame if isinstance(frame, pa.Table) else pa.table(frame))  # That loads pandas.
    declared = {
        field.name: Feature(field.name, "nominal")
        for field in table.schema
        if pa.types.is_dictionary(field.type)
    }
    columns = [_arrow_column(column) for column in table.columns]
    return Table(tuple(table.column_names), columns, table.num_rows, declared=declared)


def _arrow_column(column: Any) -> Column:
    """Text stays in Arrow, and all else moves to NumPy."""
    import pyarrow as pa

    kind = column.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return column.cast(pa.large_string()).combine_chunks()
    is_exact = pa.types.is_integer(kind) and not column.null_count
    if is_exact or pa.types.is_float64(kind):
        return arrow_numbers(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind) or pa.types.is_floating(kind):
        return column.to_numpy()
    try:
        return object_column(column.to_pylist())
    except _BEYOND_PYTHON:
        return object_column(list(map(_value_or_none, column)))


def _value_or_none(scalar: Any) -> Any:
    with suppress(*_BEYOND_PYTHON):
        return scalar.as_py()
    return None
