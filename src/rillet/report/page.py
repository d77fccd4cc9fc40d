"""An evaluation or a recommendation as one HTML file that needs nothing else."""

from pathlib import Path

import jinja2

from rillet import text
from rillet.evaluation.result import Comparison, StreamSummary
from rillet.evaluation.segments.result import SegmentComparison
from rillet.report import advice as wording
from rillet.report import cautions, classes, figures, summary
from rillet.report.svg import figure_style, inline_svg

# A chart's text scales with it, so the page holds one for wide screens and one for phones.
_OVERVIEW_INCHES = {"wide": 11.5, "narrow": 4.6}


def render_findings(found: Comparison | SegmentComparison | wording.Advice) -> str:
    if isinstance(found, SegmentComparison):
        from rillet.report.segments.page import render_segments  # It imports this module.

        return render_segments(found)
    return render_page(found) if isinstance(found, Comparison) else _render_advice(found)


def render_page(comparison: Comparison) -> str:
    colours = figures.run_colours(len(comparison.runs))
    coloured = list(zip(comparison.runs, colours, strict=True))
    charted = [(run, colour) for run, colour in coloured if len(run.trace)]
    overviews, cards = {}, []
    if charted:
        runs, run_colours = zip(*charted, strict=True)
        scales = figures.Scales.of(runs)
        with figure_style():
            overviews = {
                screen: inline_svg(figures.accuracy_figure(runs, run_colours, inches))
                for screen, inches in _OVERVIEW_INCHES.items()
            }
            cards = [
                (run, colour, inline_svg(figures.run_figure(run, colour, scales)))
                for run, colour in charted
            ]

    return render(
        "evaluation.html",
        comparison.stream,
        comparison=comparison,
        coloured=coloured,
        overviews=overviews,
        cards=cards,
        figures=figures,
    )


def _render_advice(advice: wording.Advice) -> str:
    found, charts = advice.found, {}
    if found.curve:
        with figure_style():
            charts = {
                screen: inline_svg(figures.budget_figure(found.curve, inches))
                for screen, inches in _OVERVIEW_INCHES.items()
            }
    return render(
        "recommendation.html",
        found.stream,
        advice=advice,
        found=found,
        charts=charts,
        wording=wording,
        cautions=cautions,
    )


def render(template: str, stream: StreamSummary, **values: object) -> str:
    title = text.printable(Path(stream.name).name)
    return filled(template, stream=stream, title=title, summary=summary, classes=classes, **values)


def filled(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(text=text, **values)
