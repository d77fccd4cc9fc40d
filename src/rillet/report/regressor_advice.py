"""The tables and sentences of a recommendation for a numeric target."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from rillet import text
from rillet.evaluation.result import dominant_rows
from rillet.recommendation.regression import RegressorRecommendation
from rillet.recommendation.result import Curve, RankBy
from rillet.report.advice import few_rows
from rillet.report.single_advice import SingleAdvice

# The held-out error is worth a remark at so many times that while learning.
_TIMES_WORSE = 1.25
# So is coverage that falls short by more than both of these.
_LEAST_SHORTFALL, _STANDARD_ERRORS = 0.05, 3


@dataclass(frozen=True)
class RegressorAdvice(SingleAdvice):
    found: RegressorRecommendation
    _tested = "predicted"

    def key(self) -> str:
        return (
            "RMSE, MAE and the intervals' width are in the target's unit. Coverage is the share of "
            f"intervals that held the target, and is set for {100 * self._coverage:.4g}%. The "
            "baselines predict the mean of the labels so far, and the last of them."
        )

    def notes(self) -> list[str]:
        return [*self._on_errors(), *self._on_intervals(), *self._on_rows()]

    def warnings(self) -> list[str]:
        left_out = [
            f"Row {row:,} of {name}, with the target {text.quantity(target)}, is left out of the "
            "comparison, since its error would outweigh those of all the rows kept. Check it."
            for name, row, target in self.found.left_out
        ]
        winners = [each.result for each in self.found.leaders]
        return super().warnings() + left_out + dominant_rows(winners)

    def curve_title(self, curve: Curve) -> str:
        title = super().curve_title(curve)
        return f"Mean of {title}" if self.found.ranking.by is RankBy.BOTH else title

    def _on_errors(self) -> Iterator[str]:
        found, (run, test) = self.found, self._both
        if not run.stream.target_sd:
            yield "The target never changes in these rows."
        elif found.works_with_labels and (test.rmse or 0) > _TIMES_WORSE * (run.rmse or 0):
            yield "Wherever labels stop, expect the held-out error, which is much larger."
        if found.beaten_by and run.stream.target_sd:
            is_prompt = "last value" in found.beaten_by and not found.stream.delay
            yield (
                f"While it learns, it does worse than the {' and the '.join(found.beaten_by)}. "
                "Such a baseline ignores the features."
                + " If labels come late in use, compare again with --delay."
                * is_prompt
            )

    def _on_intervals(self) -> Iterator[str]:
        wanted, test = self._coverage, self._both[1]
        noise = _STANDARD_ERRORS * math.sqrt(wanted * (1 - wanted) / test.rows)
        if test.coverage is not None and wanted - test.coverage > max(_LEAST_SHORTFALL, noise):
            yield (
                f"Once labels stop, only {text.percent(test.coverage)} of its intervals hold. They "
                "need labels to follow a change in the stream."
            )

    @property
    def _coverage(self) -> float:
        return float(self.found.leaders[0].result.options["coverage"])

    def _failure(self) -> str:
        return "does no better than the mean" + " once labels stop" * self.found.works_with_labels

    def _ways_out(self) -> str:
        if not self.found.works_with_labels:
            return "Do not deploy it yet. Check --target, or give it more telling features or rows."
        return (
            "Do not deploy it where labels stop. Teach it more varied rows. If labels will keep "
            "coming, give --rank-by learning."
        )

    def _what_suffices(self, curve: Curve) -> str:
        return " ".join([super()._what_suffices(curve), *few_rows(curve, self.found)])

    def _some_test_rows(self, whole: int) -> str:
        return f"Those are in stretches from {whole:,}."
