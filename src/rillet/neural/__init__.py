"""Learners in PyTorch, which is imported when the first one is built."""

from rillet.neural.attenmlp import AttenMLP

__all__ = ["AttenMLP"]
