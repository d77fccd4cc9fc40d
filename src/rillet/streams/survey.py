"""What a pass over a signal shows that its user would not notice."""

from collections.abc import Hashable, Iterator
from itertools import compress

import numpy as np

from rillet.front_end import WINDOWS, FrontEnd
from rillet.limits import MAX_CLASSES
from rillet.rows.batch import Batch
from rillet.rows.cells import canonical
from rillet.rows.windows import Samples
from rillet.text import counted, some_of

# A channel that is flat in this share of the windows, at more than one level, looks like an ID.
_SHARE_FLAT, _FEWEST_WINDOWS = 0.9, 20


class Survey:
    """Finds recordings and classes that are too short for a window, and channels that are IDs."""

    def __init__(self, front_end: FrontEnd) -> None:
        self._window, self._short, self._longest_run = front_end.window, 0, 0
        self._channels, names = front_end.channels, front_end.feature_names
        self._lows, self._highs = (
            [names.index(f"{name}.{end}") for name in self._channels] for end in ("min", "max")
        )
        self._flat = np.zeros(len(self._channels), np.int64)
        self._least, self._most = np.full((2, len(self._channels)), np.nan)
        self._length = self._run = 0  # Of the latest recording, and of its latest label.
        self._windows = 0
        self._classes: dict[str | None, Hashable] = {}
        self._taught: set[str | None] = set()

    def add(self, piece: Batch, samples: Samples, windows: Batch) -> None:
        starts = np.flatnonzero(samples.starts)
        *ended, self._length = np.diff([-self._length, *starts, len(piece)]).tolist()
        self._short += sum(0 < length < self._window for length in ended)
        self._windows += len(windows)
        lows = windows.values[:, self._lows]
        self._flat += np.count_nonzero(lows == windows.values[:, self._highs], axis=0)
        self._least = np.fmin.reduce(np.vstack([self._least, lows]))
        self._most = np.fmax.reduce(np.vstack([self._most, lows]))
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

    def warnings(self, *, goes_on: bool, is_new: bool) -> Iterator[str]:
        """A signal that ``goes_on`` in the next run may yet fill its window."""
        are_ids = (self._flat >= _SHARE_FLAT * self._windows) & (self._least < self._most)
        if is_new and self._windows >= _FEWEST_WINDOWS and are_ids.any():
            yield (
                f"the channel {some_of([*compress(self._channels, are_ids)])} hardly ever changes "
                "within a window. If it is an ID, it may give the label away: give it to "
                "--recording, --holdout-by or --ignore."
            )
        if goes_on:
            return
        if short := self._short + (0 < self._length < self._window):
            are = "is" if short == 1 else "are"
            yield (
                f"{counted(short, 'recording')} {are} shorter than the window of {self._window} "
                f"samples, and {are} not used."
            )
        untaught = [str(each) for text, each in self._classes.items() if text not in self._taught]
        if untaught and self._windows:
            yield (
                f"no window has only the label {some_of(untaught)}, so that is neither learned nor "
                "scored. A shorter --window may hold it."
            )
