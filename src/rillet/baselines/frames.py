"""Coded rows as the data frames that other libraries take."""

from typing import Any

import numpy as np
import pandas as pd

from rillet.baselines.retrained import Rows, varying_columns
from rillet.neural.inputs import Inputs

# Squares of these still fit a float32.
_LARGEST = 1e15


class Frames:
    """Leaves out the columns that do not vary in the training rows.

    Numbers are centred, so that a date keeps its seconds as a float32. Missing and unseen
    categories share one code.
    """

    def __init__(
        self, inputs: Inputs, training: Rows, *, fill_missing: bool = False, one_hot: bool = False
    ) -> None:
        self._one_hot = one_hot
        self._columns = varying_columns(training).tolist()
        self._fill_missing = fill_missing
        self._centres = {
            j: np.nanmedian(training[:, j]) for j in self._columns if j not in inputs.slots
        }
        self._others = {
            j: int(np.nanmax(training[:, j])) + 1 for j in self._columns if j in inputs.slots
        }
        self.nominal = [f"x{j}" for j in self._others]

    def __call__(self, rows: Rows) -> Any:
        frame = pd.DataFrame({f"x{j}": self._column(j, rows[:, j]) for j in self._columns})
        if self._one_hot:
            flags = pd.get_dummies(frame, dtype=np.int8)
            return flags.astype(dict.fromkeys(flags.columns.difference(frame.columns), "category"))
        return frame

    def _column(self, j: int, values: Rows) -> Any:
        if (other := self._others.get(j)) is not None:
            return pd.Categorical(np.fmin(values, other).astype(np.int64), range(other + 1))
        centred = (values - self._centres[j]).clip(-_LARGEST, _LARGEST)
        return np.nan_to_num(centred) if self._fill_missing else centred
