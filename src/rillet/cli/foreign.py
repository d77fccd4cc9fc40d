"""Running other people's learners within a command."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from itertools import pairwise

import typer

from rillet.cli import output
from rillet.errors import RilletError


@contextmanager
def foreign_learners() -> Iterator[None]:
    """What they print stays out of the results, and what they raise shows only their own calls."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except RilletError:
        raise
    except Exception as error:
        if not (calls := _calls_in_learner(error)):
            raise
        told = traceback.format_exception(error, limit=-calls, chain=False)
        for line in ("Error: a learner failed.", *"".join(told).splitlines()):
            output.tell(line)
        raise typer.Exit(output.FAILED) from None


def _calls_in_learner(error: Exception) -> int:
    """How many follow the one that left rillet's adapters. There are none if the fault is ours."""
    frames = traceback.walk_tb(error.__traceback__)
    modules = [str(frame.f_globals.get("__name__")) for frame, _ in frames]
    for place, (caller, called) in enumerate(pairwise(modules), start=1):
        if caller.startswith("rillet.compat.") and not called.startswith("rillet."):
            return len(modules) - place
    return 0
