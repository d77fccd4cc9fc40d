"""Stream learning in a fixed number of bytes."""

from rillet.budget import BudgetEvent, ResourceUsage
from rillet.errors import BudgetError, OptionError, RilletError, RilletWarning, StreamError
from rillet.evaluation import Result, evaluate
from rillet.learners.forest import AdaptiveRandomForest
from rillet.learners.hoeffding_tree import HoeffdingTree
from rillet.learners.naive_bayes import NaiveBayes
from rillet.learners.shrubs import ShrubEnsemble
from rillet.schema import Schema
from rillet.streams import open_stream

__version__ = "0.1.0.dev0"

__all__ = [
    "AdaptiveRandomForest",
    "BudgetError",
    "BudgetEvent",
    "HoeffdingTree",
    "NaiveBayes",
    "OptionError",
    "ResourceUsage",
    "Result",
    "RilletError",
    "RilletWarning",
    "Schema",
    "ShrubEnsemble",
    "StreamError",
    "evaluate",
    "open_stream",
]
