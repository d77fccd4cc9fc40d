"""Putting a study's chapters together, and writing their files."""

import io
import warnings
from collections import Counter
from pathlib import Path

from matplotlib import rc_context

from rillet.errors import OptionError
from rillet.files import replace_file
from rillet.report.page import filled
from rillet.report.study import ageing, curves
from rillet.report.study.chapter import Chapter, Drawing
from rillet.report.study.coverage import coverage
from rillet.report.study.drawing import Palette
from rillet.report.study.energy import energy
from rillet.report.study.ranks import accuracy_tables, ranks
from rillet.report.study.survival import survival
from rillet.report.svg import figure_style, svg_document, svg_element
from rillet.study.findings import Findings

# Files of an earlier report that start like these are removed, and no others.
_OWN_FILES = (
    "coverage-",
    "rq1-",
    "rq2-",
    "rq3-",
    "rq4-",
    "rq5-",
    "enforced-",
    "energy-",
    "appendix-",
)


def write_report(found: Findings, folder: Path) -> Path:
    """Gives the page's path."""
    files: dict[str, bytes] = {}
    charts = {}
    # Journals refuse the Type 3 fonts that Matplotlib embeds by default.
    with figure_style(), rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        chapters = _chapters(found)
        for drawing in (each for chapter in chapters for each in chapter.drawings):
            document = svg_document(drawing.figure)
            drawing.figure.set_layout_engine("none")  # Laying it out again is half the work.
            drawing.figure.savefig(pdf := io.BytesIO(), format="pdf")
            charts[drawing.name] = svg_element(document)
            files[f"figures/{drawing.name}.svg"] = document.encode()
            files[f"figures/{drawing.name}.pdf"] = pdf.getvalue()
    for table in (each for chapter in chapters for each in chapter.tables):
        files[f"tables/{table.name}.csv"] = table.csv().encode()
        files[f"tables/{table.name}.tex"] = table.latex().encode()
    runs = sum(found.coverage.values(), Counter[str]())
    page = filled("study.html", found=found, runs=runs, chapters=chapters, charts=charts)
    _write(folder, files | {"report.html": page.encode()})
    return folder / "report.html"


def _chapters(found: Findings) -> list[Chapter]:
    palette, policies = Palette(found.learners), found.policies
    frozen = found.standings("freeze") if "freeze" in policies or not policies else []
    enforced = found.standings("adapt") if "adapt" in policies else []
    exhaustion, appendix = survival(found, palette)
    if traces := found.trajectories:
        relative = "Latency on each stream, relative to its median between 2% and 10%."
        appendix += [
            Drawing(
                "appendix-sizes", "Size on each stream.", curves.sizes_by_stream(traces, palette)
            ),
            Drawing("appendix-latency", relative, curves.latencies_by_stream(traces, palette)),
        ]
    key = "0% means that no configuration complied, and a dash that the runs are not all there."
    return [
        coverage(found),
        ranks(found, palette, "freeze", frozen),
        ageing.growth(found, palette),
        ageing.slowdown(found, palette),
        exhaustion,
        ageing.drifts(found, palette),
        ranks(found, palette, "adapt", enforced),
        energy(found, palette, enforced or frozen),
        Chapter("Appendix", [f"In the table of accuracy, {key}"], appendix, accuracy_tables(found)),
    ]


def _write(folder: Path, files: dict[str, bytes]) -> None:
    earlier: list[Path] = []
    try:
        for part, suffixes in (("figures", (".svg", ".pdf")), ("tables", (".csv", ".tex"))):
            (folder / part).mkdir(exist_ok=True)
            earlier += [
                path
                for path in (folder / part).iterdir()
                if path.name.startswith(_OWN_FILES) and path.suffix in suffixes
            ]
        for name, content in files.items():
            replace_file(folder / name, [content])
        for path in set(earlier) - {folder / name for name in files}:
            path.unlink()
    except OSError as error:
        raise OptionError(
            f"{error.filename or folder} cannot be written ({error.strerror}). "
            "Copy the study to a folder that can be."
        ) from error
