"""The shrub ensemble."""

from dataclasses import InitVar

from rillet.checks import one_of, option, real_from, whole_from
from rillet.learners.native import LOSSES, NativeClassifier
from rillet.limits import MAX_TREES, MAX_WINDOW


class ShrubEnsemble(NativeClassifier):
    """Small trees fitted to the latest rows, kept for as long as they earn a weight.

    Each row brings a new tree. Gradient steps on the window's loss then move
    the weights, and the lightest trees go. The budget covers the window, the
    trees and all the scratch for fitting them. A full model keeps the heaviest
    trees that fit, and fits new ones some rows apart so that they differ more.
    After Buschjäger, Hess and Morik (2022).

    Parameters
    ----------
    n_trees : int, optional
        The most trees. By default chosen from the budget, up to 100, and 32 if
        unbounded. A number given is never lowered: the trees are cut short instead.
        With 1, the model is the latest tree.
    window : int, optional
        The rows that each tree is fitted to. By default chosen from the budget, up
        to 256, and 32 if unbounded. A short one is faster and follows drift sooner.
        It is called ``batch_size`` in the benchmark paper.
    step_size : float, optional
        Of a gradient step. By default 1 / (trees + 1), counting the new tree, and more in a
        full model with over 4 classes.
    extra_steps : int
        The steps for each new tree, after the first.
    loss : {"cross-entropy", "squared"}
        What the weights minimise. "squared" follows drift sooner.
    max_depth : int, optional
        The most tests on a path. By default there is no limit.

    Examples
    --------
    >>> import rillet
    >>> model = ShrubEnsemble(budget="32KiB", window=64)
    >>> result = rillet.evaluate(model, "led-abrupt", max_rows=5_000)
    >>> result.accuracy > 0.6, result.peak_bytes <= 32768
    (True, True)
    """

    name = "shrubs"

    n_trees: InitVar[int | None] = option(default=None, check=whole_from(1, MAX_TREES))
    window: InitVar[int | None] = option(default=None, check=whole_from(1, MAX_WINDOW))
    step_size: InitVar[float | None] = option(default=None, check=real_from(1e-4, 1000))
    extra_steps: InitVar[int] = option(default=5, check=whole_from(0, 1000))
    loss: InitVar[str] = option(default="cross-entropy", check=one_of(LOSSES))
    max_depth: InitVar[int | None] = option(default=None, check=whole_from(1, MAX_WINDOW))
