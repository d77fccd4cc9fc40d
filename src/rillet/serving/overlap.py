"""Which of a file's rows a model has passed before, in this file or another, or in a pipe.

As rsync does, it looks for a bookmark's blocks at every position of the file. Rows may be alike by
chance, as an idle machine's are, so only a block that is found at just one position counts.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import IO

import numpy as np
from numpy.typing import NDArray

from rillet.rows.bookmarks import BASE, KEPT, MODULUS, Bookmark, moved_to_start, powers, sample_keys
from rillet.rows.hashing import LABEL_BYTE, Hashes

_BYTES_IN_MEMORY = 1 << 24
_ROWS_AT_ONCE = 1 << 18
_FILTER_BITS = 20

# What two unrelated streams hardly ever share.
_TELLING_BLOCKS = 3
_TELLING_ROWS = 16
_TELLING_SHARE_OF_SAMPLE = 0.375
_FEWEST_ROWS_TO_EDIT = 5


@dataclass
class Overlap:
    """
    Attributes
    ----------
    passed
        By the index of each bookmark that was found whole, or without its start: the file's rows.
    doubted
        By the index of each of which parts lie elsewhere: where it would end in the file, if known.
    grown_row
        The number of a row that was learned before its line had ended, and has changed since.
    """

    rows: int
    passed: dict[int, range] = field(default_factory=dict)
    doubted: dict[int, int | None] = field(default_factory=dict)
    grown_row: int | None = None

    def has_passed(self, position: int) -> bool:
        return any(position in span for span in self.passed.values())


def find_overlap(
    bookmarks: Sequence[Bookmark], hashes: Iterable[Hashes], name: int, *, is_rotated: bool = False
) -> Overlap:
    """For the file of these rows, whose name has this checksum.

    The name speaks for its latest bookmark, unless the file was seen to take another's place.
    """
    usable = {index: each for index, each in enumerate(bookmarks) if each.tail and not each.files}
    named = [index for index, each in usable.items() if each.name == name and not is_rotated]
    # An idle stream is so like any other that only a recent one is worth a doubt.
    recent = () if is_rotated else (*named[-1:], len(bookmarks) - 1)
    usable = {
        index: each for index, each in usable.items() if index in recent or not _is_idle(each)
    }
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as spool:
        file = _File(spool, hashes, usable.values())
        searches = {
            index: _Search(each, file, index in named[-1:], is_rotated)
            for index, each in usable.items()
        }
        overlap = Overlap(file.whole.rows)
        for index, search in searches.items():
            search.note_if_whole(index, overlap)
        for index, search in searches.items():
            search.note_if_in_part(index, overlap)
    return overlap


class _File:
    """The checksum after each row, which is kept on disk once there are many."""

    def __init__(
        self, spool: IO[bytes], hashes: Iterable[Hashes], bookmarks: Collection[Bookmark]
    ) -> None:
        self._spool, self.whole = spool, Bookmark()
        self.sampled: dict[int, int] = {}
        sampled = _Wanted(key & ~1 for each in bookmarks for key in each.sample)
        spool.write(bytes(8))
        for part in hashes:
            spool.write(self.whole.running_checksums(part).tobytes())
            self.sampled |= {
                key: self.whole.rows + at for key, at in sampled.among(sample_keys(part))
            }
            self.whole = self.whole.extended(part)
        by_length = defaultdict[int, set[int]](set)
        for each in bookmarks:
            for start, stop in _parts(each):
                by_length[stop - start].add(each.stretch(start, stop))
        self.found = {length: self.find(length, each) for length, each in by_length.items()}

    def stretch(self, start: int, stop: int) -> int | None:
        if not 0 <= start < stop <= self.whole.rows:
            return None
        return moved_to_start(int(self._sums(stop, 1)[0]) - int(self._sums(start, 1)[0]), start)

    def _sums(self, start: int, count: int) -> NDArray[np.uint64]:
        self._spool.seek(8 * start)
        return np.frombuffer(self._spool.read(8 * count), np.uint64)

    def find(self, length: int, checksums: set[int]) -> dict[int, int | None]:
        """The position of each stretch of this length that is there; None if it has several."""
        wanted, inverse = _Wanted(checksums), pow(BASE, -1, MODULUS)
        positions: dict[int, int] = {}
        counts = Counter[int]()
        for start in range(0, starts := self.whole.rows - length + 1, _ROWS_AT_ONCE):
            count = min(_ROWS_AT_ONCE, starts - start)
            differences = self._sums(start + length, count) - self._sums(start, count)
            stretches = differences * powers(inverse, start, count)
            for checksum, at in wanted.among(stretches, both_ends=True):
                positions[checksum] = start + at
                counts[checksum] += 1
        return {
            checksum: at if counts[checksum] == 1 else None for checksum, at in positions.items()
        }


class _Wanted:
    """Finds a few values among many."""

    def __init__(self, values: Iterable[int]) -> None:
        self._values = set(values)
        self._filter = np.zeros(1 << _FILTER_BITS, np.bool_)
        self._filter[self._slots(np.array([*self._values], np.uint64))] = True

    def among(self, many: NDArray[np.uint64], *, both_ends: bool = False) -> list[tuple[int, int]]:
        """Each that is there, with its last index, and perhaps with another first one."""
        likely = np.flatnonzero(self._filter[self._slots(many)])
        ends: set[int] = set()
        for order in (likely[::-1], likely)[: 1 + both_ends]:
            ends.update(order[np.unique(many[order], return_index=True)[1]].tolist())
        return [(int(many[at]), at) for at in ends if int(many[at]) in self._values]

    @staticmethod
    def _slots(values: NDArray[np.uint64]) -> NDArray[np.intp]:
        return (values * np.uint64(BASE) >> np.uint64(64 - _FILTER_BITS)).astype(np.intp)


def _parts(bookmark: Bookmark) -> list[tuple[int, int]]:
    """The start and stop of its blocks, and of its ends unless they could be there by chance."""
    rows, tail = bookmark.rows, bookmark.tail
    parts = list(pairwise(range(0, rows + 1, bookmark.block_rows)))
    changes = sum(one != other for one, other in pairwise(tail))
    if len(set(tail)) >= KEPT // 4 or (len(tail) == KEPT and changes >= KEPT // 3):
        parts.append((rows - len(tail), rows))
    if bookmark.has_distinct_rows and rows > KEPT:
        parts.append((0, KEPT))
    return parts


class _Search:
    """For one bookmark in one file. An offset is where its first row is, or would be."""

    def __init__(
        self, bookmark: Bookmark, file: _File, is_named_alike: bool, is_rotated: bool
    ) -> None:
        self._bookmark, self._file = bookmark, file
        self._is_named_alike, self._is_rotated = is_named_alike, is_rotated
        parts = _parts(bookmark)
        self._ends = set(parts[len(bookmark.blocks) :])
        checksums = {part: bookmark.stretch(*part) for part in parts}
        counts = Counter(checksums.values())
        self._found = defaultdict[int, list[tuple[int, int]]](list)
        for (start, stop), checksum in checksums.items():
            at = file.found[stop - start].get(checksum)
            if at is not None and counts[checksum] == 1:
                self._found[at - start].append((start, stop))
        self._blocks = [checksums[part] for part in parts[: len(bookmark.blocks)]]
        self._idle_block = Counter(self._blocks).most_common(1)[0][0]
        self._has_a_long_end = False

    def _offsets_of_long_ends(self) -> Iterator[int]:
        """Where few rows are varied, only a long stretch tells. Each length costs a search."""
        bookmark, count = self._bookmark, len(self._blocks)
        for first in (count // 2, 3 * count // 4) if self._is_named_alike else ():
            start = first * bookmark.block_rows
            eventful = sum(block != self._idle_block for block in self._blocks[first:])
            if eventful < _TELLING_BLOCKS or bookmark.rows - start < KEPT:
                continue
            found = self._file.find(bookmark.rows - start, {bookmark.stretch(start, bookmark.rows)})
            for at in found.values():
                self._has_a_long_end = True
                yield from () if at is None else [at - start]

    def note_if_whole(self, index: int, overlap: Overlap) -> None:
        bookmark, rows = self._bookmark, self._bookmark.rows
        for offset in self._likely_offsets(overlap):
            stop = offset + rows
            if not self._agrees(offset, rows):
                if not (bookmark.is_cut and self._agrees(offset, rows - 1)):
                    continue
                if not bookmark.tail[-1] & LABEL_BYTE:
                    stop -= 1  # It taught nothing then, and may now.
                elif self._is_named_alike and stop <= overlap.rows:
                    overlap.grown_row = stop
                else:
                    continue
            if offset == 0 and _is_idle(bookmark) and not self._is_named_alike:
                overlap.doubted[index] = None if stop == overlap.rows else stop
            else:
                overlap.passed[index] = range(max(offset, 0), stop)
            return

    def note_if_in_part(self, index: int, overlap: Overlap) -> None:
        bookmark, file = self._bookmark, self._file
        if index in overlap.doubted:
            if overlap.has_passed(0):
                del overlap.doubted[index]
            return
        # Two logs may well start alike, until something happens.
        idle = min(bookmark.first_run, file.whole.first_run)
        if self._is_named_alike or (idle in (bookmark.rows, overlap.rows) and not self._is_rotated):
            idle = 0

        def is_unexplained(start: int, stop: int) -> bool:
            return stop > idle and not (overlap.has_passed(start) or overlap.has_passed(stop - 1))

        ends = []
        for offset, parts in self._found.items():
            left = [(a, b) for a, b in parts if is_unexplained(offset + a, offset + b)]
            if self._are_telling(left):
                ends.append(
                    offset + bookmark.rows if max(b for _, b in left) == bookmark.rows else 0
                )
        if ends:
            overlap.doubted[index] = max(ends) or None
        elif self._shares_its_sample(is_unexplained) or (
            not overlap.has_passed(0)
            and (self._has_a_long_end or self._is_edited() or self._is_sorted())
        ):
            overlap.doubted[index] = None

    def _likely_offsets(self, overlap: Overlap) -> Iterator[int]:
        bookmark = self._bookmark
        if bookmark.is_pipe:  # It may have carried the rows that were then added to a file.
            yield from sorted((span.stop for span in overlap.passed.values()), reverse=True)
        yield 0
        yield from (offset for offset, parts in self._found.items() if self._are_telling(parts))
        yield from self._offsets_of_long_ends()
        own = self._file.whole
        is_usual = own.rows > 2 * KEPT and bookmark.tail[-1] in own.tail
        if bookmark.has_distinct_rows and len(set(bookmark.tail)) == KEPT and not is_usual:
            # One export may end with the few rows that the next starts with.
            yield from (shared - bookmark.rows for shared in range(KEPT - 1, 0, -1))

    def _agrees(self, offset: int, stop: int) -> bool:
        """Whether the file has the rows up to this one, as far back as they can be compared."""
        if not 0 < offset + stop <= self._file.whole.rows:
            return False
        start = min(known for known in self._bookmark.checksums if known >= -offset)
        own = self._file.stretch(offset + start, offset + stop)
        return own == self._bookmark.stretch(start, stop)

    def _are_telling(self, parts: list[tuple[int, int]]) -> bool:
        rows = sum(stop - start for start, stop in parts)
        has_an_end = not self._ends.isdisjoint(parts)
        return has_an_end or (len(parts) >= _TELLING_BLOCKS and rows >= _TELLING_ROWS)

    def _shares_its_sample(self, is_unexplained: Callable[[int, int], bool]) -> bool:
        bookmark, file = self._bookmark, self._file
        if not (bookmark.has_distinct_rows and file.whole.has_distinct_rows):
            return False
        found = (file.sampled.get(key) for key in bookmark.sample)
        shared = sum(at is not None and is_unexplained(at, at + 1) for at in found)
        return shared >= max(KEPT // 4, _TELLING_SHARE_OF_SAMPLE * len(bookmark.sample))

    def _is_edited(self) -> bool:
        """Whether the file of this name has nearly all the blocks in their places."""
        bookmark = self._bookmark
        if not self._is_named_alike or bookmark.rows < _FEWEST_ROWS_TO_EDIT:
            return False
        edges = sorted({*range(0, bookmark.rows, bookmark.block_rows), bookmark.rows})
        blocks = [(self._file.stretch(*b), bookmark.stretch(*b)) for b in pairwise(edges)]
        same = [own for found, own in blocks if found == own]
        eventful = sum(block != self._idle_block for block in same)
        if eventful >= 2 * _TELLING_BLOCKS and len(same) >= 0.75 * len(blocks):
            return True
        return len(same) == len(blocks) - 1 and bookmark.rows <= self._file.whole.rows

    def _is_sorted(self) -> bool:
        bookmark, own = self._bookmark, self._file.whole
        is_varied = len(bookmark.sample) >= KEPT // 4 and bookmark.rows >= KEPT
        return is_varied and (own.rows, own.total) == (bookmark.rows, bookmark.total)


def _is_idle(bookmark: Bookmark) -> bool:
    return len(set(bookmark.tail)) == len(bookmark.sample) == 1 < bookmark.rows
