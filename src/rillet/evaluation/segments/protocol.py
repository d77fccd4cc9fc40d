"""Several learners over the segments of one stream. They take turns, so each runs alone."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import Any

from rillet import checks
from rillet.budget import Budget, parse_budget
from rillet.catalogue import check_segment_task, learner_spec
from rillet.compat.python_runner import name_of
from rillet.compat.shapes import Learner, tasks_of
from rillet.energy import DEFAULT_WATTS, checked_watts
from rillet.errors import OptionError, StreamError
from rillet.evaluation.result import summary_of
from rillet.evaluation.segments.candidates import (
    Ablation,
    Candidate,
    Training,
    ablated,
    spelled_out,
)
from rillet.evaluation.segments.cutting import Segment, pieces
from rillet.evaluation.segments.result import SegmentComparison, ranked
from rillet.evaluation.segments.run import CandidateRun, Earlier
from rillet.formats import ReadOptions
from rillet.learners.spec import Plan
from rillet.limits import MAX_SEGMENT_ROWS
from rillet.rows.batch import Batch, joined
from rillet.running.runner import Step
from rillet.streams.reader import Reader
from rillet.streams.stream import reader_of
from rillet.tasks.classification import CLASSIFICATION

LEAST_SEGMENT_ROWS = 10
LEAST_LAST_ROWS = 50


@dataclass(frozen=True)
class Protocol:
    """``look_back`` is the most earlier segments that are scored again after each training."""

    segment_rows: int = 1000
    seeds: tuple[int, ...] = (1,)
    training: Training = Training.RILLET
    look_back: int = 32
    watts: float = DEFAULT_WATTS

    def __post_init__(self) -> None:
        checks.whole("segment_rows", self.segment_rows, LEAST_SEGMENT_ROWS, MAX_SEGMENT_ROWS)
        if not self.seeds:
            raise checks.refusal("seed", [], "at least one whole number")
        checked = (checks.whole("seed", seed, 0, 2**32 - 1) for seed in self.seeds)
        object.__setattr__(self, "seeds", tuple(dict.fromkeys(checked)))
        checks.whole("look_back", self.look_back, 0, MAX_SEGMENT_ROWS)
        checked_watts(self.watts)


class SegmentEvaluation:
    """If `run` is interrupted, `comparison` covers the finished segments.

    Each candidate runs once for each seed, which also draws the splits that it meets.
    """

    def __init__(
        self,
        reader: Reader,
        candidates: Sequence[Candidate],
        protocol: Protocol,
        ablation: Ablation | None = None,
    ) -> None:
        self.rows = 0
        self._reader = reader
        self._protocol = protocol
        self._ablation = ablation
        self._runs = [
            CandidateRun(each.seeded(seed), reader, protocol.segment_rows, protocol.watts)
            for each in candidates
            for seed in protocol.seeds
        ]
        self._baselines = CLASSIFICATION.baselines(reader.name, late=False)
        self._segments = self._skipped_rows = 0
        # By segment: its test rows under each seed.
        self._kept: dict[int, list[Batch]] = {}
        self._stride = 1
        self._complete = False

    def run(self, show_rows: Callable[[int], None] = lambda rows: None) -> None:
        wanted = self._protocol.segment_rows
        for whole in pieces(self._reader.batches(), wanted):
            if all(run.error for run in self._runs):
                break
            if len(whole) < (min(LEAST_LAST_ROWS, wanted) if self._segments else 2):
                self._skipped_rows = len(whole)
                break
            self._feed(whole)
            show_rows(self.rows)
        if not self._segments and not all(run.error for run in self._runs):
            raise StreamError(
                f"{self._reader.name}: fewer than 2 rows have a label, so none is left to test on."
            )
        self._complete = True

    def comparison(self) -> SegmentComparison:
        segments = self._segments
        doubts = [run.doubt(segments) for run in self._runs]
        # Measured and estimated joules are never ranked together.
        of_live = [each for each, run in zip(doubts, self._runs, strict=True) if not run.error]
        if any(each is not None for each in of_live):
            doubts = ["like the other runs" if each is None else each for each in doubts]
        runs = [run.result(segments, each) for run, each in zip(self._runs, doubts, strict=True)]
        return SegmentComparison(
            complete=self._complete,
            stream=summary_of(self._reader, self._baselines, self.rows),
            segment_rows=int(self._protocol.segment_rows),
            segments=segments,
            skipped_rows=self._skipped_rows,
            ablation=self._ablation,
            protocol=self._protocol.training.value,
            seeds=self._protocol.seeds,
            runs=ranked(runs, len(self._protocol.seeds)),
        )

    def _feed(self, whole: Batch) -> None:
        self._baselines.labels.truths(whole.targets)  # Too many are the stream's fault.
        number, seeds, tests = self._segments + 1, self._protocol.seeds, []
        segments = [Segment.of(number, whole, seed, self._reader.window) for seed in seeds]
        if not all(len(each.train) for each in segments):
            if number == 1 or len(whole) == self._protocol.segment_rows:
                raise OptionError(
                    "Every window of a segment shares samples with its test windows, so none is "
                    "left to train on. Raise --hop or --segment-rows."
                )
            self._skipped_rows += len(whole)
            return
        for place, segment in enumerate(segments):
            kept = [each[place] for each in self._kept.values()]
            earlier = Earlier(joined(kept), [*self._kept], [*map(len, kept)]) if kept else None
            for run in self._runs[place :: len(seeds)]:
                run.feed(segment, earlier, self._baselines.labels)
            tests.append(segment.test)
        self._baselines.update(Step(whole, whole))
        self._segments, self.rows = number, self.rows + len(whole)
        self._keep(number, tests)

    def _keep(self, number: int, tests: list[Batch]) -> None:
        """Scoring all earlier segments would take quadratic time, so they are thinned evenly."""
        if self._protocol.look_back and (number - 1) % self._stride == 0:
            self._kept[number] = tests
            if len(self._kept) > self._protocol.look_back:
                self._stride *= 2
                self._kept = dict(list(self._kept.items())[::2])


def evaluate_segments(
    learners: Any,
    stream: Any,
    *,
    segment_rows: int = Protocol.segment_rows,
    max_rows: int | None = None,
    seed: int | Iterable[int] = 1,
    protocol: str = Training.RILLET.value,
    budget: Budget | EllipsisType = ...,
    look_back: int = Protocol.look_back,
    watts: float = DEFAULT_WATTS,
    ablate: Mapping[str, Sequence[Any]] | bool = False,
) -> SegmentComparison:
    """Train on 85% of each consecutive segment and test on the rest, as AttenMLP's paper does.

    A learner that is missing or fails has an ``error``, and the others go on.

    Parameters
    ----------
    learners
        One or a list of: a name, a ``(name, options)`` pair, or a model, which is trained in place.
    stream
        A stream, or anything that `open_stream` takes.
    segment_rows, max_rows : int
        The rows in each segment, and in all.
    seed : int or list of int
        Seeds the splits and the named learners, each of which runs once for each seed.
    protocol : {"rillet", "paper"}
        The paper's trains for 500 epochs at a rate of 0.001, in batches of 256, and never stops
        early.
    budget : int, str or None, optional
        For the named stream learners. By default 128 KiB for a native one, and otherwise none.
    look_back : int
        The most earlier segments to score again after each training.
    watts : float
        The power of one busy core, where energy has to be estimated.
    ablate : bool or dict
        Varies the learner ``"attenmlp"``. A dict may list values of ``hidden``, ``window`` and
        ``strategy`` in place of the paper's.

    Examples
    --------
    >>> found = evaluate_segments(["braid", "ht"], "rbf-moderate", max_rows=5000)
    >>> [run.mean_balanced_accuracy > 0.7 for run in found.runs]
    [True, False]
    """
    training = Training(checks.choice("protocol", protocol, [each.value for each in Training]))
    listed = seed if isinstance(seed, Iterable) and not isinstance(seed, str) else [seed]
    settled = Protocol(segment_rows, tuple(listed), training, look_back, watts)
    size = budget if budget is ... else parse_budget(budget)
    several = isinstance(learners, list | tuple) and not _is_pair(learners)
    candidates = [
        _candidate(each, size, training)
        for each in spelled_out(learners if several else [learners])
    ]
    if not candidates:
        raise OptionError("learners is empty. Name one, such as 'attenmlp'.")
    models = [id(each.model) for each in candidates if each.model is not None]
    if len(set(models)) < len(models):
        raise OptionError("learners has one model twice. Give a copy for the second run.")
    if models and len(settled.seeds) > 1:
        raise OptionError(
            "A model is trained in place, so it runs under one seed. Give a name, such as "
            "'python:module:Class', or one seed."
        )
    if not isinstance(ablate, bool | Mapping):
        raise OptionError(f"ablate={ablate!r} is not allowed. Give True, or a dict of lists.")
    ablation = None
    if ablate is not False:
        candidates, ablation = ablated(candidates, {} if ablate is True else ablate)
    reader = reader_of(stream, ReadOptions(max_rows=max_rows))
    check_segment_task(reader.task)
    evaluation = SegmentEvaluation(reader, candidates, settled, ablation)
    evaluation.run()
    return evaluation.comparison()


def _is_pair(learner: Any) -> bool:
    return (
        isinstance(learner, list | tuple) and len(learner) == 2 and isinstance(learner[1], Mapping)
    )


def _candidate(learner: Any, budget: int | EllipsisType | None, training: Training) -> Candidate:
    if isinstance(learner, str) or _is_pair(learner):
        name, options = (learner, {}) if isinstance(learner, str) else learner
        return Candidate.named(
            learner_spec(str(name), by_segments=True), dict(options), budget, training
        )
    if (tasks := tasks_of(learner)) and CLASSIFICATION not in tasks:
        check_segment_task(tasks[0], name_of(learner))
    if not isinstance(learner, Learner):
        raise OptionError(
            f"{learner!r:.40} is not a learner. Give a name, or an object with predict_one and "
            "learn_one."
        )
    return Candidate(Plan(name_of(learner), {}, 1, None), learner)
