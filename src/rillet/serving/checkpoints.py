"""Checkpoints, by rows and by time."""

import threading
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rillet.errors import ModelFileError
from rillet.model.model import Model, save_model
from rillet.rows.batch import Batch
from rillet.running.loop import Sink
from rillet.running.runner import Step
from rillet.serving.place import Place


class Checkpoints(Sink):
    """Saves a model only between steps, when all that it has learned has been answered.

    A new model gets its file with its first lesson. The caller is the file's `sole_writer`.
    """

    def __init__(self, model: Model, path: Path, every_rows: int, every_seconds: float) -> None:
        self._model = model
        self._path = path
        self._every_rows = every_rows
        self._every_seconds = every_seconds
        self._lock = threading.Lock()
        self._is_sound = True
        # When the oldest row that is not in the file was answered.
        self._unsaved_since: float | None = None
        self._has_a_file = path.exists()
        self.is_new = not self._has_a_file

    def most_rows(self, coming: Batch) -> int:
        first = int(coming.positions[0])
        rows_read = self._place.rows_before + first
        last = first + self._every - 1 - rows_read % self._every
        return 1 if self._is_due(first + 1) else bisect_left(coming.positions, last) + 1

    @contextmanager
    def around(self, step: Step) -> Iterator[None]:
        """Count it as read. If it fails, the model is ahead of its answers, so is not saved."""
        with self._lock:
            self._is_sound = False
            yield
            self._is_sound = True
            if step.tested:
                self._position = self._good_position = int(step.tested.positions[-1]) + 1
                self._place.reach(self._position)
            elif step.bad_row:
                self._position = step.bad_row.position + 1
            self._note_change()
            if (
                self._is_due(self._position)
                or not self._has_a_file
                or self._seconds_until_due() <= 0
            ):
                self._save()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """For a change to the model between two steps."""
        with self._lock:
            self._note_change()
            yield

    @contextmanager
    def watching(self, place: Place) -> Iterator[None]:
        """Over one pass: save on time even while no row comes, and once more at the end."""
        self._place, self._position, self._good_position = place, 0, 0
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

    def note_end(self) -> None:
        """The pass is through, and may have ended with rows that were not new."""
        with self._lock:
            position = self._place.tally.rows_passed
            if position > self._position and (self._position or self._place.is_news(position)):
                self._position = position
                self._note_change()

    def leave_out_last_bad_rows(self) -> None:
        """They are read again next time, perhaps mended."""
        with self._lock:
            self._position = self._good_position

    def give_up(self) -> None:
        """Save nothing more, and leave no file if there was none."""
        with self._lock:
            self._is_sound = False
            if self.is_new and self._has_a_file:
                self._path.resolve().unlink(missing_ok=True)

    @property
    def _every(self) -> int:
        """In positions, which count a signal's samples."""
        return self._every_rows * self._place.hop

    def _is_due(self, position: int) -> bool:
        """Whether the row that ends here has reached a multiple."""
        return (self._place.rows_before + position) % self._every < self._place.hop

    def _watch(self, ended: threading.Event) -> None:
        wait = self._every_seconds
        while not ended.wait(min(wait, threading.TIMEOUT_MAX)):
            with self._lock:
                if self._is_sound and self._seconds_until_due() <= 0:
                    with suppress(ModelFileError):  # The next step tries again, and tells.
                        self._save()
                left = self._seconds_until_due()
                wait = left if left > 0 else self._every_seconds

    def _note_change(self) -> None:
        if self._unsaved_since is None:
            self._unsaved_since = time.monotonic()

    def _seconds_until_due(self) -> float:
        if self._unsaved_since is None:
            return self._every_seconds
        return self._unsaved_since + self._every_seconds - time.monotonic()

    def _save(self) -> None:
        if self._has_a_file or self._model.rows_learned:
            self._place.note(self._position)
            save_model(self._model, self._path, has_lock=True)
            self._unsaved_since, self._has_a_file = None, True
