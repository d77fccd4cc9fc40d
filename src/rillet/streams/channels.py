"""Which of a recording's numeric columns are channels, and whether 16 bits hold their samples."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rillet.rows.kinds import holds_dates
from rillet.rows.notation import Notation
from rillet.rows.table import Column, to_numbers

_TIME = re.compile(r"time|stamp|date|epoch|elapsed|millis|micros|second|clock|utc|zeit")
# These may as well be a temperature or a meter's count.
_PERHAPS_TIME = re.compile(
    r"\b(?:t|ts|s|sec|secs|ms|us|ns|ticks?|n|i|index|idx|id|row|samples?|seq|frame|count(?:er)?)\b"
)
# A clock starts again with each recording, and a logger drops a sample now and then.
_SHARE_ONWARD, _SHARE_STEADY = 0.9, 0.8
_FEWEST_STEPS, _FEWEST_UNNAMED_STEPS, _FEWEST_UNSTEADY_STEPS = 8, 15, 500
_MOST_STEPS_OF_16_BITS = 0xFFFF


def is_named_as_time(name: str) -> bool:
    return _TIME.search(name.casefold()) is not None


def is_time(name: str, column: Column, notation: Notation, *, is_first: bool) -> bool:
    """Whether it says when each sample came, or counts them. Its name and its values both tell.

    >>> from rillet.rows.notation import PLAIN
    >>> ramp, wave = np.arange(100.0), np.sin(np.arange(100.0))
    >>> [is_time(*each, PLAIN, is_first=False) for each in [("x", ramp), ("rise_time", wave)]]
    [True, False]
    """
    if holds_dates(column, notation):
        return True
    numbers = _finite(column, notation)
    steps = np.diff(numbers)
    words = re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    is_onward = len(steps) < _FEWEST_STEPS or np.mean(steps >= 0) >= _SHARE_ONWARD
    rises = np.count_nonzero(steps > 0)
    # A channel that is mostly at rest is onward too, but it falls as often as it rises.
    is_onward = is_onward and 2 * np.count_nonzero(steps < 0) <= rises + 1
    if is_named_as_time(name):
        return bool(is_onward)
    if _PERHAPS_TIME.search(words) and is_onward and rises >= max(len(steps) / 4, 1):
        return True
    if len(steps) < _FEWEST_UNNAMED_STEPS or rises < _SHARE_ONWARD * len(steps):
        return False
    usual = np.median(steps)
    is_steady = np.mean(abs(steps - usual) <= usual / 2) >= _SHARE_STEADY
    return bool(is_steady or (is_first and len(steps) >= _FEWEST_UNSTEADY_STEPS))


def are_16_bit(channels: Sequence[tuple[Column, Notation]]) -> bool:
    """Whether the first samples are a sensor's whole counts. Flat ones say nothing."""
    ranges = []
    for numbers in (_finite(*each) for each in channels):
        if (numbers != np.rint(numbers)).any():
            return False
        ranges.append(np.ptp(numbers) if len(numbers) else 0)
    return bool(0 < max(ranges) <= _MOST_STEPS_OF_16_BITS)


def _finite(column: Column, notation: Notation) -> NDArray[np.float64]:
    numbers = to_numbers(column, notation)[0].astype(np.float64)
    finite: NDArray[np.float64] = numbers[np.isfinite(numbers)]
    return finite
