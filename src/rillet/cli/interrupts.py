"""Ctrl-C at a moment of our choosing."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class Abandoned(KeyboardInterrupt):
    """A second Ctrl-C, which did not wait for the block and left its work half done."""


@contextmanager
def interrupt_deferred() -> Iterator[None]:
    """Hold a Ctrl-C until the block ends, and raise `KeyboardInterrupt` then."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    pressed = False

    def note(number: int, frame: FrameType | None) -> None:
        nonlocal pressed
        if pressed:
            raise Abandoned
        pressed = True

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed:
        raise KeyboardInterrupt
