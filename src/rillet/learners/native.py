"""What the learners of the C core have in common."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral, Real
from time import thread_time_ns
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import NDArray

from rillet import checks
from rillet._native.core import Config, Core, Job
from rillet.errors import StreamError
from rillet.model.classifier import Classifier
from rillet.model.model import Model, runner_of
from rillet.model.runner import ModelRunner, State
from rillet.model.snapshot import Snapshot, check_agreement
from rillet.model.translation import Translation, run_translated, translations
from rillet.model.vocabulary import NewNames, Reads, Vocabulary
from rillet.rows.batch import LateTargets, Targets
from rillet.running.runner import Outcome, Step, Want
from rillet.schema import Schema

# The options that the core takes as a word's number.
LEAF_PREDICTIONS = ("adaptive", "majority", "naive-bayes")
LOSSES = ("cross-entropy", "squared")
VARIANTS = ("I", "II")

_UNKNOWN = -math.inf, math.inf


class NativeRunner(ModelRunner[Core]):
    is_native = True
    reads = Reads.CALENDAR
    sizes = ("n_trees", "window")
    learns_from_given = False

    def run(self, step: Step, want: Want = Want.NOTHING) -> Outcome:
        """A late row is learned with what it was given."""
        if (waiting := step.waiting) is None or not self.learns_from_given:
            return super().run(step, want)
        whole, tested = (
            (step, np.arange(len(waiting.tested))) if step.arrivals is None else step.in_one_batch()
        )
        kept, still_waits = waiting.kept.setdefault(self, {}), np.ones(len(tested), np.bool_)
        if whole.learned is not None:
            lessons = np.delete(np.arange(len(whole)), [] if step.arrivals is None else tested)
            in_step = np.isin(waiting.learned, waiting.tested)
            answered = np.searchsorted(waiting.tested, waiting.learned[in_step])
            still_waits[answered] = False
            targets = LateTargets.of(whole.learned.targets)
            targets.answered_at[lessons[in_step]] = tested[answered]
            if waiting.given is not None:
                targets.given[lessons] = waiting.given
            elif numbers := waiting.learned[~in_step].tolist():
                targets.given[lessons[~in_step]] = [kept.pop(each, _UNKNOWN) for each in numbers]
            learned = replace(whole.learned, targets=targets)
            whole = Step(learned if whole.is_prompt else whole.tested, learned)
        outcome = super().run(whole, want | Want.GIVEN)
        outcome = outcome if step.arrivals is None else outcome.at(tested)
        if waiting.given is None:
            assert outcome.given is not None
            given = outcome.given[: len(tested)][still_waits].tolist()
            kept.update(zip(waiting.tested[still_waits].tolist(), given, strict=True))
        return outcome

    def config(self, vocabulary: Vocabulary) -> Config:
        return Config(
            self.name,
            self.engine_budget(vocabulary),
            self.on_full == "freeze",
            self.seed,
            vocabulary.known_categories(),
            len(vocabulary.labels),
            vocabulary.schema.classes is not None,
            self._core_options(vocabulary.width),
            vocabulary.schema_fingerprint,
        )

    def migrated(self, image: bytes) -> bytes:
        """An image of any release, in this one's layout."""
        return image

    def _core_options(self, features: int) -> dict[str, float]:
        numbers = {name: value for name, value in self.given_options.items() if value is not None}
        for name, choices in (("leaf_prediction", LEAF_PREDICTIONS), ("loss", LOSSES)):
            if name in numbers:
                numbers[name] = choices.index(numbers[name])
        if "variant" in numbers:
            numbers["variant"] = VARIANTS.index(numbers["variant"]) + 1
        if "max_features" in numbers:
            features = min(features, numbers.get("n_components", features))
            numbers["max_features"] = self._drawn(numbers["max_features"], features) % features
        return numbers

    def _drawn(self, setting: int | float | str, features: int) -> int:
        return features_drawn(setting, features)

    def _minimum_bytes(self, vocabulary: Vocabulary) -> int:
        return self.config(vocabulary).minimum_bytes()

    def _new_engine(self, vocabulary: Vocabulary) -> Core:
        return Core(self.config(vocabulary))

    def _engine_from(self, snapshot: Snapshot, vocabulary: Vocabulary) -> Core:
        snapshot = replace(snapshot, image=self.migrated(snapshot.image))
        core = Core(self.config(vocabulary), image=snapshot.image)
        check_agreement(core, vocabulary, snapshot)
        return core

    def _extended_engine(self, engine: Core, vocabulary: Vocabulary) -> Core:
        return Core(self.config(vocabulary), image=engine.image(), extending=True)

    def _chosen(self, engine: Core) -> dict[str, Any]:
        usage = engine.usage()
        return {"n_trees": usage["trees"], "window": usage["window"]}

    def _run(self, state: State[Core], step: Step, want: Want) -> Outcome:
        core, vocabulary = state.engine, state.vocabulary
        outcome = self._blank_outcome(len(step), want, vocabulary.width)
        tables, ahead = translations(vocabulary, step, frozen=core.usage()["frozen"])
        if Want.PROBABILITIES in want:
            outcome.probabilities = np.zeros((len(step), tables.most_classes()), np.float32)
        if Want.INPUTS in want:
            outcome.inputs = np.empty((len(step), vocabulary.width + 2))
            outcome.terms = tables.terms

        def for_core(values: NDArray[np.float64]) -> NDArray[np.float64]:
            if Want.FLOATS in want:
                with np.errstate(over="ignore"):
                    values = values.astype(np.float32).astype(np.float64)
            return np.require(values, np.float64, ["C", "ALIGNED"])

        def job_of(tables: Translation, tested: Job | None) -> Job:
            late = tables.numbers or tables.batch.targets
            return Job(
                values=for_core(tables.batch.values),
                columns=tables.columns,
                code_starts=tables.code_starts,
                codes=tables.codes,
                terms=tables.terms,
                unplaced=tables.unplaced,
                labels=tables.batch.targets.values,
                label_codes=tables.label_codes,
                weights=tables.batch.weights,
                targets=for_core(tables.numbers.values) if tables.numbers else None,
                late=late if isinstance(late, LateTargets) else None,
                learns=step.learned is not None,
                outcome=outcome,
                tested=tested,
            )

        def loop(start: int, stop: int, names: NewNames | None) -> int:
            began = thread_time_ns()
            reached = core.run(job, start, stop, names, step.cores)
            outcome.cpu_ns = (outcome.cpu_ns or 0) + thread_time_ns() - began
            return reached

        job = job_of(tables, job_of(ahead, None) if ahead else None)
        run_translated(loop, tables, ahead)
        outcome.cpu_ns = (outcome.cpu_ns or 0) + job.helpers_cpu_ns
        outcome.predictions = Targets(outcome.predictions.values, tuple(vocabulary.labels.values()))
        return outcome


class ClasslessRunner(NativeRunner):
    """For a task that has no classes. ``noun`` names its learner at the start of a sentence."""

    noun: ClassVar[str]

    def start(self, schema: Schema) -> State[Core]:
        """A stream's schema may list its target's values all the same."""
        return super().start(replace(schema, classes=None))

    def extend(
        self, classes: Iterable[Hashable], categories: Mapping[str, Iterable[Hashable]]
    ) -> None:
        if list(classes):
            raise StreamError(f"{self.noun} has no classes. Give only categories.")
        super().extend((), categories)


class NativeLearner(Model):
    """A learner whose whole state is one buffer, never larger than its budget."""

    _runner_class: ClassVar[type[NativeRunner]] = NativeRunner


class NativeClassifier(NativeLearner, Classifier):
    """One of those that predicts classes."""


def native_runner(model: NativeLearner) -> NativeRunner:
    return cast(NativeRunner, runner_of(model))


def checked_max_features(name: str, value: Any) -> int | float | str:
    if isinstance(value, str) and value == "sqrt":
        return value
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1:
        return int(value)
    if isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1:
        return float(value)
    raise checks.refusal(name, value, "a share above 0 and up to 1.0, a count or 'sqrt'")


def features_drawn(setting: int | float | str, features: int, least_of_share: int = 1) -> int:
    """How many features ``max_features`` means.

    >>> [features_drawn(setting, 10) for setting in (0.25, 1.0, 1, 99, "sqrt")]
    [3, 10, 1, 10, 4]
    """
    if isinstance(setting, str):
        count = round(math.sqrt(features)) + 1
    elif isinstance(setting, float):
        count = max(math.floor(setting * features + 0.5), least_of_share)
    else:
        count = setting
    return min(count, features)
