"""What accuracy costs in energy."""

from collections.abc import Sequence
from statistics import fmean, geometric_mean
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullLocator, PercentFormatter

from rillet.budget import format_size
from rillet.evaluation.seeds import spread
from rillet.evaluation.segments.result import pareto_optimal
from rillet.report.advice import title as title_of
from rillet.report.exports import Drawing
from rillet.report.figures import BAND_KEY, draw_point
from rillet.report.study.chapter import Chapter
from rillet.report.study.drawing import Palette, panels
from rillet.report.tables import Column, Table
from rillet.study.findings import Findings
from rillet.study.standings import Standings, mean_over_streams
from rillet.tasks import Metric


class _Point(NamedTuple):
    """The lists are by seed."""

    budget: str
    learner: str
    scores: list[float]
    joules: list[float]
    is_unbeaten: bool


def energy(found: Findings, palette: Palette, standings: Sequence[Standings]) -> Chapter:
    recorded = {each["energy_kind"] for _, each in found.coverage.recorded} - {None}
    kinds, metric = " or ".join(sorted(recorded)) or "estimated", found.metric
    chapter = Chapter(
        f"{title_of(metric)} against energy",
        [
            "The best configurations of the ranking above, for learners that complied on every "
            f"stream. The score is the {'geometric ' * metric.has_unit}mean over the streams, and "
            f"energy, which is {kinds}, the geometric mean. An estimate is CPU time at a fixed "
            "power."
        ],
    )
    if points := [point for each in standings for point in _points(each, metric)]:
        columns = [
            *map(Column, ("Budget", "Learner")),
            Column(title_of(metric), metric.shown),
            Column(f"Joules a million rows ({kinds})", "{:,.1f}".format),
            Column("Pareto-optimal"),
        ]
        rows = [
            [
                *each[:2],
                spread(each.scores),
                spread(each.joules),
                "yes" if each.is_unbeaten else "no",
            ]
            for each in points
        ]
        caption = "A line joins those that no other beats on both counts."
        caption += f" {BAND_KEY}" * (len(found.plan.seeds) > 1)
        figure = _figure(points, palette, kinds, metric)
        chapter.drawings = [Drawing("energy-tradeoff", caption, figure)]
        chapter.tables = [Table("energy-tradeoff", "Scores and energy", columns, rows, long=True)]
    return chapter


def _points(standings: Standings, metric: Metric) -> list[_Point]:
    costs = {}
    for learner, bests in zip(standings.learners, zip(*standings.bests, strict=True), strict=True):
        if all(best.complies and all(best.joules_per_row) for best in bests):
            scores = zip(*(best.scores for best in bests), strict=True)
            joules = zip(*(best.joules_per_row for best in bests), strict=True)
            means = [mean_over_streams(each, metric) for each in scores]
            costs[learner] = means, [1e6 * geometric_mean(each) for each in joules]
    unbeaten = pareto_optimal([(metric.merit(fmean(s)), fmean(j)) for s, j in costs.values()])
    return [
        _Point(format_size(standings.budget), learner, *cost, is_unbeaten)
        for (learner, cost), is_unbeaten in zip(costs.items(), unbeaten, strict=True)
    ]


def _figure(points: Sequence[_Point], palette: Palette, kinds: str, metric: Metric) -> Figure:
    budgets = list(dict.fromkeys(point.budget for point in points))
    figure, grid = panels(budgets, 3, 2.4)
    joules = [each for point in points for each in point.joules]
    scores = [each for point in points for each in point.scores]
    room = 0.02 * ((max(scores) or 1) if metric.has_unit else 1)
    for budget, axes in zip(budgets, grid, strict=True):
        own = [each for each in points if each.budget == budget]
        front = sorted((fmean(each.joules), fmean(each.scores)) for each in own if each.is_unbeaten)
        axes.plot(*zip(*front, strict=True), color="0.7", linewidth=1)
        for point in own:
            draw_point(axes, point.joules, point.scores, **palette.look(point.learner))
        axes.set(xscale="log", xlim=(min(joules) / 2, max(joules) * 2))
        axes.set_ylim(min(scores) - room, max(scores) + room)
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_locator=NullLocator())
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1, 3) if max(joules) < 100 * min(joules) else (1,))
        )
        if metric.is_percentage:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel(f"Joules for a million rows ({kinds})", fontsize=9)
    figure.supylabel(title_of(metric), fontsize=9)
    palette.add_legend(figure, {point.learner for point in points}, markers=True)
    return figure
