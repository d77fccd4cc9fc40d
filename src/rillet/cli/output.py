"""What a command leaves: its status, its lines on standard error, and its results."""

import errno
import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from rillet import files
from rillet.text import printable

if TYPE_CHECKING:
    from rillet.cli.output_files import OutputFiles
    from rillet.report.terminal import Findings

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


def prepare_streams() -> None:
    """Have all that is printed arrive whole, and in an encoding that its reader expects."""
    sys.stdout, sys.stderr = _buffered(sys.stdout), _buffered(sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would give a pipe or a file its code page, which other programs misread.
        is_chosen = sys.stdout.isatty() or os.environ.get("PYTHONIOENCODING")
        # A column's name must not cost the results on a terminal that cannot encode it.
        sys.stdout.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")


def _buffered(stream: TextIO) -> TextIO:
    """Under PYTHONUNBUFFERED, Python drops the rest of a write that is cut short."""
    if (
        stream in (sys.__stdout__, sys.__stderr__)
        and type(getattr(stream, "buffer", None)) is io.FileIO
    ):
        return os.fdopen(stream.fileno(), "w", 1, stream.encoding, stream.errors, closefd=False)
    return stream


def lacking_line_end() -> str:
    """Of the file that the results are appended to, where Linux lets it be read."""
    if sys.stdout is None or sys.platform != "linux":
        return ""
    try:
        return files.lacking_line_end(Path(f"/proc/self/fd/{sys.stdout.fileno()}"))
    except io.UnsupportedOperation:
        return ""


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
    files: "OutputFiles",
    save: Callable[[], None] = lambda: None,
) -> None:
    """Print the results, write the files, and exit if the work was interrupted."""
    # Each file is wanted even if the other fails, or nothing reads the output any more.
    with ExitStack() as afterwards:
        afterwards.callback(files.write_export, found)
        afterwards.callback(files.write_report, found)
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
