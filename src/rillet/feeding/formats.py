"""Answers as the text of CSV or JSON Lines."""

import csv
import io
import json
import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from rillet.errors import OptionError
from rillet.feeding.steps import Answers
from rillet.rows.columns import Column, object_column

PREDICTION = "prediction"
PROBABILITIES = "probabilities"

_DECIMALS = 9
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


class CsvAnswers:
    """``classes`` get a probability column each, and all later ones share one more."""

    def __init__(self, kept: Sequence[str], classes: Sequence[Hashable] | None) -> None:
        own = [PREDICTION]
        if classes is not None:
            own += [f"p_{label}" for label in classes]
            later = "p_other"
            while later in own:
                later += "_"
            own.append(later)
        _check_no_clash(kept, own)
        self._listed = len(classes or ())
        self.header = _as_csv([[*kept, *own]])

    def text(self, answers: Answers) -> str:
        columns = [*map(_cells, answers.kept), _labels(answers, answers.classes)]
        if (shares := answers.probabilities) is not None:
            listed, later = shares[:, : self._listed], shares[:, self._listed :].sum(axis=1)
            table = np.column_stack([listed, later]).round(_DECIMALS).astype(object)
            table[answers.predictions < 0] = None
            columns += table.T.tolist()
        return _as_csv(zip(*columns, strict=True))


class JsonAnswers:
    header = ""

    def __init__(self, kept: Sequence[str], classes: Sequence[Hashable] | None) -> None:
        own = [PREDICTION] if classes is None else [PREDICTION, PROBABILITIES]
        _check_no_clash(kept, own)
        self._keys = [*kept, *own]

    def text(self, answers: Answers) -> str:
        columns = [list(map(_finite, _cells(column))) for column in answers.kept]
        columns.append(_labels(answers, list(map(_finite, answers.classes))))
        if answers.probabilities is not None:
            keys = [_as_key(label) for label in answers.classes]
            shares = answers.probabilities.round(_DECIMALS).tolist()
            columns.append(
                [
                    {} if label is None else dict(zip(keys, row, strict=True))
                    for label, row in zip(columns[-1], shares, strict=True)
                ]
            )
        rows = (dict(zip(self._keys, row, strict=True)) for row in zip(*columns, strict=True))
        return "\n".join(map(_to_json, rows)) + "\n"


def _check_no_clash(kept: Sequence[str], own: Sequence[str]) -> None:
    if clashes := [name for name in kept if name in own]:
        raise OptionError(f"--keep {clashes[0]} has the name of an output column. Rename it.")


def _labels(answers: Answers, classes: Sequence[Any]) -> list[Any]:
    labels: list[Any] = object_column([*classes, None])[answers.predictions].tolist()
    return labels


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
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
