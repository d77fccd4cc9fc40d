"""Exit statuses, and the lines that go to standard error."""

import sys

from rillet.report.text import printable

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def warn(text: str) -> None:
    tell(f"Warning: {text}")


def fail(text: str) -> None:
    tell(f"Error: {text}")
