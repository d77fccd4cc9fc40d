"""Which of a stream's files a model has read before as part of a folder, and how far."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter

import numpy as np

from rillet.rows.bookmarks import KEPT, FileMark, name_checksum
from rillet.rows.hashing import Hashes


@dataclass
class KnownFiles:
    """
    Attributes
    ----------
    passed
        Each mark that was found, with the stream's rows that it covers.
    edited
        Each mark whose file still has one of its rows but not all, with the path.
    """

    passed: list[tuple[FileMark, range]] = field(default_factory=list)
    edited: list[tuple[FileMark, str]] = field(default_factory=list)


def find_files(marks: Collection[FileMark], hashes: Iterable[tuple[str, Hashes]]) -> KnownFiles:
    """A file may have grown, or have been moved. Each mark stands for one, its own if it can."""
    by_name, by_total = defaultdict[int, list[FileMark]](list), dict[int, list[FileMark]]()
    for mark in marks:
        by_name[mark.name].append(mark)
        by_total.setdefault(mark.total, []).append(mark)
    totals, position = np.array(sorted(by_total), np.uint64), 0
    own, moved, doubted = [], [], []
    for path, parts in groupby(hashes, itemgetter(0)):
        start, total, named = position, np.uint64(0), by_name.get(name_checksum(path), [])
        stops, shared = dict[int, int](), set[FileMark]()
        for _, part in parts:
            sums = part[:, 0].cumsum(dtype=np.uint64) + total
            hits = np.flatnonzero(totals[np.searchsorted(totals[:-1], sums)] == sums)
            stops |= zip(sums[hits].tolist(), (position + hits + 1).tolist(), strict=True)
            shared.update(mark for mark in named if (part[:, 0] >> 32 == mark.least).any())
            total, position = sums[-1], position + len(part)
        for found, stop in stops.items():
            if mark_of_own := next((each for each in named if each.total == found), None):
                own.append((mark_of_own, range(start, stop)))
            elif stop == position or stop - start >= KEPT:  # A few rows may be alike by chance.
                moved.append((found, range(start, stop)))
        doubted += [(mark, path) for mark in shared]
    known, taken = KnownFiles(own), {mark for mark, _ in own}
    for found, rows in moved:
        if free := next((each for each in by_total[found] if each not in taken), None):
            known.passed.append((free, rows))
            taken.add(free)
    known.edited = [(mark, path) for mark, path in doubted if mark not in taken]
    return known
