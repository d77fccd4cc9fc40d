"""Files that a command writes: checked before the long work, written after it."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from rillet.cli import messages
from rillet.errors import OptionError
from rillet.learners.files.locking import check_no_writer
from rillet.learners.files.paths import expanded
from rillet.learners.files.replacing import replaceable_target

Report = Annotated[
    Path | None, typer.Option("--report", metavar="FILE.html", help="Write a report with charts.")
]
AsJson = Annotated[
    bool, typer.Option("--json", help="Print one JSON object in place of the table.")
]


def check_output(flag: str, path: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse a path that cannot be written or is one of the inputs (``-``: standard input)."""
    try:
        problem = _problem(path, inputs)
    except OSError as error:
        problem = f"cannot be written ({error.strerror})"
    if problem:
        raise OptionError(f"{flag} {path} {problem}. Name another file.")


def check_model_output(
    flag: str, path: Path, inputs: Iterable[str | Path | None], report: Path | None
) -> None:
    """As `check_output`, for a file that is replaced by renaming and must not be the report."""
    if str(path) == "-":
        raise OptionError(f"{flag} cannot write a model to standard output. Name a file.")
    path = expanded(path)
    check_output(flag, path, inputs)
    if report is not None and (path.resolve() == report.resolve() or _is_same_file(path, report)):
        raise OptionError(f"{flag} {path} would overwrite the report. Name another file.")
    try:
        replaceable_target(path)
    except OSError as error:
        raise OptionError(
            f"{flag} {path} cannot be written ({error.strerror}). Name another file."
        ) from error
    check_no_writer(path)


def print_json(results: Mapping[str, object]) -> None:
    print(json.dumps(results, indent=2, allow_nan=False), flush=True)


def write_report(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise OptionError(
            f"--report {path} could not be written ({error.strerror}). Name another file."
        ) from error
    messages.tell(f"Report written to {path}")


def _problem(path: Path, inputs: Iterable[str | Path | None]) -> str | None:
    if path.is_dir():
        return "is a folder"
    if not path.parent.is_dir():
        return f"is in the folder {path.parent}, which does not exist"
    if not path.exists():
        # Only trying tells: permissions say nothing of long names or special file systems.
        created = Path(os.path.realpath(path))  # resolve() raises RuntimeError at a loop.
        created.touch(exist_ok=False)
        created.unlink()
        return None
    if any(_is_same_file(path, source) for source in inputs if source is not None):
        return "would overwrite the input"
    return None if os.access(path, os.W_OK) else "is read-only"


def _is_same_file(path: Path, source: str | Path) -> bool:
    with suppress(OSError, RuntimeError):
        read = os.fstat(0) if source == "-" else Path(source).expanduser().stat()
        return os.path.samestat(path.stat(), read)
    return False
