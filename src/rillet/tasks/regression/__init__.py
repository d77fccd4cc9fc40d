"""Predicting a number, with an interval around it."""

from collections.abc import Collection, Hashable
from dataclasses import replace

from rillet.limits import MAX_VALUE
from rillet.rows.batch import Targets
from rillet.rows.cells import is_number, to_number
from rillet.rows.notation import PLAIN, Notation
from rillet.rows.spellings import Spellings
from rillet.rows.table import Column
from rillet.tasks import Metric, Task
from rillet.tasks.regression.baselines import ValueBaselines
from rillet.tasks.regression.retention import ValueRetention
from rillet.tasks.regression.scores import ValueScorer
from rillet.tasks.regression.targets import read_targets, refuse_text

_ANSWER, _INTERVALS = "a row that comes after a label", "a learner that gives intervals"
RMSE = Metric(
    "rmse", "RMSE", "RMSE", _ANSWER, has_unit=True, lower_is_better=True, is_in_main_table=True
)
METRICS = {
    metric.name: metric
    for metric in (
        RMSE,
        replace(RMSE, name="mae", words="MAE", heading="MAE"),
        Metric("r2", "R²", "R²", "a target that varies", is_in_main_table=True),
        Metric(
            "coverage",
            "coverage",
            "Coverage",
            _INTERVALS,
            is_percentage=True,
            is_in_main_table=True,
            can_rank=False,
        ),
        replace(
            RMSE,
            name="interval_width",
            words="interval width",
            heading="Width",
            needs=_INTERVALS,
            can_rank=False,
        ),
    )
}


class Regression(Task):
    name, goal, metrics = "regression", "predict numbers", METRICS
    keys = (
        *METRICS,
        *("unanswered_rows", "diverged_rows", "dominant_row"),
        *("retained_rmse", "retained_r2", "retained_coverage"),
    )
    has_numeric_target = True
    missing_hint = " A number that is infinite or beyond 2**110 (1.3e33) in size counts as missing."
    retained_metric = replace(RMSE, name="retained_rmse", heading="Retained")

    check = staticmethod(refuse_text)

    @property
    def traced_metric(self) -> Metric:
        return METRICS["mae"]

    def is_known(self, target: object) -> bool:
        return not is_number(target) or abs(to_number(target)) <= MAX_VALUE

    def encode(
        self,
        column: Column,
        *,
        from_text: bool = False,
        classes: Collection[Hashable] = (),
        spellings: Spellings | None = None,
        notation: Notation = PLAIN,
    ) -> Targets:
        return read_targets(column, notation)

    def baselines(
        self, stream_name: str, *, late: bool, positive: str | None = None, learns: bool = True
    ) -> ValueBaselines:
        return ValueBaselines(learns=learns)

    def scorer(self, baselines: ValueBaselines) -> ValueScorer:
        return ValueScorer(baselines)

    def retention(self) -> ValueRetention:
        return ValueRetention()


REGRESSION = Regression()
