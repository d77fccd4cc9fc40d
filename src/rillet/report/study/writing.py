"""Putting a study's chapters together, and writing their files."""

import re
from pathlib import Path

from rillet.errors import OptionError
from rillet.files import replace_file
from rillet.report.exports import Drawing, export_style, files_of
from rillet.report.figures import BAND_KEY
from rillet.report.page import filled
from rillet.report.study import ageing, curves
from rillet.report.study.chapter import Chapter
from rillet.report.study.coverage import coverage, failures
from rillet.report.study.drawing import Palette
from rillet.report.study.energy import energy
from rillet.report.study.ranks import ranks, score_tables
from rillet.report.study.survival import survival
from rillet.report.svg import svg_element
from rillet.report.tables import SPREAD_KEY
from rillet.study.findings import Findings

_PAGE = "report.html"
_LINKED_FILES = re.compile(rb'href="((?:figures|tables)/[\w-]+\.\w+)"')


def write_report(found: Findings, folder: Path) -> Path:
    """Gives the page's path."""
    with export_style():
        chapters = _chapters(found)
        drawings = [each for chapter in chapters for each in chapter.drawings]
        files = files_of(drawings, (each for chapter in chapters for each in chapter.tables))
    charts = {e.name: svg_element(files[f"figures/{e.name}.svg"].decode()) for e in drawings}
    recorded = found.coverage.recorded
    page = filled(
        "study.html",
        found=found,
        pending=found.coverage.total - len(recorded),
        failures=len(failures(found)),
        core_hours=sum(each["wall_seconds"] or 0 for _, each in recorded) / 3600,
        spread_key=SPREAD_KEY,
        chapters=chapters,
        charts=charts,
    )
    _write(folder, files | {_PAGE: page.encode()})
    return folder / _PAGE


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """An earlier report's page tells its files from the user's, so that no stale one stays."""
    try:
        earlier = (folder / _PAGE).read_bytes() if (folder / _PAGE).exists() else b""
        for name in {each.decode() for each in _LINKED_FILES.findall(earlier)} - files.keys():
            (folder / name).unlink(missing_ok=True)
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            replace_file(folder / name, [content])
    except OSError as error:
        raise OptionError(
            f"{error.filename or folder} cannot be written ({error.strerror}). "
            "Copy the study to a folder that can be."
        ) from error


def _chapters(found: Findings) -> list[Chapter]:
    palette, policies = Palette(found.learners), found.policies
    frozen = found.standings("freeze") if "freeze" in policies or not policies else []
    enforced = found.standings("adapt") if "adapt" in policies else []
    exhaustion, appendix = survival(found, palette)
    if traces := found.trajectories:
        bands = f" {BAND_KEY}" * (len(found.plan.seeds) > 1)
        relative = f"The running median of latency, relative to that from 2% to 10%.{bands}"
        appendix += [
            Drawing(
                "appendix-sizes",
                f"Size on each stream.{bands}",
                curves.sizes_by_stream(traces, palette),
            ),
            Drawing("appendix-latency", relative, curves.latencies_by_stream(traces, palette)),
        ]
    key = "A learner that did not comply has the score of its frozen model, if that was run."
    return [
        coverage(found),
        ranks(found, palette, "freeze", frozen),
        ageing.growth(found, palette),
        ageing.slowdown(found, palette),
        exhaustion,
        ageing.drifts(found, palette),
        ranks(found, palette, "adapt", enforced),
        energy(found, palette, enforced or frozen),
        Chapter("Appendix", [key], appendix, score_tables(found)),
    ]
