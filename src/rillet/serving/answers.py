"""An answer for each row, as the text of CSV or JSON Lines."""

import csv
import json
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from enum import StrEnum
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.errors import OptionError
from rillet.learners.anomaly import AnomalyDetector
from rillet.learners.braid import Braid
from rillet.limits import LEADING_PART, MOST_LEADING
from rillet.model.classifier import Classifier
from rillet.model.model import Model, runner_of
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical
from rillet.rows.columns import unused_name
from rillet.rows.table import Column
from rillet.running.loop import MOST_STEP_ROWS, Sink
from rillet.running.runner import Outcome, Step, Want
from rillet.text import inert

PREDICTION = "prediction"
PROBABILITIES = "probabilities"
SCORE = "score"
LEADING_FEATURES = "leading_features"
NOVELTY = "novelty"
INTERVAL = ["low", "high"]

_DECIMALS = 9
_MOST_PROBABILITIES = 1 << 19
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


class Answers(Sink):
    """Gives ``write`` each step's answers as soon as they are there."""

    def __init__(
        self,
        model: Model,
        kept: Sequence[str],
        output: Format,
        write: Callable[[str], None],
        *,
        proba: bool = False,
        novelty: bool = False,
    ) -> None:
        self._model, self._write, self._classes = model, write, model.classes
        self.want, further = Want.NOTHING, list[str]()
        if isinstance(model, AnomalyDetector):
            self.want, further = Want.FEATURE_SHARES, [SCORE, LEADING_FEATURES]
        if runner_of(model).task.has_numeric_target:
            further = INTERVAL
        if proba:
            if not isinstance(model, Classifier):
                raise OptionError(
                    f"--proba is for classes, and {model.name} has none. Leave it out."
                )
            self.want |= Want.PROBABILITIES
        if novelty:
            if not isinstance(model, Braid):
                raise OptionError(
                    f"Only braid has --novelty, and this is {model.name}. Leave it out."
                )
            self.want, further = self.want | Want.NOVELTY, [NOVELTY]
        kind = _CsvAnswers if output is Format.CSV else _JsonAnswers
        self._format = kind(kept, self._classes if proba else None, further)
        self.header = self._format.header

    def most_rows(self, coming: Batch) -> int:
        """Up to the row that may bring a class, so that no answer names one before it came."""
        if Want.PROBABILITIES not in self.want:
            return (
                max(1, min(len(coming), _MOST_PROBABILITIES // coming.values.shape[1]))
                if self.want
                else len(coming)
            )
        self._classes = self._model.classes
        most = min(len(coming), _MOST_PROBABILITIES // max(len(self._classes), 1), MOST_STEP_ROWS)
        state = runner_of(self._model).state
        assert state is not None
        if most == 1 or state.vocabulary.schema.classes is not None or self._model.frozen:
            return most
        coming = coming.slice(0, most)
        labels: list[int] = np.where(coming.teaches, coming.targets.values, -1).tolist()
        classes, known = coming.targets.classes, state.vocabulary.label_codes
        for label in dict.fromkeys(labels):
            if label >= 0 and canonical(classes[label]) not in known:
                return labels.index(label) + 1
        return most

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        if step.tested is None:
            return
        outcome = outcomes[0]
        predictions, shares = outcome.predictions, None
        if Want.PROBABILITIES in self.want:
            predictions = Targets(predictions.values, self._classes)
            shares = outcome.shares(len(self._classes))
        further: list[Sequence[Any]] = [
            each.astype(np.float64).round(_DECIMALS).tolist()
            for each in (outcome.scores, outcome.novelty)
            if each is not None
        ]
        if outcome.intervals is not None:  # An end is infinite while the model cannot say.
            further += [Targets(end).only(np.isfinite(end)).tolist() for end in outcome.intervals.T]
        if Want.FEATURE_SHARES in self.want:
            further.append(self._format.leading(self._leading_features(outcome)))
        self._write(self._format.text(step.tested.kept, predictions, shares, further))

    def _leading_features(self, outcome: Outcome) -> list[dict[str, float]]:
        """For each alarm, by name and with their shares, the largest first."""
        found: list[dict[str, float]] = [{}] * len(outcome.ran_full)
        state = runner_of(self._model).state
        if state is None or outcome.feature_shares is None:
            return found
        names = list(state.vocabulary.positions)
        for row in np.flatnonzero(outcome.predictions.values).tolist():
            shares = outcome.feature_shares[row, : len(names)]
            largest = np.argsort(-shares, kind="stable")[:MOST_LEADING].tolist()
            found[row] = {
                names[j]: round(float(shares[j]), 3)
                for j in largest
                if shares[j] >= LEADING_PART * shares[largest[0]]
            }
        return found


class _CsvAnswers:
    """``classes`` get a probability column each, and all later ones share one more."""

    def __init__(
        self, kept: Sequence[str], classes: Sequence[Hashable] | None, further: Sequence[str]
    ) -> None:
        own = [PREDICTION]
        if classes is not None:
            own += [f"p_{label}" for label in classes]
            own.append(unused_name("p_other", own))
        own += further
        _check_no_clash(kept, own)
        self._listed = [*map(canonical, classes or ())]
        self.header = _as_csv([map(inert, [*kept, *own])])

    def text(
        self,
        kept: Sequence[Column],
        predictions: Targets,
        shares: NDArray[Any] | None,
        further: Sequence[Sequence[Any]],
    ) -> str:
        columns = [list(map(inert, _cells(column))) for column in kept]
        columns.append(replace(predictions, classes=[*map(inert, predictions.classes)]).tolist())
        if shares is not None:
            # A checkpoint that was taken up since may have other classes, or another order.
            places = {canonical(label): at for at, label in enumerate(predictions.classes)}
            listed = [places.pop(text, -1) for text in self._listed]
            later = shares[:, [*places.values()]].sum(axis=1)
            known = np.column_stack([shares, np.zeros(len(shares))])[:, listed]
            table = np.column_stack([known, later]).round(_DECIMALS).astype(object)
            table[~predictions.known] = None
            columns += table.T.tolist()
        return _as_csv(zip(*columns, *further, strict=True))

    def leading(self, features: list[dict[str, float]]) -> Sequence[Any]:
        return [inert("; ".join(each)) if each else None for each in features]


class _JsonAnswers:
    header = ""

    def __init__(
        self, kept: Sequence[str], classes: Sequence[Hashable] | None, further: Sequence[str]
    ) -> None:
        own = [PREDICTION] if classes is None else [PREDICTION, PROBABILITIES]
        own += further
        _check_no_clash(kept, own)
        self._keys = [*kept, *own]

    def text(
        self,
        kept: Sequence[Column],
        predictions: Targets,
        shares: NDArray[Any] | None,
        further: Sequence[Sequence[Any]],
    ) -> str:
        columns = [list(map(_finite, _cells(column))) for column in kept]
        columns.append(replace(predictions, classes=[*map(_finite, predictions.classes)]).tolist())
        if shares is not None:
            keys = [_as_key(label) for label in predictions.classes]
            rounded = shares.round(_DECIMALS).tolist()
            columns.append(
                [
                    {} if label is None else dict(zip(keys, row, strict=True))
                    for label, row in zip(columns[-1], rounded, strict=True)
                ]
            )
        cells = zip(*columns, *further, strict=True)
        rows = (dict(zip(self._keys, row, strict=True)) for row in cells)
        return "\n".join(map(_to_json, rows)) + "\n"

    def leading(self, features: list[dict[str, float]]) -> Sequence[Any]:
        return features


def _check_no_clash(kept: Sequence[str], own: Sequence[str]) -> None:
    if clashes := [name for name in kept if name in own]:
        raise OptionError(f"--keep {clashes[0]} has the name of an output column. Rename it.")


def _cells(column: Column) -> list[Any]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "mM":
        return [None if text == "NaT" else text for text in map(str, column)]
    cells: list[Any] = column.tolist()
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        return [None if math.isnan(cell) else cell for cell in cells]
    return cells


def _finite(value: Any) -> Any:
    """JSON has no spelling for the other floats."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _as_key(label: Hashable) -> str:
    return _to_json(label) if isinstance(label, bool) else str(label)


def _as_csv(rows: Iterable[Iterable[Any]]) -> str:
    lines: list[str] = []
    # The writer quotes a carriage return only if its own lines end with one.
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n").writerows(rows)
    text = "".join(lines)
    if text.count("\r") == len(lines):
        return text.replace("\r", "")
    return "".join(line[:-2] + "\n" for line in lines)
