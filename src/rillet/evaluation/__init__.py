"""Test-then-train evaluation under a budget."""

from rillet.evaluation.prequential import evaluate
from rillet.evaluation.result import Progress, Result, StreamSummary
from rillet.evaluation.trace import Trace

__all__ = ["Progress", "Result", "StreamSummary", "Trace", "evaluate"]
