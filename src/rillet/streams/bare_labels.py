"""Rows that have a label and no feature, as where labels come apart from their rows."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from rillet.errors import RilletWarning, WrongColumns
from rillet.formats import Purpose, ReadOptions
from rillet.rows.batch import Batch
from rillet.rows.label_events import LabelEvents, shapes_of
from rillet.rows.table import Table

_WAY_OUT = "If labels come apart from their rows, use rillet learn with --id COLUMN to join them."

# An ID is looked for in so many columns, of so many of the first rows without a label.
_MOST_COLUMNS, _MOST_ROWS = 8, 10_000
_ROWS_TO_BE_SURE = 20
# A label may come again, or have no row.
_MOST_LABELS_PER_ID = 4


@dataclass
class _PossibleId:
    """A column's values in rows without a label, and those that a label with few values repeats."""

    seen: set[Hashable] = field(default_factory=set)
    labelled: set[Hashable] = field(default_factory=set)
    rows: int = 0
    labels: int = 0

    def note_rows(self, values: list[Hashable]) -> bool:
        """False if it is none. Once it has joined a label, a row may be a repeat."""
        self.seen.update(values)
        self.rows += len(values)
        repeats = self.rows - len(self.seen)
        are_whole = all(each % 1 == 0 for each in values if isinstance(each, float))
        return are_whole and repeats <= (self.rows // 2 if self.labelled else 0)

    def joins(self, values: list[Hashable]) -> bool:
        """A category is unique among a few rows too, but then most labels lack a row."""
        self.labelled |= self.seen.intersection(values)
        self.labels += len(values)
        return 0 < self.labels <= _MOST_LABELS_PER_ID * len(self.labelled)


class BareLabels:
    """Keeps them from being learned, unless they are to be joined, and refuses to score on them.

    An ID is no feature. A stream shows that it has them when labels with few values each repeat
    one that a single earlier row had, which lacked its label.
    """

    def __init__(self, stream_name: str, options: ReadOptions) -> None:
        is_joined = options.columns.id or options.stored.id
        learns = options.purpose is Purpose.LEARN and options.task.needs_labels and not is_joined
        self._name, self._purpose = stream_name, options.purpose
        self._is_on = (learns or options.skips_unlabelled) and not options.is_windowed
        self._events, self._surely_has_ids = LabelEvents(), bool(is_joined)
        self._bare_rows = self._lessons = 0
        self._ids: dict[str, _PossibleId] = {}
        self._no_ids: set[str] = set()
        self._first: str | None = None

    @property
    def wants_rows(self) -> bool:
        return self._is_on and self._events.rows_seen < _MOST_ROWS

    def note_skipped(self, batch: Batch) -> None:
        """Rows without a label, which scoring passes over. They show what a whole row has."""
        self._lack_features(batch)

    def unlearned(self, batch: Batch, table: Table) -> Batch:
        """With no weight for those rows."""
        if not (self._is_on and table.from_text):
            return batch
        bare = batch.teaches & self._lack_features(batch)
        self._lessons += int(np.count_nonzero(batch.teaches & ~bare))
        self._bare_rows += int(np.count_nonzero(bare))
        are_most = self._bare_rows > max(self._lessons, _ROWS_TO_BE_SURE)
        if self._purpose.is_scored and self._events.rows_seen and are_most:
            raise WrongColumns(
                f"most of its labels come without features, so no score would be true. {_WAY_OUT}"
            )
        if not bare.any() or self._purpose is Purpose.TEST:
            return batch
        if self._first is None:
            self._first = table.place(int(bare.argmax()))
            warnings.warn(
                f"{self._name}: {self._first} has a label but no feature, so it is not learned, "
                f"nor is any other such row. {_WAY_OUT}",
                RilletWarning,
                stacklevel=2,
            )
        return replace(batch, weights=np.where(bare, 0, batch.teaching_weights()))

    def finish(self) -> None:
        if self._first and not self._lessons:
            raise WrongColumns(
                f"no row has both a label and a feature, so none is learned. {_WAY_OUT}"
            )

    def _lack_features(self, batch: Batch) -> NDArray[np.bool_]:
        is_early, events = self._events.rows_seen < _MOST_ROWS, self._events
        if is_early:
            events.note_rows(batch)
        if not np.isnan(batch.values).any():
            thin = np.zeros(len(batch), np.bool_)
        else:
            thin = events.are_thin(batch) & batch.targets.known
        has_ids = self._surely_has_ids or (
            events.rows_seen and self._shows_ids(batch, thin, is_early=is_early)
        )
        return thin if has_ids or not thin.any() else thin & (shapes_of(batch) == 0)

    def _shows_ids(self, batch: Batch, thin: NDArray[np.bool_], *, is_early: bool) -> bool:
        if thin.any() and self._events.rows_seen < _ROWS_TO_BE_SURE:
            thin = thin & (self._events.usual_values(batch) == 1)
        shows_ids = False
        for column, feature in enumerate(batch.features):
            if feature.kind == "date" or (name := feature.name) in self._no_ids:
                continue
            if (
                name not in self._ids
                and sum(bool(e.seen) for e in self._ids.values()) >= _MOST_COLUMNS
            ):
                break
            found = self._ids.setdefault(name, _PossibleId())
            if is_early and not found.note_rows(_values(batch, column, ~batch.targets.known)):
                del self._ids[name]
                self._no_ids.add(name)
            elif found.seen and found.joins(_values(batch, column, thin)):
                shows_ids = True
                self._surely_has_ids |= len(found.labelled) >= _ROWS_TO_BE_SURE
        return shows_ids


def _values(batch: Batch, column: int, rows: NDArray[np.bool_]) -> list[Hashable]:
    values, raw = batch.values[rows, column], batch.categories.get(column)
    found: list[float] = values[~np.isnan(values)].tolist()
    return [each if raw is None else raw[int(each)] for each in found]
