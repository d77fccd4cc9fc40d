"""Keeps pytest's search for doctests out of modules that need an extra, or start Java."""

collect_ignore_glob = ["to_*.py"]
