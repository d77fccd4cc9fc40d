"""What a model that predicts classes adds to the others' face."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.errors import StreamError
from rillet.model.arguments import as_array, checked_weight, schema_of_row
from rillet.model.model import Model
from rillet.model.vocabulary import NewNames, Vocabulary
from rillet.rows.cells import canonical
from rillet.running.runner import Want


class Classifier(Model):
    """What every learner of classes can do, beside all that a `Model` can."""

    def predict_one(self, x: Any) -> Any:
        """The label for a dict or 1-D array; None if nothing has been learned."""
        runner = self._runner
        if state := runner.state:
            label = state.vocabulary.plain_rows.predict(runner.lock, state.engine, x)
            if label is not None:
                return label
        with runner.lock:
            if not runner.state:
                return None
            engine, vocabulary = runner.state.engine, runner.state.vocabulary
            return vocabulary.labels.get(engine.predict(vocabulary.encode_row(x, [])))

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        """Each class's probability, which is never 0. Empty if nothing has been learned."""
        with self._runner.lock:
            if not self._runner.state:
                return {}
            engine, vocabulary = self._runner.state.engine, self._runner.state.vocabulary
            shares = engine.predict_proba(vocabulary.encode_row(x, []))
        total = sum(shares)
        return {vocabulary.labels[code]: share / total for code, share in enumerate(shares)}

    def learn_one(
        self, x: Any, y: Any, weight: float = 1.0, *, proba: Mapping[Any, float] | None = None
    ) -> None:
        """Learn a dict or 1-D array, with its label.

        A weight of 0 changes nothing, and a negative or non-finite one is a `StreamError`. Others
        are held between 2**-40 and 2**40.

        If later rows were predicted before the label came, pass the ``proba`` that
        `predict_proba_one` gave this one. Braid then learns how much less sure to be.
        """
        if type(weight) is not float or not 0.0 <= weight < math.inf:
            weight = checked_weight(weight)
        runner = self._runner
        state = runner.state
        if (
            state
            and weight
            and proba is None
            and state.vocabulary.plain_rows.learn(runner.lock, state.engine, x, y, weight)
        ):
            return
        with runner.lock.to_change():
            state = runner.state or runner.start(schema_of_row(x))
            new_names: NewNames = []
            row = state.vocabulary.encode_row(x, new_names)
            label = state.vocabulary.encode_label(y, new_names)
            if weight > 0:
                if state.vocabulary.settle_by_row(x):
                    new_names = []
                    row = state.vocabulary.encode_row(x, new_names)
                    label = state.vocabulary.encode_label(y, new_names)
                runner.state, refused = state, state.engine.rows_refused
                state.engine.learn(row, label, weight, new_names, _given(state.vocabulary, proba))
                if state.engine.rows_refused > refused:
                    with runner.warning_of_unfit_classes():
                        runner.note_refusals([y])

    def predict_proba_many(self, X: Any) -> NDArray[np.float64]:
        """A row of probabilities for each row, with a column for each of `classes`."""
        outcome = self._runner.predict_rows(X, Want.PROBABILITIES)
        return outcome.shares(len(outcome.predictions.classes))

    def learn_many(self, X: Any, y: Any, weights: Any = None) -> None:
        """Learn rows in order, exactly as `learn_one` would, but without the GIL.

        All are checked before any is learned. After Ctrl-C, `rows_learned` says where it stopped.
        """
        self._runner.learn_rows(X, y, weights)

    def test_then_train(self, X: Any, y: Any, weights: Any = None) -> NDArray[Any]:
        """Learn rows in order, and return the prediction made just before each."""
        return as_array(self._runner.learn_rows(X, y, weights).predictions)


def _given(vocabulary: Vocabulary, proba: Mapping[Any, float] | None) -> tuple[float, float]:
    """The code of the likeliest class and its probability, or NaN."""
    if proba is None or proba == {}:
        return math.nan, math.nan
    with suppress(TypeError, AttributeError, LookupError, ValueError):
        answer = max(proba, key=proba.__getitem__)
        if 0 <= proba[answer] <= 1:
            return vocabulary.label_codes[str(canonical(answer))], float(proba[answer])
    raise StreamError(
        "proba is not a probability for each of the model's classes. Give what predict_proba_one "
        "gave for the row."
    ) from None
