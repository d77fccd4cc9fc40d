"""Signals that ask a feed to stop, heard only where stopping loses nothing."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")
# How long a stop waits for a reader that takes no output.
_PATIENCE_SECONDS = 5


class Stopped(BaseException):
    """Not an Exception, so that no reader takes it for damage."""


class StopSignals:
    """``number`` is the first signal that came, if one has."""

    def __init__(self) -> None:
        self.number: int | None = None
        self._is_waiting = self._is_writing = False

    @contextmanager
    def caught(self) -> Iterator[None]:
        with ExitStack() as restore:
            for number in (getattr(signal, name) for name in _NAMES if hasattr(signal, name)):
                if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
                    restore.callback(signal.signal, number, signal.signal(number, self._hear))
            if hasattr(signal, "setitimer"):
                before = signal.signal(signal.SIGALRM, self._insist)
                restore.callback(signal.signal, signal.SIGALRM, before)
                restore.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            yield

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Raise `Stopped` here if a signal has come, or as soon as one does."""
        self._is_waiting = True
        try:
            self.check()
            yield
        finally:
            self._is_waiting = False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Raise `Stopped` here only on a second signal, or long after the first."""
        self._is_writing = True
        try:
            yield
        finally:
            self._is_writing = False

    def check(self) -> None:
        if self.number is not None:
            raise Stopped

    def _hear(self, number: int, frame: FrameType | None) -> None:
        if self.number is not None:
            self._insist(number, frame)
            return
        self.number = number
        if self._is_waiting:
            raise Stopped
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_REAL, _PATIENCE_SECONDS, _PATIENCE_SECONDS)

    def _insist(self, number: int, frame: FrameType | None) -> None:
        if self._is_writing:
            self._is_writing = False
            raise Stopped
