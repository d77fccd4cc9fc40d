"""The learners at one budget, ranked over the streams."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean

import numpy as np

from rillet.study.plan import PlannedStream, StudyPlan
from rillet.study.statistics import Ranking, Scores, mean_ranks, rank
from rillet.tasks import Metric


@dataclass(frozen=True)
class Best:
    """A sweep's best compliant configuration or, failing that, the one that is scored frozen.

    The lists are by seed. ``scores`` is None if they are undefined or have not been measured.
    ``options`` are those of the study, and ``settings`` all that the model had, both as JSON.
    """

    complies: bool = False
    scores: list[float] | None = None
    options: str | None = None
    settings: str | None = None
    joules_per_row: list[float] | None = None


@dataclass(frozen=True)
class Standings:
    """On the streams where all of the learners are decided, and have the score.

    ``bests`` and ``merits`` are by stream and then by learner, and ``merits`` then by seed. Those
    are what is ranked: higher is better, and one that does not comply has the lowest.
    """

    budget: int | None
    learners: list[str]
    streams: list[PlannedStream]
    bests: list[list[Best]]
    merits: Scores
    ranking: Ranking

    def ranks_by_seed(self) -> Scores:
        """By learner: the mean rank that each seed alone would give."""
        return np.transpose([mean_ranks(each) for each in np.moveaxis(self.merits, 2, 0)])


def is_zero_at_worst(metric: Metric) -> bool:
    return not metric.lower_is_better and not metric.name.startswith(("kappa", "r2"))


def mean_over_streams(scores: Sequence[float], metric: Metric) -> float:
    """Geometric for an error, or else the stream with the largest unit would decide."""
    if not metric.has_unit:
        return fmean(scores)
    return geometric_mean(scores) if all(scores) else 0.0


def standings_of(
    budget: int | None,
    bests: Mapping[str, Mapping[str, Best | None]],
    plan: StudyPlan,
    metric: Metric,
) -> Standings | None:
    def lacks_the_score(best: Best | None) -> bool:
        return best is not None and best.complies and best.scores is None

    def never_has_it(own: Mapping[str, Best | None]) -> bool:
        has_it = any(best and best.scores for best in own.values())
        return not has_it and any(map(lacks_the_score, own.values()))

    learners = [label for label, own in bests.items() if not never_has_it(own)]
    streams, table = [], []
    for stream in plan.streams:
        row = [bests[label][stream.name] for label in learners]
        if row and all(row) and not any(map(lacks_the_score, row)):
            streams.append(stream)
            table.append([best for best in row if best])
    if not streams:
        return None
    merits = np.full((len(streams), len(learners), len(plan.seeds)), np.nan)
    for place in np.ndindex(*merits.shape[:2]):
        if (best := table[place[0]][place[1]]).complies:
            merits[place] = [*map(metric.merit, best.scores or ())]
    if metric.has_unit:
        merits = _without_units(-merits)
    lowest = 0 if is_zero_at_worst(metric) else np.fmin.reduce(merits, None, initial=0) - 1
    merits = np.nan_to_num(merits, nan=lowest)
    return Standings(budget, learners, streams, table, merits, rank(merits.mean(axis=2)))


def _without_units(errors: Scores) -> Scores:
    """Merits from each error's ratio to its stream's least, since Wilcoxon's test compares gaps."""
    logs = np.log(errors.clip(min=np.finfo(float).tiny))
    return np.asarray(np.fmin.reduce(logs, axis=(1, 2), keepdims=True) - logs)
