"""What the baselines score in any metric."""

import math

from rillet.evaluation.result import Result
from rillet.recommendation.metric import Metric


def baseline_scores(metric: Metric, result: Result) -> dict[str, float | None]:
    """On the result's rows. No-change is counted only as right or wrong, so it has few scores."""
    no_change = {"accuracy": result.stream.no_change_accuracy, "kappa_temporal": 0.0}
    if metric.of(result) is None:
        return {"majority": None, "no-change": None}
    return {"majority": _majority(result)[metric.name], "no-change": no_change.get(metric.name)}


def _majority(result: Result) -> dict[str, float | None]:
    """Always the commonest class, with the classes' shares as its probabilities."""
    stream = result.stream
    shares = {each.label: each.rows / stream.rows for each in result.per_class}
    most = max(shares.values())
    accuracy, no_change = stream.majority_accuracy or 0, stream.no_change_accuracy or 0
    return {
        "accuracy": accuracy,
        "balanced_accuracy": 1 / len(shares),
        "kappa": 0.0,
        "kappa_temporal": (accuracy - no_change) / (1 - no_change) if no_change < 1 else None,
        "log_loss": sum(share * math.log(1 / share) for share in shares.values()),
        "macro_f1": 2 * most / (1 + most) / len(shares),
        "roc_auc": 0.5,
        "pr_auc": shares.get(result.positive_class),
    }
