"""Running steps through AttenMLP's engine. Rows between two trainings are predicted together."""

from dataclasses import asdict, replace
from time import perf_counter_ns
from typing import TYPE_CHECKING, Any

import numpy as np

from rillet.model.runner import ModelRunner, State
from rillet.model.snapshot import Snapshot
from rillet.model.translation import run_translated, translations
from rillet.model.vocabulary import NewNames, Vocabulary
from rillet.neural.inputs import Inputs
from rillet.neural.shape import SIZES, shapes
from rillet.rows.batch import Batch, Targets
from rillet.running.runner import Outcome, Step, Want
from rillet.schema import Schema

if TYPE_CHECKING:
    from rillet.neural.engine import SegmentEngine

_MOST_ROWS_AT_ONCE = 1024


class SegmentRunner(ModelRunner["SegmentEngine"]):
    sizes = SIZES

    def train(self, batch: Batch) -> None:
        """At once, or in as few parts as the buffer allows."""
        state = self.state or self.adopt(Schema(batch.features))
        with self.lock.to_change():
            self._run(state, Step(None, batch), Want.NOTHING, as_segment=True)
            state.engine.train()

    def portable_snapshot(self) -> Snapshot:
        return replace(self.snapshot(), options=self.given_options | {"device": "cpu"})

    def _costly_options(self) -> tuple[str, ...]:
        return tuple(name for name in SIZES if name != "window" or self.given_options["attention"])

    def _minimum_bytes(self, vocabulary: Vocabulary) -> int:
        ladder = shapes(self.given_options, Inputs(vocabulary.schema), len(vocabulary.labels))
        return ladder[-1].total_bytes

    def _new_engine(self, vocabulary: Vocabulary) -> "SegmentEngine":
        from rillet.neural.engine import SegmentEngine

        budget, freezes = self.engine_budget(vocabulary), self.on_full == "freeze"
        return SegmentEngine(self.given_options, budget, freezes, self.seed, vocabulary)

    def _engine_from(self, snapshot: Snapshot, vocabulary: Vocabulary) -> "SegmentEngine":
        engine = self.start(vocabulary.schema).engine
        engine.restore(snapshot.image, len(vocabulary.labels))
        return engine

    def _extended_engine(self, engine: "SegmentEngine", vocabulary: Vocabulary) -> "SegmentEngine":
        engine.extend(len(vocabulary.labels))
        return engine

    def _chosen(self, engine: "SegmentEngine") -> dict[str, Any]:
        return asdict(engine.shape)

    def _run(
        self, state: State["SegmentEngine"], step: Step, want: Want, *, as_segment: bool = False
    ) -> Outcome:
        """Rows taken ``as_segment`` wait for as long as there is room."""
        engine, vocabulary, outcome = state.engine, state.vocabulary, Outcome.empty(len(step), want)
        learned, ahead = translations(vocabulary, step, frozen=bool(engine.history.frozen))
        asked, batch = ahead or learned, learned.batch
        weights = batch.teaching_weights()
        if Want.PROBABILITIES in want:
            outcome.probabilities = np.zeros((len(step), learned.most_classes()), np.float32)

        def predict(start: int, stop: int) -> None:
            shares = engine.probabilities(asked.rows(start, stop))
            if shares is None:
                return
            outcome.predictions.values[start:stop] = shares.argmax(axis=1)
            if outcome.probabilities is not None:
                outcome.probabilities[start:stop, : engine.classes] = shares
            truths = asked.labels(start, stop)
            found = shares[np.arange(stop - start), truths.clip(max=engine.classes - 1)]
            outcome.truth_probability[start:stop] = np.where(truths < engine.classes, found, 0)

        def loop(start: int, stop: int, names: NewNames | None) -> int:
            began, events = perf_counter_ns(), engine.history.event_count
            stop = min(stop, start + _MOST_ROWS_AT_ONCE)
            if learned.learns and names is None:
                stop = min(
                    stop, start + (engine.free_rows() if as_segment else engine.steady_rows())
                )
                stop = asked.settled(start, learned.settled(start, stop))
                if stop == start:
                    return start
            if step.tested is not None:
                predict(start, stop)
            predicted = perf_counter_ns()
            outcome.nanoseconds[start:stop] = (predicted - began) / (stop - start)
            if outcome.predicting_ns is not None:
                outcome.predicting_ns[start:stop] = outcome.nanoseconds[start:stop]
            outcome.used_bytes[start:stop] = engine.shape.total_bytes
            if learned.learns:
                rows = learned.rows(start, stop), learned.labels(start, stop), weights[start:stop]
                engine.take(rows, names or [], early=not as_segment)
                # A training falls on the row that fills the segment.
                outcome.nanoseconds[stop - 1] += perf_counter_ns() - predicted
                outcome.used_bytes[stop - 1] = engine.shape.total_bytes
                outcome.ran_full[stop - 1] = engine.history.event_count != events
            return stop

        run_translated(loop, learned, ahead)
        outcome.predictions = Targets(outcome.predictions.values, tuple(vocabulary.labels.values()))
        return outcome
