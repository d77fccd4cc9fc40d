"""The tables and sentences of a recommendation for anomalies."""

from collections.abc import Iterator
from dataclasses import dataclass

from rillet import text
from rillet.budget import format_size
from rillet.recommendation.detection import (
    LEAST_ROC_AUC,
    SAME_ALARMS,
    SAME_SCORES,
    Detection,
    DetectorCurve,
)
from rillet.recommendation.result import Curve
from rillet.report import anomalies, cautions
from rillet.report.advice import Cells, point_remark
from rillet.report.single_advice import SingleAdvice
from rillet.report.summary import HELD_OUT, entry_name
from rillet.tasks.anomaly import ANOMALY

_AGREEMENT_KEY = (
    "The last two figures compare a budget with the largest: the alarms that both raise, of those "
    "that either does, and the correlation of their scores' ranks."
)

# With fewer, recall is uncertain by over fifteen points.
_FEW_ANOMALIES = 30
_LOW_RECALL = 0.1
# Alarms are worth a remark at so many times the rate that was set.
_TIMES_THE_SETTING = 3


@dataclass(frozen=True)
class DetectorAdvice(SingleAdvice):
    found: Detection
    _tested = "scored"

    def verdict(self) -> str:
        found = self.found
        if not found.leaders:
            return super().verdict()
        choice = f"In {format_size(found.budget_bytes)}, use {self._winner_name}"
        if found.works_without_labels is False:
            choice = (
                f"In {format_size(found.budget_bytes)}, {self._winner_name} does little better "
                "than chance, or worse, once it stops learning"
            )
        scores = (
            f"{cautions.named_score(metric, metric.of(rows))} {when}"
            for rows, when in zip(self._both, ("while learning", "on held-out rows"), strict=True)
            for metric in [ANOMALY.traced_metric if found.metric.of(rows) is None else found.metric]
        )
        return f"{choice}: {', and '.join(scores)}{'' if found.complete else ' (interrupted)'}"

    def key(self) -> str:
        return " ".join(anomalies.score_notes(self.found.final, tells_protocol=False))

    def notes(self) -> list[str]:
        return [*self._on_alarms(), *self._on_rows()]

    def warnings(self) -> list[str]:
        return anomalies.input_warnings(self.found.final)

    def curve_title(self, curve: Curve) -> str:
        if self._is_scored:
            return super().curve_title(curve)
        return f"Alarms, for {entry_name(self.found.leaders[0].plan)} by budget"

    def curve_cells(self, curve: Curve) -> Cells:
        assert isinstance(curve, DetectorCurve)
        return [
            {
                "Budget": format_size(each.budget_bytes),
                "Alarms": text.percent(each.alarm_rate),
                HELD_OUT: text.percent(each.test_alarm_rate),
                "Same alarms": f"{each.alarm_agreement:.0%}",
                "Same scores": text.decimal(each.score_agreement),
                "": point_remark(curve, each),
            }
            for each in curve.points
            if not curve.is_scored
        ]

    def _what_suffices(self, curve: Curve) -> str:
        if self._is_scored:
            return super()._what_suffices(curve)
        return (
            f"{_AGREEMENT_KEY} From {format_size(curve.smallest.budget_bytes)} on, they are at "
            f"least {SAME_ALARMS:.0%} and {SAME_SCORES}. That shows which budgets behave "
            "alike, and not which finds more faults."
        )

    def _on_alarms(self) -> Iterator[str]:
        run, test = self.found.leaders[0].result, self.found.leaders[0].test
        setting = run.options["false_alarm_rate"]
        if (test.false_alarm_rate or 0) > _TIMES_THE_SETTING * setting:
            yield (
                f"Once it stops learning, {text.percent(test.false_alarm_rate)} of the normal rows "
                f"raise an alarm, though it is set for {100 * setting:.4g}%. Let it go on "
                "learning, or teach it all kinds of normal running, with --normal."
            )
        elif (
            test.false_alarm_rate is None and (test.alarm_rate or 0) > _TIMES_THE_SETTING * setting
        ):
            yield (
                f"{text.percent(test.alarm_rate)} of the held-out rows raise an alarm, though it "
                f"is set for {100 * setting:.4g}% of normal ones. Either they have faults, or "
                "normal running has changed and the detector should go on learning."
            )
        if self.found.works_without_labels and (test.recall or 0) < _LOW_RECALL:
            yield (
                f"Only {text.percent(test.recall)} of the held-out anomalies raise an alarm, "
                "though they tend to score higher. To find more, --set a larger false_alarm_rate."
            )
        if self.found.beaten_by:
            yield "While it learns, it does worse than chance. Check which label is the normal one."

    def _on_rows(self) -> Iterator[str]:
        yield from super()._on_rows()
        test = self.found.leaders[0].test.stream
        if not self._has_few_rows and 0 < (test.anomalies or 0) < _FEW_ANOMALIES:
            yield f"The held-out rows have only {anomalies.counted(test)}, so scores are uncertain."

    @property
    def _is_scored(self) -> bool:
        return self.found.metric is not ANOMALY.traced_metric

    def _ways_out(self) -> str:
        if (self.found.leaders[0].result.roc_auc or 0) < LEAST_ROC_AUC:
            return "Do not deploy it yet. Check --target, or give it more telling features."
        return "Do not deploy it with learning off. If it will go on, give --rank-by learning."

    def _some_rows(self, rows: int, whole: str) -> str:
        return f"the first {rows:,} of {whole}"

    def _some_test_rows(self, whole: int) -> str:
        return f"Those are evenly spaced among {whole:,}."
