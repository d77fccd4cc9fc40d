"""Checkpoints, by rows and by time."""

import threading
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from rillet.errors import ModelFileError, ReplacedModel, RilletError
from rillet.model.container import signature_of
from rillet.model.model import Model, runner_of, save_model
from rillet.rows.batch import Batch
from rillet.running.loop import Sink
from rillet.running.runner import Step
from rillet.serving.place import Place
from rillet.serving.rollback import KeptCheckpoints

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_BETWEEN_ASKS = 0.01


class Companion:
    """Something whose state goes into each checkpoint, or that is told of each."""

    may_hurry = False

    def before(self, position: int) -> None:
        """Bring its part of the model's `feed` up to date. So many of the pass's rows are done."""

    def after(self, position: int, *, is_early: bool) -> None:
        """All that those rows have taught is in the file, or they have taught nothing.

        A checkpoint ``is_early`` if it was only hurried, and soon after another.
        """

    def hurries(self, seconds_to_save: float) -> bool:
        """Whether it cannot wait until a checkpoint is due."""
        return False

    def least_rows(self) -> int:
        """How many must have come for a checkpoint that only the count of rows asks for."""
        return 0


class Checkpoints(Sink):
    """Saves a model only between steps, when all that it has learned has been answered.

    A new model gets its file with its first lesson, or its first row that waits. The caller is the
    file's `sole_writer`. If another program replaces it all the same, that file is left alone:
    ``interrupt`` is called, and the model is saved beside it.
    """

    companions: Sequence[Companion] = ()

    def __init__(
        self,
        model: Model,
        path: Path,
        every_rows: int,
        every_seconds: float,
        *,
        most_kept: int | None,
        interrupt: Callable[[], None],
    ) -> None:
        self._model, self._path, self._interrupt = model, path, interrupt
        self._every_rows, self._every_seconds = every_rows, every_seconds
        self._lock = threading.Lock()
        self._is_sound = True
        # When the oldest row that is not in the file was answered.
        self._unsaved_since: float | None = None
        self._signature, self._rows_saved = signature_of(path), model.rows_learned
        self._seconds_to_save, self._regular_at, self._is_early = 0.0, time.monotonic(), False
        self._kept = KeptCheckpoints(model, path)
        self._kept.most = self._kept.most if most_kept is None else most_kept
        self.is_new = self._signature is None

    def most_rows(self, coming: Batch) -> int:
        first = int(coming.positions[0])
        rows_read = self._place.rows_before + first
        last = first + self._every - 1 - rows_read % self._every
        return 1 if self._is_due(first + 1) else bisect_left(coming.positions, last) + 1

    def pause(self) -> None:
        """Save nothing until the next step is done."""
        with self._lock:
            self._is_sound = False

    @contextmanager
    def around(self, step: Step) -> Iterator[None]:
        """Count it as read. If it fails, the model is ahead of its answers, so is not saved."""
        with self._lock:
            self._is_sound = False
            yield
            self._is_sound = True
            if rows := step.source or step.tested:
                self._position = self._good_position = int(rows.positions[-1]) + 1
                self._place.reach(self._position)
            elif step.bad_row:
                self._position = step.bad_row.position + 1
            self._note_change()
            is_first = self._signature is None and (step.learned or step.source)
            if (self._is_due(self._position) and self._is_worth_saving()) or is_first:
                self._save()
            else:
                self._save_if_overdue()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """For a change to the model between two steps."""
        with self._lock:
            self._note_change()
            yield

    @contextmanager
    def watching(self, place: Place) -> Iterator[None]:
        """Over one pass: save on time even while no row comes, and once more at the end."""
        self._place, self._position, self._good_position, self._saved_at = place, 0, 0, 0
        ended = threading.Event()
        timer = threading.Thread(target=self._watch, args=[ended], name="rillet-checkpoints")
        timer.start()
        try:
            yield
        finally:
            ended.set()
            timer.join()
            try:
                if self._is_sound and (self._unsaved_since is not None or self._is_early):
                    self._save()
                self._check_file()
            except ReplacedModel:
                raise self._set_aside() from None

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
            if self.is_new and self._signature and self._signature == signature_of(self._path):
                self._path.resolve().unlink(missing_ok=True)

    def write(self, *, is_early: bool = False) -> None:
        """The model as it is, outside a pass. An early checkpoint is not kept."""
        self._check_file()
        is_new = self._model.rows_learned > self._rows_saved > 0
        if self._kept.most and self._signature and is_new and not self._is_early:
            self._kept.keep(self._rows_saved)
        if self._kept.most or self._kept.listed:
            runner_of(self._model).note_feed("kept", self._kept.packed())
        self._signature = save_model(self._model, self._path, has_lock=True, check=self._check_file)
        # One that has learned nothing since still stands for the one before.
        self._is_early = is_early and (
            self._is_early or self._model.rows_learned > self._rows_saved
        )
        self._rows_saved = self._model.rows_learned
        self._kept.delete_dropped()

    @property
    def _every(self) -> int:
        """In positions, which count a signal's samples."""
        return self._every_rows * self._place.hop

    def _is_due(self, position: int) -> bool:
        """Whether the row that ends here has reached a multiple."""
        return (self._place.rows_before + position) % self._every < self._place.hop

    def _is_worth_saving(self) -> bool:
        return all(self._position - self._saved_at >= each.least_rows() for each in self.companions)

    def _save_if_overdue(self) -> None:
        if (since := self._unsaved_since) is None:
            return
        overdue = time.monotonic() - self._every_seconds
        if since <= overdue or any(each.hurries(self._seconds_to_save) for each in self.companions):
            self._save(is_early=self._regular_at > overdue)

    def _watch(self, ended: threading.Event) -> None:
        is_asked = any(each.may_hurry for each in self.companions)
        pause = min(
            self._every_seconds / 4, _SECONDS_BETWEEN_ASKS if is_asked else _SECONDS_BETWEEN_LOOKS
        )
        next_look = 0.0
        while not ended.wait(pause):
            # After an error, the next step tries again, and tells.
            with self._lock, suppress(RilletError, OSError):
                try:
                    if time.monotonic() > next_look:
                        next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
                        self._check_file()
                    if self._is_sound:
                        self._save_if_overdue()
                except ReplacedModel:
                    self._interrupt()
                    return

    def _note_change(self) -> None:
        if self._unsaved_since is None:
            self._unsaved_since = time.monotonic()

    def _check_file(self) -> None:
        if signature_of(self._path) not in (self._signature, None):
            raise ReplacedModel(f"{self._path} was replaced by another program.")

    def _save(self, *, is_early: bool = False) -> None:
        began = time.monotonic()
        self._place.note(self._position)
        self._saved_at = self._position
        for each in self.companions:
            each.before(self._position)
        if self._signature or self._model.rows_learned or "waiting" in runner_of(self._model).feed:
            self.write(is_early=is_early)
        self._regular_at = self._regular_at if is_early else began
        self._unsaved_since, self._seconds_to_save = None, time.monotonic() - began
        for each in self.companions:
            each.after(self._position, is_early=is_early)

    def _set_aside(self) -> ModelFileError:
        path, aside = self._path, ""
        if self._is_sound:
            names = (f"{path.stem}.replaced{f'-{n}' * (n > 1)}{path.suffix}" for n in count(1))
            other = next(each for each in map(path.with_name, names) if not each.exists())
            save_model(self._model, other, private_as=path)
            aside = f" What the model had learned until now is in {other}."
        return ModelFileError(
            f"{path} was replaced by another program, so learning has stopped and that file is "
            f"left as it is.{aside} Run the command again to go on from it."
        )
