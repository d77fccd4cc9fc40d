"""From samples to windows, as they come: the features from the core, and which label they share."""

import json
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rillet.front_end import FrontEnd, ring_of
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical
from rillet.schema import Feature


class Window(NamedTuple):
    """A window's features by name, and the label that all its samples share, or else None."""

    x: dict[str, float]
    y: Any


class Pending(NamedTuple):
    """The samples that wait for their window to fill.

    The latest ``run`` of them have the ``label``. That and the ``recording`` are canonical texts.
    """

    ring: bytes
    label: str | None
    run: int
    recording: str


class Samples(NamedTuple):
    """As the core is given them, with those that start a recording or change the label."""

    values: NDArray[np.float64]
    starts: NDArray[np.bool_]
    changes: NDArray[np.bool_]


class Windows:
    """A front end at work on one signal."""

    def __init__(self, front_end: FrontEnd, pending: Pending | None = None) -> None:
        """Raises ModelFileError if the samples are another front end's."""
        self.front_end, self._ring = front_end, ring_of(front_end)
        self._names = front_end.feature_names
        self._features = tuple(map(Feature, self._names))
        _, self._label, self._run, self._recording = pending or Pending(b"", None, 0, "[]")
        if pending:
            self._ring.restore(pending.ring)

    def pending(self) -> Pending:
        return Pending(self._ring.state(), self._label, self._run, self._recording)

    def push(self, values: list[float], label: Hashable) -> Window | None:
        text, window = canonical(label), self.front_end.window
        row = self._ring.push(values)
        self._run = min(self._run + 1, window) if text == self._label else 1
        self._label = text
        if row is None:
            return None
        is_shared = self._run == window and text is not None
        return Window(dict(zip(self._names, row, strict=True)), label if is_shared else None)

    def push_batch(self, batch: Batch) -> tuple[Batch, Samples]:
        """The windows that end in these samples. Each has its last one's position and roles."""
        starts, changes = (
            _changes(batch.recordings, len(batch)),
            _changes([batch.targets], len(batch)),
        )
        starts[0] = _recording_at(batch, 0) != self._recording
        changes[0] = _text_at(batch.targets, 0) != self._label
        values, window = channel_values(batch, self.front_end), self.front_end.window
        ends, rows = self._ring.push_many(values, starts.view(np.uint8))
        firsts = np.append(-self._run, np.flatnonzero(changes))
        runs = ends + 1 - firsts[np.searchsorted(firsts, ends, side="right") - 1]
        self._run = min(len(batch) - int(firsts[-1]), window)
        self._label, self._recording = _text_at(batch.targets, -1), _recording_at(batch, -1)

        last = replace(batch, recordings=()).take(ends)
        windows = replace(
            last,
            features=self._features,
            values=rows,
            categories={},
            targets=last.targets.only(runs >= window),
            kept=[column.take(ends) for column in batch.kept] if len(ends) else (),
        )
        return windows, Samples(values, starts, changes)


def channel_values(batch: Batch, front_end: FrontEnd) -> NDArray[np.float64]:
    """In the front end's order. A channel that the batch lacks is missing."""
    columns: Mapping[str, int] = {each.name: at for at, each in enumerate(batch.features)}
    if tuple(columns) == front_end.channels:
        return np.require(batch.values, np.float64, ["C", "ALIGNED"])
    values = np.full((len(batch), len(front_end.channels)), math.nan)
    for at, name in enumerate(front_end.channels):
        if name in columns:
            values[:, at] = batch.values[:, columns[name]]
    return values


def apart_from(
    held: NDArray[np.intp], others: NDArray[np.intp], windows: Batch, window: int
) -> NDArray[np.intp]:
    """Those of the other rows whose windows share no sample with a held-out one."""
    ends = np.asarray(windows.positions)
    before = np.searchsorted(ends[held], ends[others] - window, side="right")
    apart: NDArray[np.intp] = others[before == np.searchsorted(ends[held], ends[others] + window)]
    return apart


def _changes(columns: Sequence[Targets], rows: int) -> NDArray[np.bool_]:
    changes = np.zeros(rows, np.bool_)
    for each in columns:
        changes[1:] |= each.values[1:] != each.values[:-1]
    return changes


def _text_at(column: Targets, row: int) -> str | None:
    code = column.values[row]
    return canonical(column.classes[code]) if code >= 0 else None


def _recording_at(batch: Batch, row: int) -> str:
    return json.dumps([_text_at(each, row) for each in batch.recordings])
