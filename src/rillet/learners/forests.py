"""The ensembles of Hoeffding trees: three forests, and a boosted chain."""

from dataclasses import InitVar
from typing import Any

from rillet import checks
from rillet._native.core import Core
from rillet.checks import option, real_from, whole_from
from rillet.learners.native import NativeRunner, checked_max_features, features_drawn
from rillet.learners.trees import SplitOptions, TreeOptions
from rillet.limits import MAX_FEATURES, MAX_LAMBDA, MAX_TREES

# As in boosted_trees.c. The conformance suite fails if the two choose different steps.
_USUAL_STEP, _WHOLE_STEP, _FIRST_STAGES = 0.0125, 10.0, 14


class ForestOptions(TreeOptions):
    """The options of every forest."""

    grace_period: InitVar[int] = option(default=50)
    confidence: InitVar[float] = option(default=0.01)
    n_trees: InitVar[int | None] = option(default=None, check=whole_from(1, MAX_TREES))
    max_features: InitVar[float | str] = option(default=0.6, check=checked_max_features)
    lambda_param: InitVar[float] = option(default=6.0, check=real_from(0.1, MAX_LAMBDA))
    warning_confidence: InitVar[float] = option(default=1e-4, check=checks.confidence)
    drift_confidence: InitVar[float] = option(default=1e-5, check=checks.confidence)


class AdaptiveRandomForest(ForestOptions):
    """Hoeffding trees on resampled rows and random features, each replaced when it drifts.

    The budget covers all the trees, their background trees and their drift
    detectors. When full, the trees compete for it leaf by leaf. After Gomes et
    al. (2017).

    Parameters
    ----------
    n_trees : int, optional
        By default chosen from the budget, up to 100. A number given is never lowered.
    max_features : float, int or "sqrt"
        The share or number of features that each leaf draws.
    lambda_param : float
        The mean of the Poisson weight that each tree gives each row, up to 16.
    warning_confidence, drift_confidence : float
        ADWIN's delta for starting a background tree, and for replacing a tree.
    grace_period, confidence, tie_threshold, leaf_prediction
        As for `HoeffdingTree`.

    Examples
    --------
    >>> import rillet
    >>> model = AdaptiveRandomForest(budget="32KiB", n_trees=3)
    >>> result = rillet.evaluate(model, "rbf-moderate", max_rows=20_000)
    >>> result.accuracy > 0.6, result.peak_bytes <= 32768
    (True, True)
    """

    name = "arf"

    warning_confidence: InitVar[float] = option(default=0.01)
    drift_confidence: InitVar[float] = option(default=0.001)


class _PatchesRunner(NativeRunner):
    def _drawn(self, setting: int | float | str, features: int) -> int:
        return features_drawn(setting, features, least_of_share=2)


class StreamingRandomPatches(ForestOptions):
    """An `AdaptiveRandomForest` in which each tree, rather than each leaf, draws its features.

    After Gomes, Read and Bifet (2019).

    Parameters
    ----------
    n_trees, lambda_param, warning_confidence, drift_confidence
        As for `AdaptiveRandomForest`.
    max_features : float, int or "sqrt"
        The share or number of features that each tree draws. A share gives at least 2.
    grace_period, confidence, tie_threshold, leaf_prediction
        As for `HoeffdingTree`.

    Examples
    --------
    >>> import rillet
    >>> model = StreamingRandomPatches(budget="32KiB", n_trees=3)
    >>> result = rillet.evaluate(model, "rbf-moderate", max_rows=20_000)
    >>> result.accuracy > 0.6, result.peak_bytes <= 32768
    (True, True)
    """

    name = "srp"
    _runner_class = _PatchesRunner


class CompressedRandomForest(ForestOptions):
    """An `AdaptiveRandomForest` in which each tree sees its own random projection of the row.

    Its leaves are therefore the same size for any number of features. A row
    with no more features than components is left as it is. CS-ARF, after Bahri
    et al. (2020).

    Parameters
    ----------
    lambda_param, warning_confidence, drift_confidence
        As for `AdaptiveRandomForest`.
    n_components : int
        The numbers that each tree's projection has.
    n_trees : int, optional
        By default chosen from the budget, up to 10. A number given is never lowered.
    max_features : float, int or "sqrt"
        The share or number of components that each leaf draws.
    grace_period, confidence, tie_threshold, leaf_prediction
        As for `HoeffdingTree`.

    Examples
    --------
    >>> import numpy as np
    >>> y = np.arange(2000) % 2
    >>> X = np.random.default_rng(1).normal(y[:, None], 1, (2000, 300))
    >>> model = CompressedRandomForest(budget="32KiB")
    >>> bool(np.mean(model.test_then_train(X, y) == y) > 0.9)
    True
    """

    name = "cs-arf"

    n_components: InitVar[int] = option(default=10, check=whole_from(1, MAX_FEATURES))
    max_features: InitVar[float | str] = option(default="sqrt")


class _BoostingRunner(NativeRunner):
    def _chosen(self, engine: Core) -> dict[str, Any]:
        chosen = super()._chosen(engine)
        usual = self.given_options["n_trees"] or self.budget is None
        step = _USUAL_STEP if usual else _WHOLE_STEP / max(chosen["n_trees"], _FIRST_STAGES)
        return chosen | {"step_size": step}


class StreamingBoostedTrees(SplitOptions):
    """A chain of regression trees, each learning what those before it get wrong.

    A subtree whose errors rise starts again. When full, the trees compete for
    the budget leaf by leaf, and each leaf observes fewer features. SGBT, after
    Gunasekara et al. (2024).

    Parameters
    ----------
    grace_period, confidence, tie_threshold
        As for `HoeffdingTree`.
    n_trees : int, optional
        The stages. By default chosen from the budget, up to 100. A number given is never lowered.
    step_size : float, optional
        The learning rate, up to 1. By default 0.0125, but where the budget chooses the stages,
        10 over their number, up to 0.71. If you give few stages, give a longer step too. Stages
        keep theirs when the budget is raised.
    max_features : float, int or "sqrt"
        The share or number of features that each stage draws.

    Examples
    --------
    >>> import rillet
    >>> model = StreamingBoostedTrees(budget="32KiB")
    >>> result = rillet.evaluate(model, "agr-abrupt", max_rows=20_000)
    >>> result.accuracy > 0.9, result.peak_bytes <= 32768
    (True, True)
    """

    name = "sgbt"
    _runner_class = _BoostingRunner

    grace_period: InitVar[int] = option(default=25)
    confidence: InitVar[float] = option(default=0.05)
    n_trees: InitVar[int | None] = option(default=None, check=whole_from(1, MAX_TREES))
    step_size: InitVar[float | None] = option(default=None, check=real_from(1e-4, 1))
    max_features: InitVar[float | str] = option(default=0.75, check=checked_max_features)
