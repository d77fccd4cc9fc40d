"""Stream learning in a fixed number of bytes."""

from rillet.budget import BudgetEvent, ResourceUsage
from rillet.deploy.exporting import export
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
from rillet.evaluation.segments.function import evaluate_segments
from rillet.learners.braid import Braid
from rillet.learners.files.loading import load
from rillet.learners.forests import AdaptiveRandomForest, StreamingRandomPatches
from rillet.learners.hoeffding_tree import HoeffdingTree
from rillet.learners.naive_bayes import NaiveBayes
from rillet.learners.revising_trees import ExtremelyFastTree, HoeffdingAdaptiveTree, PlasticTree
from rillet.learners.shrubs import ShrubEnsemble
from rillet.schema import Schema
from rillet.streams import open_stream

__version__ = "0.1.0.dev0"

__all__ = [
    "ADWIN",
    "AdaptiveRandomForest",
    "Braid",
    "BudgetError",
    "BudgetEvent",
    "ExtremelyFastTree",
    "HoeffdingAdaptiveTree",
    "HoeffdingTree",
    "ModelFileError",
    "NaiveBayes",
    "OptionError",
    "PlasticTree",
    "ResourceUsage",
    "Result",
    "RilletError",
    "RilletWarning",
    "Schema",
    "ShrubEnsemble",
    "StreamError",
    "StreamingRandomPatches",
    "evaluate",
    "evaluate_segments",
    "export",
    "load",
    "open_stream",
]
