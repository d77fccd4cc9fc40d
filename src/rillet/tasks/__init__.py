"""A task says what a target means, how predictions of it are scored, and what they must beat."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from rillet import text
from rillet.errors import OptionError
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical
from rillet.rows.notation import PLAIN, Notation
from rillet.rows.spellings import Spellings
from rillet.rows.table import Column, Table
from rillet.running.runner import Outcome, Runner, Step

# By baseline, and then by the name of a metric.
BaselineScores = dict[str, dict[str, float | None]]


@dataclass(frozen=True)
class Metric:
    """``name`` is an attribute of `Result`. ``needs`` is what rows must have to be scored.

    One that ``has_unit`` is in the target's, and so may be of any size. One that says nothing
    by itself about which learner is better has no ``can_rank``.
    """

    name: str
    words: str
    heading: str
    needs: str = "a row"
    is_percentage: bool = False
    has_unit: bool = False
    lower_is_better: bool = False
    is_for_two_classes: bool = False
    is_in_main_table: bool = False
    can_rank: bool = True

    def of(self, result: object) -> float | None:
        score: float | None = getattr(result, self.name)
        return score

    def shown(self, score: float | None) -> str:
        if self.has_unit:
            return text.quantity(score)
        return text.percent(score) if self.is_percentage else text.decimal(score)

    def merit(self, score: float | None) -> float:
        """The score, turned so that higher is better."""
        assert score is not None
        return -score if self.lower_is_better else score

    def lead(self, ahead: float | None, behind: float | None) -> float:
        """By how much one score is better than another; 0 if either is undefined."""
        return 0.0 if ahead is None or behind is None else self.merit(ahead) - self.merit(behind)


class Scorer(Protocol):
    """One learner's running scores, in bounded memory."""

    def update(self, truths: Any, outcome: Outcome) -> NDArray[Any]:
        """``truths`` are as the baselines gave them.

        Gives each row's share of the traced score, or NaN for a row that is not scored.
        """

    def scores(self) -> dict[str, Any]:
        """The task's fields of a `Result`. At least one row has been scored."""


class Baselines(Protocol):
    """What can be scored on one stream without looking at its features."""

    def update(self, step: Step) -> Any:
        """Score its tested rows, knowing the targets that arrive meanwhile.

        Gives the truths in the form that the scorers take.
        """

    def learn(self, batch: Batch) -> None:
        """Labels that arrive after the last prediction, and so matter only to a later test."""
        return

    def summary(self) -> dict[str, Any]:
        """The task's fields of a `StreamSummary`."""

    def scores(self) -> BaselineScores: ...

    def scores_without_labels(self) -> BaselineScores:
        """Of those that need no label to arrive."""

    def follow(self, earlier: Self) -> None:
        """In a test: the next rows go to models that learned those which ``earlier`` has seen."""
        return


class TargetChecks:
    """Watches a stream's targets go by, and refuses or warns of a column that is not the task's."""

    def add(self, targets: Targets) -> None:
        """More may come."""

    def finish(self, *, is_whole: bool) -> None:
        """No more will be read, though there may be more unless the stream ``is_whole``."""

    def whole_of(self, targets: Targets) -> Hashable:
        """An earlier target of which the last row's is only the start, if there is one."""
        return None


class Retention:
    """A sample of the rows that were taught, on which to see what a model has kept."""

    def add(self, taught: Batch, predictions: Targets | None = None) -> None:
        """With a model's answers from just before it learned each row, if only one is judged."""

    def scores(self, runner: Runner, learning: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The task's fields of a `Result`. ``learning`` has the scores and stream's summary."""
        return {}


class Task(ABC):
    """What is to be predicted.

    Attributes
    ----------
    name
        As ``--task`` takes it.
    goal
        What its learners do, to follow "to".
    metrics
        By name, with the main one first.
    keys
        The fields of a `Result` that it fills, and that another task's JSON therefore leaves out.
    needs_labels
        If not, every row is learned. A target must then be named, and only scores the run.
    has_numeric_target
        If so, its column may be written in any notation that a numeric feature's may.
    missing_hint
        What a user may not expect to count as no label, as a further sentence.
    retained_metric
        What its `Retention` gives for the tables.
    """

    name: str
    goal: str
    metrics: Mapping[str, Metric]
    keys: tuple[str, ...]
    needs_labels = True
    has_numeric_target = False
    missing_hint = ""
    retained_metric: Metric | None = None

    @property
    def main_metric(self) -> Metric:
        return next(iter(self.metrics.values()))

    @property
    def traced_metric(self) -> Metric:
        """The one that a run's trace follows. Any rows define it."""
        return self.main_metric

    def metric(self, name: str) -> Metric:
        """In any letter case, with hyphens or spaces too."""
        if found := self.metrics.get(name.strip().lower().replace("-", "_").replace(" ", "_")):
            return found
        raise OptionError(
            f"--metric {name!r} is not a score. Use one of: {', '.join(self.metrics)}."
        )

    def is_known(self, target: object) -> bool:
        """Whether one raw target makes its row a labelled one."""
        return canonical(target) is not None

    @abstractmethod
    def encode(
        self,
        column: Column,
        *,
        from_text: bool = False,
        classes: Collection[Hashable] = (),
        spellings: Spellings | None = None,
        notation: Notation = PLAIN,
    ) -> Targets:
        """From raw targets or predictions. ``classes`` are such even if they look missing."""

    @abstractmethod
    def check(self, table: Table, targets: Targets, name: str) -> None:
        """Raise `BadValues` for the table's rows whose target, in this column, cannot be one."""

    @abstractmethod
    def baselines(
        self, stream_name: str, *, late: bool, positive: str | None = None, learns: bool = True
    ) -> Baselines:
        """``positive`` is the canonical text of the class that is set against the others, if
        that is already chosen: the one to find or, among anomalies, the normal one.

        Unless the learner ``learns``, steps come as if it did, but no label reaches it.
        """

    @abstractmethod
    def scorer(self, baselines: Any) -> Scorer:
        """For a learner that predicts the rows which these, the task's own, count."""

    def checks(
        self, stream_name: str, column: str, sample: Targets | None, known: Collection[Hashable]
    ) -> TargetChecks:
        """For one pass, after a model's ``known`` classes. No sample: it is vouched for."""
        return TargetChecks()

    def retention(self) -> Retention:
        return Retention()


def count_into(totals: NDArray[np.int64], ids: NDArray[np.integer]) -> None:
    """Add one to ``totals`` at each id."""
    counts = np.bincount(ids)
    totals[: len(counts)] += counts
