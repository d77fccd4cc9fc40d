"""What an export knows of a regressor's target, from its answer to a row with no values."""

from dataclasses import dataclass

import numpy as np

from rillet.learners.native import NativeLearner
from rillet.learners.regressor import BraidRegressor

# Rounding is harmless while an interval spans this many floats.
_LEAST_FLOATS = 1024


@dataclass(frozen=True)
class Target:
    """``usual`` stands for a reading in the examples. Floats are too coarse if it ``is_fine``."""

    usual: float = 1.0
    is_fine: bool = False


def target_of(model: NativeLearner) -> Target:
    if not isinstance(model, BraidRegressor) or not model.rows_learned:
        return Target()
    value, (low, high) = model.predict_one({}), model.predict_interval_one({})
    step = float(np.spacing(np.float32(abs(value))))
    is_fine = high - low < _LEAST_FLOATS * step and float(np.float32(value)) != value
    return Target(float(f"{value:.{15 if is_fine else 6}g}"), is_fine)
