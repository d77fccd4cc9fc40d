"""When each row is predicted, and when it is learned."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

from rillet import checks
from rillet.errors import BadRow
from rillet.limits import MAX_DELAY
from rillet.rows.batch import Batch
from rillet.running.runner import Runner, Step, Waiting


def checked_delay(delay: object) -> int:
    return checks.whole("delay", delay, 0, MAX_DELAY)


class Schedule:
    """Each row is learned ``delay`` rows after it is predicted, or never if that is None.

    Only the rows between are held.

    Attributes
    ----------
    rows
        How many have been given out to be predicted.
    position
        Where their stream would be resumed.
    """

    def __init__(self, pieces: Iterator[Batch | BadRow], delay: int | None = 0) -> None:
        self.rows = self.position = 0
        self._pieces: Iterator[Batch | BadRow] | None = pieces
        self._delay = None if delay is None else checked_delay(delay)
        self._coming: Batch | BadRow | None = None
        self._waiting = deque[Batch]()
        self._unlearned = 0
        self._kept: dict[Runner, dict[int, Any]] = {}

    def peek(self) -> Batch | BadRow | None:
        """The rows that are to be predicted next. This may wait for input."""
        if self._coming is None and self._pieces is not None:
            self._coming = next(self._pieces, None)
            if self._coming is None:
                self._pieces = None
            elif isinstance(self._coming, Batch):
                self.position = int(self._coming.positions[0])
                if self._delay:
                    self._waiting.append(self._coming)
        return self._coming

    def end(self) -> None:
        """Predict no more. The steps that are left learn the rows that wait for their labels."""
        self._pieces = self._coming = None

    def take(self, most_rows: int) -> Step | None:
        """The next step, if there is one."""
        coming = self.peek()
        if coming is None:
            rows = min(most_rows, self._unlearned)
            return self._late(None, self._to_learn(rows)) if rows else None
        if isinstance(coming, BadRow):
            self._coming = None
            return Step(None, None, coming)
        rows = min(most_rows, len(coming))
        if not self._delay:
            tested = self._to_predict(coming, rows)
            return Step(tested, None if self._delay is None else tested)
        learned = self._to_learn(rows) if self._unlearned == self._delay else None
        rows = len(learned) if learned else min(rows, self._delay - self._unlearned)
        self._unlearned += rows
        return self._late(self._to_predict(coming, rows), learned)

    def _late(self, tested: Batch | None, learned: Batch | None) -> Step:
        answered, taught = (
            np.arange(end - len(rows or ()), end)
            for rows, end in ((tested, self.rows), (learned, self.rows - self._unlearned))
        )
        return Step(tested, learned, waiting=Waiting(self._kept, answered, taught))

    def _to_predict(self, coming: Batch, rows: int) -> Batch:
        self._coming = rest = coming.slice(rows, len(coming)) if rows < len(coming) else None
        self.position = int(rest.positions[0] if rest else coming.positions[-1] + 1)
        self.rows += rows
        return coming.slice(0, rows) if rest else coming

    def _to_learn(self, most_rows: int) -> Batch:
        oldest = self._waiting.popleft()
        if most_rows < len(oldest):
            self._waiting.appendleft(oldest.slice(most_rows, len(oldest)))
        self._unlearned -= min(most_rows, len(oldest))
        return oldest.slice(0, most_rows)


def read_ahead(batches: Iterator[Batch]) -> Generator[Batch, None, None]:
    """Read each batch on another thread while the one before is in use."""
    batch = next(batches, None)
    # A pool would refuse to work for a thread that outlives the main one. A new thread for each
    # batch would have to get all its memory from the system again.
    orders = SimpleQueue[Future[Batch | None] | None]()
    reader = Thread(target=_read, args=(batches, orders), name="rillet-reader", daemon=True)
    try:
        reader.start()
        while batch is not None:
            orders.put(coming := Future[Batch | None]())
            yield batch
            batch = coming.result()
    finally:
        orders.put(None)
        if reader.is_alive():
            reader.join()


def _read(batches: Iterator[Batch], orders: SimpleQueue[Future[Batch | None] | None]) -> None:
    for coming in iter(orders.get, None):
        try:
            coming.set_result(next(batches, None))
        except BaseException as error:
            coming.set_exception(error)
