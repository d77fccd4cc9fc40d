"""Charts of a detector's score along a stream, with its alarms and the true anomalies."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from rillet.evaluation.result import Result, Scores
from rillet.learners.anomaly import AnomalyDetector
from rillet.report.exports import Key
from rillet.report.figures import stacked_panels
from rillet.report.svg import INK

TITLE = "The score over time"
DESCRIPTION = "The score and the alarms over the stream"
KEY = (
    "Scores crowd near 1, so each step of the axis is ten times closer to it. A point covers a "
    "span of rows. The pale area reaches their highest score, and the line is their mean. A bar is "
    "as high as the share of those rows that it marks, and always high enough to see."
)

ALARM_COLOUR, ANOMALY_COLOUR = "#cf222e", "#57606a"

# A float32 has little room above 0.999999.
_MOST_NINES = 6
_LEAST_BAR = 0.25


def timeline_figure(run: Result, scores: Scores, colour: str, inches: float) -> Figure:
    """``scores`` are the run's own, or those of its test."""
    timeline, stream = scores.timeline, scores.stream
    assert timeline is not None
    strips = {"Alarms": (timeline.alarms, ALARM_COLOUR)}
    if stream.anomalies is not None:
        strips["True anomalies"] = timeline.anomalies, ANOMALY_COLOUR
    figure, (axes, *below) = stacked_panels(
        stream, inches, {"Score": 1.9} | dict.fromkeys(strips, 0.3)
    )
    edges, highest = np.append(0, timeline.rows), _nines(timeline.highest_score)
    _fill(axes, edges, highest, colour, alpha=0.35)
    means = _nines(timeline.mean_score)
    axes.step(edges, np.append(means[0], means), color=colour, linewidth=0.8)
    top = float(highest.max())
    if (threshold := threshold_of(run)) is not None:
        axes.axhline(level := float(_nines(threshold)), color=INK, linestyle="--", linewidth=0.9)
        top = max(top, level + 0.5)
    _nines_axis(axes, top)
    for strip, (counts, shade) in zip(below, strips.values(), strict=True):
        heights = np.where(counts > 0, np.maximum(counts / np.diff(edges), _LEAST_BAR), 0)
        _fill(strip, edges, heights, shade)
        strip.set(ylim=(0, 1), yticks=[])
    return figure


def threshold_of(run: Result) -> float | None:
    """Another library's detector may move its own."""
    is_native = run.learner == AnomalyDetector.name
    return 1 - run.options["false_alarm_rate"] if is_native else None


def keys_of(run: Result, name: str, colour: str) -> list[Key]:
    return [(name, colour, "-"), *[("threshold", INK, "--")] * (threshold_of(run) is not None)]


def _fill(axes: Axes, edges: ArrayLike, heights: ArrayLike, colour: str, alpha: float = 1) -> None:
    """Matplotlib's own stairs take ten times as long."""
    axes.fill_between(edges, np.append(0, heights), step="pre", color=colour, alpha=alpha, lw=0)


def _nines(scores: ArrayLike) -> NDArray[np.float64]:
    """How many nines each starts with.

    >>> _nines([0, 0.9, 0.999, 1]).round(9).tolist()
    [0.0, 1.0, 3.0, 6.0]
    """
    gaps = (1 - np.asarray(scores, np.float64)).clip(10.0**-_MOST_NINES, 1)
    return np.asarray(np.log10(1 / gaps))


def _nines_axis(axes: Axes, top: float) -> None:
    steps = min(max(math.ceil(top), 1), _MOST_NINES)
    labels = ["0", *["0.5"] * (steps <= 2), *(f"0.{'9' * n}" for n in range(1, steps + 1))]
    axes.set_yticks(_nines([*map(float, labels)]), labels)
    axes.set_ylim(0, steps * 1.02)
