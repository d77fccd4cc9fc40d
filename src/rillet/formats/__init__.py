"""From files, pipes and memory to raw columns: what a format is told, and what it provides."""

import sys
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from operator import itemgetter
from types import MappingProxyType
from typing import Self

from rillet.errors import BadRow, NoRows, StreamError
from rillet.rows.columns import Columns
from rillet.rows.notation import Notation
from rillet.rows.table import Table, concatenated
from rillet.tasks import Task
from rillet.tasks.classification import CLASSIFICATION

Piece = Table | BadRow

_OPENING_CELLS = 20_000


class Purpose(Enum):
    """To score, only the labelled rows are read. To learn or predict, every row is answered."""

    SCORE = auto()
    LEARN = auto()
    PREDICT = auto()


@dataclass(frozen=True)
class ReadOptions:
    """How a stream is to be read.

    Attributes
    ----------
    columns
        What the user says.
    stored
        What a model has from its earlier stream. Each part holds where the columns that it names
        are there, and the user does not say otherwise.
    max_rows
        Of the rows that the purpose wants.
    skips_bad_rows
        Whether reading will go on after a row that cannot be read.
    """

    columns: Columns = field(default_factory=Columns)
    stored: Columns = field(default_factory=Columns)
    max_rows: int | None = None
    purpose: Purpose = Purpose.SCORE
    skips_bad_rows: bool = False
    task: Task = CLASSIFICATION

    @property
    def header(self) -> bool:
        return self.columns.header and self.stored.header

    @property
    def serves_model(self) -> bool:
        """Whether the model fixes the features, and the label's column may be absent."""
        return self.purpose is not Purpose.SCORE and self.stored.features is not None

    @property
    def spare_features(self) -> int:
        return (self.stored if self.columns.features is None else self.columns).spare_features

    def column_names(self, count: int) -> tuple[str, ...]:
        """For columns that come by position, with the label among them."""
        as_before = self.stored.names_as_before(count) if self.serves_model else None
        return as_before or self.columns.names_for_columns(count)


@dataclass(frozen=True)
class Opening:
    """What a stream is known by: a generator's name, or a file's first rows.

    Those stay the same if the file grows, moves or is mended further on.
    """

    _start: Table | str

    @classmethod
    def of(cls, sample: Table) -> Self:
        rows = min(sample.rows, max(1, _OPENING_CELLS // len(sample.names)))
        # A copy, so that the rest of the sample can go. Arrow's take() would import pandas.
        columns = [concatenated([column[:rows]]) for column in sample.columns]
        return cls(Table(sample.names, columns, rows))

    def bookmark(self, rows: int) -> str:
        """How many of the first rows it covers, at most ``rows``, and their checksum."""
        is_whole = isinstance(self._start, str) or rows >= self._start.rows
        return self._whole_bookmark if is_whole else self._bookmark(rows, " ")

    def has(self, bookmark: str) -> bool:
        count = bookmark.partition(":")[0]
        rows = int(count) if count.isascii() and count.isdigit() and len(count) < 10 else 0
        # The checksums that release 0.1.0 stored may cover the spaces before a cell.
        return bookmark in (self.bookmark(rows), self._bookmark(rows, ""))

    @cached_property
    def _whole_bookmark(self) -> str:
        return self._bookmark(sys.maxsize, " ")

    def _bookmark(self, rows: int, padding: str) -> str:
        """Padding is left out, since whether a cell keeps it depends on the rows around."""
        if isinstance(self._start, str):
            return f"0:{self._start}"
        table, checksum = self._start.slice(0, rows), 0
        for name, column in sorted(zip(table.names, table.columns, strict=True), key=itemgetter(0)):
            bare = (c.lstrip(padding) if isinstance(c, str) else c for c in column.tolist())
            # A key that JSON rows bring later leaves the earlier rows as they were.
            if cells := [(at, cell) for at, cell in enumerate(bare) if _is_filled(cell)]:
                checksum = zlib.crc32(ascii((name, cells)).encode(), checksum)
        return f"{table.rows}:{checksum:08x}"


class Source(ABC):
    """Raw columns, the label's among them, a bounded number of rows at a time.

    Attributes
    ----------
    sample
        The first rows, from which kinds are settled.
    notations
        How columns write their numbers, by name, where the source says so.
    semicolons
        Whether semicolons separate the fields, which hints at decimal commas.
    remarks
        What is unusual about the source, for its description.
    is_pipe
        Whether rows come only once, and may be slow to.
    has_keys
        Whether each row names its values, so that their order means little.
    unseen_keys
        Columns that are expected, but that no row of the sample has.
    opening
        What a file is known by.
    """

    sample: Table
    notations: Mapping[str, Notation] = MappingProxyType({})
    semicolons: bool = False
    remarks: tuple[str, ...] = ()
    can_read_ahead: bool = False
    is_pipe: bool = False
    has_keys: bool = False
    unseen_keys: tuple[str, ...] = ()
    opening: Opening | None = None

    @abstractmethod
    def pieces(self) -> Iterator[Piece]:
        """All rows from the start. One that cannot be read is yielded in its place, if it can be.

        Good rows are yielded before a later row's error is raised.
        """

    def labelled_rows(self, target: int) -> int | None:
        """How many rows have a value in this column, where that is known in advance."""
        return None

    def progress(self) -> float | None:
        """The share read so far, where that can be told."""
        return None

    def close(self) -> None:  # noqa: B027 (most sources hold nothing)
        """Let go of anything that is held open."""


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the stream's name in front of any StreamError."""
    try:
        yield
    except StreamError as error:
        if str(error).startswith(f"{name}: "):
            raise
        kind = NoRows if isinstance(error, NoRows) else StreamError
        raise kind(f"{name}: {error}") from None


def _is_filled(cell: object) -> bool:
    return cell not in (None, "", "?") and cell == cell
