"""Charts of runs over segments. A run is a colour and a number: its name stays in the HTML."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import (
    EngFormatter,
    MaxNLocator,
    NullFormatter,
    NullLocator,
    PercentFormatter,
)

from rillet.evaluation.segments.result import SegmentRun
from rillet.report.svg import INK, MUTED

_INCHES = (5.2, 3.1)
_MOST_POINTS = 500

CURVES = {
    "balanced_accuracy": "Balanced accuracy on the test rows",
    "log_loss": "Log loss on the test rows",
    "joules": "Energy",
    "seconds": "Time",
    "before_balanced_accuracy": "Balanced accuracy before training",
    "forgetting": "Forgetting of earlier segments",
}
SWEPT = {
    "mean_balanced_accuracy": "Mean balanced accuracy",
    "final_balanced_accuracy": "Final balanced accuracy",
    "joules": "Energy",
}


@dataclass(frozen=True)
class Line:
    """A run, with its number in the table."""

    number: int
    colour: str
    run: SegmentRun

    @property
    def joules(self) -> float:
        assert self.run.energy is not None
        return float(self.run.energy["joules"])

    @property
    def kind(self) -> str:
        assert self.run.energy is not None
        return str(self.run.energy["kind"])


def curve(lines: Sequence[Line], measure: str) -> Figure:
    """On a long stream each point is the mean of several segments."""
    figure, axes = _figure("Segment")
    for line in lines:
        points = np.array(
            [(each.segment, getattr(each, measure)) for each in line.run.segments], np.float64
        )
        points = points[~np.isnan(points[:, 1])]
        if len(points):
            parts = np.array_split(points, min(len(points), _MOST_POINTS))
            x, y = np.array([part.mean(axis=0) for part in parts]).T
            axes.plot(x, y, color=line.colour, linewidth=1.2, marker="o" if len(x) == 1 else "")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _measure_axis(axes, measure, lines[0].kind)
    return figure


def pareto(lines: Sequence[Line]) -> Figure:
    figure, axes = _figure(f"Energy, {lines[0].kind}")
    front = sorted((e.joules, e.run.mean_balanced_accuracy) for e in lines if e.run.pareto)
    axes.step(*np.array(front).T, where="post", color=MUTED, linewidth=0.9, linestyle="--")
    for line in lines:
        place = line.joules, line.run.mean_balanced_accuracy or 0
        face = line.colour if line.run.pareto else "none"
        axes.scatter(
            *place, s=42, facecolors=face, edgecolors=line.colour, linewidths=1.6, zorder=3
        )
        axes.annotate(str(line.number), place, (5, 4), textcoords="offset points", color=INK)
    axes.margins(0.1)
    if _spans_decades([line.joules for line in lines]):
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(EngFormatter("J"))
    axes.set_ylabel("Mean balanced accuracy", color=MUTED)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def sweep(
    series: Sequence[Sequence[Line]], control: Line | None, size: str, measure: str
) -> Figure:
    """A measure against one size, with a series for each strategy."""

    def value(line: Line) -> float:
        return line.joules if measure == "joules" else float(getattr(line.run, measure))

    figure, axes = _figure({"hidden": "hidden (d_h)", "window": "window (W)"}[size])
    for lines in series:
        x, y = zip(*sorted((each.run.options[size], value(each)) for each in lines), strict=True)
        axes.plot(x, y, "o-", color=lines[0].colour, linewidth=1.2, markersize=4)
    if control:
        axes.axhline(value(control), color=control.colour, linestyle="--", linewidth=1)
    if size == "hidden":
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    ticks = sorted({each.run.options[size] for lines in series for each in lines})
    axes.set_xticks(ticks, map(str, ticks))
    _measure_axis(axes, measure, series[0][0].kind)
    return figure


def _figure(x_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=_INCHES)
    axes = figure.add_axes((0.15, 0.15, 0.81, 0.81))
    axes.set_xlabel(x_label, color=MUTED)
    return figure, axes


def _measure_axis(axes: Axes, measure: str, kind: str) -> None:
    if measure in ("joules", "seconds"):
        if _spans_decades(axes.dataLim.intervaly.tolist()):
            axes.set_yscale("log")
            axes.yaxis.set_minor_locator(NullLocator())
        else:
            axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(EngFormatter("J" if measure == "joules" else "s"))
        axes.set_ylabel(f"Energy, {kind}" if measure == "joules" else "", color=MUTED)
    elif measure != "log_loss":
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _spans_decades(values: Sequence[float]) -> bool:
    return 0 < min(values) * 100 < max(values)
