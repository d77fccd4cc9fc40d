"""Rows that have a label and no feature, as where labels come apart from their rows."""

import re
import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rillet.errors import RilletWarning, WrongColumns
from rillet.formats import Purpose, ReadOptions, Source
from rillet.rows.batch import Batch
from rillet.rows.table import Table

_NAME_OF_AN_ID = re.compile(r"(?i:(?:^|[\W_])(?:uu)?id|key)$|[a-z]I[Dd]$")


class BareLabels:
    """Keeps them from being learned, unless they are to be joined."""

    def __init__(self, stream_name: str, source: Source, options: ReadOptions) -> None:
        self._name, self._has_keys = stream_name, source.has_keys
        is_joined = options.columns.id or options.stored.id
        learns = options.purpose in (Purpose.SCORE, Purpose.LEARN) and options.task.needs_labels
        self._is_on = learns and not (is_joined or options.is_windowed)
        self._has_lessons = self._has_unlabelled = False
        self._first: str | None = None

    def unlearned(self, batch: Batch, table: Table) -> Batch:
        """With no weight for those rows."""
        if not (self._is_on and table.from_text):
            return batch
        self._has_unlabelled |= not batch.targets.known.all()
        bare = batch.teaches & self._lack_features(batch)
        self._has_lessons |= bool((batch.teaches & ~bare).any())
        if not bare.any():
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
        if self._first and not self._has_lessons:
            raise WrongColumns(
                f"no row has both a label and a feature, so none is learned. {_WAY_OUT}"
            )

    def _lack_features(self, batch: Batch) -> NDArray[np.bool_]:
        """Beside rows that wait for a label, an event's own ID and time are none."""
        values = batch.values
        if self._has_keys and self._has_unlabelled:
            ids = [j for j, each in enumerate(batch.features) if _NAME_OF_AN_ID.search(each.name)]
            own = [*ids[:1], *(j for j, each in enumerate(batch.features) if each.kind == "date")]
            values = np.delete(values, own, axis=1) if len(own) < values.shape[1] else values
        lacking: NDArray[np.bool_] = np.isnan(values[:, 0])
        lacking[lacking] = np.isnan(values[lacking]).all(axis=1)
        return lacking if batch.other_keys is None else lacking & ~batch.other_keys.astype(bool)


_WAY_OUT = "If labels come apart from their rows, use rillet learn with --id COLUMN to join them."
