"""The stages of a recommendation: the sample, the race, training the winner, and the curve."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from rillet.catalogue import learner_spec
from rillet.errors import BudgetError, OptionError, StreamError
from rillet.evaluation.held_out import Split
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.result import Comparison, Result, StreamSummary
from rillet.evaluation.run import Run
from rillet.learners.registry import DEFAULT_LEARNER
from rillet.learners.spec import Plan
from rillet.model.model import Model
from rillet.recommendation.candidates import SECOND, enter, lack_of_room, model_of
from rillet.recommendation.chain import chain_of, examples_of
from rillet.recommendation.race import run_race
from rillet.recommendation.result import Curve, Point, Ranking, Recommendation
from rillet.recommendation.sample import Sample
from rillet.recommendation.stretches import has_drift
from rillet.recommendation.trial import Trials
from rillet.recommendation.windows import WindowChoice, with_each_window
from rillet.running.cores import usable_cores
from rillet.running.loop import RowCount
from rillet.running.stopping import StopSignals
from rillet.schema import Schema
from rillet.streams.reader import Reader
from rillet.streams.window_reader import WindowReader

# Only a file is read further unasked, so that an endless stream gets an answer too.
MOST_ROWS = 1_000_000
_MOST_VALUES = 2**26

_MOST_SAMPLE_ROWS = 200_000
_LEAST_SAMPLE_ROWS = 1_000
_SAMPLE_VALUES = 2**23
_FEWEST_ROWS = 4
# Each trial has a few rows of every class, and weighs every class for each of those rows.
_MOST_CLASSES_OF_A_RACE = 1_024

_WINDOW_WORK = 1 * SECOND
CURVE_WORK = 12 * SECOND
# Doubling up to 128 KiB, where a device counts each one, and then in fours.
_CURVE_SIZES = tuple(2**power for power in (*range(8, 18), *range(19, 32, 2)))


def row_limit(reader: Reader, hop: int | None = None) -> int | None:
    """For a stream that may not end. ``hop`` is for other windows of it than its own."""
    if reader.can_repeat and not (reader.opening and reader.opening.generator):
        return None
    read = (hop or reader.hop) * len(reader.samples.schema.features)
    values = max(len(reader.schema.features), read)
    return min(MOST_ROWS, max(_MOST_VALUES // values, _LEAST_SAMPLE_ROWS))


def curve_plans(plan: Plan, schema: Schema) -> list[Plan]:
    """At each budget of the curve that it fits, up to its own."""
    most, plans = plan.budget_bytes, []
    assert most is not None
    for size in (*(size for size in _CURVE_SIZES if size < most), most):
        with suppress(BudgetError):
            model_of(sized := replace(plan, budget_bytes=size), schema)
            plans.append(sized)
    return plans


class Recommender:
    """Call `run`, then perhaps `train_winner`, then `measure`. `choose_window` may come first.

    ``found`` is good whenever ``stop`` is heard. ``progress`` is given the rows of each pass.
    ``normal`` is as for `Evaluation`.

    Attributes
    ----------
    winner, training
        The model to save and its pass over the stream, once that has begun.
    """

    _found_class = Recommendation

    def __init__(
        self,
        plans: Sequence[Plan],
        name: str,
        delay: int,
        ranking: Ranking,
        stop: StopSignals,
        progress: Callable[[int], None],
        *,
        normal: bool = False,
    ) -> None:
        assert plans[0].budget_bytes is not None
        task = learner_spec(plans[0].learner).task
        stream = StreamSummary(name=name, task=task.name, delay=delay)
        self.found = self._found_class(
            final=Comparison(False, stream, task=task),
            budget_bytes=plans[0].budget_bytes,
            ranking=ranking,
        )
        self.winner: Model | None = None
        self.training: Evaluation | None = None
        self._plans, self._delay, self._ranking = plans, delay, ranking
        self._stop, self._progress, self._normal = stop, progress, normal

    def choose_window(
        self, reader: WindowReader, hop: int | None, split_of: Callable[[Reader], Split]
    ) -> WindowReader:
        """By the default learner's score, or the first's. The reader's samples can repeat."""
        plan = next((e for e in self._plans if e.learner == DEFAULT_LEARNER), self._plans[0])

        def score(windows: WindowReader) -> tuple[float, Mapping[str, int]]:
            windows.told = None
            with self._stop.waiting():
                split = split_of(windows)
                sample, test = self._samples(split)
            if error := lack_of_room(plan, windows.schema, len(sample.support)):
                raise error
            self._check(sample)
            trials = self._trials_of(split, sample, test)
            rows = trials.rows_for([plan], _WINDOW_WORK, thorough=True)
            (result,) = trials.run([plan], rows, thorough=True).comparison.runs
            if (found := self._window_score(result)) is None:
                raise StreamError(f"{reader.name}: its windows are too few to score. Give more.")
            return found, sample.support

        choice = WindowChoice(self._ranking.metric)
        choice.try_windows(with_each_window(reader, hop), score)
        self.found.windows, window = choice, choice.chosen.window
        return next(e for e in with_each_window(reader, hop) if e.front_end.window == window)

    def run(self, split: Split, limit: int | None) -> None:
        """``limit`` is the `row_limit` that the stream was given, if any."""
        found = self.found
        sample, test = self._read(split, limit)
        entries, found.unfit = enter(self._plans, split.whole.schema, len(sample.support))
        if not entries:
            nearest = min(found.unfit.values(), key=lambda error: error.required_bytes or 0)
            raise BudgetError(f"No learner fits. The smallest: {nearest}", nearest.required_bytes)
        self._check(sample)
        with self._stop.waiting():
            found.drifts = test is None and has_drift(sample)
        self._trials = self._trials_of(split, sample, test)
        found.front_end = split.whole.schema.front_end

        race = run_race(self._trials, entries, found.ranking)
        stream = replace(race.final.stream, unlabelled_rows=sample.tally.unlabelled_rows)
        found.final, found.leaders = replace(race.final, stream=stream), race.leaders
        found.placings, found.within_noise = race.placings, race.within_noise
        found.grouping_feature = None if test else sample.grouping_feature()

    def train_winner(self) -> None:
        """Anew, on every row of the stream in its order. Only another stream stays held out."""
        split = self._trials.split
        self.winner = model_of(self.found.leaders[0].plan, split.whole.schema)
        self.training = Evaluation(
            Split(split.whole, split.whole, None if split.holdout else split.held_out),
            [Run(self.winner, split.whole.task)],
            delay=self._delay,
            jobs=usable_cores(),
            stop=self._stop,
            retained=True,
            normal=self._normal,
        )
        self.training.run(RowCount(self._progress))

    def measure(self) -> None:
        """The winner in smaller budgets and, for a signal, on a board."""
        plan, sample, test = self.found.leaders[0].plan, self._trials.sample, self._trials.test
        classes = len(sample.support | (test.support if test else {}))
        if error := lack_of_room(plan, sample.reader.schema, classes):
            self.found.outgrown = str(error)
        else:
            self.found.curve = self._curve(plan, classes)
        if isinstance(reader := self._trials.split.whole, WindowReader):
            with self._stop.waiting():
                self.found.examples = examples_of(reader, sample)
        self._measure_chain()
        self.found.complete = True

    def _measure_chain(self) -> None:
        if isinstance(reader := self._trials.split.whole, WindowReader):
            with self._stop.waiting():
                self.found.chain = chain_of(self.found.leaders[0].plan, reader, self._trials.sample)

    def _window_score(self, result: Result) -> float | None:
        return self._ranking.of(result)

    def _read(self, split: Split, limit: int | None) -> tuple[Sample, Sample | None]:
        found = self.found
        with self._stop.waiting():
            sample, test = self._samples(split)
        found.stream_rows, found.has_test = sample.stream_rows, test is not None
        found.whole_stream = sample.tally.rows_given != limit
        found.is_cut = sample.tally.rows_given == split.whole.max_rows
        return sample, test

    def _trials_of(self, split: Split, sample: Sample, test: Sample | None) -> Trials:
        drifts, metric = self.found.drifts, self.found.metric
        return Trials(
            split,
            sample,
            test,
            drifts,
            self._delay,
            metric,
            self._stop,
            self._progress,
            self._normal,
        )

    def _samples(self, split: Split) -> tuple[Sample, Sample | None]:
        learned, held_out = self._sample(split.learned), split.held_out
        return learned, self._sample(held_out, is_learned=False) if held_out else None

    def _sample(self, reader: Reader, *, is_learned: bool = True) -> Sample:
        return Sample(reader, self._sample_rows(reader), self._progress)

    def _sample_rows(self, reader: Reader) -> int:
        rows = min(_SAMPLE_VALUES // len(reader.schema.features), _MOST_SAMPLE_ROWS)
        return max(rows, _LEAST_SAMPLE_ROWS) + 2 * self._delay

    def _curve(self, plan: Plan, classes: int) -> Curve | None:
        """None if its rows, which may be fewer than the race had, leave the metric undefined."""
        schema, most = self._trials.sample.reader.schema, self.found.budget_bytes
        ranking, plans = self.found.ranking, curve_plans(plan, schema)
        rows = self._trials.rows_for(plans, CURVE_WORK, thorough=True)
        found = self._trials.run(plans, rows, thorough=True).comparison
        if None in map(ranking.of, found.runs):
            return None
        points = (
            Point(
                **vars(ranking.standing(result)),
                budget_bytes=sized.budget_bytes or most,
                rows_refused=result.rows_refused,
                holds_all_classes=not lack_of_room(sized, schema, classes),
            )
            for sized, result in zip(plans, found.runs, strict=True)
        )
        return Curve(found.stream.rows, tuple(points), ranking.metric)

    def _check(self, sample: Sample) -> None:
        name, rows, metric = sample.reader.name, sample.stream_rows, self.found.metric
        if rows < _FEWEST_ROWS:
            raise StreamError(
                f"{name}: comparing learners needs at least {_FEWEST_ROWS} labelled rows, but "
                f"there are only {rows}. Give a longer stream: a few thousand rows tell learners "
                "apart."
            )
        if self._delay > (most_delay := rows // 2 - 2):
            raise OptionError(
                f"With --delay {self._delay}, half of the {rows:,} rows come before any label. "
                f"Lower it to {most_delay} or less, or give a longer stream."
            )
        if len(sample.support) > _MOST_CLASSES_OF_A_RACE and len(self._plans) > 1:
            raise OptionError(
                f"{name} has {len(sample.support):,} classes, and comparing learners on over "
                f"{_MOST_CLASSES_OF_A_RACE:,} would take too long. Check --target, or give one "
                "--learner."
            )
        if metric.is_for_two_classes and len(sample.support) != 2:
            raise OptionError(
                f"--metric {metric.name} needs exactly two classes, but the rows read from {name} "
                f"have {len(sample.support):,}. Check --target, or use --metric macro_f1 or "
                "balanced_accuracy, which take any number."
            )
