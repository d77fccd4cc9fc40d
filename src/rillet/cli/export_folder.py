"""The folder of --export, in which each command has its own figures and tables."""

import os
from collections.abc import Mapping
from pathlib import Path

from rillet.deploy.folder import check_folder, write_folder
from rillet.errors import OptionError

_PARTS = {"figures": (".pdf", ".svg"), "tables": (".csv", ".tex")}


class ExportFolder:
    """Its files' names start with the command's. It is checked when made, and again in `write`."""

    def __init__(self, folder: Path, command: str, *, force: bool) -> None:
        self._folder, self._command, self._force = folder, command, force
        self._manifest = f".rillet-{command}.json"
        # Which files will come is not known yet, so one stands for those of each part.
        coming = [f"{part}/{command}-" for part in _PARTS]
        for name in (self._manifest, *coming):
            nearest = next(filter(os.path.exists, (folder / name).absolute().parents))
            if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
                raise OptionError(
                    f"--export {folder} cannot be written, since {nearest} is not a folder that "
                    "can be written to. Name another folder."
                )
        present = [path.relative_to(folder).as_posix() for path in self.present()]
        check_folder(folder, coming + present, force=force, manifest=self._manifest)

    def present(self) -> list[Path]:
        """The files that an export could replace."""
        return [
            path
            for part, suffixes in _PARTS.items()
            for path in sorted((self._folder / part).glob(f"{self._command}-*"))
            if path.suffix in suffixes
        ]

    def write(self, files: Mapping[str, bytes]) -> None:
        """In place of all of an earlier export, so that no stale figure stays among the new."""
        write_folder(self._folder, files, force=self._force, manifest=self._manifest)
