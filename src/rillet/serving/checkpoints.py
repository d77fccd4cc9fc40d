"""Checkpoints, by rows and by time."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rillet.errors import ModelFileError
from rillet.model.model import Model, runner_of
from rillet.rows.batch import Batch
from rillet.running.loop import Sink
from rillet.running.runner import Step


class Checkpoints(Sink):
    """Saves a model only between steps, when all that it has learned has been answered."""

    def __init__(
        self,
        model: Model,
        path: Path,
        bookmark: Callable[[int], str | None],
        every_rows: int,
        every_seconds: float,
    ) -> None:
        self._model = model
        self._path = path
        self._bookmark = bookmark
        self._every_rows = every_rows
        self._every_seconds = every_seconds
        self._lock = threading.Lock()
        self._is_sound = True
        # When the oldest row that is not in the file was answered.
        self._unsaved_since: float | None = None
        self._has_a_file = path.exists()

    def most_rows(self, coming: Batch) -> int:
        return self._every_rows - self._model.rows_read % self._every_rows

    @contextmanager
    def around(self, step: Step) -> Iterator[None]:
        """Count it as read. If it fails, the model is ahead of its answers, so is not saved."""
        with self._lock:
            self._is_sound = False
            yield
            self._is_sound = True
            self._model.rows_read += len(step)
            if self._unsaved_since is None:
                self._unsaved_since = time.monotonic()
            at_a_multiple = self._model.rows_read % self._every_rows == 0
            is_first = not self._has_a_file and self._model.rows_learned > 0
            if at_a_multiple or is_first or self._seconds_until_due() <= 0:
                self._save()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Save on time even while no row comes, and once more at the end."""
        ended = threading.Event()
        timer = threading.Thread(target=self._watch, args=[ended], name="rillet-checkpoints")
        timer.start()
        try:
            yield
        finally:
            ended.set()
            timer.join()
            if self._is_sound and self._unsaved_since is not None:
                self._save()

    def _watch(self, ended: threading.Event) -> None:
        wait = self._every_seconds
        while not ended.wait(min(wait, threading.TIMEOUT_MAX)):
            with self._lock:
                if self._is_sound and self._seconds_until_due() <= 0:
                    with suppress(ModelFileError):  # The next step tries again, and tells.
                        self._save()
                left = self._seconds_until_due()
                wait = left if left > 0 else self._every_seconds

    def _seconds_until_due(self) -> float:
        if self._unsaved_since is None:
            return self._every_seconds
        return self._unsaved_since + self._every_seconds - time.monotonic()

    def _save(self) -> None:
        runner_of(self._model).bookmark = self._bookmark(self._model.rows_read)
        self._model.save(self._path)
        self._unsaved_since, self._has_a_file = None, True
