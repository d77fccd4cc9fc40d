"""Rounds on ever more of a stream's rows, each dropping most of the field."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rillet.errors import OptionError
from rillet.evaluation.result import Comparison, Result, StreamSummary
from rillet.recommendation.candidates import SECOND, Entry
from rillet.recommendation.result import Leader, Placing, Ranking
from rillet.recommendation.trial import BLOCKS, Form, Trials
from rillet.tasks import Metric

LEADERS = 3

_HEATS = 2
_HEAT_WORK = 4 * SECOND
_FINAL_WORK = 24 * SECOND
_SHARE_KEPT = 1 / 3

# Another learner beats the default only by a lead of over this many standard errors, and this much.
_STANDARD_ERRORS = 2
# About what another seed changes.
_LEAST_LEAD = 0.0025


@dataclass(frozen=True)
class Race:
    """The ``leaders`` start with the winner. ``within_noise`` led, but too narrowly to win."""

    final: Comparison
    leaders: list[Leader]
    placings: list[Placing]
    within_noise: Placing | None


def run_race(trials: Trials, entries: Sequence[Entry], ranking: Ranking) -> Race:
    """Each round trains new models, on rows from the whole stream."""
    placings, rounds = list[Placing](), 1
    while rounds <= _HEATS and len(entries) > 1:
        plans = [entry.plan for entry in entries]
        rows = trials.rows_for(plans, _HEAT_WORK, thorough=False)
        results = trials.run(plans, rows, thorough=False).comparison.runs
        if None in map(ranking.of, results):
            break  # Nobody is dropped on rows that cannot be judged.
        placed = _placed(entries, results, ranking, rounds)
        ranked, kept = list(placed), set(_leaders(list(placed)))
        has_more = rounds < _HEATS and rows < len(trials.sample.rows)
        kept.update(ranked[: math.ceil(len(ranked) * _SHARE_KEPT) * has_more])
        placings[:0] = [placed[entry] for entry in ranked if entry not in kept]
        entries, rounds = [entry for entry in entries if entry in kept], rounds + 1
        if not has_more:
            break

    plans = [entry.plan for entry in entries]
    final = trials.run(plans, trials.rows_for(plans, _FINAL_WORK, thorough=True), thorough=True)
    _check_scores(final.comparison, ranking)
    placed = _placed(entries, final.comparison.runs, ranking, rounds)
    forms = dict(zip(entries, final.forms, strict=True))
    result_of = dict(zip(entries, final.comparison.runs, strict=True))
    best = next(iter(placed))
    favourite = next((entry for entry in placed if entry.favourite), best)
    is_clear = _leads_clearly(forms[best], forms[favourite], ranking, final.comparison.stream)
    winner = best if is_clear else favourite
    leaders = _leaders([winner, *(entry for entry in placed if entry is not winner)])
    return Race(
        final=final.comparison,
        leaders=[Leader(each.plan, result_of[each], forms[each].stretches) for each in leaders],
        placings=[*placed.values(), *placings],
        within_noise=None if winner is best else placed[best],
    )


def _placed(
    entries: Sequence[Entry], results: Sequence[Result], ranking: Ranking, number: int
) -> dict[Entry, Placing]:
    """The best first."""
    placed = {
        entry: Placing(entry.plan, number, result.rows, ranking.standing(result))
        for entry, result in zip(entries, results, strict=True)
    }
    return dict(sorted(placed.items(), key=lambda x: -ranking.metric.merit(x[1].standing.score)))


def _leaders(ranked: Sequence[Entry]) -> list[Entry]:
    """The best entry of each of the best learners, and the favourite, in their order."""
    best_of = {entry.plan.learner: entry for entry in reversed(ranked)}
    varied_first = sorted(ranked, key=lambda entry: entry is not best_of[entry.plan.learner])
    return [entry for entry in ranked if entry.favourite or entry in varied_first[:LEADERS]]


def _check_scores(final: Comparison, ranking: Ranking) -> None:
    metric = ranking.metric
    for result in (each for each in final.runs if ranking.of(each) is None):
        stream = final.test_stream if metric.of(result) is not None else final.stream
        assert stream is not None
        raise OptionError(
            f"--metric {metric.name} needs {metric.needs} among the "
            f"{'answered' if stream.is_learned else 'held-out'} rows of {stream.name}. "
            "Check --target, or use --metric balanced_accuracy."
        )


def _leads_clearly(ahead: Form, behind: Form, ranking: Ranking, stream: StreamSummary) -> bool:
    learning = _lead(ahead.learning, behind.learning, ranking.metric)
    held_out = _lead(ahead.held_out, behind.held_out, ranking.metric)
    lead, standard_error = map(partial(ranking.combined, stream), learning, held_out)
    return (lead or 0) > max(_STANDARD_ERRORS * (standard_error or 0), _LEAST_LEAD)


def _lead(
    ahead: Sequence[float | None], behind: Sequence[float | None], metric: Metric
) -> tuple[float, float]:
    """With its standard error, from the scores so far after each block."""
    known = [metric.lead(*pair) for pair in zip(ahead, behind, strict=True) if None not in pair]
    # The blocks before there is a score share its first lead.
    leads = np.pad(known or [0.0], (BLOCKS - max(len(known), 1), 0), mode="edge")
    # What each block adds to the lead so far. Where a score is a mean over rows, that is the
    # block's own lead. Unlike that, it is also known for a block without the rare class.
    gains = np.diff(leads * np.arange(1, BLOCKS + 1), prepend=0)
    return float(leads[-1]), float(gains.std(ddof=1)) / math.sqrt(BLOCKS)
