"""A run's classes as tables that stay small however many there are."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from rillet import text
from rillet.evaluation.result import Result, Scores
from rillet.tasks.classification.confusion import ClassScores, Confusion

HEADINGS = ("Class", "Rows", "Precision", "Recall", "F1")

_MOST_CLASSES = 20
_MOST_IN_MATRIX = 12
_LONGEST_LABEL = 24
# Of what a class would have if all were equally common.
_RARE_SHARE = 1 / 2


@dataclass(frozen=True)
class Matrix:
    """The labels' rows and columns come first, in the same order. Any after them are lumps."""

    labels: int
    row_names: list[str]
    column_names: list[str]
    counts: list[list[int]]


def label_text(label: Hashable) -> str:
    """A long label loses its middle, since labels of one family often differ only at the end."""
    whole, half = str(label), _LONGEST_LABEL // 2
    cut = f"{whole[:half]}...{whole[-half:]}"
    return text.printable(min(whole, cut, key=len))


def class_cells(each: ClassScores) -> dict[str, str]:
    return {
        "Class": label_text(each.label),
        "Rows": text.whole(each.rows),
        "Precision": text.percent(each.precision),
        "Recall": text.percent(each.recall),
        "F1": text.decimal(each.f1),
    }


def class_table(classes: Sequence[ClassScores]) -> list[dict[str, str]]:
    """All of a few, or else the commonest and the rarest."""
    if len(classes) <= _MOST_CLASSES:
        return list(map(class_cells, classes))
    half = _MOST_CLASSES // 2
    gap = {
        "Class": f"({len(classes) - 2 * half:,} more)",
        "Rows": text.whole(sum(each.rows for each in classes[half:-half])),
    }
    return [*map(class_cells, classes[:half]), gap, *map(class_cells, classes[-half:])]


def matrix(confusion: Confusion) -> Matrix:
    shown = [label for label in confusion.labels[:_MOST_IN_MATRIX] if label is not None]
    names = [*map(label_text, shown)] + ["(others)"] * (len(confusion.labels) > len(shown))
    starts = np.arange(len(names))
    counts = np.add.reduceat(np.add.reduceat(confusion.counts, starts), starts, axis=1)
    missing = np.add.reduceat(confusion.no_prediction, starts)
    # By name, so that two matrices of the same classes can be read side by side.
    order = sorted(starts[: len(shown)], key=lambda at: _by_name(names[at]))
    order += list(starts[len(shown) :])
    names, counts, missing = [names[at] for at in order], counts[order][:, order], missing[order]
    if not missing.any():
        return Matrix(len(shown), names, names, counts.tolist())
    return Matrix(len(shown), names, [*names, "(none)"], np.c_[counts, missing].tolist())


def _by_name(name: str) -> tuple[int, str]:
    """Whole numbers go by their size."""
    return len(name) * name.isdigit(), name.casefold()


def overall_scores(run: Scores) -> str:
    sentence = f"Macro F1 is {text.decimal(run.macro_f1)}."
    if run.auc_error is None:
        return sentence
    return (
        f"{sentence} With {label_text(run.positive_class)} as the positive class, ROC AUC is "
        f"{_area(run.roc_auc, run.auc_error['roc'])} and PR AUC is "
        f"{_area(run.pr_auc, run.auc_error['pr'])}."
    )


def unanswered_notes(runs: Sequence[Result]) -> list[str]:
    """A new model's first row goes without saying."""
    counts = {run.unanswered_rows for run in runs if run.error is None}
    if max(counts, default=0) <= 1:
        return []
    return [
        f"{'Up to ' * (len(counts) > 1)}{max(counts):,} rows had no answer. They count as "
        "wrong, and are left out of log loss and AUC."
    ]


def rare_class(run: Scores) -> ClassScores | None:
    """The rarest class, if it is rare enough for accuracy to hide it."""
    classes = run.per_class
    if classes and classes[-1].rows < _RARE_SHARE * run.stream.rows / len(classes):
        return classes[-1]
    return None


def _area(value: float | None, error: float) -> str:
    doubt = f" (binning may have moved it by up to {error:.3f})" if error >= 0.005 else ""
    return text.decimal(value) + doubt
