"""From samples to windows, as they come: the features from the core, and the label of each."""

import json
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rillet.errors import DamagedModel, StreamError
from rillet.front_end import FrontEnd, ring_of
from rillet.limits import MAX_VALUE
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical, is_number, to_number
from rillet.schema import Feature


class Window(NamedTuple):
    """A window's features by name, and the label that all its samples share, or else None.

    A numeric target need not be shared: the window has the latest among its samples.
    """

    x: dict[str, float]
    y: Any


class Pending(NamedTuple):
    """The samples that wait for their window to fill.

    The latest ``run`` of them have the ``label``. That and the ``recording`` are canonical texts.
    A numeric target is that of the ``run``-th latest sample, and the later ones have none.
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
    """A front end at work on one signal, whose targets are classes unless ``numeric``."""

    def __init__(
        self, front_end: FrontEnd, pending: Pending | None = None, *, numeric: bool = False
    ) -> None:
        """Raises ModelFileError if the samples are another front end's."""
        self.front_end, self._ring = front_end, ring_of(front_end)
        self._names = front_end.feature_names
        self._features = tuple(map(Feature, self._names))
        _, self._label, self._run, self._recording = pending or Pending(b"", None, 0, "[]")
        self._is_numeric = numeric
        if numeric and not is_number(self._label):
            raise DamagedModel("the target of its waiting samples is not a number")
        if pending:
            self._ring.restore(pending.ring)

    def pending(self) -> Pending:
        return Pending(self._ring.state(), self._label, self._run, self._recording)

    def push(self, values: list[float], label: Hashable) -> Window | None:
        y = self._follow_number(label) if self._is_numeric else self._follow_class(label)
        row = self._ring.push(values)
        return None if row is None else Window(dict(zip(self._names, row, strict=True)), y)

    def push_batch(self, batch: Batch) -> tuple[Batch, Samples]:
        """The windows that end in these samples. Each has its last one's position and roles."""
        starts, changes = (
            _changes(batch.recordings, len(batch)),
            _changes([batch.targets], len(batch)),
        )
        starts[0] = _recording_at(batch, 0) != self._recording
        changes[0] = _text_at(batch.targets, 0) != self._label
        values = channel_values(batch, self.front_end)
        ends, rows = self._ring.push_many(values, starts.view(np.uint8))
        self._recording = _recording_at(batch, -1)

        last = replace(batch, recordings=()).take(ends)
        if self._is_numeric:
            targets = self._latest_numbers(batch.targets, ends)
        else:
            targets = last.targets.only(self._are_shared(batch.targets, changes, ends))
        windows = replace(
            last,
            features=self._features,
            values=rows,
            categories={},
            targets=targets,
            kept=[column.take(ends) for column in batch.kept] if len(ends) else (),
        )
        return windows, Samples(values, starts, changes)

    def _follow_class(self, label: Hashable) -> Hashable:
        """Gives the label of a window that ends here, as the next does its target."""
        text, window = canonical(label), self.front_end.window
        self._run = min(self._run + 1, window) if text == self._label else 1
        self._label = text
        return label if self._run == window and text is not None else None

    def _follow_number(self, target: object) -> float | None:
        try:
            number = to_number(target)
        except ValueError as error:
            raise StreamError(f"The target {error}. Give None where it is missing.") from None
        if abs(number) <= MAX_VALUE:
            self._hold(number, 1)
        else:
            self._hold(to_number(self._label), self._run + 1)
        return None if self._label is None else to_number(self._label)

    def _are_shared(
        self, labels: Targets, changes: NDArray[np.bool_], ends: NDArray[np.intp]
    ) -> NDArray[np.bool_]:
        firsts, window = np.append(-self._run, np.flatnonzero(changes)), self.front_end.window
        runs = ends + 1 - firsts[np.searchsorted(firsts, ends, side="right") - 1]
        self._label, self._run = _text_at(labels, -1), min(len(changes) - int(firsts[-1]), window)
        return np.asarray(runs >= window)

    def _latest_numbers(self, targets: Targets, ends: NDArray[np.intp]) -> Targets:
        places = np.append(-self._run, np.flatnonzero(targets.known))
        numbers = np.append(to_number(self._label), targets.values[targets.known])
        latest = np.searchsorted(places, ends, side="right") - 1
        self._hold(float(numbers[-1]), len(targets.values) - int(places[-1]))
        return Targets(numbers[latest]).only(ends - places[latest] < self.front_end.window)

    def _hold(self, number: float, run: int) -> None:
        """For as long as its sample is among a window's."""
        is_held = run <= self.front_end.window and not math.isnan(number)
        self._label, self._run = (canonical(number), run) if is_held else (None, 0)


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
    if not column.are_classes:
        return canonical(code)
    return canonical(column.classes[code]) if code >= 0 else None


def _recording_at(batch: Batch, row: int) -> str:
    return json.dumps([_text_at(each, row) for each in batch.recordings])
