"""Rows that a service skips, and when they are too many to go on."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from rillet.errors import MostlyBadRows
from rillet.running.loop import Sink
from rillet.running.runner import Step
from rillet.text import counted

# It stops once bad rows outnumber good ones by so many, which lets a sensor warm up.
_MOST_EXCESS = 10_000
_MOST_LIVE_EXCESS = 500
# No more good ones count against them, so a feed that turns bad is stopped however long it ran.
_MOST_CREDIT = 1_000
_MOST_SECONDS_UNTOLD = 10


class BadRows(Sink):
    """Gives ``warn`` each bad row. While they are the most, one error may yet stand for them all.

    Attributes
    ----------
    good, bad, answered : int
        Counts of rows.
    is_live : bool
        Whether rows may be slow to come.
    hop : int
        A bad row is one sample, and a good one is a window that stands for so many.
    """

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.good, self.bad, self.hop = 0, 0, 1
        self.answered, self.is_live, self._untold_since = 0, False, 0.0
        self._warn, self._balance = warn, 0
        self._untold: list[str] = []
        self._latest = ""

    def around(self, step: Step) -> AbstractContextManager[object]:
        """Before any later sink's, so that a blocked or failing warning costs no checkpoint."""
        if step.bad_row:
            self.bad += 1
            self._balance -= 1
            self._latest = str(step.bad_row)
            if not self._untold:
                self._untold_since = time.monotonic()
            self._untold.append(self._latest)
        else:
            self.good += step.rows_read
            self.answered += len(step.tested or ())
            self._balance = min(self._balance + step.rows_read * self.hop, _MOST_CREDIT)
        if -self._balance >= (_MOST_LIVE_EXCESS if self.is_live else _MOST_EXCESS):
            raise self._too_many()
        is_overdue = self._untold and time.monotonic() > self._untold_since + _MOST_SECONDS_UNTOLD
        if self._balance > 0 or is_overdue:
            self.tell_the_rest()
        return nullcontext()

    def note_end(self) -> None:
        if self.bad > max(self.good * self.hop, self.hop):
            raise self._too_many()

    def tell_the_rest(self) -> None:
        untold, self._untold = self._untold, []
        for fault in untold:
            self._warn(f"Skipped a row of {fault}")

    def _too_many(self) -> MostlyBadRows:
        self._untold = []
        good = self.good * self.hop
        rows = f"{self.bad:,} of {counted(good + self.bad, 'row')}"
        which = rows if self.bad > good else "Most of the latest rows"
        return MostlyBadRows(f"{which} cannot be read, such as {self._latest}")
