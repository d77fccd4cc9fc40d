"""From files, pipes and memory to raw columns: what a format is told, and what it provides."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from operator import itemgetter
from pathlib import Path
from types import MappingProxyType
from typing import Self

from rillet.errors import BadRow, NoHeader, NoRows, StreamError, WrongColumns
from rillet.rows.columns import Columns
from rillet.rows.notation import Notation
from rillet.rows.table import Table, concatenated
from rillet.running.stopping import StopSignals
from rillet.tasks import Task
from rillet.tasks.classification import CLASSIFICATION

Piece = Table | BadRow

_OPENING_CELLS = 20_000


class Purpose(Enum):
    """To score a learner as it learns, or to test one that has, only the labelled rows are read.

    To learn or predict, every row is answered.
    """

    SCORE = auto()
    TEST = auto()
    LEARN = auto()
    PREDICT = auto()

    @property
    def is_scored(self) -> bool:
        return self in (Purpose.SCORE, Purpose.TEST)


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
    follows
        Whether a file is still being written, so that a last line without an end is no row yet.
    stop
        A service's signals, on which a pipe ends after the rows that it holds.
    """

    columns: Columns = field(default_factory=Columns)
    stored: Columns = field(default_factory=Columns)
    max_rows: int | None = None
    purpose: Purpose = Purpose.SCORE
    skips_bad_rows: bool = False
    task: Task = CLASSIFICATION
    follows: bool = False
    stop: StopSignals | None = None

    @property
    def header(self) -> bool:
        return self.columns.header and self.stored.header

    @property
    def serves_model(self) -> bool:
        """Whether the model fixes the features, and the label's column may be absent."""
        is_fixed = self.purpose is not Purpose.SCORE or self.stored.front_end is not None
        return is_fixed and self.stored.features is not None

    @property
    def skips_unlabelled(self) -> bool:
        return self.purpose.is_scored and self.task.needs_labels

    @property
    def is_windowed(self) -> bool:
        """Whether the source's rows are samples. All of those are needed, labelled or not."""
        return self.columns.window is not None or self.stored.front_end is not None

    @property
    def label_from(self) -> str | None:
        return self.columns.label_from or (None if self.columns.target else self.stored.label_from)

    @property
    def spare_features(self) -> int:
        return (self.stored if self.columns.features is None else self.columns).spare_features

    @property
    def takes_other_keys(self) -> bool:
        """Whether a row's keys that are no columns are passed on."""
        if self.is_windowed or self.task is not CLASSIFICATION:
            return False
        fixed = self.stored if self.columns.features is None else self.columns
        return fixed.features is None or fixed.other_keys

    @property
    def expected(self) -> Columns:
        """For rows in memory, which need not name their columns or have them all."""
        if not self.serves_model:
            return self.columns
        target = self.columns.target or self.stored.target
        return replace(self.columns, target=target, features=self.stored.features)

    def column_names(self, count: int) -> tuple[str, ...]:
        """For columns that come by position, with the label among them."""
        as_before = self.stored.names_as_before(count) if self.serves_model else None
        has_no_label = not (self.task.needs_labels or self.columns.target)
        if not as_before and (self.columns.label_from or has_no_label):
            return self.columns.names_for_columns(count + 1)[:count]
        return as_before or self.columns.names_for_columns(count)


@dataclass(frozen=True)
class Opening:
    """What a generator is known by, and what release 0.1.0 knew a file by: its first rows."""

    _start: Table | str

    @classmethod
    def of(cls, sample: Table) -> Self:
        rows = min(sample.rows, max(1, _OPENING_CELLS // len(sample.names)))
        # A copy, so that the rest of the sample can go. Arrow's take() would import pandas.
        columns = [concatenated([column[:rows]]) for column in sample.columns]
        return cls(Table(sample.names, columns, rows))

    @property
    def generator(self) -> str | None:
        """As `has` takes it, unless this is a file."""
        return f"0:{self._start}" if isinstance(self._start, str) else None

    def has(self, stored: str) -> bool:
        """For a count of rows, a colon, and their checksum or a generator's name."""
        count = stored.partition(":")[0]
        rows = int(count) if count.isascii() and count.isdigit() and len(count) < 10 else 0
        return stored in (self._bookmark(rows, " "), self._bookmark(rows, ""))

    def _bookmark(self, rows: int, padding: str) -> str:
        """A checksum may or may not cover the padding before a cell."""
        if isinstance(self._start, str):
            return str(self.generator)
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
    can_repeat
        Whether a pass costs nothing but time.
    has_header_row
        Whether the names came as a row, which may then come again.
    nameless
        The first columns, if their header has no name for them.
    characters_read
        Of a text, in the latest pass.
    has_keys
        Whether each row is an object, which shows where it ends.
    has_other_keys
        Whether its tables keep the keys that are no columns.
    needs_target
        Whether the columns' order means too little for the last to be a new model's label.
    label
        The column of the labels that came apart from their rows, if any did.
    plain_numbers
        Columns whose text the reader does not need, if they hold numbers as Python writes them.
        It may set this during a pass.
    unseen_keys
        Columns that are expected, but that no row has had so far.
    files, folder
        The absolute paths of the files that it reads, and of their folder if that was named.
    sample_rate, is_16_bit
        Of a sound file.
    """

    sample: Table
    notations: Mapping[str, Notation] = MappingProxyType({})
    semicolons: bool = False
    remarks: tuple[str, ...] = ()
    can_read_ahead: bool = False
    is_pipe: bool = False
    can_repeat: bool = False
    has_header_row: bool = False
    nameless: tuple[str, ...] = ()
    characters_read: int = 0
    has_keys: bool = False
    has_other_keys: bool = False
    needs_target: bool = False
    label: str | None = None
    plain_numbers: frozenset[str] = frozenset()
    unseen_keys: tuple[str, ...] = ()
    opening: Opening | None = None
    files: Sequence[Path] = ()
    folder: Path | None = None
    sample_rate: int | None = None
    is_16_bit: bool = False

    @abstractmethod
    def pieces(self) -> Iterator[Piece]:
        """All rows from the start. One that cannot be read is yielded in its place, if it can be.

        Good rows are yielded before a later row's error is raised.
        """

    def labelled_rows(self, target: int) -> int | None:
        """How many rows have a value in this column, where that is known in advance."""
        return None

    def has_more(self) -> bool:
        """Whether more of a pipe comes without much waiting."""
        return False

    def follow(self) -> None:
        """Have later passes wait at the end for more, until the file is replaced."""
        raise StreamError("--follow works only on an uncompressed text file. Leave it out.")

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
        kind = type(error) if isinstance(error, NoHeader | NoRows | WrongColumns) else StreamError
        raise kind(f"{name}: {error}") from None


def _is_filled(cell: object) -> bool:
    return cell not in (None, "", "?") and cell == cell
