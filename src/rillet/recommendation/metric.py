"""The scores by which learners can be ranked."""

from collections.abc import Collection
from dataclasses import dataclass

from rillet.errors import OptionError
from rillet.evaluation.result import Result


@dataclass(frozen=True)
class Metric:
    """``name`` is an attribute of `Result`. ``needs`` is what rows must have to be scored."""

    name: str
    words: str
    needs: str = "a row"
    is_percentage: bool = False
    lower_is_better: bool = False
    is_for_two_classes: bool = False

    def of(self, result: Result) -> float | None:
        score: float | None = getattr(result, self.name)
        return score

    def merit(self, score: float | None) -> float:
        """The score, turned so that higher is better."""
        assert score is not None
        return -score if self.lower_is_better else score

    def lead(self, ahead: float | None, behind: float | None) -> float:
        """By how much one score is better than another; 0 if either is undefined."""
        return 0.0 if ahead is None or behind is None else self.merit(ahead) - self.merit(behind)

    def check_classes(self, labels: Collection[object], stream_name: str) -> None:
        if self.is_for_two_classes and len(labels) != 2:
            raise OptionError(
                f"--metric {self.name} needs exactly two classes, but the rows read from "
                f"{stream_name} have {len(labels):,}. Check --target, or use --metric macro_f1 "
                "or balanced_accuracy, which take any number."
            )


ACCURACY = Metric("accuracy", "accuracy", is_percentage=True)
METRICS = {
    metric.name: metric
    for metric in (
        ACCURACY,
        Metric("balanced_accuracy", "balanced accuracy", is_percentage=True),
        Metric("kappa", "kappa", "more than one class"),
        Metric("kappa_temporal", "temporal kappa", "a change of label"),
        Metric("log_loss", "log loss", lower_is_better=True),
        Metric("macro_f1", "macro F1"),
        Metric("roc_auc", "ROC AUC", "both classes", is_for_two_classes=True),
        Metric("pr_auc", "PR AUC", "both classes", is_for_two_classes=True),
    )
}


def metric_named(name: str) -> Metric:
    """
    >>> metric_named("ROC-AUC").name
    'roc_auc'
    """
    try:
        return METRICS[name.strip().lower().replace("-", "_").replace(" ", "_")]
    except KeyError:
        raise OptionError(
            f"--metric {name!r} is not a score. Use one of: {', '.join(METRICS)}."
        ) from None
