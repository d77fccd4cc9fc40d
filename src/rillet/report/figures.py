"""Charts of runs over a stream. They hold no text of the user's: names stay in the HTML."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import (
    EngFormatter,
    FuncFormatter,
    LogLocator,
    MaxNLocator,
    NullLocator,
    PercentFormatter,
)
from numpy.typing import ArrayLike, NDArray

from rillet.budget import format_size
from rillet.evaluation.result import Result, StreamSummary
from rillet.recommendation.margins import margin_of
from rillet.recommendation.result import Curve
from rillet.report.advice import point_remark, score_limits, title
from rillet.report.svg import INK, MUTED
from rillet.streams.reader import Drift
from rillet.tasks.registry import TASKS
from rillet.text import duration

BAND_KEY = (
    "Lines and points are means. Bands and whiskers reach from the lowest seed to the highest."
)

MOST_CHANNELS = 8

DRIFT_COLOUR = "#d4a72c"
BUDGET_COLOUR = "#cf222e"

_RUN_COLOURS = (
    *("#0969da", "#e16f24", "#1a7f37", "#8250df", "#0f9bb0", "#d6409f"),
    *("#8a5a2b", "#0a3069", "#8aa617", "#7d1a4a", "#6cb2f5", "#4ac28b"),
)
_AXIS_LABEL_INCHES = 0.72
_EVENT_CELLS = 128
_UNSETTLED_ROWS = 200
_MOST_TIMES_THE_BEST = 8


@dataclass(frozen=True)
class Scales:
    """Axis limits that all runs share, so that their charts can be compared."""

    window_score: tuple[float, float]
    latency_ns: tuple[float, float]

    @classmethod
    def of(cls, runs: Sequence[Result]) -> "Scales":
        latency = np.concatenate([run.trace.latency_ns for run in runs]).clip(min=1)
        return cls(
            _score_limits(runs[0].stream, [run.trace.window_accuracy for run in runs]),
            (float(latency.min()) / 2, float(latency.max()) * 2),
        )


def run_colours(count: int) -> list[str]:
    return [colour for _, colour in zip(range(count), cycle(_RUN_COLOURS))]


def accuracy_figure(
    groups: Sequence[Sequence[Result]], colours: Sequence[str], inches: float
) -> Figure:
    """The traced score so far of each group of seeds, with the baselines."""
    runs = [run for group in groups for run in group]
    stream = runs[0].stream
    heading = f"{title(TASKS[stream.task].traced_metric)} so far"
    figure, (axes,) = stacked_panels(stream, inches, {heading: 2.4 + inches / 12})
    for group, colour in zip(groups, colours, strict=True):
        _plot(axes, group, "accuracy", colour, linewidth=1.5)
    _finish_accuracy(axes, stream, _score_limits(stream, [run.trace.accuracy for run in runs]))
    return figure


def run_figure(group: Sequence[Result], colour: str, scales: Scales) -> Figure:
    """One learner's recent score, size and latency over its seeds, one above the other."""
    run = group[0]
    window = min(run.trace.window_rows, run.stream.rows)
    traced = title(TASKS[run.stream.task].traced_metric)
    heights = {f"{traced} over the last {window:,} rows": 1.35, "Size": 1.05, "Time per row": 0.85}
    figure, (accuracy, size, latency) = stacked_panels(run.stream, 4.6, heights)

    _plot(accuracy, group, "window_accuracy", colour)
    _finish_accuracy(accuracy, run.stream, scales.window_score)
    _draw_size(size, group, colour)
    _plot(latency, group, "latency_ns", colour, least=1)
    _finish_latency(latency, scales.latency_ns)
    return figure


def budget_figure(curve: Curve, inches: float) -> Figure:
    """The score against budget, over a band of what is close to the best."""
    figure = Figure(figsize=(inches, 3.2), layout="constrained")
    axes, best = figure.add_subplot(), curve.best.score
    budgets = [point.budget_bytes for point in curve.points]
    worse = best - curve.metric.merit(margin_of(curve.metric, best))
    axes.axhspan(worse, best, color=_RUN_COLOURS[2], alpha=0.12, linewidth=0)
    axes.plot(budgets, [each.score for each in curve.points], "o-", color=_RUN_COLOURS[0])
    for point in curve.points:
        place = point.budget_bytes, point.score
        remark = point_remark(curve, point)
        axes.annotate(remark, place, (0, 7), textcoords="offset points", ha="center")
    axes.set_xscale("log")
    # A budget just above a power of two would print its label over that one's.
    ticks = [size for size in budgets if size * 1.5 < budgets[-1]] + budgets[-1:]
    axes.set_xticks(ticks, map(format_size, ticks), rotation=0 if inches > len(ticks) * 0.7 else 60)
    axes.xaxis.set_minor_locator(NullLocator())
    low, high = score_limits(curve)
    room = (high - low) / 12
    if curve.metric.is_percentage:
        _percent_axis(axes, (low - room, high + room))
    else:
        axes.set_ylim(low - room, high + room)
    return figure


def signal_figures(examples: Sequence[NDArray[np.float64]]) -> list[Figure]:
    """A window each, on one scale, with the first channels in the `run_colours`."""
    shown = [np.where(abs(each) < 1e30, each, np.nan)[:, :MOST_CHANNELS] for each in examples]
    values = np.concatenate(shown)
    values = values[~np.isnan(values)]
    figures = []
    for samples in shown:
        figures.append(figure := Figure(figsize=(3.6, 1.7)))
        axes = figure.add_axes((0.17, 0.15, 0.8, 0.78))
        for channel, colour in zip(samples.T, _RUN_COLOURS, strict=False):
            axes.plot(channel, color=colour, linewidth=0.9)
        if len(values):
            axes.update_datalim([(0, values.min()), (0, values.max())])
            axes.autoscale_view()
        axes.set_xlim(0, len(samples) - 1)
        axes.yaxis.set_major_locator(MaxNLocator(4))
    return figures


def stacked_panels(
    stream: StreamSummary,
    width: float,
    heights: dict[str, float],
    close_up: dict[str, float] | None = None,
) -> tuple[Figure, list[Axes]]:
    """Titled axes that share the stream's rows and drifts. Sizes are in inches.

    A ``close_up`` comes last, and has its own row numbers.
    They are placed by hand because a layout engine would double the time to draw them.
    """
    title_room, foot_room, right_room = 0.36, 0.44, 0.22
    groups = [heights, *filter(None, [close_up])]
    total = sum(sum(each.values()) + title_room * len(each) + foot_room for each in groups)
    figure = Figure(figsize=(width, total))
    left, span = _AXIS_LABEL_INCHES / width, 1 - (_AXIS_LABEL_INCHES + right_room) / width
    bottom = total
    for group in groups:
        for heading, height in group.items():
            bottom -= title_room + height
            axes = figure.add_axes((left, bottom / total, span, height / total))
            figure.text(left, (bottom + height + 0.1) / total, heading, fontweight="bold")
            axes.set_xlim(0, stream.rows)
            axes.xaxis.set_major_locator(NullLocator())
            draw_drifts(axes, stream.drifts)
        axes.xaxis.set_major_locator(MaxNLocator(int(width * 1.2), steps=[1, 2, 5], integer=True))
        axes.xaxis.set_major_formatter(EngFormatter(sep="") if group is heights else "{x:,.0f}")
        axes.set_xlabel("Row", color=MUTED)
        bottom -= foot_room
    return figure, figure.axes


def _plot(
    axes: Axes,
    group: Sequence[Result],
    array: str,
    colour: str,
    linewidth: float = 0.8,
    least: float = 0,
) -> None:
    curves = np.array([getattr(run.trace, array) for run in group]).clip(min=least)
    draw_seeds(axes, group[0].trace.rows, curves, color=colour, linewidth=linewidth)


def draw_seeds(axes: Axes, places: ArrayLike, curves: ArrayLike, **line: Any) -> None:
    """The mean of a curve for each seed, in a band from the lowest to the highest."""
    values = np.asarray(curves, np.float64)
    line = {"marker": "o" if values.shape[1] == 1 else "", "zorder": 3} | line
    axes.plot(places, values.mean(axis=0), **line)
    if len(values) > 1:
        low, high = values.min(axis=0), values.max(axis=0)
        axes.fill_between(places, low, high, color=line["color"], alpha=0.2, linewidth=0)


def draw_point(axes: Axes, xs: Sequence[float], ys: Sequence[float], **look: Any) -> None:
    """The mean of a point for each seed, with whiskers to the lowest and the highest."""
    x, y = float(np.mean(xs)), float(np.mean(ys))
    for whisker in (([min(xs), max(xs)], [y, y]), ([x, x], [min(ys), max(ys)])):
        if len(set(whisker[0])) + len(set(whisker[1])) > 2:
            axes.plot(*whisker, color=look["color"], linewidth=0.9)
    axes.plot(x, y, linestyle="", zorder=3, **look)


def draw_drifts(axes: Axes, drifts: Sequence[Drift]) -> None:
    # The outline keeps an abrupt drift visible, however narrow it is.
    axes.broken_barh(
        [(drift.row - drift.width / 2, drift.width) for drift in drifts],
        (0, 1),
        transform=axes.get_xaxis_transform(),
        facecolor=(DRIFT_COLOUR, 0.18),
        edgecolor=(DRIFT_COLOUR, 0.4 if len(drifts) < 10 else 0.2),
        linewidth=0.8,
    )


def _score_limits(stream: StreamSummary, curves: Sequence[np.ndarray]) -> tuple[float, float]:
    # The first few predictions swing from 0 to 1, and would flatten the rest.
    skipped = min(_UNSETTLED_ROWS, stream.rows // 10) * max(map(len, curves)) // stream.rows
    curves = [curve[min(skipped, len(curve) - 1) :] for curve in curves]
    if TASKS[stream.task].traced_metric.has_unit:
        return 0, _error_limit([kept for each in curves if len(kept := each[~np.isnan(each)])])
    settled = np.concatenate(curves)
    baselines = [stream.majority_accuracy, stream.no_change_accuracy]
    values = [settled.min(), settled.max(), *(each for each in baselines if each is not None)]
    return max(min(values) - 0.03, -0.01), min(max(values) + 0.03, 1.01)


def _error_limit(curves: Sequence[np.ndarray]) -> float:
    """A learner that diverges, or one absurd target, would flatten the rest too."""
    highest = max((each.max() for each in curves), default=0)
    usual = min((np.quantile(each, 0.25) for each in curves), default=0)
    return float(1.05 * min(highest, _MOST_TIMES_THE_BEST * usual or highest)) or 1


def _finish_accuracy(axes: Axes, stream: StreamSummary, limits: tuple[float, float]) -> None:
    for accuracy, dashes in ((stream.majority_accuracy, ":"), (stream.no_change_accuracy, "--")):
        if accuracy is not None:
            axes.axhline(accuracy, color=INK, linestyle=dashes, linewidth=0.9, zorder=4)
    if TASKS[stream.task].traced_metric.has_unit:
        axes.set_ylim(limits)
        quantity_axis(axes)
    else:
        _percent_axis(axes, limits)


def quantity_axis(axes: Axes) -> None:
    """A common factor or offset goes on the right, clear of the panel's title."""
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
    axes.yaxis.get_offset_text().set(x=1, horizontalalignment="right")


def _percent_axis(axes: Axes, limits: tuple[float, float]) -> None:
    axes.set_ylim(limits)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _draw_size(axes: Axes, group: Sequence[Result], colour: str) -> None:
    budget = group[0].budget_bytes
    top = max(*(int(run.trace.used_bytes.max()) for run in group), budget or 0, 8)
    _plot(axes, group, "used_bytes", colour)
    if budget is not None:
        axes.axhline(budget, color=BUDGET_COLOUR, linewidth=0.9, zorder=2)
    _draw_events(axes, group)
    step = 2 ** math.ceil(math.log2(top / 4))
    axes.set_yticks(range(0, top + 1, step))
    axes.set_ylim(0, top * 1.22)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: format_size(int(value))))


def _draw_events(axes: Axes, group: Sequence[Result]) -> None:
    """A strip above the budget line, darker where events are more frequent."""
    trace, rows = group[0].trace, group[0].stream.rows
    events = sum(run.trace.budget_events for run in group)
    counts, edges = np.histogram(
        trace.rows, min(_EVENT_CELLS, rows), range=(0.5, rows + 0.5), weights=events
    )
    cells = np.flatnonzero(counts)
    if len(cells):
        axes.broken_barh(
            [(edges[cell], edges[1] - edges[0]) for cell in cells],
            (0.91, 0.09),
            transform=axes.get_xaxis_transform(),
            facecolors=[(BUDGET_COLOUR, 0.3 + 0.7 * each) for each in counts[cells] / counts.max()],
            linewidth=0,
            zorder=2,
        )


def _finish_latency(axes: Axes, limits: tuple[float, float]) -> None:
    axes.set_yscale("log")
    axes.set_ylim(limits)
    steps = (1, 2, 5) if limits[1] / limits[0] < 30 else (1,)
    axes.yaxis.set_major_locator(LogLocator(subs=steps, numticks=6))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: duration(value)))
