"""A header that comes again, as when a device restarts or files are joined."""

from collections.abc import Iterator

import numpy as np

from rillet.errors import StreamError
from rillet.formats import Source
from rillet.rows.cells import is_number
from rillet.rows.table import Column, Table, cast_numbers, factorize
from rillet.text import some_of


def without_headers(source: Source, table: Table) -> Table:
    rows = [row for row, _ in _headers(source, table)]
    return table.take(np.delete(np.arange(table.rows), rows)) if rows else table


def rows_but_headers(source: Source, table: Table) -> Iterator[Table]:
    """Raises StreamError at a header in another order, since the rows below it follow that."""
    start = 0
    for row, reordered in _headers(source, table):
        if row > start:
            yield table.slice(start, row)
        if reordered:
            raise StreamError(
                f"{table.place(row)} is a header with the columns in another order "
                f"({some_of(reordered)}). Read the rows from there on as a stream of their own."
            )
        start = row + 1
    if start < table.rows:
        yield table.slice(start, table.rows)


def _headers(source: Source, table: Table) -> Iterator[tuple[int, list[str]]]:
    """Each one's row, and its names if they are in another order."""
    if not source.has_header_row or is_number(table.names[-1]) or len(table.names) < 2:
        return
    if any(isinstance(each, np.ndarray) and each.dtype.kind == "f" for each in table.columns):
        return  # A header would have kept it from being read as numbers.
    names = ["" if name in source.nameless else _plain(name) for name in table.names]
    for row in _rows_with(table.columns[-1], set(filter(None, names))):
        cells = [_plain(column[row : row + 1].tolist()[0]) for column in table.columns]
        if sorted(cells) == sorted(names):
            yield row, [] if cells == names else cells


def _rows_with(column: Column, names: set[str]) -> list[int]:
    if cast_numbers(column) is not None:
        return []
    codes, values = factorize(column)
    found = [
        code
        for code, value in enumerate(values)
        if isinstance(value, str) and _plain(value) in names
    ]
    rows: list[int] = np.flatnonzero(np.isin(codes, found)).tolist() if found else []
    return rows


def _plain(cell: object) -> str:
    """A joined file may start with a byte-order mark, which hides its first quote."""
    return "" if cell is None else str(cell).strip(' "\ufeff').casefold()
