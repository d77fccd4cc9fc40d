"""Figures of trajectories."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from rillet import text
from rillet.report.figures import draw_drifts
from rillet.report.study.drawing import Palette, panels, ratio_axis, size_axis
from rillet.report.svg import INK
from rillet.study.trajectories import Curve, Trajectory

_SHARES = np.arange(1, 101) / 100


def median_sizes(traces: Sequence[Trajectory], palette: Palette) -> Figure:
    figure, (axes,) = panels(["Model size"], 1, 3.4)
    for learner, colour in palette.colours.items():
        sizes = [
            np.interp(_SHARES, each.shares, each.size.clip(min=1))
            for each in traces
            if each.learner == learner and each.size is not None
        ]
        if sizes:
            low, middle, high = np.percentile(sizes, (25, 50, 75), axis=0)
            axes.fill_between(_SHARES, low, high, color=colour, alpha=0.1, linewidth=0)
            axes.plot(_SHARES, middle, color=colour)
    size_axis(axes)
    share_axis(axes)
    return finished(figure, traces, palette)


def ratios(by_title: Mapping[str, Mapping[str, Sequence[float]]], palette: Palette) -> Figure:
    figure, grid = panels(list(by_title), 3, 3)
    for axes, by_learner in zip(grid, by_title.values(), strict=True):
        for place, (learner, all_values) in enumerate(by_learner.items()):
            if values := [value for value in all_values if value > 0]:
                axes.boxplot(
                    values,
                    positions=[place],
                    widths=0.6,
                    showfliers=False,
                    manage_ticks=False,
                    medianprops={"color": INK},
                )
                spread = place + np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
                axes.plot(spread, values, ".", color=palette.colours[learner], alpha=0.7)
        names = [text.name(learner, 30) for learner in by_learner]
        slanted = len(grid) * sum(len(name) + 2 for name in names) > 120
        angle, side = (40, "right") if slanted else (0, "center")
        axes.set_xticks(range(len(names)), names, rotation=angle, ha=side)
        axes.set_xlim(-0.6, len(names) - 0.4)
        ratio_axis(axes)
    return figure


def around_drifts(traces: Sequence[Trajectory], palette: Palette) -> Figure:
    streams = list({each.stream.name: each.stream for each in traces}.values())
    titles = [f"{what}: {each.name}" for each in streams for what in ("Size", "Latency")]
    figure, grid = panels(titles, 2, 2.2)
    for stream, size, latency in zip(streams, grid[::2], grid[1::2], strict=True):
        for each in traces:
            if each.stream is stream:
                _plot(size, each.rows, each.size, palette.colours[each.learner])
                _plot(latency, each.rows, each.relative_latency(), palette.colours[each.learner])
        size_axis(size)
        ratio_axis(latency)
        for axes in (size, latency):
            draw_drifts(axes, stream.drifts)
            axes.set_xlim(0, stream.rows)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return finished(figure, traces, palette, "Rows")


def sizes_by_stream(traces: Sequence[Trajectory], palette: Palette) -> Figure:
    return _by_stream(traces, palette, lambda each: each.size, size_axis)


def latencies_by_stream(traces: Sequence[Trajectory], palette: Palette) -> Figure:
    return _by_stream(traces, palette, Trajectory.relative_latency, ratio_axis)


def share_axis(axes: Axes) -> None:
    axes.set_xlim(0, 1)
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1])
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def finished(
    figure: Figure, traces: Sequence[Trajectory], palette: Palette, below: str = "Stream processed"
) -> Figure:
    figure.supxlabel(below, fontsize=9)
    palette.add_legend(figure, {each.learner for each in traces})
    return figure


def _by_stream(
    traces: Sequence[Trajectory],
    palette: Palette,
    curve_of: Callable[[Trajectory], Curve | None],
    finish_axis: Callable[[Axes], None],
) -> Figure:
    labels = list(dict.fromkeys(each.stream.label for each in traces))
    figure, grid = panels(labels, 3, 1.9)
    for each in traces:
        axes = grid[labels.index(each.stream.label)]
        _plot(axes, each.shares, curve_of(each), palette.colours[each.learner])
    for axes in grid:
        finish_axis(axes)
        share_axis(axes)
    return finished(figure, traces, palette)


def _plot(axes: Axes, places: Curve, values: Curve | None, colour: str) -> None:
    # The first hundredth is start-up, and would stretch the axis.
    if values is not None and (shown := (values > 0) & (places >= places[-1] / 100)).any():
        axes.plot(places[shown], values[shown], color=colour, linewidth=0.7)
