"""Labels that come later, and find their rows by an ID."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.errors import BadRow
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical
from rillet.rows.hashing import feature_hashes
from rillet.rows.table import Column, object_column
from rillet.running.loop import Sink
from rillet.running.runner import Outcome, Runner, Step, Waiting
from rillet.running.schedule import Schedule
from rillet.running.waiting import HASH_BITS, WaitingRows

_LABEL_HASH = (1 << HASH_BITS) - 1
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


@dataclass
class Matches:
    """What became of some rows of the stream, each by its place among them.

    Attributes
    ----------
    answered, slots
        The rows that get an answer, and where each is kept.
    labels, lessons, arrivals
        The rows whose labels are learned, and the slot of each one's features. The last is as in
        `Step`.
    """

    answered: list[int] = field(default_factory=list)
    slots: list[int] = field(default_factory=list)
    labels: list[int] = field(default_factory=list)
    lessons: list[int] = field(default_factory=list)
    mishaps: list[list[int]] = field(default_factory=lambda: [[] for _ in Mishap])
    freed: list[int] = field(default_factory=list)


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
        runner: Runner,
        *,
        needs_labels: bool = True,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__(pieces)
        self.waiting, self.latest = waiting, Matches()
        self._runner, self._needs_labels, self._pause = runner, needs_labels, pause

    def take(self, most_rows: int) -> Step | None:
        if not isinstance(coming := self.peek(), Batch):
            return super().take(most_rows)
        self._pause()
        return self.step_for(self._to_predict(coming, min(most_rows, len(coming))))

    def step_for(self, rows: Batch) -> Step:
        found = self.latest = self._match(rows)
        self.waiting.release(found.freed)  # Nothing takes them before the next step.
        answered, slots = np.array(found.answered, np.intp), np.array(found.slots, np.intp)
        tested = _with_kept(rows, answered) if found.answered else None
        if found.labels == found.answered:
            is_prompt = found.lessons == found.slots
            if is_prompt and tested and tested.weights is not None:
                tested = replace(tested, weights=np.nan_to_num(tested.weights, nan=1))
            if is_prompt:
                return Step(tested, tested, source=rows)
        if tested:
            self.waiting.put(slots, tested)
        if not found.labels:
            return Step(tested, None, waiting=self._given(slots, slots[:0]), source=rows)
        labels, lessons = np.array(found.labels, np.intp), np.array(found.lessons, np.intp)
        learned = self.waiting.get(lessons, rows.features, rows.targets[labels])
        weights = self.waiting.weights[lessons]
        if rows.weights is not None:
            weights = np.where(np.isnan(rows.weights[labels]), weights, rows.weights[labels])
        learned = replace(
            learned,
            weights=None if np.isnan(weights).all() else np.nan_to_num(weights, nan=1),
            positions=np.asarray(rows.positions)[labels],
        )
        arrivals = np.searchsorted(labels, answered) if tested else None
        waiting = self._given(slots, lessons)
        return Step(tested, learned, arrivals=arrivals, waiting=waiting, source=rows)

    def _given(self, slots: NDArray[np.intp], lessons: NDArray[np.intp]) -> Waiting:
        """The step's own rows are numbered from 0, and the earlier ones by their slots below it."""
        numbers = dict(zip(slots.tolist(), range(len(slots)), strict=True))
        learned = [numbers.get(slot, ~slot) for slot in lessons.tolist()]
        kept = dict(zip(learned, self.waiting.given[lessons].tolist(), strict=True))
        return Waiting({self._runner: kept}, np.arange(len(slots)), np.array(learned, np.intp))

    def _match(self, rows: Batch) -> Matches:
        found, store = Matches(), self.waiting
        waiting, done, hashes = store.slots, store.done, store.hashes
        free, mishaps = store.free_slots(len(rows)), found.mishaps
        has_label = rows.targets.known | (not self._needs_labels)
        counts, least = self._count_values(rows, has_label)
        row_hashes = (feature_hashes(rows) >> np.uint64(HASH_BITS) | np.uint64(1)).tolist()
        facts = zip(
            _ids(rows.kept[0]), has_label.tolist(), counts.tolist(), row_hashes, strict=True
        )
        for row, (key, is_labelled, count, hashed) in enumerate(facts):
            slot, earlier = waiting.get(key), done.get(key)
            if is_labelled and slot is not None:
                del waiting[key]
                done[key] = hashes[slot] << HASH_BITS | hashed
            else:
                if slot is not None:
                    earlier = hashes[slot] << HASH_BITS
                is_new = earlier is None or hashed not in (
                    earlier >> HASH_BITS,
                    earlier & _LABEL_HASH,
                )
                if not is_new or (count <= least and (is_labelled or earlier is not None)):
                    mishaps[_mishap(earlier, is_labelled and self._needs_labels)].append(row)
                    continue
                if slot is not None:  # The row has changed, and its label is for the later one.
                    found.freed.append(waiting.pop(key))
                done.pop(key, None)
                slot = free.pop()
                hashes[slot] = hashed
                found.answered.append(row)
                found.slots.append(slot)
                if not is_labelled:
                    self._hold(key, slot, row, found, is_blank=count < 0)
                    continue
                if key:
                    done[key] = hashed << HASH_BITS | hashed
            found.labels.append(row)
            found.lessons.append(slot)
            found.freed.append(slot)
        return found

    def _hold(self, key: str, slot: int, row: int, found: Matches, *, is_blank: bool) -> None:
        store = self.waiting
        if not key or is_blank:
            found.mishaps[Mishap.ROWS_WITHOUT_ID].extend([row] * (not key))
            found.freed.append(slot)
            return
        store.slots[key] = slot
        while len(store.slots) > store.most:
            oldest, slot = store.slots.popitem(last=False)
            store.done[oldest] = store.hashes[slot] << HASH_BITS
            found.mishaps[Mishap.EXPIRED_ROWS].append(row)
            found.freed.append(slot)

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


def _mishap(earlier: int | None, is_label: bool) -> Mishap:
    if not is_label:
        return Mishap.REPEATED_ROWS
    if earlier is None:
        return Mishap.UNKNOWN_LABELS
    return Mishap.REPEATED_LABELS if earlier & _LABEL_HASH else Mishap.LATE_LABELS


def _ids(column: Column) -> list[str]:
    """Empty where it is missing. Unlike categories, 007 and 7 are two, but 7.0 and 7 are one."""
    ids = [
        each.strip()
        if type(each) is str
        else str(each)
        if type(each) is int
        else canonical(each) or ""
        for each in column.tolist()
    ]
    return [each[:-2] if each[-2:] == ".0" and each[:-2].isdigit() else each for each in ids]


def _with_kept(rows: Batch, chosen: NDArray[np.intp]) -> Batch:
    if len(chosen) == len(rows):
        return rows
    # Arrow's take() would import pandas.
    kept = [
        each if isinstance(each, np.ndarray) else object_column(each.tolist()) for each in rows.kept
    ]
    return replace(rows.take(chosen), kept=[each[chosen] for each in kept])
