"""The learners, by their command-line names."""

from typing import Any

from rillet.errors import OptionError
from rillet.learners.boosting import StreamingBoostedTrees
from rillet.learners.braid import Braid
from rillet.learners.forests import (
    AdaptiveRandomForest,
    CompressedRandomForest,
    StreamingRandomPatches,
)
from rillet.learners.frugal_trees import GreenHoeffdingTree, StrictHoeffdingTree
from rillet.learners.hoeffding_tree import HoeffdingTree
from rillet.learners.model import Model
from rillet.learners.naive_bayes import NaiveBayes
from rillet.learners.native import NativeLearner
from rillet.learners.revising_trees import (
    ConceptAdaptingTree,
    ExtremelyFastAdaptiveTree,
    ExtremelyFastTree,
    HoeffdingAdaptiveTree,
    PlasticTree,
)
from rillet.learners.shrubs import ShrubEnsemble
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

ALL_LEARNERS: dict[str, type[Model[Any]]] = {**LEARNERS, AttenMLP.name: AttenMLP}

DEFAULT_LEARNER = "braid"


def learner_class(name: str) -> type[Model[Any]]:
    """The learner of this name, in any letter case."""
    try:
        return ALL_LEARNERS[name.strip().lower()]
    except KeyError:
        known = ", ".join(ALL_LEARNERS)
        raise OptionError(f"There is no learner {name!r}. Use {known}.") from None
