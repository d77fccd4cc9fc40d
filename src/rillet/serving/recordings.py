"""Which of a stream's files a model has read before as part of a folder, and how far."""

from collections import defaultdict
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
    by_name, by_total = defaultdict[int, list[FileMark]](list), dict[int, list[FileMark]]()
    for mark in marks:
        by_name[mark.name].append(mark)
        by_total.setdefault(mark.total, []).append(mark)
    totals, known = np.array(sorted(by_total), np.uint64), KnownFiles()
    alike, unknown, end = [], [], 0

    def take(mark: FileMark, start: int, stop: int, end: int) -> None:
        known.passed.append((mark, range(start, min(stop + mark.is_cut, end))))
        by_total[mark.total].remove(mark)

    for path, parts in groupby(hashes, itemgetter(0)):
        start, total, own, stops = end, np.uint64(0), FileMark.of(path), dict[int, int]()
        for _, part in parts:
            sums = part[:, 0].cumsum(dtype=np.uint64) + total
            hits = np.flatnonzero(totals[np.searchsorted(totals[:-1], sums)] == sums)
            stops |= zip(sums[hits].tolist(), (end + hits + 1).tolist(), strict=True)
            total, end = sums[-1], end + len(part)
        found = len(known.passed)
        for mark in by_name[own.name]:
            if mark.path == own.path and mark.total in stops:
                take(mark, start, stops.pop(mark.total), end)
        # A few first rows may be alike by chance.
        alike += [
            (t, start, at, end) for t, at in stops.items() if at >= min(end - 1, start + KEPT)
        ]
        unknown += [(own, path, start)] * (len(known.passed) == found)

    moved = set()
    for found, start, stop, end in alike:
        if by_total[found]:
            take(by_total[found][0], start, stop, end)
            moved.add(start)
    # In a folder that was moved, a file's bare name is all that is left of its path.
    known.changed = [
        (mark, path)
        for own, path, start in unknown
        for mark in by_name[own.name]
        if start not in moved and mark in by_total[mark.total] and (moved or mark.path == own.path)
    ]
    return known
