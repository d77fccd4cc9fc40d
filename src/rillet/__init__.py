"""Stream learning in a fixed number of bytes."""

from rillet.budget import BudgetEvent, ResourceUsage
from rillet.drift import ADWIN
from rillet.errors import (
    BudgetError,
    ModelFileError,
    OptionError,
    RilletError,
    RilletWarning,
    StreamError,
)
from rillet.evaluation import Result, evaluate
from rillet.learners.files.loading import load
from rillet.learners.forest import AdaptiveRandomForest
from rillet.learners.hoeffding_tree import HoeffdingTree
from rillet.learners.naive_bayes import NaiveBayes
from rillet.schema import Schema
from rillet.streams import open_stream

__version__ = "0.1.0.dev0"

__all__ = [
    "ADWIN",
    "AdaptiveRandomForest",
    "BudgetError",
    "BudgetEvent",
    "HoeffdingTree",
    "ModelFileError",
    "NaiveBayes",
    "OptionError",
    "ResourceUsage",
    "Result",
    "RilletError",
    "RilletWarning",
    "Schema",
    "StreamError",
    "evaluate",
    "load",
    "open_stream",
]
