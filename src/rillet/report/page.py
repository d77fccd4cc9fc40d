"""A command's findings as one HTML file that needs nothing else, or as its parts."""

from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import jinja2
from markupsafe import Markup, escape

from rillet import text
from rillet.evaluation.result import Comparison, Result, Scores, StreamSummary
from rillet.evaluation.segments.result import SegmentComparison
from rillet.report import advice as wording
from rillet.report import classes, figures, predictions, run_tables, signals, summary, timelines
from rillet.report.exports import Drawing, export_style, files_of, with_legend
from rillet.report.svg import INK, figure_style, inline_svg
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.regression import REGRESSION

# A chart's text scales with it, so the page holds one for wide screens and one for phones.
_OVERVIEW_INCHES = {"wide": 11.5, "narrow": 4.6}
_EXPORT_INCHES = 7


def render_findings(found: Comparison | SegmentComparison | wording.Advice) -> str:
    if isinstance(found, SegmentComparison):
        from rillet.report.segments.page import render_segments  # It imports this module.

        return render_segments(found)
    return render_page(found) if isinstance(found, Comparison) else _render_advice(found)


def exported_files(found: Comparison | SegmentComparison | wording.Advice) -> dict[str, bytes]:
    """The tables and figures of the page, by their paths in a folder; none if no run finished."""
    assert not isinstance(found, wording.Advice)
    if not found.complete or all(run.error for run in found.runs):
        return {}
    with export_style():
        if isinstance(found, SegmentComparison):
            from rillet.report.segments.page import exported_segments

            return files_of(*exported_segments(found), cropped=True)
        return files_of(_drawings(found), run_tables.exported_tables(found), cropped=True)


def render_page(comparison: Comparison) -> str:
    overviews, cards, histories = {}, [], []
    if charted := _charted(comparison):
        groups, colours = zip(*charted, strict=True)
        scales = figures.Scales.of([run for group in groups for run in group])
        with figure_style():
            overviews = {
                screen: inline_svg(figures.accuracy_figure(groups, colours, inches))
                for screen, inches in _OVERVIEW_INCHES.items()
                if comparison.task.needs_labels
            }
            histories = [
                (run, scores, colour, _for_each_screen(run, scores, colour))
                for (run, *_), colour in charted
                for scores in _with_timelines(run)
            ]
            cards = [
                (group, colour, inline_svg(figures.run_figure(group, colour, scales)))
                for group, colour in charted
            ]

    return render(
        "evaluation.html",
        comparison.stream,
        comparison=comparison,
        coloured=zip(comparison.groups, figures.run_colours(len(comparison.groups)), strict=True),
        overviews=overviews,
        cards=cards,
        histories=histories,
        timelines=_timelines(comparison.stream),
        figures=figures,
        run_tables=run_tables,
    )


def _charted(found: Comparison) -> list[tuple[list[Result], str]]:
    """Each group's runs that got furthest, with its colour."""
    return [
        ([run for run in group if _rows_traced(run) == most], colour)
        for group, colour in zip(found.groups, figures.run_colours(len(found.groups)), strict=True)
        if (most := max(map(_rows_traced, group)))
    ]


def _with_timelines(run: Result) -> list[Scores]:
    return [each for each in (run, run.test) if each and (each.timeline or each.sampled_rows)]


def _timelines(stream: StreamSummary) -> ModuleType:
    return predictions if stream.task == REGRESSION.name else timelines


def _for_each_screen(run: Result, scores: Scores, colour: str) -> dict[str, Markup]:
    return {
        screen: inline_svg(_timelines(run.stream).timeline_figure(run, scores, colour, inches))
        for screen, inches in _OVERVIEW_INCHES.items()
    }


def _rows_traced(run: Result) -> int:
    return int(run.trace.rows.max(initial=0))


def _drawings(found: Comparison) -> Iterator[Drawing]:
    if not (charted := _charted(found)):
        return
    groups, colours = zip(*charted, strict=True)
    scales = figures.Scales.of([run for group in groups for run in group])
    keys = [(summary.run_name(group[0]), colour, "-") for group, colour in charted]
    baselines = [("majority", INK, ":"), ("no-change", INK, "--")] * (found.task is CLASSIFICATION)
    drawer, kind = _timelines(found.stream), "predictions" if found.task is REGRESSION else "score"
    if found.task.needs_labels:
        overview = figures.accuracy_figure(groups, colours, _EXPORT_INCHES)
        yield Drawing(
            f"evaluate-{found.task.traced_metric.name}", "", with_legend(overview, keys + baselines)
        )
    for number, ((group, colour), key) in enumerate(zip(charted, keys, strict=True), start=1):
        budget = [("budget", figures.BUDGET_COLOUR, "-")] * (group[0].budget_bytes is not None)
        card = with_legend(figures.run_figure(group, colour, scales), [key, *baselines, *budget])
        yield Drawing(f"evaluate-run-{number}", "", card)
        for scores in _with_timelines(run := group[0]):
            figure = drawer.timeline_figure(run, scores, colour, _EXPORT_INCHES)
            legend = drawer.keys_of(run, summary.run_name(run, found.seeds), colour)
            name = f"evaluate-{kind}-{number}{'-held-out' * (scores is not run)}"
            yield Drawing(name, "", with_legend(figure, legend))


def _render_advice(advice: wording.Advice) -> str:
    found, charts = advice.found, {}
    if found.curve and not advice.curve_cells(found.curve):
        with figure_style():
            charts = {
                screen: inline_svg(figures.budget_figure(found.curve, inches))
                for screen, inches in _OVERVIEW_INCHES.items()
            }
    with figure_style():
        drawn = figures.signal_figures([*found.examples.values()]) if found.examples else []
        examples = list(zip(found.examples, map(inline_svg, drawn), strict=True))
        histories = [
            (each.result, scores, _for_each_screen(each.result, scores, *figures.run_colours(1)))
            for each in found.leaders[:1]
            for scores in _with_timelines(each.result)
        ]
    channels = found.front_end.channels[: figures.MOST_CHANNELS] if found.front_end else ()
    return render(
        "recommendation.html",
        found.stream,
        advice=advice,
        found=found,
        charts=charts,
        wording=wording,
        timelines=_timelines(found.stream),
        histories=histories,
        signals=signals,
        examples=examples,
        channels=zip(channels, figures.run_colours(len(channels)), strict=True),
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
    environment.filters["stacked"] = _stacked
    return environment.get_template(template).render(text=text, **values)


def _stacked(cell: str) -> Markup:
    """With a deviation under its mean, or tables would be twice as wide."""
    mean, sign, rest = cell.partition(" ± ")
    return Markup("{}<small>{}{}</small>").format(mean, sign, rest) if sign else escape(cell)
