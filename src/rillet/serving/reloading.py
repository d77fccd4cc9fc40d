"""A model that only answers, and takes up each new checkpoint of its file."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from rillet.errors import BadRow, ModelFileError
from rillet.files import expanded
from rillet.model.model import Model, runner_of
from rillet.rows.batch import Batch
from rillet.serving.resuming import load_trained


class Reloading:
    """It notes the file before it loads it, so that no checkpoint falls between the two."""

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self._path, self._warn, self._fault = path, warn, ""
        self._seen = self._state()
        self.model = load_trained(path)

    def before_each(self, pieces: Iterator[Batch | BadRow]) -> Iterator[Batch | BadRow]:
        for piece in pieces:
            if (state := self._state()) not in (self._seen, None):
                self._seen = state
                self._take_up()
            yield piece

    def _take_up(self) -> None:
        try:
            later: Model = load_trained(self._path)
            if type(later) is not type(self.model):
                raise ModelFileError(f"{self._path} is now a {later.name}. Start again to use it.")
            if (
                later.schema
                and self.model.schema
                and later.schema.front_end != self.model.schema.front_end
            ):
                raise ModelFileError(f"{self._path} now has other windows. Start again to use it.")
        except ModelFileError as error:
            if str(error) != self._fault:
                self._warn(f"The answers still come from the earlier model. {error}")
            self._fault = str(error)
            return
        runner_of(self.model).take_over(runner_of(later))
        self._fault = ""

    def _state(self) -> tuple[int, ...] | None:
        try:
            found = os.stat(expanded(self._path))  # noqa: PTH116
        except (OSError, ValueError):
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
