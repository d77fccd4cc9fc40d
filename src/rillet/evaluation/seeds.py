"""Runs that differ only in their seed, and how far their figures spread."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

# These say what ran, and are the same for every seed.
_IDENTITY = ("learner", "options", "budget_bytes")


class Spread(NamedTuple):
    """``sd`` is the sample standard deviation."""

    mean: float
    sd: float


def spread(values: Iterable[float | None]) -> Spread | float | None:
    """Of those that are defined. One alone is itself.

    >>> spread([1, None, 2, 3]), spread([5]), spread([None])
    (Spread(mean=2.0, sd=1.0), 5, None)
    """
    known = [each for each in values if each is not None]
    return Spread(fmean(known), stdev(known)) if len(known) > 1 else next(iter(known), None)


def grouped(runs: Sequence[T], seeds: int) -> list[Sequence[T]]:
    """Of runs that come with the seed changing fastest."""
    return [runs[start : start + seeds] for start in range(0, len(runs), seeds)]


def over_seeds(runs: Sequence[Mapping[str, Any]], seeds: int) -> list[dict[str, Any]]:
    """For JSON: the mean and deviation of each number that the runs of a group have."""
    return [
        {key: group[0][key] for key in _IDENTITY}
        | {"mean": _of_numbers(group, fmean), "sd": _of_numbers(group, stdev)}
        for group in grouped(runs, seeds)
        if seeds > 1
    ]


def _of_numbers(
    runs: Sequence[Mapping[str, Any]], statistic: Callable[[list[float]], float]
) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key in dict.fromkeys(key for run in runs for key in run):
        known = [run[key] for run in runs if run.get(key) is not None]
        if key in (*_IDENTITY, "seed", "positive_class", "dominant_row") or len(known) < 2:
            continue
        if isinstance(known[0], dict) and (inner := _of_numbers(known, statistic)):
            found[key] = inner
        elif isinstance(known[0], int | float):
            found[key] = float(statistic(known))
    return found
