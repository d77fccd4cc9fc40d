"""The page of ``inspect --report``: a model's health over its rows, and all that it prints."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from rillet import text
from rillet.report import health
from rillet.report.page import filled
from rillet.report.svg import INK, figure_style, inline_svg
from rillet.report.timelines import ALARM_COLOUR

_INCHES = {"wide": 11.5, "narrow": 4.6}
_COLOUR = "#0969da"
# Each is a panel, unless it is 0 throughout.
_SHARES = {"rows_with_missing_values": "With missing values", "skipped_rows": "Skipped"}


def render_model(name: str, facts: Mapping[str, Any], lines: Sequence[str]) -> str:
    status = facts["health"]
    with figure_style():
        charts = {
            screen: inline_svg(_health_figure(status, inches))
            for screen, inches in _INCHES.items()
            if status
        }
    return filled(
        "model.html",
        title=text.printable(name),
        status=status,
        health=health,
        charts=charts,
        colours={"score": _COLOUR, "alarm": ALARM_COLOUR},
        lines=lines,
    )


def _health_figure(status: Mapping[str, Any], inches: float) -> Figure:
    def series(key: str) -> Any:
        return np.array([each[key] for each in status["history"]], float)

    edges = np.append(0, series("end"))
    lower = {title: series(key) / series("rows") for key, title in _SHARES.items()}
    lower = {
        title: each
        for title, each in (lower | {"Waiting rows": series("waiting_rows")}).items()
        if each.any()
    }
    figure = Figure((inches, 2.8 + 1.1 * len(lower)), layout="constrained")
    grid = figure.subplots(
        1 + len(lower), sharex=True, squeeze=False, height_ratios=[2.4, *[1] * len(lower)]
    )
    top, *others = grid[:, 0]
    top.stairs(series("score"), edges, baseline=None, color=_COLOUR, linewidth=1.8)
    top.stairs(series("baseline"), edges, baseline=None, color=INK, linestyle=":")
    for at in np.flatnonzero(series("drift_alarms")):
        top.axvspan(edges[at], edges[at + 1], color=ALARM_COLOUR, alpha=0.2, linewidth=0)
    title = health.METRICS[status["metric"]]
    top.set_title(title[0].upper() + title[1:], loc="left")
    if status["metric"] != "rmse":
        top.yaxis.set_major_formatter(PercentFormatter(1))
    for axes, (title, values) in zip(others, lower.items(), strict=True):
        axes.stairs(values, edges, fill=True, color=_COLOUR, alpha=0.5)
        axes.set_title(title, loc="left")
        axes.yaxis.set_major_formatter(
            PercentFormatter(1) if title in _SHARES.values() else EngFormatter(sep="")
        )
    grid[-1, 0].set(xlim=(0, edges[-1]), xlabel="Rows")
    grid[-1, 0].xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure
