"""The command line: one thin module for each command."""

from rillet.cli.app import main

__all__ = ["main"]
