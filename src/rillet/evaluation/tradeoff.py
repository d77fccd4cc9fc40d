"""Accuracy against energy: equations 13 and 14 of AttenMLP's paper."""

import math
from collections.abc import Sequence

# An accuracy and an energy.
Point = tuple[float, float]


def efficiencies(points: Sequence[Point]) -> list[float]:
    """Closeness to full accuracy at the least energy, with energy scaled from least to most.

    >>> [round(each, 3) for each in efficiencies([(1.0, 5), (1.0, 25), (0.5, 5)])]
    [1.0, 0.293, 0.646]
    """
    least = min((energy for _, energy in points), default=0)
    span = max((energy - least for _, energy in points), default=0) or 1
    return [
        1 - math.hypot(1 - accuracy, (energy - least) / span) / math.sqrt(2)
        for accuracy, energy in points
    ]


def pareto_optimal(points: Sequence[Point]) -> list[bool]:
    """Whether no other point is as good on both counts and better on one."""
    return [
        not any(
            other != point and other[0] >= point[0] and other[1] <= point[1] for other in points
        )
        for point in points
    ]
