"""Successive rounds over the first part of a stream, each dropping most of the field."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rillet.errors import OptionError
from rillet.recommendation.candidates import SECOND, Entry, affordable_rows
from rillet.recommendation.replay import Replay
from rillet.recommendation.result import Placing
from rillet.tasks import Metric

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


@dataclass
class _Form:
    """An entry in one round: its score so far after each block, and its accuracy."""

    scores: list[float | None] = field(default_factory=list)
    accuracy: float = 0.0


def run_race(
    replay: Replay, entries: Sequence[Entry], rows: int, delay: int, metric: Metric
) -> Race:
    """Race over at most ``rows`` rows. A round is judged on its own rows, as the latest form."""
    placings: list[Placing] = []
    for share in _ROUND_ENDS:
        models = [entry.model for entry in entries]
        start = max(replay.rows_done, delay)  # Nothing can be learned before the first label.
        stop = min(
            delay + int((rows - delay) * share), start + affordable_rows(models, _ROUND_WORK)
        )
        stop = max(stop, start + _LEAST_ROUND_ROWS)
        stop = stop if stop + _LEAST_ROUND_ROWS <= rows else rows
        first_row, is_last = replay.rows_done + 1, stop == rows or share == _ROUND_ENDS[-1]
        forms = _run_round(replay, entries, stop, _BLOCKS if is_last else 1, metric)
        if any(form.scores[-1] is None for form in forms.values()):
            if not is_last:
                continue  # Nobody is dropped on rows that cannot be judged.
            raise OptionError(
                f"--metric {metric.name} needs {metric.needs} among rows {first_row:,} to "
                f"{stop:,} of {replay.name}, on which the race is decided. Check --target and the "
                "order of the rows, or use --metric balanced_accuracy."
            )
        ranked = sorted(entries, key=lambda entry: -metric.merit(forms[entry].scores[-1]))
        placed = {
            entry: Placing(entry.plan, stop, forms[entry].scores[-1], forms[entry].accuracy)
            for entry in ranked
        }
        if is_last:
            break
        kept = {*ranked[: math.ceil(len(ranked) * _SHARE_KEPT)], *_leaders(ranked)}
        placings[:0] = [placed[entry] for entry in ranked if entry not in kept]
        entries = [entry for entry in entries if entry in kept]

    best = ranked[0]
    favourite = next((entry for entry in ranked if entry.favourite), best)
    winner = best if _leads_clearly(forms[best], forms[favourite], metric) else favourite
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


def _run_round(
    replay: Replay, entries: Sequence[Entry], stop: int, blocks: int, metric: Metric
) -> dict[Entry, _Form]:
    replay.start_stage([entry.model for entry in entries])
    start, forms = replay.rows_done, {entry: _Form() for entry in entries}
    for block in range(1, blocks + 1):
        results = replay.run_on(start + (stop - start) * block // blocks).runs
        for form, result in zip(forms.values(), results, strict=True):
            form.scores.append(metric.of(result))
            form.accuracy = result.accuracy or 0.0
    return forms


def _leads_clearly(ahead: _Form, behind: _Form, metric: Metric) -> bool:
    pairs = zip(ahead.scores, behind.scores, strict=True)
    known = [metric.lead(*pair) for pair in pairs if None not in pair]
    # The blocks before there is a score share its first lead.
    leads = np.pad(known, (_BLOCKS - len(known), 0), mode="edge")
    # What each block adds to the lead so far. Where a score is a mean over rows, that is the
    # block's own lead. Unlike that, it is also known for a block without the rare class.
    gains = np.diff(leads * np.arange(1, _BLOCKS + 1), prepend=0)
    standard_error = gains.std(ddof=1) / math.sqrt(_BLOCKS)
    return bool(leads[-1] > max(_STANDARD_ERRORS * standard_error, _LEAST_LEAD))
