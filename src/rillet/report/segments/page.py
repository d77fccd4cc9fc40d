"""The segment protocol's results as one HTML file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from rillet.evaluation.segments.candidates import SWEPT_SIZES, Ablation
from rillet.evaluation.segments.result import SegmentComparison
from rillet.report.figures import run_colours
from rillet.report.page import render
from rillet.report.segments import figures, wording
from rillet.report.segments.figures import Line
from rillet.report.svg import INK, figure_style, inline_svg


@dataclass(frozen=True)
class Section:
    """``legend`` pairs colours with names, and ``charts`` has each chart by its title."""

    title: str
    legend: list[tuple[str, str]]
    charts: dict[str, Markup]
    remark: str = ""


def render_segments(found: SegmentComparison) -> str:
    lines = [
        Line(j + 1, colour, run)
        for j, (colour, run) in enumerate(
            zip(run_colours(len(found.runs)), found.runs, strict=True)
        )
    ]
    if found.ablation:
        lines = _coloured_by_strategy(lines, found.ablation)
    scored = [line for line in lines if line.run.efficiency is not None]
    labels = wording.labels(found)

    def legend(shown: Sequence[Line]) -> list[tuple[str, str]]:
        return [(line.colour, f"{line.number}. {labels[line.number - 1]}") for line in shown]

    sections = []
    with figure_style():
        if scored:
            chart = {"Mean balanced accuracy and total energy": inline_svg(figures.pareto(scored))}
            remark = "Numbers are rows of the table. Filled points are Pareto-optimal."
            keys = [] if found.ablation else legend(scored)
            sections.append(Section("Accuracy against energy", keys, chart, remark))
        if central := [line for line in scored if _differs_in(line, found.ablation) == []]:
            charts = {
                title: inline_svg(figures.curve(central, measure))
                for measure, title in figures.CURVES.items()
                if any(getattr(s, measure) is not None for e in central for s in e.run.segments)
            }
            sections.append(Section("Segment by segment", legend(central), charts))
        if found.ablation:
            swept = [_sweep(scored, found.ablation, size) for size in SWEPT_SIZES]
            sections += [section for section in swept if section.charts]
    rows = zip(lines, wording.table(found), strict=True)
    return render(
        "segments.html", found.stream, found=found, rows=rows, sections=sections, wording=wording
    )


def _is_varied(line: Line) -> bool:
    return line.run.learner == "attenmlp"


def _differs_in(line: Line, ablation: Ablation | None) -> list[str]:
    if ablation is None or not _is_varied(line):
        return []
    return [size for size, centre in ablation.centre.items() if line.run.options[size] != centre]


def _coloured_by_strategy(lines: Sequence[Line], ablation: Ablation) -> list[Line]:
    strategies = ablation.values["strategy"]
    others = [line.number for line in lines if not _is_varied(line)]
    colours = dict(
        zip([*strategies, *others], run_colours(len(strategies) + len(others)), strict=True)
    )

    def colour(line: Line) -> str:
        options = line.run.options
        if not _is_varied(line):
            return colours[line.number]
        return colours.get(options.get("strategy"), INK) if options["attention"] else INK

    return [replace(line, colour=colour(line)) for line in lines]


def _sweep(scored: Sequence[Line], ablation: Ablation, size: str) -> Section:
    along = [e for e in scored if _is_varied(e) and _differs_in(e, ablation) in ([], [size])]
    control = next((line for line in along if not line.run.options["attention"]), None)
    series: dict[str, list[Line]] = {}
    for line in along:
        if line is not control:
            series.setdefault(line.run.options["strategy"], []).append(line)
    legend = [(lines[0].colour, strategy) for strategy, lines in series.items()]
    if control:
        legend.append((INK, f"without attention, at hidden={ablation.centre['hidden']}"))
    charts = {
        title: inline_svg(figures.sweep(list(series.values()), control, size, measure))
        for measure, title in figures.SWEPT.items()
        if series
    }
    fixed = ", ".join(f"{name}={value}" for name, value in ablation.centre.items() if name != size)
    return Section(f"Varying {size}, at {fixed}", legend, charts)
