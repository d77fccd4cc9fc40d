"""What the loop may ask of a learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from itertools import repeat
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from rillet.budget import OnFull, ResourceUsage
from rillet.errors import BadRow
from rillet.rows.batch import Batch, Targets, Terms, joined

SizeMethod = Literal["reported", "pickled", "java-graph"]


@dataclass(frozen=True)
class Waiting:
    """What runners keep beside the rows that wait for their labels.

    Attributes
    ----------
    kept
        For each runner, by the number of a row. It lasts as long as the schedule.
    tested, learned
        The numbers of the step's rows. The former rise.
    given
        For each of the latter, if the schedule itself keeps what `Outcome.given` had.
    """

    kept: dict["Runner", dict[int, Any]]
    tested: NDArray[np.intp]
    learned: NDArray[np.intp]
    given: NDArray[np.float64] | None = None


@dataclass(frozen=True)
class Step:
    """Predict a row of ``tested``, then learn a row of ``learned``, and so on in turn.

    They have one length, and are one batch if labels come at once. Either may be None. A row
    without a target is not learned. A ``bad_row`` is one that could not be read, and comes alone.

    With ``arrivals``, the lengths may differ, and so many of ``learned`` come before each row of
    ``tested``. There is ``waiting`` wherever a runner may need it for labels that come late. Both
    batches come from ``source``, if the stream has rows that are only labels.

    If nothing is learned, a runner may share the rows among as many as ``cores`` gives. Counting
    them takes as long as predicting a few rows, so it asks only if there is much to do.
    """

    tested: Batch | None
    learned: Batch | None
    bad_row: BadRow | None = None
    arrivals: NDArray[np.intp] | None = None
    waiting: Waiting | None = None
    source: Batch | None = None
    cores: Callable[[], int] | None = None

    def __len__(self) -> int:
        return 1 if self.bad_row else len(self.tested or self.learned or ())

    @property
    def rows_read(self) -> int:
        return len(self.source or self)

    @property
    def is_prompt(self) -> bool:
        return self.tested is self.learned

    def lessons(self) -> Iterable[tuple[int, int]]:
        """For each row of the outcome: how many are learned before its prediction, and after."""
        if self.arrivals is None:
            return repeat((0, 1), len(self))
        after = np.diff(self.arrivals, append=len(self.learned or ())).tolist()
        return zip([int(self.arrivals[0])] + [0] * (len(after) - 1), after, strict=True)

    def in_one_batch(self) -> tuple["Step", NDArray[np.intp]]:
        """For one with arrivals: the same with prompt labels, and the places of the tested rows.

        Those weigh nothing, and so are only predicted.
        """
        assert self.tested is not None
        assert self.learned is not None
        assert self.arrivals is not None
        count, lessons = len(self.tested), np.arange(len(self.learned))
        order = np.insert(count + lessons, self.arrivals, np.arange(count))
        batch = joined([replace(self.tested, weights=np.zeros(count)), self.learned]).take(order)
        return Step(batch, batch), self.arrivals + np.arange(count)


class Want(Flag):
    """What an outcome holds only if it is asked for."""

    NOTHING = 0
    PROBABILITIES = auto()
    INPUTS = auto()
    # The values are rounded to floats first, as a device has them.
    FLOATS = auto()
    PREDICTING_NS = auto()
    FEATURE_SHARES = auto()
    GIVEN = auto()
    NOVELTY = auto()


@dataclass
class Outcome:
    """What happened on each row of a step.

    Attributes
    ----------
    truth_probability
        The probability given to the row's own label; NaN where there was no prediction.
    nanoseconds
        Time to predict and learn the row.
    used_bytes
        The model's size after the row.
    ran_full
        Whether the row caused a budget event.
    probabilities
        A column for each of the predictions' classes, and perhaps some more.
    scores
        An anomaly detector's, from 0 to 1. Its predictions are False or True, for an alarm.
    feature_shares
        Each feature's share of that score, in the model's order.
    intervals
        A regressor's, as a low and a high end for each row. They are infinite while it cannot say.
    given
        Two numbers for each row, to be learned with its target if that comes late: an interval, or
        the code of a class and its probability.
    novelty
        Braid's, from before the row was learned.
    inputs, terms
        What the core was given to learn: each row's values, label and weight, and what followed.
    predicting_ns
        The part of ``nanoseconds`` before the prediction was made; NaN where that was not timed.
    cpu_ns
        The CPU time of the work that ``nanoseconds`` covers, on all threads, unless that is the
        whole step.
    """

    predictions: Targets
    truth_probability: NDArray[np.float32]
    nanoseconds: NDArray[np.float32]
    used_bytes: NDArray[np.int64]
    ran_full: NDArray[np.bool_]
    probabilities: NDArray[np.float32] | None = None
    scores: NDArray[np.float32] | None = None
    feature_shares: NDArray[np.float32] | None = None
    intervals: NDArray[np.float64] | None = None
    given: NDArray[np.float64] | None = None
    novelty: NDArray[np.float32] | None = None
    inputs: NDArray[np.float64] | None = None
    terms: Terms | None = None
    predicting_ns: NDArray[np.float32] | None = None
    cpu_ns: float | None = None

    @classmethod
    def empty(cls, rows: int, want: Want = Want.NOTHING) -> Self:
        splits = Want.PREDICTING_NS in want
        return cls(
            predictions=Targets.unknown(rows),
            truth_probability=np.full(rows, np.nan, np.float32),
            nanoseconds=np.zeros(rows, np.float32),
            used_bytes=np.zeros(rows, np.int64),
            ran_full=np.zeros(rows, np.bool_),
            predicting_ns=np.full(rows, np.nan, np.float32) if splits else None,
            given=np.full((rows, 2), np.nan) if Want.GIVEN in want else None,
            novelty=np.ones(rows, np.float32) if Want.NOVELTY in want else None,
        )

    @property
    def total_ns(self) -> float:
        return float(self.nanoseconds.sum(dtype=np.float64))

    def at(self, rows: NDArray[np.intp]) -> Self:
        """The answers on these rising rows. The costs of each other row go to the one before."""
        starts = np.append(0, rows[1:])
        return replace(
            self,
            predictions=self.predictions[rows],
            truth_probability=self.truth_probability[rows],
            probabilities=None if self.probabilities is None else self.probabilities[rows],
            intervals=None if self.intervals is None else self.intervals[rows],
            given=None if self.given is None else self.given[rows],
            novelty=None if self.novelty is None else self.novelty[rows],
            nanoseconds=np.add.reduceat(self.nanoseconds, starts),
            predicting_ns=None if self.predicting_ns is None else self.nanoseconds[rows],
            used_bytes=self.used_bytes[np.append(starts[1:], 0) - 1],
            ran_full=np.logical_or.reduceat(self.ran_full, starts),
        )

    def shares(self, classes: int) -> NDArray[np.float64]:
        """The first classes' probabilities. A row sums to 1, or to 0 if it had no prediction."""
        if self.probabilities is None:  # The model has no features yet.
            return np.zeros((len(self.ran_full), classes))
        found = self.probabilities[:, :classes]
        totals = found.sum(axis=1, keepdims=True, dtype=np.float64)
        return found / np.where(totals > 0, totals, 1)


@dataclass(frozen=True)
class Status:
    """How a learner stands. Without a ``size_method``, its sizes mean nothing.

    ``misreported`` has the bytes that it claimed and those that it pickled to, if far apart.
    """

    usage: ResourceUsage
    size_method: SizeMethod | None = "reported"
    options: dict[str, Any] = field(default_factory=dict)
    on_full: OnFull = "adapt"
    frozen: bool = False
    rows_refused: int = 0
    bytes_for_all_classes: int | None = None
    misreported: tuple[int, int] | None = None


class Runner(ABC):
    """A learner of any make, taking whole steps.

    Attributes
    ----------
    is_native
        Whether a step runs without the GIL, and keeps to the cores that it is given.
    is_fully_timed
        Whether an outcome's times cover all the work that grows with the rows.
    rows_are_normal
        Whether the user vouches for the rows to be learned. It is not saved, and matters only to a
        detector that would otherwise hold strange rows back.
    """

    is_native = False
    is_fully_timed = True
    rows_are_normal = False

    @abstractmethod
    def run(self, step: Step, want: Want = Want.NOTHING) -> Outcome: ...

    @abstractmethod
    def status(self) -> Status: ...

    def train(self, batch: Batch) -> None:
        """Learn these rows as one segment, so that the next prediction profits from all of them."""
        self.run(Step(None, batch))


@contextmanager
def vouching(runners: Sequence[Runner], normal: bool) -> Iterator[None]:
    """Meanwhile, they take each row that they learn as normal, if ``normal`` says so."""
    for runner in runners:
        runner.rows_are_normal = normal
    try:
        yield
    finally:
        for runner in runners:
            runner.rows_are_normal = False
