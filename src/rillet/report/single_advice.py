"""What recommendations have in common where a task has one learner."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from rillet.budget import format_size
from rillet.evaluation.result import Scores
from rillet.recommendation.margins import is_close
from rillet.recommendation.result import Curve
from rillet.report import summary
from rillet.report.advice import Advice, Cells, enough
from rillet.tasks import Metric

_FEW_ROWS = 1_000


class SingleAdvice(Advice, ABC):
    """The table has a column for each score. ``_tested`` is what is done to a held-out row."""

    has_race = False
    _tested: ClassVar[str]

    def method(self) -> list[str]:
        found, test = self.found, self.found.leaders[0].test.stream
        learned = f"It learned {self._rows(found.stream.rows)}, in their order."
        held_out = (
            f"Held out is from the later fifths of those rows. Each was only {self._tested}, by a "
            "model that had learned just the rows before it."
        )
        if found.has_test:
            held_out = f"It then only {self._tested} {summary.held_out_rows(test)}."
        if test.rows < found.test_stream_rows:
            held_out += f" {self._some_test_rows(found.test_stream_rows)}"
        return [*self._room(), learned, held_out]

    def headings(self) -> list[str]:
        return ["Rows", *(each.heading for each in self._metrics)]

    def leader_cells(self) -> Cells:
        return [
            {"Rows": name} | {each.heading: each.shown(each.of(rows)) for each in self._metrics}
            for name, rows in zip(("Learning", summary.HELD_OUT), self._both, strict=True)
        ]

    def baseline_cells(self) -> Cells:
        final = self.found.final
        return [
            {"Rows": f"{name}, {rows}"}
            | {e.heading: e.shown(scores[e.name]) for e in self._metrics if e.name in scores}
            for rows, own in (("learning", final.baselines), ("held out", final.test_baselines))
            for name, scores in own.items()
        ]

    def curve_verdict(self, curve: Curve) -> str:
        found, verdict = self.found, self._what_suffices(curve)
        if (used := found.leaders[0].result.peak_bytes or 0) < 0.9 * found.budget_bytes:
            verdict += f" Of {format_size(found.budget_bytes)}, it uses only {format_size(used)}."
        return verdict

    @abstractmethod
    def _some_test_rows(self, whole: int) -> str:
        """How they were chosen."""

    def _what_suffices(self, curve: Curve) -> str:
        if is_close(curve.metric, curve.best.score, curve.points[-1].score):
            return enough(curve)
        better = format_size(curve.best.budget_bytes).replace(" ", "")
        return f"{enough(curve)} Here fewer bytes do better, so run again with --budget {better}."

    def _on_rows(self) -> Iterator[str]:
        if not self.found.whole_stream:
            yield "Only the first rows were read. For more, give a larger --max-rows."
        if self._has_few_rows:
            yield "So few rows make the figures uncertain."

    @property
    def _has_few_rows(self) -> bool:
        return min(each.rows for each in self._both) < _FEW_ROWS

    @property
    def _both(self) -> tuple[Scores, Scores]:
        return self.found.leaders[0].result, self.found.leaders[0].test

    @property
    def _metrics(self) -> list[Metric]:
        metrics = self.found.final.task.metrics.values()
        return [each for each in metrics if any(each.of(rows) is not None for rows in self._both)]
