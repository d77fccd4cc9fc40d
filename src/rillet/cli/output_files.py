"""The files that a command writes, and the ones that it must not replace."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rillet.cli.export_folder import ExportFolder
from rillet.cli.output import tell
from rillet.errors import ModelFileError, OptionError
from rillet.files import check_no_writer, expanded, replace_file, replaceable_target
from rillet.learners.loading import EXPORTED_FILE
from rillet.model import container
from rillet.model.model import Model, save_model
from rillet.running.stopping import StopSignals

if TYPE_CHECKING:
    from rillet.report.terminal import Findings

Inputs = Sequence[str | Path | None]

_REPORT_TITLE_END = " · rillet</title>".encode()
_BYTES_TO_TITLE_END = 1 << 16
_LOG_START = b"{"


class OutputFiles:
    """Those of --report, --export and --save. Each is checked before the long work, and after."""

    def __init__(
        self,
        inputs: Inputs,
        *,
        report: Path | None = None,
        save: Path | None = None,
        export: Path | None = None,
        command: str = "",
        force: bool,
    ) -> None:
        self._report, self._save = report and expanded(report), save and expanded(save)
        self._force = force
        if self._report:
            check_output("--report", self._report, inputs)
            self._protect("--report", self._report, _unless_a_report)
        if self._save:
            check_model_output("--save", self._save, inputs, self._report)
            self._protect("--save", self._save, _unless_made_again)
        self._folder = export and expanded(export)
        self._export = self._folder and ExportFolder(self._folder, command, force=force)
        for path in self._export.present() if self._export else ():
            check_output("--export", path, inputs)

    def write_model(
        self, model: Model, finish: Callable[[], None], private_as: Path | None = None
    ) -> None:
        """``finish`` readies the model. It takes two Ctrl-Cs to stop either."""
        path = self._save
        assert path is not None
        with StopSignals().caught():
            finish()
            save_model(
                model,
                path,
                check=lambda: self._protect("--save", path, _unless_made_again),
                private_as=private_as,
            )
            tell(f"Model written to {path}")

    def write_report(self, found: "Findings") -> None:
        if self._report:
            from rillet.report.page import render_findings

            self.write_page(render_findings(found))

    def write_page(self, html: str) -> None:
        path, page = self._report, html.encode()
        assert path is not None
        try:
            if path.exists() and not path.is_file():  # Such as /dev/stdout.
                path.write_bytes(page)
            else:
                replace_file(
                    path, [page], check=lambda: self._protect("--report", path, _unless_a_report)
                )
        except OSError as error:
            raise OptionError(
                f"--report {path} could not be written ({error.strerror}). Name another file."
            ) from error
        tell(f"Report written to {path}")

    def write_export(self, found: "Findings") -> None:
        if not self._export:
            return
        from rillet.report.page import exported_files

        # A table in a paper has no room to say that it is partial.
        if files := exported_files(found):
            self._export.write(files)
            tell(f"Tables and figures written to {self._folder}")
        else:
            tell(f"No run finished, so nothing is written to {self._folder}.")

    def _protect(self, flag: str, path: Path, objection: Callable[[Path], str | None]) -> None:
        if not self._force and _has_content(path):
            try:
                what = objection(path)
            except OSError as error:
                what = f"a file that cannot be read ({error.strerror})"
            if what:
                raise _protected(flag, path, what)


def write_data(path: Path, pieces: Iterable[bytes], inputs: Inputs, *, force: bool) -> None:
    """A file that has these bytes already is left as it is."""
    check_output("FILE", path := expanded(path), inputs)
    refusal = _protected("FILE", path, "a file with other content")

    def check() -> None:
        if not force and _has_content(path):
            raise refusal

    if force or not _has_content(path):
        replace_file(path, pieces, check=check)
        return
    with path.open("rb") as file:
        if any(file.read(len(piece)) != piece for piece in pieces) or file.read(1):
            raise refusal


def check_output(flag: str, path: Path, inputs: Inputs) -> None:
    """Refuse a path that cannot be written or is one of the inputs (``-``: standard input)."""
    try:
        problem = _problem(path, inputs)
    except OSError as error:
        problem = f"cannot be written ({error.strerror})"
    if problem:
        raise OptionError(f"{flag} {path} {problem}. Name another file.")


def check_model_output(flag: str, path: Path, inputs: Inputs, report: Path | None = None) -> None:
    """As `check_output`, for a file that must be a regular one, and not the report."""
    if str(path) == "-":
        raise OptionError(f"{flag} cannot write a model to standard output. Name a file.")
    check_output(flag, path, inputs)
    if path.name == EXPORTED_FILE and _is_exported(path):
        raise OptionError(
            f"{flag} {path} belongs to an export, and records the model that devices run. Work on "
            "a copy of it."
        )
    if report is not None and (path.resolve() == report.resolve() or is_same_file(path, report)):
        raise OptionError(f"{flag} {path} would overwrite the report. Name another file.")
    try:
        replaceable_target(path)
    except OSError as error:
        raise OptionError(
            f"{flag} {path} cannot be written ({error.strerror}). Name another file."
        ) from error
    check_no_writer(path)


def check_log(flag: str, path: Path, inputs: Inputs, model: Path) -> None:
    """As `check_output`, for a file to which lines of JSON are appended."""
    check_output(flag, path, inputs)
    if path.resolve() == model.resolve():
        raise OptionError(f"{flag} {path} is the model. Name another file.")
    if _has_content(path):
        with path.open("rb") as file:
            if file.read(len(_LOG_START)) != _LOG_START:
                raise OptionError(f"{flag} {path} holds something else. Name another file.")


def _is_exported(path: Path) -> bool:
    from rillet.deploy.folder import recorded_checksum  # Its imports would slow every start.

    return recorded_checksum(path) is not None


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _protected(flag: str, path: Path, what: str) -> OptionError:
    return OptionError(f"{flag} {path} would replace {what}. Name another file, or give --force.")


def _unless_a_report(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(_BYTES_TO_TITLE_END)
    is_report = start.startswith(b"<!doctype html>") and _REPORT_TITLE_END in start
    return None if is_report else "a file that is not one of rillet's reports"


def _unless_made_again(path: Path) -> str | None:
    """A model that one command made can be made again, but not what a feed or a device taught."""
    try:
        is_fed = container.unpack(path).history.is_fed
    except ModelFileError:
        return "a file that is not a model, or is damaged"
    return "a model that may have learned from a feed or on a device" if is_fed else None


def _problem(path: Path, inputs: Inputs) -> str | None:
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
    if any(is_same_file(path, source) for source in inputs if source is not None):
        return "would overwrite the input"
    if not os.access(path, os.W_OK):
        return "is read-only"
    if path.is_file():
        replaceable_target(path)
    return None


def is_same_file(path: Path, source: str | Path) -> bool:
    with suppress(OSError, RuntimeError):
        read = os.fstat(0) if source == "-" else Path(source).expanduser().stat()
        return os.path.samestat(path.stat(), read)
    return False
