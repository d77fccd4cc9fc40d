"""Charts of a regressor's answers along a stream, beside the truth."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from rillet.evaluation.result import Result, Scores
from rillet.report.exports import Key
from rillet.report.figures import quantity_axis, stacked_panels
from rillet.report.svg import INK
from rillet.tasks.regression.scores import SampledRows

TITLE = "Truth and prediction over time"
DESCRIPTION = "The targets, the predictions and their intervals over the stream"
KEY = (
    "Dots are the targets, the line is the prediction, and the pale band is its interval. A long "
    "stream is shown by evenly spaced rows, and then by its last ones in full. Coverage counts "
    "every row, and its dashes mark the coverage that was asked for. Far values may lie outside "
    "a chart."
)

_COVERAGE_STEPS, _LEAST_ROWS_OF_A_STEP = 32, 100


def timeline_figure(run: Result, scores: Scores, colour: str, inches: float) -> Figure:
    """``scores`` are the run's own, or those of its test."""
    sample = scores.sampled_rows
    assert sample is not None
    spacing, latest = int(sample.rows[0]), sample.latest
    heights = {"Every row" if spacing == 1 else f"One row in {spacing:,}": 2.2}
    heights |= {"Coverage": 0.8} if scores.coverage is not None else {}
    close_up = {f"The last {len(latest)} rows": 1.7} if scores.rows > 2 * len(latest) else {}
    figure, panels = stacked_panels(scores.stream, inches, heights, close_up)
    series = [sample.truth, sample.prediction, sample.low, sample.high]
    _draw_rows(panels[0], sample.rows, series, colour)
    if scores.coverage is not None:
        _draw_coverage(panels[1], sample, run.options.get("coverage"), colour)
    if close_up:
        rows = scores.rows - np.arange(len(latest))[::-1]
        _draw_rows(panels[-1], rows, list(latest.T), colour)
        panels[-1].set_xlim(rows[0] - 1, rows[-1] + 1)
    return figure


def keys_of(run: Result, name: str, colour: str) -> list[Key]:
    return [(name, colour, "-"), ("truth", INK, ":")]


def _draw_rows(
    axes: Axes, rows: NDArray[np.int64], series: list[NDArray[np.float64]], colour: str
) -> None:
    limits = _limits(np.concatenate(series))
    # Far coordinates would make the page long, and some viewers drop such a path.
    reach = limits[1] - limits[0]
    truth, prediction, low, high = np.clip(series, limits[0] - reach, limits[1] + reach)
    axes.fill_between(rows, low, high, color=colour, alpha=0.22, linewidth=0)
    axes.plot(rows, prediction, color=colour, linewidth=0.7, marker="o" * (len(rows) == 1))
    # One path of round caps is a tenth as long as a marker for each row.
    dots = np.column_stack([truth, truth, np.full(len(rows), np.nan)]).ravel()
    places = np.add.outer(rows, [0, (rows[-1] - rows[0] + 1) / 20_000, 0]).ravel()
    axes.plot(places, dots, color=INK, linewidth=2, solid_capstyle="round", snap=False)
    axes.set_ylim(limits)
    quantity_axis(axes)


def _limits(values: NDArray[np.float64]) -> tuple[float, float]:
    """All the values, unless a few would flatten the rest."""
    if not len(values := values[np.isfinite(values)]):
        return 0, 1
    least, low, high, most = np.quantile(values, [0, 0.02, 0.98, 1], method="nearest").tolist()
    low, high = max(least, 2 * low - high), min(most, 2 * high - low)
    margin = max((high - low) / 20, abs(high) * 1e-9) or 1
    return low - margin, high + margin


def _draw_coverage(axes: Axes, sample: SampledRows, wanted: object, colour: str) -> None:
    steps = min(max(int(sample.rows[-1]) // _LEAST_ROWS_OF_A_STEP, 1), _COVERAGE_STEPS)
    firsts = np.arange(steps) * len(sample.rows) // steps
    covered, bounded = (np.add.reduceat(each, firsts) for each in (sample.covered, sample.bounded))
    shares = covered / np.where(bounded, bounded, np.nan)
    edges = np.append(0, sample.rows)[np.append(firsts, len(sample.rows))]
    axes.step(edges, np.append(shares[0], shares), color=colour, linewidth=1.2)
    lowest = float(np.nanmin(shares))
    if isinstance(wanted, float):
        axes.axhline(wanted, color=INK, linestyle="--", linewidth=0.9)
        lowest = min(lowest, wanted)
    axes.set_ylim(max(lowest - 0.05, -0.01), 1.01)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
