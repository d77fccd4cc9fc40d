"""Packages that only some learners need."""

import importlib
from types import ModuleType

from rillet.errors import MissingExtraError


def require(package: str, extra: str, learner: str) -> ModuleType:
    """Import the package, or say how to install it."""
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise MissingExtraError(
            f"{learner} needs {package}, which cannot be imported ({error}). "
            f"Install it with: pip install 'rillet[{extra}]'"
        ) from error
