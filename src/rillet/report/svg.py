"""Matplotlib figures as SVG that can sit inside an HTML page."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

INK = "#24292f"
MUTED = "#656d76"

_STYLE: dict[str, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#afb8c1",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "grid.color": "#e6e9ed",
    "svg.fonttype": "none",
    "text.color": INK,
    "text.parse_math": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "ytick.major.size": 0,
}

_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
# HTML implies the namespaces, and the groups' ids would repeat from figure to figure.
_UNWANTED = re.compile(r' xmlns(?::xlink)?="[^"]*"|(?<=<g) id="[^"]*"')
# Coordinates come to a millionth of a point. A hundredth looks the same and is far shorter.
_SURPLUS_DIGITS = re.compile(r"(?<=\.\d\d)\d+(?= [\d\n])")
_TAG = re.compile(r"<[^>]*>")


@contextmanager
def figure_style() -> Iterator[None]:
    """Our style within the block, whatever the user's own settings, which come back after it."""
    with matplotlib.style.context(["default", _STYLE]):
        yield


def svg_document(figure: Figure, transparent: bool = False) -> str:
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", metadata=_NO_METADATA, transparent=transparent)
    return _drop_from_tags(_SURPLUS_DIGITS, buffer.getvalue())


def inline_svg(figure: Figure) -> Markup:
    return svg_element(svg_document(figure, transparent=True))


def svg_element(document: str) -> Markup:
    element = document[document.index("<svg") :]
    return Markup(_drop_from_tags(_UNWANTED, element))


def _drop_from_tags(pattern: re.Pattern[str], svg: str) -> str:
    """Between the tags are users' names, which may look like anything."""
    return _TAG.sub(lambda tag: pattern.sub("", tag[0]), svg)
