"""The reader whose rows are windows of another's samples."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rillet.errors import BadRow, RilletWarning, StreamError
from rillet.front_end import FrontEnd
from rillet.rows.batch import Batch
from rillet.rows.bookmarks import Bookmark, Trail
from rillet.rows.hashing import Hashes
from rillet.rows.windows import Pending, Samples, Windows
from rillet.schema import Schema
from rillet.streams.reader import Reader, Tally
from rillet.streams.survey import Survey


class WindowReader(Reader):
    """Positions and bookmarks count samples, and a window lies at its last one.

    Rows that are passed over go through the front end too, so that later windows fall as they
    would have in one run. If it ``is_scored``, it gives only the windows that have a label, unless
    the task needs none.

    Attributes
    ----------
    on_samples
        If set, it is given each batch of samples before their windows are given out.
    """

    on_samples: Callable[[Batch, Samples], None] | None = None

    def __init__(
        self, samples: Reader, front_end: FrontEnd, *, is_scored: bool, is_new: bool
    ) -> None:
        """It ``is_new`` unless a model or a schema chose the channels."""
        self._is_new = is_new
        schema = Schema(front_end, target=samples.schema.target, classes=samples.schema.classes)
        columns = replace(samples.columns, front_end=front_end)
        super().__init__(samples.name, schema, columns.described(columns.remarks))
        self.front_end, self._samples, self._is_scored = front_end, samples, is_scored
        self.task, self.opening, self.is_pipe = samples.task, samples.opening, samples.is_pipe
        self.can_read_ahead, self.can_repeat = samples.can_read_ahead, samples.can_repeat
        self.origin = samples.origin
        self.told: set[str] | None = set()  # Shared with the copies, so that each is said once.
        # The front end as it was at a position, and the samples from there on.
        self._marks = deque[tuple[int, Pending, Batch | None]](maxlen=2)

    @property
    def samples(self) -> Reader:
        return self._samples

    def over(self, samples: Reader, front_end: FrontEnd) -> "WindowReader":
        """A reader like this one, of other samples or with another front end."""
        reader = WindowReader(samples, front_end, is_scored=self._is_scored, is_new=self._is_new)
        reader.leaves_trail = self.leaves_trail
        return reader.limited(self.max_rows)

    def pending_at(self, position: int) -> Pending | None:
        for first, pending, samples in reversed(self._marks.copy()):
            if first <= position:
                windows = self._windows(pending)
                if samples and (count := int(np.searchsorted(samples.positions, position))):
                    windows.push_batch(samples.slice(0, count))
                return windows.pending()
        return self.pending

    def share_done(self, rows_used: int) -> float | None:
        inner = self._samples.share_done(self._samples.tally.rows_passed)
        return max(filter(None, [super().share_done(rows_used), inner]), default=inner)

    def follow(self) -> None:
        self._samples.follow()
        self.is_followed = self._samples.is_followed

    def trail(self, start: Bookmark) -> Trail | None:
        return self._samples.trail(start)

    def bookmark(self, position: int, tally: Tally) -> Bookmark:
        return self._samples.bookmark(position, tally)

    def file_hashes(self, most_rows: int | None) -> Iterator[tuple[str, Hashes]]:
        return self._samples.file_hashes(None)

    def close(self) -> None:
        self._samples.close()

    def _windows(self, pending: Pending | None) -> Windows:
        return Windows(self.front_end, pending, numeric=self.task.has_numeric_target)

    def _read(self, passed: Sequence[range], tally: Tally) -> Iterator[Batch | BadRow]:
        windows, survey = self._windows(self.pending), Survey(self.front_end)
        inner = Tally(trail=tally.trail)
        edges = np.array([(span.start, span.stop) for span in passed], np.intp).ravel()

        def are_new(positions: Sequence[int] | NDArray[np.intp]) -> NDArray[np.bool_]:
            return np.asarray(np.searchsorted(edges, positions, side="right") % 2 == 0)

        with closing(self._samples.read((), inner)) as pieces:
            for piece in pieces:
                before = windows.pending() if self.is_pipe else None
                if isinstance(piece, BadRow):
                    tally.advance(piece.position + 1)
                    if are_new([piece.position])[0]:
                        self._mark(piece.position, before)
                        yield piece
                    continue
                batch, samples = windows.push_batch(piece)
                survey.add(piece, samples, batch)
                if self.on_samples:
                    self.on_samples(piece, samples)
                rows = self._wanted(batch, int(piece.positions[-1]) + 1, tally)
                if len(rows := rows[are_new(np.asarray(batch.positions)[rows])]):
                    self._mark(int(piece.positions[0]), before, piece)
                    yield _part(batch, rows)
                elif tally.trail and not are_new([tally.rows_passed - 1])[0]:
                    tally.trail.reach(tally.rows_passed)
                if not self._rows_left(tally.rows_given):
                    return
        self._mark(tally.rows_passed, windows.pending() if self.is_pipe else None)
        if self._is_scored and not tally.rows_given:
            has_no_window = self.task.has_numeric_target and not tally.unlabelled_rows
            if has_no_window or not self.task.needs_labels:
                raise StreamError(
                    f"no recording has the {self.front_end.window} samples of a window. Give a "
                    "shorter --window, or more samples."
                )
            raise StreamError(survey.cause(self.schema.target) + self.task.missing_hint)
        for sentence in survey.warnings(
            goes_on=self.is_pipe and not self._is_scored, is_new=self._is_new
        ):
            if self.told is not None and sentence not in self.told:
                self.told.add(sentence)
                warnings.warn(f"{self.name}: {sentence}", RilletWarning, stacklevel=2)

    def _wanted(self, batch: Batch, stop: int, tally: Tally) -> NDArray[np.intp]:
        """The windows that the purpose wants, up to the limit, of samples that end at ``stop``."""
        skips = self._is_scored and self.task.needs_labels
        rows = np.flatnonzero(batch.targets.known) if skips else np.arange(len(batch))
        met = len(batch)
        if len(rows) >= (left := self._rows_left(tally.rows_given)):
            rows = rows[:left]
            met, stop = int(rows[-1]) + 1, int(batch.positions[rows[-1]]) + 1
        tally.advance(stop, windows=met)
        tally.unlabelled_rows += met - len(rows)
        return rows

    def _mark(self, position: int, pending: Pending | None, samples: Batch | None = None) -> None:
        if pending:
            self._marks.append((position, pending, samples))


def _part(batch: Batch, rows: NDArray[np.intp]) -> Batch:
    if len(rows) == len(batch):
        return batch
    return replace(batch.take(rows), kept=[column.take(rows) for column in batch.kept])
