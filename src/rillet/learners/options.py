"""Checks on learners' options. Each returns the value in its plain Python form."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from rillet.errors import OptionError

LEAF_PREDICTIONS = ("adaptive", "majority", "naive-bayes")
LOSSES = ("cross-entropy", "squared")


def _refuse(name: str, value: Any, wanted: str) -> OptionError:
    return OptionError(f"{name}={value!r} is not allowed. Give {wanted}.")


def whole(name: str, value: Any, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise _refuse(name, value, f"a whole number from {least:,} to {most:,}")
    return int(value)


def real(name: str, value: Any, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= value <= most:  # type: ignore[operator]
        raise _refuse(name, value, f"a number from {least:g} to {most:g}")
    return float(value)


def confidence(name: str, value: Any) -> float:
    return real(name, value, 1e-30, 0.999)


def choice(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise _refuse(name, value, " or ".join(map(repr, choices)))
    return value


def tree_options(
    grace_period: Any, split_confidence: Any, tie_threshold: Any, leaf_prediction: Any
) -> dict[str, Any]:
    return {
        "grace_period": whole("grace_period", grace_period, 1, 10**7),
        "confidence": confidence("confidence", split_confidence),
        "tie_threshold": real("tie_threshold", tie_threshold, 0, 100),
        "leaf_prediction": choice("leaf_prediction", leaf_prediction, LEAF_PREDICTIONS),
    }


def max_features(value: Any) -> int | float | str:
    if isinstance(value, str) and value == "sqrt":
        return value
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1:
        return int(value)
    if isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1:
        return float(value)
    raise _refuse("max_features", value, "a share above 0 and up to 1.0, a count or 'sqrt'")


def features_drawn(setting: int | float | str, features: int) -> int:
    """How many features ``max_features`` means.

    >>> [features_drawn(setting, 10) for setting in (0.25, 1.0, 1, 99, "sqrt")]
    [3, 10, 1, 10, 4]
    """
    if isinstance(setting, str):
        count = round(math.sqrt(features)) + 1
    elif isinstance(setting, float):
        count = math.floor(setting * features + 0.5)
    else:
        count = setting
    return min(max(count, 1), features)


def for_core(options: dict[str, Any], features: int) -> dict[str, float]:
    """The options as the numbers that the core takes."""
    numbers = {name: value for name, value in options.items() if value is not None}
    for name, choices in (("leaf_prediction", LEAF_PREDICTIONS), ("loss", LOSSES)):
        if name in numbers:
            numbers[name] = choices.index(numbers[name])
    if "max_features" in numbers:
        numbers["max_features"] = features_drawn(numbers["max_features"], features) % features
    return numbers
