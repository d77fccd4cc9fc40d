"""Rows that have a label and no feature, as where labels come apart from their rows."""

import warnings
from collections.abc import Hashable
from dataclasses import replace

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


class BareLabels:
    """Keeps them from being learned, unless they are to be joined, and refuses to score on them.

    An ID is no feature. A stream shows that it has them when a label with few values repeats one
    that a single earlier row had, which lacked its label.
    """

    def __init__(self, stream_name: str, options: ReadOptions) -> None:
        is_joined = options.columns.id or options.stored.id
        learns = options.purpose is Purpose.LEARN and options.task.needs_labels and not is_joined
        self._name, self._purpose = stream_name, options.purpose
        self._is_on = (learns or options.skips_unlabelled) and not options.is_windowed
        self._events, self._has_ids = LabelEvents(), bool(is_joined)
        self._bare_rows = self._lessons = 0
        # By column: its values so far, or None once one has come twice.
        self._ids: dict[str, set[Hashable] | None] = {}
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
        if not self._has_ids and events.rows_seen:
            self._has_ids = self._shows_ids(batch, thin, is_early=is_early)
        return thin if self._has_ids or not thin.any() else thin & (shapes_of(batch) == 0)

    def _shows_ids(self, batch: Batch, thin: NDArray[np.bool_], *, is_early: bool) -> bool:
        if thin.any() and self._events.rows_seen < _ROWS_TO_BE_SURE:
            thin = thin & (self._events.usual_values(batch) == 1)
        for column, feature in enumerate(batch.features):
            if feature.kind == "date" or (seen := self._ids.get(feature.name, set())) is None:
                continue
            if (
                feature.name not in self._ids
                and sum(map(bool, self._ids.values())) >= _MOST_COLUMNS
            ):
                break
            if is_early:
                new, count = _values(batch, column, ~batch.targets.known), len(seen)
                seen.update(new)
                are_whole = all(each % 1 == 0 for each in new if isinstance(each, float))
                if len(seen) < count + len(new) or not are_whole:
                    seen = None
                self._ids[feature.name] = seen
            if seen and not seen.isdisjoint(_values(batch, column, thin)):
                return True
        return False


def _values(batch: Batch, column: int, rows: NDArray[np.bool_]) -> list[Hashable]:
    values, raw = batch.values[rows, column], batch.categories.get(column)
    found: list[float] = values[~np.isnan(values)].tolist()
    return [each if raw is None else raw[int(each)] for each in found]
