"""Telling an event that only brings a label from a whole row that has one."""

import zlib
from collections import Counter
from collections.abc import Mapping
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rillet.limits import SAMPLE_ROWS
from rillet.rows.batch import Batch

MOST_SHAPES = 256

# Stands for all of a row's other keys, and is no feature's name.
_OTHER_KEYS = "\0"


class LabelEvents:
    """A label's event may have a time, a type or a source, which rows may have too.

    So it is known by having few of the values that rows without a label have, or else by its
    *shape*: a checksum of which features it has.

    Attributes
    ----------
    label_shapes
        Of labels that have found their rows, unless they looked like whole rows.
    has_whole_lessons
        Whether any row has come with its label.
    """

    def __init__(self) -> None:
        self.rows_seen, self._values_seen, self.has_whole_lessons = 0, Counter[str](), False
        self.row_shapes, self.label_shapes = set[int](), set[int]()
        self._dates_seen = Counter[str]()
        # Of the first rows with a label, before any without: how many, and their values but dates.
        self._lessons = self._lesson_values = 0

    def note_rows(self, batch: Batch) -> None:
        """Those that have no label, and whether any that has one is like them."""
        known = batch.targets.known
        if known.all() and not self.rows_seen and self._lessons < SAMPLE_ROWS:
            names, present = _present(batch)
            self._lessons += len(batch)
            self._lesson_values += int(present[:, ~_are_dates(batch, names)].sum())
        if known.all() and (self.has_whole_lessons or not self.rows_seen):
            return
        names, present = _present(batch)
        shapes = _shapes(names, present)
        is_row = ~known & (shapes > 0)
        self.rows_seen += int(np.count_nonzero(is_row))
        counts = dict(zip(names, present[is_row].sum(axis=0).tolist(), strict=True))
        dates = {name: counts.pop(name) for name in compress(names, _are_dates(batch, names))}
        self._values_seen += Counter(counts)
        self._dates_seen += Counter(dates)
        new = sorted({*shapes[is_row].tolist()} - self.row_shapes - self.label_shapes)
        self.row_shapes.update(new[: MOST_SHAPES - len(self.row_shapes)])
        self.has_whole_lessons |= not self.row_shapes.isdisjoint(shapes[known].tolist())

    def usual_values(self, batch: Batch) -> NDArray[np.intp]:
        """How many each row has of those that tell a row."""
        names, present = _present(batch)
        seen = self._telling(batch, names)
        counts: NDArray[np.intp] = present[:, [name in seen for name in names]].sum(axis=1)
        return counts

    def are_thin(self, batch: Batch) -> NDArray[np.bool_]:
        """Which rows have at most half the usual number of those.

        Until a whole row has come with its label, so is one that lacks what all rows have had.
        """
        names, present = _present(batch)
        seen = self._telling(batch, names)
        thin = 2 * max(self.rows_seen, 1) * self.usual_values(batch) <= seen.total()
        if self.has_whole_lessons or not self.rows_seen:
            return thin
        seen = self._values_seen + self._dates_seen
        always = [seen[name] >= self.rows_seen for name in names]
        return thin | ~present[:, always].all(axis=1)

    def packed(self) -> dict[str, Any]:
        return {
            "rows_seen": self.rows_seen,
            "values_seen": dict(self._values_seen),
            "dates_seen": dict(self._dates_seen),
            "lessons": [self._lessons, self._lesson_values],
            "has_whole_lessons": self.has_whole_lessons,
            "row_shapes": sorted(self.row_shapes),
            "label_shapes": sorted(self.label_shapes),
        }

    @classmethod
    def unpacked(cls, fields: Mapping[str, Any]) -> Self:
        events = cls()
        events.rows_seen = min(int(fields["rows_seen"]), 2**40)
        events._values_seen.update({k: int(each) for k, each in fields["values_seen"].items()})
        events._dates_seen.update({k: int(each) for k, each in fields["dates_seen"].items()})
        events._lessons, events._lesson_values = map(int, fields["lessons"])
        events.has_whole_lessons = bool(fields["has_whole_lessons"])
        events.row_shapes.update(map(int, fields["row_shapes"]))
        events.label_shapes.update(map(int, fields["label_shapes"]))
        return events

    def _telling(self, batch: Batch, names: list[str]) -> Counter[str]:
        """How often rows have had each value. A date counts only if most have had nothing else."""
        if self.rows_seen:
            are_few = 2 * self._values_seen.total() <= self.rows_seen
            return self._values_seen + self._dates_seen if are_few else self._values_seen
        others = [*compress(names, ~_are_dates(batch, names))]
        are_few = not others or 0 < 2 * self._lesson_values <= self._lessons
        return Counter(dict.fromkeys(names if are_few else others, 0))


def shapes_of(batch: Batch) -> NDArray[np.uint32]:
    """That of a row with no value is 0."""
    return _shapes(*_present(batch))


def _shapes(names: list[str], present: NDArray[np.bool_]) -> NDArray[np.uint32]:
    # Squared, since sums of the checksums of names such as x1 and x2 often meet.
    keys = np.array([zlib.crc32(each.encode(errors="surrogatepass")) for each in names], np.uint64)
    total = present @ (keys * keys >> np.uint64(16)).astype(np.uint32)
    return np.asarray(total | present.any(axis=1), np.uint32)


def _present(batch: Batch) -> tuple[list[str], NDArray[np.bool_]]:
    names, present = [each.name for each in batch.features], ~np.isnan(batch.values)
    if batch.other_keys is None:
        return names, present
    return [*names, _OTHER_KEYS], np.column_stack([present, batch.other_keys.astype(bool)])


def _are_dates(batch: Batch, names: list[str]) -> NDArray[np.bool_]:
    dates = {each.name for each in batch.features if each.kind == "date"}
    return np.array([name in dates for name in names], np.bool_)
