"""Signals that ask a command to stop, heard only where stopping loses nothing."""

import _thread
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Self

# How long a stopped service waits for a reader that takes no output. A slow one takes a few
# thousand answers at a time.
PATIENCE_SECONDS = 20


class Stopped(KeyboardInterrupt):
    """The work stands between two steps. It is no Exception, which a reader takes for damage."""


class Abandoned(KeyboardInterrupt):
    """A second signal, which did not wait and left its step half done."""


class StopSignals:
    """While `caught`, a Ctrl-C waits for a `waiting` block, and a second one does not.

    A ``service`` also hears SIGTERM and SIGHUP, however often they come. For a second Ctrl-C it
    gives up nothing but `writing`, and the rows that wait in its input.

    Attributes
    ----------
    number
        The first signal that came, if one has.
    """

    def __init__(self, *, service: bool = False) -> None:
        self.number: int | None = None
        self._is_service = service
        self._has_alarm = service and hasattr(signal, "setitimer")
        self._is_waiting = self._is_writing = self._is_requested = self._input_ends = False

    @contextmanager
    def caught(self) -> Iterator[Self]:
        """A signal that is still unheard at the end raises `Stopped` then."""
        names = ("SIGINT", "SIGTERM", "SIGHUP") if self._is_service else ("SIGINT",)
        with ExitStack() as restore:
            for number in (getattr(signal, name) for name in names if hasattr(signal, name)):
                if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
                    restore.callback(signal.signal, number, signal.signal(number, self._hear))
            if self._has_alarm:
                before = signal.signal(signal.SIGALRM, self._hear)
                restore.callback(signal.signal, signal.SIGALRM, before)
                restore.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            yield self
        self._check()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Raise `Stopped` here if a signal has come, or as soon as one does."""
        self._is_waiting = True
        try:
            self._check()
            yield
        finally:
            self._is_waiting = False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Raise `Abandoned` here on a second Ctrl-C, or if this takes long after a signal."""
        self._start_alarm()
        self._is_writing = True
        try:
            yield
        finally:
            self._is_writing = False

    def request(self) -> None:
        """Stop as for a signal."""
        self._is_requested = True

    @staticmethod
    def interrupt() -> None:
        """From another thread: as if SIGTERM had come."""
        _thread.interrupt_main(signal.SIGTERM)

    def leave_to_the_input(self) -> None:
        """The input watches `number` and ends by itself."""
        self._input_ends = True

    def _check(self) -> None:
        if self._is_requested or (self.number is not None and not self._input_ends):
            raise Stopped

    def _start_alarm(self) -> None:
        if self._has_alarm and self.number is not None:
            signal.setitimer(signal.ITIMER_REAL, PATIENCE_SECONDS)

    def _hear(self, number: int, frame: FrameType | None) -> None:
        if self.number is None:
            self.number = number
            if self._is_waiting:
                self._check()
            self._start_alarm()
        elif number == signal.SIGINT or signal.Signals(number).name == "SIGALRM":
            self._is_requested |= number == signal.SIGINT
            if self._is_writing or not self._is_service:
                self._is_writing = False
                raise Abandoned
