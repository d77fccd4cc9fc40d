"""Checks on learners' options. Each returns the value in its plain Python form."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from rillet.errors import OptionError
from rillet.limits import MAX_LAMBDA, MAX_TREES

LEAF_PREDICTIONS = ("adaptive", "majority", "naive-bayes")
LOSSES = ("cross-entropy", "squared")
VARIANTS = ("I", "II")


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


def optional_count(name: str, value: Any, most: int, least: int = 1) -> int | None:
    return None if value is None else whole(name, value, least, most)


def real(name: str, value: Any, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= value <= most:  # type: ignore[operator]
        raise _refuse(name, value, f"a number from {least:g} to {most:g}")
    return float(value)


def period(name: str, value: Any) -> int:
    return whole(name, value, 1, 10**7)


def confidence(name: str, value: Any) -> float:
    return real(name, value, 1e-30, 0.999)


def choice(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise _refuse(name, value, " or ".join(map(repr, choices)))
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise _refuse(name, value, "true or false")
    return value


def threads(value: Any) -> int:
    return whole("threads", value, 1, 256)


def variant(value: Any) -> str:
    numbered = type(value) is int and 1 <= value <= len(VARIANTS)
    return VARIANTS[value - 1] if numbered else choice("variant", value, VARIANTS)


def split_options(grace_period: Any, split_confidence: Any, tie_threshold: Any) -> dict[str, Any]:
    return {
        "grace_period": period("grace_period", grace_period),
        "confidence": confidence("confidence", split_confidence),
        "tie_threshold": real("tie_threshold", tie_threshold, 0, 100),
    }


def tree_options(
    grace_period: Any, split_confidence: Any, tie_threshold: Any, leaf_prediction: Any
) -> dict[str, Any]:
    return {
        **split_options(grace_period, split_confidence, tie_threshold),
        "leaf_prediction": choice("leaf_prediction", leaf_prediction, LEAF_PREDICTIONS),
    }


def forest_options(
    n_trees: Any, features: Any, lambda_param: Any, warning_confidence: Any, drift_confidence: Any
) -> dict[str, Any]:
    return {
        "n_trees": optional_count("n_trees", n_trees, MAX_TREES),
        "max_features": max_features(features),
        "lambda_param": real("lambda_param", lambda_param, 0.1, MAX_LAMBDA),
        "warning_confidence": confidence("warning_confidence", warning_confidence),
        "drift_confidence": confidence("drift_confidence", drift_confidence),
    }


def max_features(value: Any) -> int | float | str:
    if isinstance(value, str) and value == "sqrt":
        return value
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1:
        return int(value)
    if isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1:
        return float(value)
    raise _refuse("max_features", value, "a share above 0 and up to 1.0, a count or 'sqrt'")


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


def for_core(options: dict[str, Any], features: int, least_of_share: int = 1) -> dict[str, float]:
    """The options as the numbers that the core takes."""
    numbers = {name: value for name, value in options.items() if value is not None}
    for name, choices in (("leaf_prediction", LEAF_PREDICTIONS), ("loss", LOSSES)):
        if name in numbers:
            numbers[name] = choices.index(numbers[name])
    if "variant" in numbers:
        numbers["variant"] = VARIANTS.index(numbers["variant"]) + 1
    if "max_features" in numbers:
        drawn = features_drawn(numbers["max_features"], features, least_of_share)
        numbers["max_features"] = drawn % features
    return numbers
