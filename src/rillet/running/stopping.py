"""Signals that ask a command to stop, heard only where stopping loses nothing."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Self

# How long a service waits for a reader that takes no output.
_PATIENCE_SECONDS = 5


class Stopped(KeyboardInterrupt):
    """The work stands between two steps. It is no Exception, which a reader takes for damage."""


class Abandoned(KeyboardInterrupt):
    """A second signal, which did not wait and left its step half done."""


class StopSignals:
    """While `caught`, a Ctrl-C waits for a `waiting` block, and a second one does not.

    A ``service`` also hears SIGTERM and SIGHUP, and gives up nothing but `writing` for a second.

    Attributes
    ----------
    number
        The first signal that came, if one has.
    """

    def __init__(self, *, service: bool = False) -> None:
        self.number: int | None = None
        self._is_service = service
        self._has_alarm = service and hasattr(signal, "setitimer")
        self._is_waiting = self._is_writing = self._is_requested = False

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
        """Raise `Abandoned` here on a second signal, or long after the first."""
        self._is_writing = True
        try:
            yield
        finally:
            self._is_writing = False

    def request(self) -> None:
        """Stop as for a signal."""
        self._is_requested = True

    def _check(self) -> None:
        if self.number is not None or self._is_requested:
            raise Stopped

    def _hear(self, number: int, frame: FrameType | None) -> None:
        if self.number is None:
            self.number = number
            if self._is_waiting:
                raise Stopped
            if self._has_alarm:
                signal.setitimer(signal.ITIMER_REAL, _PATIENCE_SECONDS, _PATIENCE_SECONDS)
        elif self._is_writing or not self._is_service:
            self._is_writing = False
            raise Abandoned
