"""Which of a recording's columns are times, and whether 16 bits hold the samples of the others."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rillet.rows.kinds import holds_dates
from rillet.rows.notation import NOTATIONS, Notation
from rillet.rows.table import Column, to_numbers

# Any one word of a name.
_TIME = re.compile(
    r"\w*(?:time|stamp)|time(?:stamp\w*|ms|us|ns|s)|date|epoch|elapsed|clock|utc|zeit\w*"
    r"|millis|micros|(?:milli|micro|nano)?seconds"
)
# Every word of a name.
_COUNTER = re.compile(r"t|ts|s|secs?|ms|us|ns|ticks?|n|nr|no|i|index|idx|id|row|samples?|seq|frame")

# A clock starts again with each recording, and a logger drops a sample now and then.
_SHARE_ONWARD, _SHARE_STEADY, _LEAST_TREND = 0.9, 0.8, 0.9
_FEWEST_STEPS, _VALUES_READ = 15, 20
# As shares of the usual step. In a pipe's first few samples, any slow wave rises about steadily.
_JITTER, _ROUNDING, _FEWEST_JITTERY_STEPS = 0.5, 1e-4, 100
_MOST_STEPS_OF_16_BITS = 0xFFFF


def is_named_as_time(name: str) -> bool:
    """
    >>> [is_named_as_time(each) for each in ("Time (s)", "t_ms", "centimeters", "OutCurrent", "T")]
    [True, True, False, False, False]
    """
    words = _words(name)
    # A capital alone is a physical quantity, such as a temperature or a current.
    is_counter = bool(words) and all(map(_COUNTER.fullmatch, words)) and name not in [*"TINS"]
    return is_counter or has_time_word(name)


def has_time_word(name: str) -> bool:
    return any(map(_TIME.fullmatch, _words(name)))


def is_time_in_words(name: str, column: Column) -> bool:
    """Such as 00:01.250, which no notation reads."""
    first = column[:_VALUES_READ]
    return is_named_as_time(name) and all(
        2 * len(to_numbers(first, each)[1]) > len(first) for each in NOTATIONS
    )


def is_time(name: str, column: Column, notation: Notation, *, is_first: bool) -> bool:
    """Whether it says when each sample came, or counts them.

    A coarse clock may stand still throughout, and would still tell the recordings apart. So one
    that is named as such is a time unless it goes up and down. Any other must rise steadily.
    """
    if holds_dates(column, notation):
        return True
    numbers = _finite(column, notation)
    steps = np.diff(numbers)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if is_named_as_time(name):
        if min(rises, falls) <= min((1 - _SHARE_ONWARD) * len(steps), (max(rises, falls) + 1) / 2):
            return True
        return bool(abs(np.corrcoef(numbers, np.arange(len(numbers)))[0, 1]) > _LEAST_TREND)
    if len(steps) < _FEWEST_STEPS or rises < _SHARE_ONWARD * len(steps):
        return False
    usual = np.median(steps)
    # A logger puts its clock first. Elsewhere, only a count is too even for a sensor.
    jitter = _JITTER if len(steps) >= _FEWEST_JITTERY_STEPS else _ROUNDING
    is_steady = abs(steps - usual) <= jitter * usual if is_first else steps == 1
    return bool(np.mean(is_steady) >= _SHARE_STEADY)


def are_16_bit(channels: Sequence[tuple[Column, Notation]]) -> bool:
    """Whether the first samples are a sensor's whole counts. Flat ones say nothing."""
    ranges = []
    for numbers in (_finite(*each) for each in channels):
        if (numbers != np.rint(numbers)).any():
            return False
        ranges.append(np.ptp(numbers) if len(numbers) else 0)
    return bool(0 < max(ranges) <= _MOST_STEPS_OF_16_BITS)


def _words(name: str) -> list[str]:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).casefold().split()


def _finite(column: Column, notation: Notation) -> NDArray[np.float64]:
    numbers = to_numbers(column, notation)[0].astype(np.float64)
    finite: NDArray[np.float64] = numbers[abs(numbers) < np.finfo(np.float32).max]
    return finite
