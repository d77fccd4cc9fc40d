"""The errors and warnings that rillet raises."""

import importlib
import os
import shlex
import subprocess
import sys
import warnings
from types import ModuleType


class RilletError(Exception):
    """Base of every error that the caller's input or options can cause."""


class OptionError(RilletError, ValueError):
    """An unknown learner or option, or a value that an option cannot take."""


class StreamError(RilletError, ValueError):
    """A file, schema or row that cannot be read or learned."""


class BadRow(StreamError):
    """A row that cannot be read, after which the next one can. ``position`` rows are before it."""

    position = 0


class CutRow(BadRow):
    """A last line that has no end, and may be bad only for that."""


class WrongColumns(StreamError):
    """A column that proves unfit for its role, so that what was learned from it is worthless."""


class MostlyBadRows(StreamError):
    """A stream of which more rows are skipped than used."""


class NoHeader(StreamError):
    """A first row that should be names, and is data."""


class NoRows(StreamError):
    """A source that ends before its first row."""


class BudgetError(RilletError, ValueError):
    """A budget that is not a size, or that the model cannot fit in.

    Attributes
    ----------
    required_bytes : int or None
        The smallest budget that would do, where there is one.
    """

    def __init__(self, message: str, required_bytes: int | None = None) -> None:
        super().__init__(message)
        self.required_bytes = required_bytes


class PromiseError(RilletError, AssertionError):
    """A learner that fails `check_learner`.

    Attributes
    ----------
    broken : dict
        What was seen, by the number of each promise.
    """

    def __init__(self, message: str, broken: dict[int, str] | None = None) -> None:
        super().__init__(message)
        self.broken = broken or {}


class ModelFileError(RilletError):
    """A model file that cannot be written, or that is not a whole model of a known format."""


class DamagedModel(ModelFileError):
    """Its one argument is the fault."""

    def __str__(self) -> str:
        return f"the model is damaged: {self.args[0]}. Use a backup, or train it again."


class ReplacedModel(ModelFileError):
    """A file that another program has written while ``learn`` was at work on it."""


class MissingExtraError(RilletError, ImportError):
    """A learner or a command needs a package that is not installed."""


class RilletWarning(UserWarning):
    """Something in the input was ignored."""


def require(package: str, extra: str, learner: str) -> ModuleType:
    """Import the package, or say how to install it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Its own deprecations are not the user's.
            return importlib.import_module(package)
    except ImportError as error:
        raise MissingExtraError(
            f"{learner} needs {package}, which cannot be imported ({error}). "
            f"Install it with: {_install_command(extra)}"
        ) from error


def _install_command(extra: str) -> str:
    """Only this Python's pip has rillet already. Another would fetch whatever has that name."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f'{join([sys.executable or "python"])} -m pip install "rillet[{extra}]"'
