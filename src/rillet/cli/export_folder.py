"""The folder of --export. A list of what was written there tells those files from the user's."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from rillet.errors import OptionError
from rillet.files import replace_file

_PARTS = {"figures": (".pdf", ".svg"), "tables": (".csv", ".tex")}


class ExportFolder:
    """Its files' names start with the command's. It is checked when made, and again in `write`."""

    def __init__(self, folder: Path, command: str, *, force: bool) -> None:
        self._folder, self._command, self._force = folder, command, force
        self._list = folder / f".rillet-{command}.json"
        try:
            for part in _PARTS:
                nearest = next(e for e in (folder / part / "file").absolute().parents if e.exists())
                if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
                    raise OSError(0, f"{nearest} is not a folder that can be written to")
            self._earlier_files()
        except OSError as error:
            raise self._unwritable(error) from error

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
        try:
            for part in _PARTS:
                (self._folder / part).mkdir(parents=True, exist_ok=True)
            earlier = self._earlier_files()
            # Either content may be there if this is interrupted.
            digests = [*earlier.values(), *map(_digest, files.values())]
            replace_file(self._list, [json.dumps(digests).encode()])
            for name, content in files.items():
                replace_file(self._folder / name, [content])
            for path in earlier.keys() - {self._folder / name for name in files}:
                path.unlink()
        except OSError as error:
            raise self._unwritable(error) from error

    def _earlier_files(self) -> dict[Path, str]:
        """Those that are as they were written, with their digests."""
        known: list[str] = []
        with suppress(FileNotFoundError, ValueError, TypeError):
            known = list(json.loads(self._list.read_bytes()))
        found = {path: _digest(path.read_bytes()) for path in self.present()}
        changed = [path for path, digest in found.items() if digest not in known]
        if changed and not self._force:
            raise OptionError(
                f"--export {self._folder} could replace {changed[0]}, which rillet did not write "
                "or which was edited. Name another folder, or give --force."
            )
        return {path: digest for path, digest in found.items() if path not in changed}

    def _unwritable(self, error: OSError) -> OptionError:
        return OptionError(
            f"--export {self._folder} cannot be written ({error.strerror}). Name another folder."
        )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
