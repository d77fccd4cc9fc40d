"""rillet's own learners, which a model file can hold, by name."""

from rillet.learners.braid import Braid
from rillet.learners.forests import (
    AdaptiveRandomForest,
    CompressedRandomForest,
    StreamingBoostedTrees,
    StreamingRandomPatches,
)
from rillet.learners.native import NativeLearner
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

# The native ones, which keep every promise and run on devices.
LEARNERS: dict[str, type[NativeLearner]] = {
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

ALL_LEARNERS: dict[str, type[Model]] = {**LEARNERS, AttenMLP.name: AttenMLP}

DEFAULT_LEARNER = "braid"
