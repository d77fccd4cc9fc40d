"""Knowing a stream again, so that a model can go on from where it stopped."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Self

from rillet.rows.columns import Table, concatenated

_CELLS = 20_000


@dataclass(frozen=True)
class Opening:
    """A file's first rows. They stay the same if it grows, moves or is mended further on."""

    _table: Table

    @classmethod
    def of(cls, sample: Table) -> Self:
        rows = min(sample.rows, max(1, _CELLS // len(sample.names)))
        # A copy, so that the rest of the sample can go. Arrow's take() would import pandas.
        columns = [concatenated([column[:rows]]) for column in sample.columns]
        return cls(Table(sample.names, columns, rows))

    def bookmark(self, rows: int) -> str:
        """How many of the first rows it covers, at most ``rows``, and their checksum."""
        return self._whole_bookmark if rows >= self._table.rows else self._bookmark(rows)

    @cached_property
    def _whole_bookmark(self) -> str:
        return self._bookmark(self._table.rows)

    def _bookmark(self, rows: int) -> str:
        table = self._table.slice(0, rows)
        checksum = 0
        for name, column in sorted(zip(table.names, table.columns, strict=True), key=itemgetter(0)):
            # A key that JSON rows bring later leaves the earlier rows as they were.
            cells = [(at, c) for at, c in enumerate(column.tolist()) if _is_filled(c)]
            if cells:
                checksum = zlib.crc32(ascii((name, cells)).encode(), checksum)
        return f"{table.rows}:{checksum:08x}"


def rows_covered(bookmark: str) -> int:
    count = bookmark.partition(":")[0]
    return int(count) if count.isascii() and count.isdigit() and len(count) < 10 else 0


def _is_filled(cell: object) -> bool:
    return cell not in (None, "", "?") and cell == cell
