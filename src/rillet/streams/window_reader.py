"""The reader whose rows are windows of another's samples."""

import warnings
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rillet.errors import BadRow, RilletWarning, StreamError
from rillet.front_end import WINDOWS, FrontEnd
from rillet.limits import MAX_CLASSES
from rillet.rows.batch import Batch
from rillet.rows.bookmarks import Bookmark, Trail
from rillet.rows.cells import canonical
from rillet.rows.hashing import Hashes
from rillet.rows.windows import Pending, Samples, Windows
from rillet.schema import Schema
from rillet.streams.reader import Reader, Tally
from rillet.text import counted, some_of


class WindowReader(Reader):
    """Positions and bookmarks count samples, and a window lies at its last one.

    Rows that are passed over go through the front end too, so that later windows fall as they
    would have in one run. If it ``is_scored``, it gives only the windows that have a label.

    Attributes
    ----------
    on_samples
        If set, it is given each batch of samples before their windows are given out.
    """

    on_samples: Callable[[Batch, Samples], None] | None = None

    def __init__(self, samples: Reader, front_end: FrontEnd, *, is_scored: bool) -> None:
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
        reader = WindowReader(samples, front_end, is_scored=self._is_scored)
        reader.leaves_trail = self.leaves_trail
        return reader.limited(self.max_rows)

    def pending_at(self, position: int) -> Pending | None:
        for first, pending, samples in reversed(self._marks.copy()):
            if first <= position:
                windows = Windows(self.front_end, pending)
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

    def _read(self, passed: Sequence[range], tally: Tally) -> Iterator[Batch | BadRow]:
        windows, unused = Windows(self.front_end, self.pending), _Unused(self.front_end.window)
        inner = Tally(trail=tally.trail)
        edges = [edge for span in passed for edge in (span.start, span.stop)]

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
                unused.add(piece, samples, batch)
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
            raise StreamError(unused.cause(self.schema.target))
        for sentence in unused.warnings(goes_on=self.is_pipe and not self._is_scored):
            if self.told is not None and sentence not in self.told:
                self.told.add(sentence)
                warnings.warn(f"{self.name}: {sentence}", RilletWarning, stacklevel=2)

    def _wanted(self, batch: Batch, stop: int, tally: Tally) -> NDArray[np.intp]:
        """The windows that the purpose wants, up to the limit, of samples that end at ``stop``."""
        rows = np.flatnonzero(batch.targets.known) if self._is_scored else np.arange(len(batch))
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


class _Unused:
    """The recordings and classes that are too short for a window, which would go unnoticed."""

    def __init__(self, window: int) -> None:
        self._window, self._short, self._longest_run = window, 0, 0
        self._length = self._run = 0  # Of the latest recording, and of its latest label.
        self._has_windows = False
        self._classes: dict[str | None, Hashable] = {}
        self._taught: set[str | None] = set()

    def add(self, piece: Batch, samples: Samples, windows: Batch) -> None:
        starts = np.flatnonzero(samples.starts)
        *ended, self._length = np.diff([-self._length, *starts, len(piece)]).tolist()
        self._short += sum(0 < length < self._window for length in ended)
        self._has_windows |= len(windows) > 0
        firsts = np.append(0, np.flatnonzero(samples.starts | samples.changes))
        runs, labels = np.diff(firsts, append=len(piece)), piece.targets[firsts]
        runs[0] += self._run if runs[0] else 0
        self._run = int(runs[-1])
        self._longest_run = int(runs[labels.known].max(initial=self._longest_run))
        if len(self._classes) < MAX_CLASSES:
            self._classes |= {canonical(each): each for each in labels.present()}
            self._taught.update(map(canonical, windows.targets.present()))

    def cause(self, target: str | None) -> str:
        if not self._classes:
            return (
                f"column {target or 'label'!r} has no label, so there is nothing to score. Choose "
                "the label with --target or --label-from."
            )
        fitting = [each for each in WINDOWS if each <= min(self._longest_run, self._window // 2)]
        way_out = f"Give --window {fitting[-1]} or less" if fitting else "Check --recording"
        return (
            f"no window of {self._window} samples has one label throughout. The longest run of one "
            f"{target!r} in a recording is {counted(self._longest_run, 'sample')}. {way_out}, or "
            "choose the label with --target or --label-from."
        )

    def warnings(self, *, goes_on: bool) -> Iterator[str]:
        """A signal that ``goes_on`` in the next run may yet fill its window."""
        if goes_on:
            return
        if short := self._short + (0 < self._length < self._window):
            are = "is" if short == 1 else "are"
            yield (
                f"{counted(short, 'recording')} {are} shorter than the window of {self._window} "
                f"samples, and {are} not used."
            )
        untaught = [str(each) for text, each in self._classes.items() if text not in self._taught]
        if untaught and self._has_windows:
            yield (
                f"no window has only the label {some_of(untaught)}, so that is neither learned nor "
                "scored. A shorter --window may hold it."
            )
