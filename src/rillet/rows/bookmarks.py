"""What a model remembers of the rows that it has passed, in a fixed number of bytes."""

import os
import threading
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rillet.errors import BadRow, CutRow
from rillet.rows.hashing import LABEL_BYTE, Hashes, bad_row_hashes
from rillet.rows.table import Table, joined_tables

# The most blocks, the rows at each end, and the sampled rows of a bookmark.
KEPT = 32

# A checksum is the sum of each row's hash times this to the power of its position, modulo 2^64.
# That of any stretch can so be had from two others, and compared at any other position.
BASE = 0x9E3779B97F4A7C15
MODULUS = 1 << 64

_ROWS_HASHED_TOGETHER = 256
_ROWS_SUMMED_TOGETHER = 4096


class FileMark(NamedTuple):
    """The first rows of a folder's file: checksums of its path and name, and their hashes' sum.

    If it ``is_cut``, one more row was read, whose line had no end and so may yet change.
    """

    path: int
    name: int
    total: int = 0
    is_cut: bool = False

    @classmethod
    def of(cls, path: str | Path) -> Self:
        return cls(name_checksum(path), name_checksum(Path(path).name))

    def extended(self, hashes: Hashes, *, is_cut: bool) -> Self:
        # Without its only row, nothing would be left to know it by.
        is_cut = is_cut and bool(self.total or len(hashes) > 1)
        more = int(hashes[: len(hashes) - is_cut, 0].sum(dtype=np.uint64))
        return self._replace(total=(self.total + more) % MODULUS, is_cut=is_cut)


@dataclass(frozen=True)
class Bookmark:
    """The first ``rows`` rows of a stream.

    Attributes
    ----------
    name
        A checksum of the stream's name.
    opening
        As for `Opening.has`, if the stream is known by that and not by the rest.
    is_cut
        Whether the last row's line had no end.
    first_run
        How many rows at the start have the same label.
    checksum, head, blocks
        The checksums of all the rows, of the first `KEPT`, and up to the end of each block.
    total
        The sum of the rows' hashes, which their order does not change.
    tail
        The hashes of the last rows.
    sample
        The least hashes of the labelled rows' features and label; odd if that row came again.
    files
        Those of a folder, which is known by them, since it gains files anywhere in its order.
    """

    rows: int = 0
    name: int = 0
    opening: str | None = None
    is_pipe: bool = False
    is_cut: bool = False
    first_run: int = 0
    checksum: int = 0
    head: int = 0
    total: int = 0
    blocks: tuple[int, ...] = ()
    tail: tuple[int, ...] = ()
    sample: tuple[int, ...] = ()
    files: tuple[FileMark, ...] = ()

    @property
    def block_rows(self) -> int:
        return block_rows(self.rows)

    @property
    def has_distinct_rows(self) -> bool:
        """Whether a row is unlikely to come again by chance. One may be an idle machine's."""
        return len(self.sample) >= KEPT // 4 and sum(key % 2 for key in self.sample) <= 1

    @cached_property
    def checksums(self) -> dict[int, int]:
        """Those that are known, by the number of first rows that they cover."""
        known = {0: 0, self.rows: self.checksum} | ({KEPT: self.head} if self.rows > KEPT else {})
        known |= {count * self.block_rows: each for count, each in enumerate(self.blocks, 1)}
        for position, row in zip(range(self.rows - 1, 0, -1), reversed(self.tail), strict=False):
            known[position] = (known[position + 1] - row * pow(BASE, position, MODULUS)) % MODULUS
        return known

    def stretch(self, start: int, stop: int) -> int:
        """The checksum that the rows between two known ones would have by themselves."""
        return moved_to_start(self.checksums[stop] - self.checksums[start], start)

    def extended(self, hashes: Hashes) -> Self:
        whole, rows = hashes[:, 0], self.rows + len(hashes)
        sums, step = self.running_checksums(hashes), block_rows(rows)
        merged = step // self.block_rows
        later_blocks = sums[step - 1 - self.rows % step :: step].tolist()
        first_run = self.first_run
        if first_run == self.rows:
            labels = whole & np.uint64(LABEL_BYTE)
            differs = labels != (self.tail[-1] & LABEL_BYTE if self.tail else labels[0])
            first_run += int(differs.argmax()) if differs.any() else len(labels)
        return replace(
            self,
            rows=rows,
            first_run=first_run,
            checksum=int(sums[-1]),
            total=(self.total + int(whole.sum(dtype=np.uint64))) % MODULUS,
            head=int(sums[KEPT - 1 - self.rows]) if self.rows < KEPT <= rows else self.head,
            blocks=(*self.blocks[merged - 1 :: merged], *later_blocks),
            tail=(*self.tail, *whole[-KEPT:].tolist())[-KEPT:],
            sample=self._sample_with(sample_keys(hashes)),
        )

    def running_checksums(self, hashes: Hashes) -> NDArray[np.uint64]:
        """The checksum after each of these further rows."""
        terms = hashes[:, 0] * powers(BASE, self.rows, len(hashes))
        return np.asarray(terms.cumsum(dtype=np.uint64) + np.uint64(self.checksum))

    def _sample_with(self, keys: NDArray[np.uint64]) -> tuple[int, ...]:
        most = np.uint64(self.sample[-1] if len(self.sample) == KEPT else MODULUS - 1)
        keys, counts = np.unique(keys[(keys != 0) & (keys <= most)], return_counts=True)
        repeated = {key & ~1: key % 2 for key in self.sample}
        for key, count in zip(keys[:KEPT].tolist(), counts.tolist(), strict=False):
            repeated[key] = int(key in repeated or count > 1)
        return tuple(key + repeated[key] for key in sorted(repeated)[:KEPT])


@dataclass(frozen=True)
class History:
    """A model's latest streams, the newest last, and whether `learn` or a device has taught it."""

    bookmarks: tuple[Bookmark, ...] = ()
    is_fed: bool = False


class Trail:
    """The rows of one pass, on their way into a bookmark. Threads may share it.

    A reader adds rows ahead of their use, and the user says how far it has got.
    """

    def __init__(self, hash_rows: Callable[[Table], Hashes], start: Bookmark) -> None:
        self._hash_rows, self._bookmark, self._first = hash_rows, start, start.rows
        self._lock = threading.Lock()
        self._tables: list[Table] = []
        self._hashes = deque[Hashes]()
        self._added = self._hashed = 0
        self._cut_end: int | None = None
        self._files: list[FileMark] = []
        # The latest file to be added, and those not yet reached with their first positions.
        self._file: Path | None = None
        self._coming_files = deque[tuple[int, Path]]()
        self._cut_files = set[int]()  # Their ends.

    def add(self, piece: Table | BadRow) -> None:
        with self._lock:
            if isinstance(piece, BadRow):
                self._hash()
                self._hashes.append(bad_row_hashes())
            else:
                if piece.file and piece.file != self._file:
                    self._file = piece.file
                    self._coming_files.append((self._added, piece.file))
                    self._hash()
                self._tables.append(piece)
            self._added += piece.rows if isinstance(piece, Table) else 1
            if piece.is_cut if isinstance(piece, Table) else isinstance(piece, CutRow):
                self._cut_end = self._added
                if isinstance(piece, Table) and piece.file:
                    self._cut_files.add(self._added)
                    self._hash()
            if self._added - self._hashed >= _ROWS_HASHED_TOGETHER:
                self._hash()

    def reach(self, position: int) -> None:
        """No earlier position will be asked for."""
        if self._first + position - self._bookmark.rows >= _ROWS_SUMMED_TOGETHER:
            with self._lock:
                self._advance(position)

    def bookmark(self, position: int) -> Bookmark:
        """After so many of the pass's rows, or as many as were reached before."""
        with self._lock:
            self._advance(position)
            return replace(self._bookmark, files=tuple(self._files))

    def _advance(self, position: int) -> None:
        self._hash()
        passed, reached = [], self._bookmark.rows - self._first
        while reached < position and self._hashes:
            hashes = self._hashes.popleft()
            if len(hashes) > position - reached:
                self._hashes.appendleft(hashes[position - reached :])
            passed.append(hashes := hashes[: position - reached])
            if self._coming_files and self._coming_files[0][0] == reached:
                self._files.append(FileMark.of(self._coming_files.popleft()[1]))
            reached += len(hashes)
            if self._files and not self._files[-1].is_cut:
                is_cut = reached in self._cut_files
                self._files[-1] = self._files[-1].extended(hashes, is_cut=is_cut)
        if passed:
            extended = self._bookmark.extended(np.concatenate(passed))
            self._bookmark = replace(extended, is_cut=position == self._cut_end)

    def _hash(self) -> None:
        if self._tables:
            self._hashes.append(self._hash_rows(joined_tables(self._tables)))
        self._tables, self._hashed = [], self._added


def name_checksum(path: str | Path) -> int:
    return zlib.crc32(os.fsencode(path))


def block_rows(rows: int) -> int:
    """The least power of two that makes no more than `KEPT` whole blocks."""
    return 1 << (rows // (KEPT + 1)).bit_length()


def sample_keys(hashes: Hashes) -> NDArray[np.uint64]:
    return hashes[:, 1] & np.uint64(MODULUS - 2)


def moved_to_start(difference: int, start: int) -> int:
    return difference * pow(BASE, -start, MODULUS) % MODULUS


def powers(base: int, first: int, count: int) -> NDArray[np.uint64]:
    factors = np.full(count, base, np.uint64)
    factors[:1] = pow(base, first, MODULUS)
    return factors.cumprod(dtype=np.uint64)
