"""Successive rounds over the first part of a stream, each dropping most of the field."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rillet.evaluation.result import Result
from rillet.recommendation.field import Entry
from rillet.recommendation.result import Placing
from rillet.recommendation.track import Track
from rillet.recommendation.work import SECOND, affordable_rows

LEADERS = 3

# Where each round ends, as a share of the race, if the entries are quick enough.
_ROUND_ENDS = (1 / 8, 3 / 8, 1)
_ROUND_WORK = 5 * SECOND // 2
_LEAST_ROUND_ROWS = 200
_SHARE_KEPT = 1 / 3

# Errors come in runs, so the noise in a lead is told from blocks of rows and not from single ones.
_BLOCKS = 20
_STANDARD_ERRORS = 2
# About what another seed changes.
_LEAST_LEAD = 0.0025


@dataclass(frozen=True)
class Race:
    """The ``leaders`` start with the winner. ``within_noise`` led, but too narrowly to win."""

    leaders: list[Entry]
    placings: list[Placing]
    within_noise: Placing | None


def run_race(track: Track, entries: Sequence[Entry], rows: int, delay: int) -> Race:
    """Race over at most ``rows`` rows. A round is judged on its own rows, as the latest form."""
    placings: list[Placing] = []
    for share in _ROUND_ENDS:
        models = [entry.model for entry in entries]
        start = max(track.rows_done, delay)  # Nothing can be learned before the first label.
        stop = min(
            delay + int((rows - delay) * share), start + affordable_rows(models, _ROUND_WORK)
        )
        stop = max(stop, start + _LEAST_ROUND_ROWS)
        stop = stop if stop + _LEAST_ROUND_ROWS <= rows else rows
        results = dict(zip(entries, track.run(models, stop).runs, strict=True))
        ranked = sorted(entries, key=lambda entry: -_accuracy(results[entry]))
        placed = {entry: Placing(entry.plan, stop, _accuracy(results[entry])) for entry in ranked}
        if stop == rows or share == _ROUND_ENDS[-1]:
            break
        kept = {*ranked[: math.ceil(len(ranked) * _SHARE_KEPT)], *_leaders(ranked)}
        placings[:0] = [placed[entry] for entry in ranked if entry not in kept]
        entries = [entry for entry in entries if entry in kept]

    best = ranked[0]
    favourite = next((entry for entry in ranked if entry.favourite), best)
    winner = best if _leads_clearly(results[best], results[favourite]) else favourite
    return Race(
        leaders=_leaders([winner, *(entry for entry in ranked if entry is not winner)]),
        placings=[*placed.values(), *placings],
        within_noise=None if winner is best else placed[best],
    )


def _leaders(ranked: Sequence[Entry]) -> list[Entry]:
    """The best entry of each of the best learners, and the favourite, in their order."""
    best_of = {entry.plan.learner: entry for entry in reversed(ranked)}
    varied_first = sorted(ranked, key=lambda entry: entry is not best_of[entry.plan.learner])
    return [entry for entry in ranked if entry.favourite or entry in varied_first[:LEADERS]]


def _accuracy(result: Result) -> float:
    assert result.accuracy is not None
    return result.accuracy


def _leads_clearly(ahead: Result, behind: Result) -> bool:
    rows = ahead.trace.rows
    gains = np.diff((ahead.trace.accuracy - behind.trace.accuracy) * rows, prepend=0)
    blocks = np.array([block.sum() for block in np.array_split(gains, _BLOCKS)])
    standard_error = blocks.std(ddof=1) * math.sqrt(_BLOCKS) / rows[-1]
    lead = _accuracy(ahead) - _accuracy(behind)
    return bool(lead > max(_STANDARD_ERRORS * standard_error, _LEAST_LEAD))
