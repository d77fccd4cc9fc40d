"""Packages that only some learners need."""

import importlib
import warnings
from types import ModuleType

from rillet.errors import MissingExtraError


def require(package: str, extra: str, learner: str) -> ModuleType:
    """Import the package, or say how to install it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Its own deprecations are not the user's.
            return importlib.import_module(package)
    except ImportError as error:
        raise MissingExtraError(
            f"{learner} needs {package}, which cannot be imported ({error}). "
            f"Install it with: pip install 'rillet[{extra}]'"
        ) from error
