"""Labels that come later, and find their rows by an ID."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum, auto
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet._native.core import match_events
from rillet.errors import BadRow
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical
from rillet.rows.hashing import feature_hashes
from rillet.rows.table import Column, object_column
from rillet.running.loop import Sink
from rillet.running.runner import Outcome, Step, Waiting
from rillet.running.schedule import Schedule
from rillet.running.waiting import Slots, WaitingRows

# Stands for all of a row's other keys, and is no feature's name.
_OTHER_KEYS = "\0"


class Mishap(IntEnum):
    """What is counted of a feed with IDs."""

    UNKNOWN_LABELS = 0
    REPEATED_LABELS = auto()
    LATE_LABELS = auto()
    REPEATED_ROWS = auto()
    EXPIRED_ROWS = auto()
    ROWS_WITHOUT_ID = auto()


class Matches:
    """What became of some rows of the stream, each by its place among them.

    Attributes
    ----------
    slot_of_answer, slot_of_lesson
        For each: where it is kept if it gets an answer, and where the features are that its label
        teaches. Or else -1.
    """

    def __init__(self, rows: int) -> None:
        self.slot_of_answer, self.slot_of_lesson = np.full((2, rows), -1, np.intp)
        self.mishaps: list[list[int]] = [[] for _ in Mishap]
        self.freed: list[int] = []

    @cached_property
    def answered(self) -> Slots:
        return np.flatnonzero(self.slot_of_answer >= 0)

    @cached_property
    def labels(self) -> Slots:
        return np.flatnonzero(self.slot_of_lesson >= 0)

    @property
    def slots(self) -> Slots:
        return self.slot_of_answer[self.answered]

    @property
    def lessons(self) -> Slots:
        return self.slot_of_lesson[self.labels]


class JoinedSchedule(Schedule):
    """A row without a label is answered and waits. A later one with its ID and a label teaches it.

    The ID is the first of a batch's kept columns. ``pause`` is called before ``waiting`` changes,
    which then is ahead of the model until the step is done. Without ``needs_labels`` every row is
    learned at once, and only repeats are left out.

    Attributes
    ----------
    latest
        Of the step that was taken last.
    """

    def __init__(
        self,
        pieces: Iterator[Batch | BadRow],
        waiting: WaitingRows,
        *,
        needs_labels: bool = True,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__(pieces)
        self.waiting, self.latest = waiting, Matches(0)
        self._needs_labels, self._pause = needs_labels, pause

    def take(self, most_rows: int) -> Step | None:
        if not isinstance(coming := self.peek(), Batch):
            self.latest = Matches(0)
            return super().take(most_rows)
        self._pause()
        return self.step_for(self._to_predict(coming, min(most_rows, len(coming))))

    def step_for(self, rows: Batch) -> Step:
        found = self.latest = self._match(rows)
        self.waiting.release(found.freed)  # Nothing takes them before the next step.
        tested = _with_kept(rows, found.answered) if len(found.answered) else None
        if np.array_equal(found.slot_of_answer, found.slot_of_lesson):
            if tested and tested.weights is not None:
                tested = replace(tested, weights=np.nan_to_num(tested.weights, nan=1))
            return Step(tested, tested, source=rows)
        if tested:
            self.waiting.put(found.slots, tested)
        learned = self._lessons(rows, found) if len(found.labels) else None
        arrivals = np.searchsorted(found.labels, found.answered) if tested and learned else None
        # The step's own rows are numbered from 0, and all earlier ones -1.
        numbers = np.full(len(self.waiting.hashes), -1, np.intp)
        numbers[found.slots] = own = np.arange(len(found.answered))
        waiting = Waiting({}, own, numbers[found.lessons], self.waiting.given[found.lessons])
        return Step(tested, learned, arrivals=arrivals, waiting=waiting, source=rows)

    def waiting_before(self, place: int) -> int:
        """How many waited when the latest step had got so far."""
        found = self.latest
        came = np.count_nonzero(found.slot_of_answer[place:] >= 0)
        left = np.count_nonzero(found.slot_of_lesson[place:] >= 0)
        for kind in (Mishap.EXPIRED_ROWS, Mishap.ROWS_WITHOUT_ID):
            left += len(found.mishaps[kind]) - bisect_left(found.mishaps[kind], place)
        return max(len(self.waiting) - int(came - left), 0)

    def _lessons(self, rows: Batch, found: Matches) -> Batch:
        """A label's own weight outranks its row's."""
        labels, weights = found.labels, self.waiting.weights[found.lessons]
        if rows.weights is not None:
            weights = np.where(np.isnan(rows.weights[labels]), weights, rows.weights[labels])
        return replace(
            self.waiting.get(found.lessons, rows.features, rows.targets[labels]),
            weights=None if np.isnan(weights).all() else np.nan_to_num(weights, nan=1),
            positions=np.asarray(rows.positions)[labels],
        )

    def _match(self, rows: Batch) -> Matches:
        found, has_label = Matches(len(rows)), rows.targets.known | (not self._needs_labels)
        values, few = self._count_values(rows, has_label)
        hashes = feature_hashes(rows).astype(np.uint32) | np.uint32(1)
        events = _ids(rows.kept[0]), has_label.view(np.uint8), values.astype(np.int64)
        match_events(self.waiting, *events, few, hashes, self._needs_labels, found)
        return found

    def _count_values(self, rows: Batch, has_label: NDArray[np.bool_]) -> tuple[Any, float]:
        """How many each row has of those that rows usually have, or -1 if it has none at all.

        A label's event may have a time or a source of its own. So it is a row in its own right
        only if it has more than the second, which is half the usual number.
        """
        store, present = self.waiting, ~np.isnan(rows.values)
        names = [each.name for each in rows.features]
        if rows.other_keys is not None:
            present, names = (
                np.column_stack([present, rows.other_keys.astype(bool)]),
                [*names, _OTHER_KEYS],
            )
        is_blank = ~present.any(axis=1)
        if not self._needs_labels:
            return np.ones(len(rows), np.intp), 0
        dates = {each.name for each in rows.features if each.kind == "date"}
        dates = dates if len(dates) < len(names) else set()
        store.rows_seen += int(np.count_nonzero(~has_label & ~is_blank))
        for name, count in zip(names, present[~has_label].sum(axis=0).tolist(), strict=True):
            if count and name not in dates:
                store.values_seen[name] = store.values_seen.get(name, 0) + count
        usual = store.values_seen or set(names) - dates
        counts = present[:, [name in usual for name in names]].sum(axis=1) - is_blank
        return counts, sum(store.values_seen.values()) / max(2 * store.rows_seen, 1)


class RowsWithoutLabels(Schedule):
    """For a model that only answers a feed with IDs. An event that is just a label gets none."""

    def take(self, most_rows: int) -> Step | None:
        if not (step := super().take(most_rows)) or not (rows := step.tested):
            return step
        own = [j for j, each in enumerate(rows.features) if each.kind != "date"]
        is_row = ~rows.targets.known | ~np.isnan(rows.values[:, own or slice(None)]).all(axis=1)
        is_row |= False if rows.other_keys is None else rows.other_keys.astype(bool)
        tested = _with_kept(rows, np.flatnonzero(is_row)) if is_row.any() else None
        return Step(tested, None, source=rows)


class KeptAnswers(Sink):
    """Keeps what each row was given beside it, so that its label can be held against that."""

    def __init__(self, schedule: JoinedSchedule) -> None:
        self._schedule = schedule

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        if step.tested is None:
            return
        store, slots, outcome = self._schedule.waiting, self._schedule.latest.slots, outcomes[0]
        store.answers[slots] = as_answers(outcome.predictions)
        store.given[slots] = np.nan if outcome.given is None else outcome.given


def as_answers(targets: Targets) -> NDArray[np.object_]:
    """Canonical texts or floats, with None where there is none."""
    column: NDArray[np.object_] = object_column(
        targets.tolist() if not targets.are_classes else [*map(canonical, targets.classes), None]
    )
    return column[targets.values] if targets.are_classes else column


def lessons_among(batches: Iterable[Batch], schedule: JoinedSchedule) -> Iterator[Batch]:
    """Join these rows afresh, as if none had come before."""
    schedule.waiting.clear()
    for batch in batches:
        if learned := schedule.step_for(batch).learned:
            yield learned


def _ids(column: Column) -> list[str]:
    """Empty where it is missing. Unlike categories, 007 and 7 are two, but 7.0 and 7 are one."""
    ids = [each.strip() if type(each) is str else _id_of(each) for each in column.tolist()]
    if ".0" not in "".join(ids):
        return ids
    return [each[:-2] if each[-2:] == ".0" and each[:-2].isdigit() else each for each in ids]


def _id_of(value: object) -> str:
    return str(value) if type(value) is int else canonical(value) or ""


def _with_kept(rows: Batch, chosen: NDArray[np.intp]) -> Batch:
    if len(chosen) == len(rows):
        return rows
    # Arrow's take() would import pandas.
    kept = [
        each if isinstance(each, np.ndarray) else object_column(each.tolist()) for each in rows.kept
    ]
    return replace(rows.take(chosen), kept=[each[chosen] for each in kept])
