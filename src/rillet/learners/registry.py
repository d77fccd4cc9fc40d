"""rillet's own learners, which a model file can hold, by name."""

from rillet.learners.anomaly import AnomalyDetector
from rillet.learners.braid import Braid
from rillet.learners.forests import (
    AdaptiveRandomForest,
    CompressedRandomForest,
    StreamingBoostedTrees,
    StreamingRandomPatches,
)
from rillet.learners.native import NativeClassifier, NativeLearner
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
from rillet.model.model import Model
from rillet.neural import AttenMLP

# The native classifiers.
LEARNERS: dict[str, type[NativeClassifier]] = {
    learner.name: learner
    for learner in (
        Braid,
        HoeffdingTree,
        HoeffdingAdaptiveTree,
        ExtremelyFastTree,
        PlasticTree,
        StrictHoeffdingTree,
        GreenHoeffdingTree,
        ExtremelyFastAdaptiveTree,
        ConceptAdaptingTree,
        AdaptiveRandomForest,
        StreamingRandomPatches,
        CompressedRandomForest,
        StreamingBoostedTrees,
        ShrubEnsemble,
        NaiveBayes,
    )
}

# Those of every task, which keep every promise and run on devices.
NATIVE_LEARNERS: dict[str, type[NativeLearner]] = {
    **LEARNERS,
    BraidRegressor.name: BraidRegressor,
    AnomalyDetector.name: AnomalyDetector,
}

ALL_LEARNERS: dict[str, type[Model]] = {**NATIVE_LEARNERS, AttenMLP.name: AttenMLP}

DEFAULT_LEARNER = "braid"

# By the name of their task.
DEFAULT_LEARNERS = {
    "classification": DEFAULT_LEARNER,
    "regression": BraidRegressor.name,
    "anomaly": AnomalyDetector.name,
}
