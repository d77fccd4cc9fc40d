"""How near the best a score must be to count as good enough."""

from rillet.tasks import Metric

CLOSE_ENOUGH = 0.01
# For an error, which has the target's scale. At an R² of 0.75, it is worth as much.
CLOSE_SHARE = 0.02
ROUNDING = 1e-12


def margin_of(metric: Metric, best: float | None) -> float:
    return CLOSE_SHARE * abs(best or 0) if metric.has_unit else CLOSE_ENOUGH


def is_close(metric: Metric, best: float | None, score: float | None) -> bool:
    """Whether a score trails the best by at most the margin.

    >>> from rillet.tasks.regression import RMSE
    >>> is_close(RMSE, 5000, 5090), is_close(RMSE, 0.005, 0.006)
    (True, False)
    """
    return metric.lead(best, score) <= margin_of(metric, best) + ROUNDING * (not metric.has_unit)
