"""What a command leaves: its status, its lines on standard error, its results and its files."""

import errno
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from rillet.errors import OptionError
from rillet.files import check_no_writer, expanded, replaceable_target
from rillet.model.model import Model
from rillet.running.stopping import StopSignals
from rillet.serving.resuming import note_place
from rillet.streams.reader import Reader
from rillet.text import printable

if TYPE_CHECKING:
    from rillet.report.terminal import Findings

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


def tell(text: str) -> None:
    try:
        print(printable(text), file=sys.stderr)
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        abandon(sys.stderr)  # The work is still wanted.


def warn(text: str) -> None:
    tell(f"Warning: {text}")


def is_closed_pipe(error: OSError) -> bool:
    """Whether writing failed because nothing reads any more. Windows calls that invalid."""
    return error.errno == errno.EPIPE or (error.errno == errno.EINVAL and sys.platform == "win32")


def abandon(stream: TextIO) -> None:
    """Discard all that is written to it, which Python would otherwise try again as it exits."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def flush_results() -> None:
    """Fail now if they cannot be written. Python would find out as it exits, with status 120."""
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        abandon(sys.stdout)
        raise


def print_json(results: Mapping[str, object]) -> None:
    print(json.dumps(results, indent=2, allow_nan=False), flush=True)


def conclude(
    found: "Findings",
    warnings: Iterable[str],
    *,
    as_json: bool,
    report: Path | None,
    save: Callable[[], None] = lambda: None,
) -> None:
    """Print the results, write the files, and exit if the work was interrupted."""
    # Each file is wanted even if the other fails, or nothing reads the output any more.
    with ExitStack() as afterwards:
        if report is not None:
            afterwards.callback(_write_report, found, report)
        afterwards.callback(save)
        for warning in warnings:
            warn(warning)
        if as_json:
            print_json(found.to_dict())
        else:
            from rillet.report.terminal import print_findings

            print_findings(found)
    if not found.complete:
        raise typer.Exit(INTERRUPTED)


def save_model(model: Model, reader: Reader, position: int, path: Path) -> None:
    with StopSignals().caught():
        note_place(model, reader, position)
        model.save(path)
        tell(f"Model written to {path}")


def check_outputs(
    inputs: Sequence[str | Path | None], *, report: Path | None = None, save: Path | None = None
) -> None:
    """Before the long work."""
    if report is not None:
        check_output("--report", report, inputs)
    if save is not None:
        check_model_output("--save", save, inputs, report)


def check_output(flag: str, path: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse a path that cannot be written or is one of the inputs (``-``: standard input)."""
    try:
        problem = _problem(path, inputs)
    except OSError as error:
        problem = f"cannot be written ({error.strerror})"
    if problem:
        raise OptionError(f"{flag} {path} {problem}. Name another file.")


def check_model_output(
    flag: str, path: Path, inputs: Iterable[str | Path | None], report: Path | None = None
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


def _write_report(found: "Findings", path: Path) -> None:
    from rillet.report.page import render_findings

    page = render_findings(found)
    try:
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise OptionError(
            f"--report {path} could not be written ({error.strerror}). Name another file."
        ) from error
    tell(f"Report written to {path}")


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
