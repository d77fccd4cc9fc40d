"""Labels that come later, and find their rows by an ID."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum, auto
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rillet._native.core import match_events
from rillet.errors import BadRow
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical
from rillet.rows.hashing import feature_hashes
from rillet.rows.label_events import MOST_SHAPES, LabelEvents, shapes_of
from rillet.rows.table import Column, object_column
from rillet.running.loop import Sink
from rillet.running.runner import Outcome, Step, Waiting
from rillet.running.schedule import Schedule
from rillet.running.waiting import Slots, WaitingRows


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
        super().__init__(_noted(pieces, lambda: waiting.events))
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
        own, lessons = np.arange(len(found.answered)), found.lessons
        numbers = np.full(len(lessons), -1, np.intp)
        _, rows_at, lessons_at = np.intersect1d(
            found.slots, lessons, assume_unique=True, return_indices=True
        )
        numbers[lessons_at] = rows_at
        waiting = Waiting({}, own, numbers, self.waiting.given[lessons])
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
        found, ids = Matches(len(rows)), _ids(rows.kept[0])
        flags = rows.targets.known.view(np.uint8), self.waiting.events.are_thin(rows).view(np.uint8)
        hashes = shapes_of(rows), feature_hashes(rows).astype(np.uint32) | np.uint32(1)
        match_events(self.waiting, ids, *flags, *hashes, self._needs_labels, MOST_SHAPES, found)
        return found


class RowsWithoutLabels(Schedule):
    """For a model that only answers a feed with IDs. An event that is just a label gets none."""

    def __init__(self, pieces: Iterator[Batch | BadRow], events: LabelEvents) -> None:
        super().__init__(_noted(pieces, lambda: events), delay=None)
        self._events = events

    def take(self, most_rows: int) -> Step | None:
        if not (step := super().take(most_rows)) or not (rows := step.tested):
            return step
        is_no_row = np.isin(shapes_of(rows), [*self._events.label_shapes])
        is_row = ~(rows.targets.known & (is_no_row | self._events.are_thin(rows)))
        tested = _with_kept(rows, np.flatnonzero(is_row)) if is_row.any() else None
        return Step(tested, None, source=rows)


def _noted(
    pieces: Iterator[Batch | BadRow], events: Callable[[], LabelEvents]
) -> Iterator[Batch | BadRow]:
    """Each is noted whole, so that the rows which follow a label count, whatever the steps."""
    for piece in pieces:
        if isinstance(piece, Batch):
            events().note_rows(piece)
        yield piece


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


def lessons_among(
    batches: list[Batch], coming: Batch | None, schedule: JoinedSchedule
) -> Iterator[Batch]:
    """Join these rows afresh, as if none had come before. Those ``coming`` show what a row is."""
    schedule.waiting.clear()
    for batch in filter(None, (*batches, coming)):
        schedule.waiting.events.note_rows(batch)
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
