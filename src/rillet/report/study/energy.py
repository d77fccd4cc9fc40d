"""What accuracy costs in energy."""

from collections.abc import Sequence
from statistics import fmean, geometric_mean
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullLocator, PercentFormatter

from rillet import text
from rillet.budget import format_size
from rillet.evaluation.segments.result import pareto_optimal
from rillet.report.study.chapter import Chapter, Column, Drawing, Table
from rillet.report.study.drawing import Palette, panels
from rillet.study.findings import Findings, Standings


class _Point(NamedTuple):
    budget: str
    learner: str
    accuracy: float
    joules: float
    unbeaten: str


def energy(found: Findings, palette: Palette, standings: Sequence[Standings]) -> Chapter:
    kinds = " or ".join(sorted(found.energy_kinds)) or "estimated"
    chapter = Chapter(
        "Accuracy against energy",
        [
            "The best configurations of the ranking above, for learners that complied on every "
            f"stream. Accuracy is the mean over the streams, and energy, which is {kinds}, the "
            "geometric mean. An estimate is CPU time at a fixed power."
        ],
    )
    if points := [point for each in standings for point in _points(each)]:
        columns = [
            *map(Column, ("Budget", "Learner")),
            Column("Accuracy", text.percent),
            Column(f"Joules a million rows ({kinds})", "{:,.1f}".format),
            Column("Pareto-optimal"),
        ]
        caption = "A line joins those that no other beats on both counts."
        chapter.drawings = [Drawing("energy-tradeoff", caption, _figure(points, palette, kinds))]
        chapter.tables = [Table("energy-tradeoff", "Accuracy and energy", columns, points, True)]
    return chapter


def _points(standings: Standings) -> list[_Point]:
    costs = {}
    for learner, bests in zip(standings.learners, zip(*standings.bests, strict=True), strict=True):
        if all(best.joules_per_row for best in bests):
            joules = 1e6 * geometric_mean(best.joules_per_row for best in bests)
            costs[learner] = fmean(best.accuracy for best in bests), joules
    unbeaten = pareto_optimal(list(costs.values()))
    return [
        _Point(format_size(standings.budget), learner, *cost, "yes" if optimal else "no")
        for (learner, cost), optimal in zip(costs.items(), unbeaten, strict=True)
    ]


def _figure(points: Sequence[_Point], palette: Palette, kinds: str) -> Figure:
    budgets = list(dict.fromkeys(point.budget for point in points))
    figure, grid = panels(budgets, 3, 2.4)
    joules, accuracies = [each.joules for each in points], [each.accuracy for each in points]
    for budget, axes in zip(budgets, grid, strict=True):
        own = sorted((each for each in points if each.budget == budget), key=lambda p: p.joules)
        front = [(each.joules, each.accuracy) for each in own if each.unbeaten == "yes"]
        axes.plot(*zip(*front, strict=True), color="0.7", linewidth=1)
        for point in own:
            axes.plot(point.joules, point.accuracy, **palette.look(point.learner))
        axes.set(xscale="log", xlim=(min(joules) / 2, max(joules) * 2))
        axes.set_ylim(min(accuracies) - 0.02, max(accuracies) + 0.02)
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_locator=NullLocator())
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel(f"Joules for a million rows ({kinds})", fontsize=9)
    palette.add_legend(figure, {point.learner for point in points}, markers=True)
    return figure
