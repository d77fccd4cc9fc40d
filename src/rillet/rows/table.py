"""Whole columns of raw values. These are fast paths: `cells` says what a value means."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rillet.rows.cells import MISSING_NUMBER, MISSING_TEXT, Verbatim, canonical
from rillet.rows.notation import DECIMAL_COMMAS, PLAIN, AmbiguousError, Notation
from rillet.rows.spellings import Spellings
from rillet.schema import Feature

# A one-dimensional NumPy or Arrow array, or a CodedColumn.
Column: TypeAlias = Any

DELIMITED_GAPS = ("", "?")

_CELLS_PER_TABLE = 1 << 19
_FEWEST_ROWS = 256
_PLAIN_NUMBERS = frozenset({float, int, bool, np.float64, type(None)})
# No-break spaces look like any other, and the rest like nothing.
_LOOKALIKES = str.maketrans("\u00a0\u2007\u202f", "   ", "\u200b\u2060\ufeff")


def rows_per_table(columns: int) -> int:
    """Few enough to bound memory, and enough to pay for each column's fixed cost."""
    return max(_FEWEST_ROWS, _CELLS_PER_TABLE // max(columns, 1))


def count_from(first: int) -> Callable[[int], str]:
    """Name rows in memory by their number in the whole source."""
    return lambda row: f"row {first + row}"


@dataclass(frozen=True)
class Table:
    """Consecutive rows of raw columns.

    Attributes
    ----------
    place
        Where the user finds a row of this table, such as "line 12".
    declared
        Features whose kind the source states, by name.
    from_text
        Whether the source is a text file, which has only words for a missing value.
    is_delimited
        Whether its cells were split at a delimiter, and so may begin with padding.
    is_cut
        Whether the last row's line has no end, so that more of it may be written yet.
    file
        The one that the rows are from, if the source is a folder.
    added
        The columns that only tell which file that is.
    other_keys
        For each row, a dict of its keys that are no columns, or None. None if no row has any.
    """

    names: tuple[str, ...]
    columns: Sequence[Column]
    rows: int
    place: Callable[[int], str] = field(default=count_from(1))
    declared: dict[str, Feature] = field(default_factory=dict)
    from_text: bool = False
    is_delimited: bool = False
    is_cut: bool = False
    file: Path | None = None
    added: tuple[str, ...] = ()
    other_keys: NDArray[np.object_] | None = None

    def slice(self, start: int, stop: int) -> "Table":
        stop = min(stop, self.rows)
        if start == 0 and stop == self.rows:
            return self
        return replace(
            self,
            columns=[column[start:stop] for column in self.columns],
            rows=stop - start,
            place=lambda row: self.place(start + row),
            is_cut=self.is_cut and stop == self.rows,
            other_keys=None if self.other_keys is None else self.other_keys[start:stop],
        )

    def kept(self, position: int) -> Column:
        """A column to pass through, without padding and with None for a gap.

        PyArrow and the csv module differ on both, and bookmarks of 0.1.0 cover their raw cells.
        """
        column = self.columns[position]
        if not self.is_delimited or isinstance(column, CodedColumn | np.ndarray):
            return column
        cells = (cell and cell.lstrip(" ") for cell in column.tolist())
        return object_column([None if cell in DELIMITED_GAPS else cell for cell in cells])

    def widened(self, names: tuple[str, ...]) -> "Table":
        """With empty columns for those of these names that came only after its rows."""
        if (lacking := len(names) - len(self.names)) <= 0:
            return self
        return replace(
            self, names=names, columns=[*self.columns, *[np.full(self.rows, None)] * lacking]
        )

    def take(self, rows: NDArray[np.intp]) -> "Table":
        """The rows at these rising positions."""
        start = int(rows[0]) if len(rows) else 0
        if not len(rows) or rows[-1] - start < len(rows):  # Arrow's take() would import pandas.
            return self.slice(start, start + len(rows))
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            rows=len(rows),
            place=lambda row: self.place(int(rows[row])),
            is_cut=self.is_cut and int(rows[-1]) == self.rows - 1,
            other_keys=None if self.other_keys is None else self.other_keys[rows],
        )


@dataclass(frozen=True)
class CodedColumn:
    """Values that come numbered already, so that no row has to be looked up again."""

    codes: NDArray[np.intp]
    values: list[Any]

    @classmethod
    def of(cls, indices: NDArray[Any], values: Sequence[Hashable]) -> Self:
        """NaN among the indices is a missing value."""
        return cls(np.nan_to_num(indices, nan=len(values)).astype(np.intp), [*values, None])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, codes=self.codes[rows])

    take = __getitem__

    def tolist(self) -> list[Any]:
        return [self.values[code] for code in self.codes.tolist()]


class NotANumber(NamedTuple):
    """A value that cannot be read as a number, and why not if it could be one of two."""

    value: object
    ambiguity: str


def object_column(values: Collection[Any]) -> Column:
    """A column of the values as they are, where np.array() would convert them."""
    return np.fromiter(values, dtype=object, count=len(values))


def concatenated(parts: Sequence[Column]) -> Column:
    """A new column, which shares no memory with its parts."""
    if not any(isinstance(part, np.ndarray | CodedColumn) for part in parts):
        import pyarrow as pa

        return pa.concat_arrays(parts)
    return np.concatenate(
        [part if isinstance(part, np.ndarray) else object_column(part.tolist()) for part in parts]
    )


def joined_tables(parts: Sequence[Table]) -> Table:
    """A later part may have more columns, which the earlier rows then lack."""
    if len(parts) == 1:
        return parts[0]
    places, starts = [part.place for part in parts], [0, *accumulate(part.rows for part in parts)]

    def place(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return places[index](row - starts[index])

    whole = [part.widened(parts[-1].names).columns for part in parts]
    columns = [concatenated(each) for each in zip(*whole, strict=True)]
    keys = joined_keys([(part.other_keys, part.rows) for part in parts])
    return replace(parts[-1], columns=columns, rows=starts[-1], place=place, other_keys=keys)


def joined_keys(parts: Sequence[tuple[Any, int]]) -> NDArray[np.object_] | None:
    """The other keys of some parts, each with its number of rows."""
    if all(keys is None for keys, _ in parts):
        return None
    return np.concatenate([np.full(rows, None) if keys is None else keys for keys, rows in parts])


def factorize(column: Column) -> tuple[NDArray[np.intp], list[Any]]:
    """Each row's index into the column's distinct values."""
    if isinstance(column, CodedColumn):
        return column.codes, column.values
    if not isinstance(column, np.ndarray):
        encoded = column.dictionary_encode(null_encoding="encode")
        return np.from_dlpack(encoded.indices).astype(np.intp), encoded.dictionary.to_pylist()
    if column.dtype.kind not in "biufmM":
        return _factorize_objects(column.tolist())
    values, first_rows, codes = np.unique(column, return_index=True, return_inverse=True)
    order = np.argsort(first_rows)
    # tolist() would turn nanosecond dates into integers.
    distinct = list(values[order]) if column.dtype.kind in "mM" else values[order].tolist()
    return np.argsort(order)[codes], distinct


def to_codes(
    column: Column,
    *,
    from_text: bool = False,
    declared: Collection[Hashable] = (),
    spellings: Spellings | None = None,
) -> tuple[NDArray[np.int32], list[Hashable]]:
    """Each row's index into values that are distinct by canonical text; -1 where missing.

    A value that is spelled as one of ``declared`` is that one, whatever it looks like.
    """
    codes, distinct = factorize(column)
    listed = {each: each for each in declared if isinstance(each, str)}
    known: dict[str, int] = {}
    values: list[Hashable] = []
    merged = []
    for raw in distinct:
        value, spelling = raw, None
        if isinstance(raw, str) and type(raw) is not Verbatim:
            if (spelling := raw.strip()) in listed:
                value = listed[spelling] if from_text or type(listed[spelling]) is Verbatim else raw
            elif from_text:
                value = spelling if spelling.isascii() else spelling.translate(_LOOKALIKES).strip()
        text = canonical(value)
        if text is None or (from_text and text.lower() in MISSING_TEXT and text not in listed):
            if spellings and text:
                spellings.note_missing(text)
            merged.append(-1)
            continue
        if spellings and spelling:
            spellings.note(spelling, text)
        if text not in known:
            known[text] = len(values)
            values.append(_plain(value))
        merged.append(known[text])
    return np.array(merged, dtype=np.int32)[codes], values


def to_numbers(
    column: Column, notation: Notation = PLAIN
) -> tuple[NDArray[Any], dict[int, NotANumber]]:
    """The column as numbers of any real type, and by row the values that are none."""
    numbers = cast_numbers(column, notation)
    if numbers is not None:
        return numbers, {}
    codes, distinct = factorize(column)
    numbers = np.full(len(distinct), np.nan)
    unread = {}
    for code, value in enumerate(distinct):
        try:
            numbers[code] = notation.read(value)
        except ValueError as error:
            ambiguity = str(error) if isinstance(error, AmbiguousError) else ""
            unread[code] = NotANumber(value, ambiguity)
    rows = np.flatnonzero(np.isin(codes, list(unread))).tolist() if unread else []
    return numbers[codes], {row: unread[codes[row]] for row in rows}


def cast_numbers(column: Column, notation: Notation = PLAIN) -> NDArray[Any] | None:
    """The column as numbers, or None if its values have to be read one by one."""
    if isinstance(column, CodedColumn):
        return None
    if not isinstance(column, np.ndarray):
        return _cast_text(column, notation)
    if column.dtype.kind in "biuf":
        return column
    if column.dtype.kind in "mM":
        elapsed = column - np.datetime64(0, "s") if column.dtype.kind == "M" else column
        return np.asarray(elapsed / np.timedelta64(1, "s"))
    if column.dtype.kind == "O" and set(map(type, column)) <= _PLAIN_NUMBERS:
        try:
            return column.astype(np.float64)
        except OverflowError:
            return None
    return None


def _cast_text(column: Column, notation: Notation) -> NDArray[Any] | None:
    import pyarrow as pa
    import pyarrow.compute as pc

    if notation.reads_dates:
        return None
    if notation is DECIMAL_COMMAS:
        if pc.any(pc.match_substring(column, ".")).as_py():
            return None
        column = pc.replace_substring(column, ",", ".")
    # A cast that fails on every row is slow, so the first row is asked beforehand.
    if len(column) and not _may_cast(column[0].as_py()):
        return None
    try:
        numbers = column.cast(pa.float64())
    except pa.ArrowInvalid:
        column = pc.utf8_trim_whitespace(column)
        missing = pc.is_in(pc.ascii_lower(column), pa.array(sorted(MISSING_NUMBER)))
        try:
            numbers = pc.if_else(missing, None, column).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
    return arrow_numbers(numbers)


def arrow_numbers(array: Any) -> NDArray[Any]:
    """An Arrow array of doubles, with NaN for its gaps, or of any numbers that has none."""
    import pyarrow as pa

    # to_numpy() and pa.scalar() import pandas where that is installed, which takes half a second.
    if array.null_count:
        nan = pa.Array.from_buffers(pa.float64(), 1, [None, pa.py_buffer(np.array([np.nan]))])
        array = array.fill_null(nan[0])
    return np.from_dlpack(array)


def _may_cast(text: str | None) -> bool:
    try:
        float(text or 0)
    except ValueError:
        return str(text).strip().lower() in MISSING_NUMBER
    return True


def _factorize_objects(values: list[Any]) -> tuple[NDArray[np.intp], list[Any]]:
    known: dict[Any, int] = {}
    try:
        codes = [known.setdefault(value, len(known)) for value in values]
    except TypeError:  # Lists and other values without a hash go by their text.
        return _factorize_objects(
            [v if isinstance(v, Hashable) and not isinstance(v, tuple) else str(v) for v in values]
        )
    return np.array(codes, dtype=np.intp), list(known)


def _plain(value: Any) -> Any:
    is_scalar = isinstance(value, np.generic) and value.dtype.kind not in "mM"
    return value.item() if is_scalar else value
