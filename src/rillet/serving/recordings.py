"""Which of a stream's files a model has read before as part of a folder, and how far."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter

import numpy as np

from rillet.rows.bookmarks import KEPT, FileMark
from rillet.rows.hashing import Hashes


@dataclass
class KnownFiles:
    """
    Attributes
    ----------
    passed
        Each mark that was found, with the stream's rows that it covers.
    changed
        Each mark whose file now has other rows, with the path.
    """

    passed: list[tuple[FileMark, range]] = field(default_factory=list)
    changed: list[tuple[FileMark, str]] = field(default_factory=list)


def find_files(marks: Collection[FileMark], hashes: Iterable[tuple[str, Hashes]]) -> KnownFiles:
    """A file may have grown, or have been moved. Each mark stands for one, its own if it can."""
    # Thousands of files may share a name or their rows, so each is looked up and never searched.
    left, by_path = Counter(marks), defaultdict[tuple[int, int], list[FileMark]](list)
    for mark in left:
        by_path[mark.path, mark.name].append(mark)
    totals, known = np.array(sorted({mark.total for mark in marks}), np.uint64), KnownFiles()
    alike, unknown, end = [], [], 0

    def take(mark: FileMark, start: int, stop: int, end: int) -> None:
        known.passed.append((mark, range(start, min(stop + mark.is_cut, end))))
        left[mark] -= 1

    for path, parts in groupby(hashes, itemgetter(0)):
        start, total, own, stops = end, np.uint64(0), FileMark.of(path), dict[int, int]()
        for _, part in parts:
            sums = part[:, 0].cumsum(dtype=np.uint64) + total
            hits = np.flatnonzero(totals[np.searchsorted(totals[:-1], sums)] == sums)
            stops |= zip(sums[hits].tolist(), (end + hits + 1).tolist(), strict=True)
            total, end = sums[-1], end + len(part)
        found = len(known.passed)
        for mark in by_path.get((own.path, own.name), ()):
            if mark.total in stops:
                take(mark, start, stops.pop(mark.total), end)
        # A few first rows may be alike by chance.
        alike += [
            (t, start, at, end) for t, at in stops.items() if at >= min(end - 1, start + KEPT)
        ]
        unknown += [(own, path, start)] * (len(known.passed) == found)

    moved, by_total = set(), defaultdict[int, deque[FileMark]](deque)
    for mark in left.elements():
        by_total[mark.total].append(mark)
    for found, start, stop, end in alike:
        if by_total.get(found):
            take(by_total[found].popleft(), start, stop, end)
            moved.add(start)

    def key(mark: FileMark) -> tuple[int, int]:
        """In a folder that was moved, a file's bare name is all that is left of its path."""
        return 0 if moved else mark.path, mark.name

    unmet = defaultdict[tuple[int, int], list[FileMark]](list)
    for mark in left.elements():
        unmet[key(mark)].append(mark)
    known.changed = [
        (mark, path)
        for own, path, start in unknown
        if start not in moved
        for mark in unmet.pop(key(own), ())
    ]
    return known
