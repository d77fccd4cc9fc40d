"""Stream learning in a fixed number of bytes."""

import importlib
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rillet._native import core as _core  # noqa: F401 (a broken build fails here)

if TYPE_CHECKING:
    from rillet.budget import BudgetEvent, ResourceUsage
    from rillet.deploy.exporting import export
    from rillet.drift import ADWIN
    from rillet.errors import (
        BudgetError,
        ModelFileError,
        OptionError,
        PromiseError,
        RilletError,
        RilletWarning,
        StreamError,
    )
    from rillet.evaluation.conformance import check_learner
    from rillet.evaluation.one_learner import evaluate
    from rillet.evaluation.result import Result
    from rillet.evaluation.segments.protocol import evaluate_segments
    from rillet.front_end import FrontEnd
    from rillet.learners.anomaly import AnomalyDetector
    from rillet.learners.braid import Braid
    from rillet.learners.forests import (
        AdaptiveRandomForest,
        CompressedRandomForest,
        StreamingBoostedTrees,
        StreamingRandomPatches,
    )
    from rillet.learners.loading import load
    from rillet.learners.regressor import BraidRegressor
    from rillet.learners.shrubs import ShrubEnsemble
    from rillet.learners.trees import (
        ConceptAdaptingTree,
        ExtremelyFastAdaptiveTree,
        ExtremelyFastTree,
        GreenHoeffdingTree,
        HoeffdingAdaptiveTree,
        HoeffdingTree,
        NaiveBayes,
        PlasticTree,
        StrictHoeffdingTree,
    )
    from rillet.schema import Schema
    from rillet.streams import open_stream

__version__ = "0.2.0"

__all__ = [
    "ADWIN",
    "AdaptiveRandomForest",
    "AnomalyDetector",
    "Braid",
    "BraidRegressor",
    "BudgetError",
    "BudgetEvent",
    "CompressedRandomForest",
    "ConceptAdaptingTree",
    "ExtremelyFastAdaptiveTree",
    "ExtremelyFastTree",
    "FrontEnd",
    "GreenHoeffdingTree",
    "HoeffdingAdaptiveTree",
    "HoeffdingTree",
    "ModelFileError",
    "NaiveBayes",
    "OptionError",
    "PlasticTree",
    "PromiseError",
    "ResourceUsage",
    "Result",
    "RilletError",
    "RilletWarning",
    "Schema",
    "ShrubEnsemble",
    "StreamError",
    "StreamingBoostedTrees",
    "StreamingRandomPatches",
    "StrictHoeffdingTree",
    "check_learner",
    "evaluate",
    "evaluate_segments",
    "export",
    "load",
    "open_stream",
]

# Each is loaded on first use, so that a program pays only for the parts that it needs.
_MODULES = {
    "budget": "BudgetEvent ResourceUsage",
    "deploy.exporting": "export",
    "drift": "ADWIN",
    "errors": (
        "BudgetError ModelFileError OptionError PromiseError RilletError RilletWarning StreamError"
    ),
    "evaluation.conformance": "check_learner",
    "evaluation.one_learner": "evaluate",
    "evaluation.result": "Result",
    "evaluation.segments.protocol": "evaluate_segments",
    "front_end": "FrontEnd",
    "learners.anomaly": "AnomalyDetector",
    "learners.braid": "Braid",
    "learners.forests": (
        "AdaptiveRandomForest CompressedRandomForest StreamingBoostedTrees StreamingRandomPatches"
    ),
    "learners.loading": "load",
    "learners.regressor": "BraidRegressor",
    "learners.shrubs": "ShrubEnsemble",
    "learners.trees": (
        "ConceptAdaptingTree ExtremelyFastAdaptiveTree ExtremelyFastTree "
        "GreenHoeffdingTree HoeffdingAdaptiveTree HoeffdingTree NaiveBayes "
        "PlasticTree StrictHoeffdingTree"
    ),
    "schema": "Schema",
    "streams": "open_stream",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names.split():
                globals()[name] = getattr(importlib.import_module(f"rillet.{module}"), name)
                return globals()[name]
        if name.isidentifier() and find_spec(f"rillet.{name}"):
            return importlib.import_module(f"rillet.{name}")
        raise AttributeError(f"module 'rillet' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted([*__all__, "__version__", "compat", "neural"])
