"""The Hoeffding tree, the trees that vary its rules, and naive Bayes, which is a lone leaf."""

from dataclasses import InitVar
from typing import Any

from rillet import checks
from rillet.checks import one_of, option, real_from, whole_from
from rillet.learners.native import LEAF_PREDICTIONS, VARIANTS, NativeClassifier
from rillet.limits import LEAST_SLIDING_WINDOW, MAX_BRANCH_LENGTH, MAX_DEPTH, MAX_SLIDING_WINDOW


class SplitOptions(NativeClassifier):
    """The options of every learner whose leaves split by Hoeffding's bound."""

    grace_period: InitVar[int] = option(default=200, check=checks.period)
    confidence: InitVar[float] = option(default=1e-3, check=checks.confidence)
    tie_threshold: InitVar[float] = option(default=0.05, check=real_from(0, 100))


class TreeOptions(SplitOptions):
    """Those whose leaves also predict classes."""

    leaf_prediction: InitVar[str] = option(default="adaptive", check=one_of(LEAF_PREDICTIONS))


class HoeffdingTree(TreeOptions):
    """A decision tree that splits a leaf once the best test is statistically clear.

    When full, it drops the statistics of leaves that are seldom wrong and
    removes leaves that are seldom reached, so it goes on growing where that
    helps. After Domingos and Hulten (2000).

    Parameters
    ----------
    grace_period : int
        The weight that a leaf learns between tries at a split.
    confidence : float
        The accepted chance of choosing the wrong feature. Higher grows faster.
    tie_threshold : float
        A leaf splits regardless once the Hoeffding bound is below this.
    leaf_prediction : {"adaptive", "majority", "naive-bayes"}
        How a leaf predicts. "adaptive" uses whichever of the others has done better in it.

    Examples
    --------
    >>> import rillet
    >>> model = HoeffdingTree(budget="8KiB")
    >>> result = rillet.evaluate(model, "agr-abrupt", max_rows=50_000)
    >>> result.accuracy > 0.9, result.peak_bytes <= 8192
    (True, True)
    """

    name = "ht"


class HoeffdingAdaptiveTree(TreeOptions):
    """A Hoeffding tree that replaces a subtree whose errors rise.

    Each test watches the errors below it. When they rise it grows an
    alternate subtree, which takes over once it is clearly better. After Bifet
    and Gavaldà (2009).

    Parameters
    ----------
    grace_period, confidence, tie_threshold, leaf_prediction
        As for `HoeffdingTree`.
    drift_confidence : float
        ADWIN's delta for starting an alternate subtree. Higher reacts sooner.

    Examples
    --------
    >>> import rillet
    >>> model = HoeffdingAdaptiveTree(budget="16KiB")
    >>> result = rillet.evaluate(model, "agr-abrupt", max_rows=300_000)
    >>> result.accuracy > 0.9, result.peak_bytes <= 16384
    (True, True)
    """

    name = "hat"

    drift_confidence: InitVar[float] = option(default=0.002, check=checks.confidence)


class ExtremelyFastTree(TreeOptions):
    """A tree that splits as soon as a test is useful, and regrows below a better one.

    Each test goes on gathering statistics. When another feature is clearly
    better, the subtree is discarded. After Manapragada, Webb and Salehi (2018).

    Parameters
    ----------
    grace_period, confidence, tie_threshold, leaf_prediction
        As for `HoeffdingTree`.
    reevaluation_period : int
        The weight that passes a test between reviews of it.

    Examples
    --------
    >>> import rillet
    >>> model = ExtremelyFastTree(budget="16KiB")
    >>> result = rillet.evaluate(model, "agr-abrupt", max_rows=50_000)
    >>> result.accuracy > 0.9, result.peak_bytes <= 16384
    (True, True)
    """

    name = "efdt"

    reevaluation_period: InitVar[int] = option(default=200, check=checks.period)


class PlasticTree(TreeOptions):
    """An `ExtremelyFastTree` that rearranges a subtree under a better test, and keeps its leaves.

    After Heyden et al. (2024).

    Parameters
    ----------
    grace_period, confidence, tie_threshold, leaf_prediction
        As for `HoeffdingTree`.
    reevaluation_period : int
        The weight that passes a test between reviews of it.
    max_depth : int
        The most tests on a path.
    max_branch_length : int
        How many levels a restructuring spans, up to 8. What lies deeper may become a leaf.

    Examples
    --------
    >>> import rillet
    >>> model = PlasticTree(budget="16KiB")
    >>> result = rillet.evaluate(model, "agr-abrupt", max_rows=50_000)
    >>> result.accuracy > 0.9, result.peak_bytes <= 16384
    (True, True)
    """

    name = "plastic"

    confidence: InitVar[float] = option(default=1e-7)
    reevaluation_period: InitVar[int] = option(default=200, check=checks.period)
    max_depth: InitVar[int] = option(default=20, check=whole_from(1, MAX_DEPTH))
    max_branch_length: InitVar[int] = option(default=5, check=whole_from(1, MAX_BRANCH_LENGTH))


class ExtremelyFastAdaptiveTree(TreeOptions):
    """A `HoeffdingAdaptiveTree` that splits as eagerly as an `ExtremelyFastTree`.

    Only their errors revise its tests, so they keep no statistics of the
    features. EFHAT, after Manapragada, Salehi and Webb (2022).

    Parameters
    ----------
    grace_period, confidence, tie_threshold, leaf_prediction
        As for `HoeffdingTree`.
    drift_confidence : float
        ADWIN's delta for starting an alternate subtree. Higher reacts sooner.

    Examples
    --------
    >>> import rillet
    >>> model = ExtremelyFastAdaptiveTree(budget="16KiB")
    >>> result = rillet.evaluate(model, "agr-abrupt", max_rows=300_000)
    >>> result.accuracy > 0.9, result.peak_bytes <= 16384
    (True, True)
    """

    name = "efhat"

    drift_confidence: InitVar[float] = option(default=0.002, check=checks.confidence)


class ConceptAdaptingTree(TreeOptions):
    """A Hoeffding tree whose statistics are those of a sliding window of rows.

    Where the window favours another test, a rival subtree grows, and takes
    over if it proves more accurate. The budget covers the window too. CVFDT,
    after Hulten, Spencer and Domingos (2001).

    Parameters
    ----------
    grace_period, confidence, tie_threshold, leaf_prediction
        As for `HoeffdingTree`.
    window : int, optional
        The most rows kept, from 8 to 65,535. By default those that fit in half the
        budget, up to 50,000. A number given is never lowered.
    reevaluation_period : int
        The rows between checks of all the tests and their rivals.

    Examples
    --------
    >>> import rillet
    >>> model = ConceptAdaptingTree(budget="1MiB")
    >>> result = rillet.evaluate(model, "agr-abrupt", max_rows=50_000)
    >>> result.accuracy > 0.9, result.peak_bytes <= 2**20
    (True, True)
    """

    name = "cvfdt"

    window: InitVar[int | None] = option(
        default=None, check=whole_from(LEAST_SLIDING_WINDOW, MAX_SLIDING_WINDOW)
    )
    reevaluation_period: InitVar[int] = option(default=10_000, check=checks.period)


def _checked_variant(name: str, value: Any) -> str:
    numbered = type(value) is int and 1 <= value <= len(VARIANTS)
    return VARIANTS[value - 1] if numbered else checks.choice(name, value, VARIANTS)


class StrictHoeffdingTree(TreeOptions):
    """A Hoeffding tree that vetoes splits which promise less than the earlier ones did.

    A leaf splits only if its entropy, gain and rows stand comparison with
    those of past candidates. The tree stays smaller at much the same accuracy.
    SVFDT, after da Costa, de Carvalho and Barbon (2018).

    Parameters
    ----------
    grace_period, confidence, tie_threshold, leaf_prediction
        As for `HoeffdingTree`.
    variant : {"I", "II"}
        "II" lifts the veto where the entropy or the gain is unusually high, so it
        grows more. 1 and 2 mean the same.

    Examples
    --------
    >>> import rillet
    >>> strict, plain = (
    ...     rillet.evaluate(learner(budget=None), "agr-abrupt", max_rows=200_000)
    ...     for learner in (StrictHoeffdingTree, rillet.HoeffdingTree)
    ... )
    >>> strict.final_bytes < plain.final_bytes, strict.accuracy > 0.9
    (True, True)
    """

    name = "svfdt"

    confidence: InitVar[float] = option(default=1e-5)
    variant: InitVar[str | int] = option(default="I", check=_checked_variant)


class GreenHoeffdingTree(TreeOptions):
    """A Hoeffding tree that splits busy leaves eagerly, and stops observing in idle ones.

    A leaf's activity is its traffic over that of the average leaf. An idle leaf
    frees its statistics until rows come back. GAHT, after García-Martín et al.
    (2021).

    Parameters
    ----------
    grace_period, confidence, tie_threshold, leaf_prediction
        As for `HoeffdingTree`.
    idle_activity : float
        Below this activity, from 0 to 1, a leaf stops observing.
    busy_activity : float
        Above this activity, from 1, a leaf splits as in `ExtremelyFastTree`.

    Examples
    --------
    >>> import rillet
    >>> model = GreenHoeffdingTree(budget="16KiB")
    >>> result = rillet.evaluate(model, "agr-abrupt", max_rows=50_000)
    >>> result.accuracy > 0.9, result.peak_bytes <= 16384
    (True, True)
    """

    name = "gaht"

    idle_activity: InitVar[float] = option(default=0.01, check=real_from(0, 1))
    busy_activity: InitVar[float] = option(default=2.0, check=real_from(1, 1e9))


class NaiveBayes(NativeClassifier):
    """Naive Bayes, with Gaussians for numeric features and counts for nominal ones.

    It grows only with classes and categories. When full, it stops counting new
    categories and goes on learning the rest.

    Examples
    --------
    >>> model = NaiveBayes(budget="1KiB")
    >>> for heat, state in [(20, "idle"), (71, "busy"), (22, "idle"), (68, "busy")]:
    ...     model.learn_one({"heat": heat}, state)
    >>> model.predict_one({"heat": 65})
    'busy'
    """

    name = "naive-bayes"
