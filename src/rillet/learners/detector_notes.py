"""What a user should be told of an anomaly detector. Of any other model, there is nothing."""

from collections.abc import Sequence

from rillet.budget import format_size
from rillet.learners.anomaly import AnomalyDetector
from rillet.learners.native import native_runner
from rillet.limits import WARM_UP_ROWS
from rillet.model.model import Model
from rillet.text import counted, some_of

_KIB = 1024
_MOST_NAMED = 12


def warm_up_warnings(model: object, name: object = "The model") -> list[str]:
    if not isinstance(model, AnomalyDetector) or model.rows_learned >= WARM_UP_ROWS:
        return []
    unit = "more window" if model.schema and model.schema.front_end else "more row"
    return [
        f"{name} is still warming up: it gives a score of 0 and raises no alarm until it has "
        f"learned {counted(WARM_UP_ROWS - model.rows_learned, unit)}."
    ]


def clock_notes(*models: object) -> list[str]:
    """One sentence, on the features that any of them ignores."""
    detectors = [each for each in models if isinstance(each, AnomalyDetector)]
    names = list(dict.fromkeys(name for each in detectors for name in each.ignored_features))
    return [clock_sentence(names)] if names else []


def clock_sentence(names: Sequence[str]) -> str:
    return (
        f"The detector ignores {some_of(names, _MOST_NAMED)}, because a column that has only "
        "risen, has only fallen or holds dates is taken for a clock."
    )


def spare_budget_notes(model: Model) -> list[str]:
    """For a device, which reserves the whole budget, if half of that or less would do."""
    usage = model.resource_usage()
    if not isinstance(model, AnomalyDetector) or usage.budget_bytes is None:
        return []
    own, size = _parts(model), -(-usage.used_bytes // _KIB)
    while size * _KIB <= usage.budget_bytes // 2:
        parts = _parts(AnomalyDetector(budget=size * _KIB, schema=model.schema))
        if parts["statistics"] >= own["statistics"]:  # It keeps its covariance.
            cost = ", with a smaller sample of earlier rows" * (parts["window"] < own["window"])
            return [
                f"The device reserves {format_size(usage.budget_bytes)}, of which the model uses "
                f"{format_size(usage.used_bytes)}. --budget {size}KiB would do{cost}."
            ]
        size += 1 + size // 8
    return []


def _parts(model: AnomalyDetector) -> dict[str, int]:
    state = native_runner(model).state
    assert state is not None
    return state.engine.parts()
