"""What the segment protocol found."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from statistics import fmean, median
from typing import Any

from rillet.environment import environment
from rillet.errors import OptionError
from rillet.evaluation.result import StreamSummary
from rillet.evaluation.seeds import grouped, over_seeds
from rillet.evaluation.segments.candidates import Ablation

_SUMMARISED = ("balanced_accuracy", "log_loss", "seconds", "joules")

# By the prefix of the efficiency and the Pareto status that are taken from each.
RANKED_BY = {"": "mean_balanced_accuracy", "final_": "final_balanced_accuracy"}

# An accuracy and an energy.
Point = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class SegmentScore:
    """One learner on one segment.

    Attributes
    ----------
    segment, rows : int
        Its number, from 1, and its length.
    balanced_accuracy, log_loss
        On the segment's test rows, after training on the others.
    seconds, joules
        For that training and that test.
    before_balanced_accuracy, before_log_loss
        On all the segment's rows, before training on any. None for the first segment.
    earlier_balanced_accuracy
        The mean over earlier segments' test rows, after this training.
    forgetting
        How far that is below what each of them scored in its turn.
    risk
        Equation 1: the sum, over the segments so far, of the log-loss that each has now.
        Beyond ``look_back`` segments, it is scaled up from those that are scored again.
    used_bytes
        The model's size, if it reports one.
    """

    segment: int
    rows: int
    balanced_accuracy: float
    log_loss: float | None
    seconds: float
    joules: float = 0.0
    before_balanced_accuracy: float | None = None
    before_log_loss: float | None = None
    earlier_balanced_accuracy: float | None = None
    forgetting: float | None = None
    risk: float | None = None
    used_bytes: int | None = None


@dataclass(frozen=True, kw_only=True)
class SegmentRun:
    """One learner over all the segments.

    Attributes
    ----------
    learner, options, seed, budget_bytes, peak_bytes
        What ran, and its largest size.
    error : str or None
        Why it stopped. It then keeps its finished segments, but has no summary or rank. A learner
        that fails under one seed is ranked under none.
    segments : tuple of SegmentScore
        Its scores on each.
    mean_balanced_accuracy, median_balanced_accuracy, final_balanced_accuracy
        Over the segments, and likewise for ``log_loss``, ``seconds`` and ``joules``. The final one
        is on the last segment, which may hold a single class, so prefer the mean.
    mean_before_balanced_accuracy, mean_forgetting, final_risk
        Likewise.
    seconds, energy
        The totals.
    pareto : bool
        No other run of its seed is as good in mean balanced accuracy and in energy, and better
        in one.
    efficiency : float
        The paper's equation 14: ``1 - sqrt((1 - P)**2 + E**2) / sqrt(2)``. P is that accuracy, and
        E is the energy, scaled from 0 for the least of the runs to 1 for the most.
    final_pareto, final_efficiency
        The same from the final balanced accuracy, as in the paper's Table 1.
    """

    learner: str
    options: dict[str, Any]
    seed: int | None
    budget_bytes: int | None = None
    peak_bytes: int | None = None
    error: str | None = None
    mean_balanced_accuracy: float | None = None
    median_balanced_accuracy: float | None = None
    final_balanced_accuracy: float | None = None
    mean_log_loss: float | None = None
    median_log_loss: float | None = None
    final_log_loss: float | None = None
    mean_seconds: float | None = None
    median_seconds: float | None = None
    final_seconds: float | None = None
    mean_joules: float | None = None
    median_joules: float | None = None
    final_joules: float | None = None
    mean_before_balanced_accuracy: float | None = None
    mean_forgetting: float | None = None
    final_risk: float | None = None
    seconds: float = 0.0
    energy: dict[str, Any] | None = None
    efficiency: float | None = None
    pareto: bool | None = None
    final_efficiency: float | None = None
    final_pareto: bool | None = None
    segments: tuple[SegmentScore, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SegmentComparison:
    """What `evaluate_segments` returns.

    Attributes
    ----------
    runs : tuple of SegmentRun
        Each learner has one for each of the ``seeds``, one after another.
    stream : StreamSummary
        The rows.
    complete : bool
        False after Ctrl-C.
    protocol, seeds, segment_rows
        As they were given.
    segments, skipped_rows : int
        How many were scored, and the rows of a last one that was too short.
    ablation
        None, or the swept ``values``, and as ``centre`` the sizes that stay while another varies.
    """

    complete: bool
    stream: StreamSummary
    segment_rows: int
    segments: int = 0
    skipped_rows: int = 0
    ablation: Ablation | None = None
    protocol: str = "rillet"
    seeds: tuple[int, ...] = (1,)
    runs: tuple[SegmentRun, ...] = ()

    @property
    def groups(self) -> list[Sequence[SegmentRun]]:
        return grouped(self.runs, len(self.seeds))

    def without(self, *learners: str) -> "SegmentComparison":
        """The other runs, ranked among themselves."""
        names = [run.learner for run in self.runs]
        if absent := [each for each in learners if each not in names]:
            raise OptionError(f"No run is of {absent[0]!r}. Use {', '.join(dict.fromkeys(names))}.")
        others = [run for run in self.runs if run.learner not in learners]
        return replace(self, runs=ranked(others, len(self.seeds)))

    def to_dict(self) -> dict[str, Any]:
        """Ready for ``json.dumps``."""
        runs = [asdict(run) | {"segments": list(map(asdict, run.segments))} for run in self.runs]
        return asdict(replace(self, runs=())) | {
            "stream": self.stream.to_dict(),
            "seeds": list(self.seeds),
            "environment": environment(),
            "runs": runs,
            "over_seeds": over_seeds(runs, len(self.seeds)),
        }


def summarised(run: SegmentRun) -> SegmentRun:
    def known(name: str) -> list[float]:
        return [value for each in run.segments if (value := getattr(each, name)) is not None]

    figures: dict[str, Any] = {"final_risk": run.segments[-1].risk}
    for name in (*_SUMMARISED, "before_balanced_accuracy", "forgetting"):
        if values := known(name):
            figures[f"mean_{name}"] = fmean(values)
            if name in _SUMMARISED:
                figures |= {f"median_{name}": median(values), f"final_{name}": values[-1]}
    return replace(run, **figures)


def ranked(runs: Sequence[SegmentRun], seeds: int) -> tuple[SegmentRun, ...]:
    """Every seed has the same rivals: the learners that finished under all of them."""
    found, groups = list(runs), grouped(runs, seeds)
    finished = [all(run.mean_balanced_accuracy is not None for run in each) for each in groups]
    for first, (prefix, score) in product(range(seeds), RANKED_BY.items()):
        points = {
            j: (accuracy, run.energy["joules"])
            for j, run in [*enumerate(runs)][first::seeds]
            if finished[j // seeds] and (accuracy := getattr(run, score)) is not None and run.energy
        }
        rivals = list(points.values())
        for j, efficiency, pareto in zip(
            points, efficiencies(rivals), pareto_optimal(rivals), strict=True
        ):
            places: dict[str, Any] = {f"{prefix}efficiency": efficiency, f"{prefix}pareto": pareto}
            found[j] = replace(found[j], **places)
    return tuple(found)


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
