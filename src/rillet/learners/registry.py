"""The learners, by their command-line names."""

from rillet.errors import OptionError
from rillet.learners.braid import Braid
from rillet.learners.forests import AdaptiveRandomForest, StreamingRandomPatches
from rillet.learners.hoeffding_tree import HoeffdingTree
from rillet.learners.naive_bayes import NaiveBayes
from rillet.learners.native import NativeLearner
from rillet.learners.revising_trees import ExtremelyFastTree, HoeffdingAdaptiveTree, PlasticTree
from rillet.learners.shrubs import ShrubEnsemble

LEARNERS: dict[str, type[NativeLearner]] = {
    learner.name: learner
    for learner in (
        Braid,
        HoeffdingTree,
        HoeffdingAdaptiveTree,
        ExtremelyFastTree,
        PlasticTree,
        AdaptiveRandomForest,
        StreamingRandomPatches,
        ShrubEnsemble,
        NaiveBayes,
    )
}

DEFAULT_LEARNER = "braid"


def learner_class(name: str) -> type[NativeLearner]:
    """The learner of this name, in any letter case."""
    try:
        return LEARNERS[name.strip().lower()]
    except KeyError:
        raise OptionError(f"There is no learner {name!r}. Use {', '.join(LEARNERS)}.") from None
