"""A recommendation's tables and sentences, which the terminal and the HTML report share."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from rillet import text
from rillet.budget import format_size
from rillet.deploy.devices import Device
from rillet.recommendation.margins import CLOSE_ENOUGH, CLOSE_SHARE
from rillet.recommendation.result import Curve, Point, RankBy, Recommendation
from rillet.report import cautions, classes, retention, summary
from rillet.report.run_tables import run_cells
from rillet.report.signals import chain_sentences
from rillet.report.summary import entry_name
from rillet.tasks import Metric
from rillet.tasks.classification import ACCURACY

# A table's rows, by heading.
Cells = list[dict[str, str]]

_EVERY_FIFTH = (
    "Held out is from five tests, each on a fifth of those rows that the model had not learned."
)
_LATEST_STRETCHES = (
    "The stream drifts, so only its last fifth was held out: in four stretches, each after the "
    "rows before it."
)
_RULES = {
    RankBy.BOTH: "{} while learning and held out",
    RankBy.LEARNING: "{} while learning",
    RankBy.HELD_OUT: "held-out {}",
}


@dataclass(frozen=True)
class Advice:
    """A recommendation, with the board that it is for and the file of the saved model.

    ``footprints`` are by learner and emulated board.
    """

    found: Recommendation
    device: Device | None
    footprints: Mapping[str, Mapping[str, Mapping[str, int]]]
    model: Path | None = None
    has_race: ClassVar[bool] = True

    @property
    def complete(self) -> bool:
        return self.found.complete

    def to_dict(self) -> dict[str, Any]:
        saved = None
        if trained := self.found.saved:
            run = trained.runs[0].to_dict()
            saved = {"path": str(self.model), "rows": run["rows"], "to_the_end": self._is_whole}
            keys = "retained_", "forgotten_classes", "test"
            saved |= {key: each for key, each in run.items() if key.startswith(keys)}
        device = self.device and self.device.to_dict()
        return self.found.to_dict() | {"device": device, "saved": saved}

    def verdict(self) -> str:
        found = self.found
        if not found.leaders:
            return "Interrupted before a winner was scored. To use fewer rows, give --max-rows."
        winner, metric = found.leaders[0], found.metric
        name, size = self._winner_name, format_size(found.budget_bytes)
        choice = f"In {size}, use {name}"
        if not found.works_without_labels:
            subject = f"the best is {name}, but it" if self.has_race else name
            choice = f"In {size}, {subject} {self._failure()}"
        learning = (
            f"{cautions.named_score(metric, found.score)} {summary.label_assumption(found.stream)}"
        )
        rows = "the latest rows, held out" if found.drifts else "held-out rows"
        held_out = f"{metric.shown(metric.of(winner.test))} on {rows} after the last label"
        if cautions.last_stretch_differs(winner):
            last = text.percent(winner.stretches[-1])
            held_out += f" ({'accuracy ' * (metric is not ACCURACY)}{last} on the last stretch)"
        return f"{choice}: {learning}, and {held_out}{'' if found.complete else ' (interrupted)'}"

    def method(self) -> list[str]:
        """What was run on which rows."""
        found, sentences = self.found, self._room()
        settings = text.counted(len(found.placings), "setting")
        learners = text.counted(len({each.plan.learner for each in found.placings}), "learner")
        lower = ", where lower is better" * found.metric.lower_is_better
        sentences.append(
            f"Tried {learners}, with {settings} in all, and ranked them by {self._rule}{lower}."
        )
        weight = found.ranking.learning_weight(found.stream)
        if found.ranking.by is RankBy.BOTH:
            why = ", since rows of one class come together" * found.stream.labels_in_runs
            sentences.append(f"The score while learning counts for {weight:.0%} of that{why}.")
        positive = found.leaders[0].result.positive_class
        if found.metric.is_for_two_classes and positive is not None:
            sentences.append(f"The positive class is {classes.label_text(positive)}.")
        if found.within_noise:
            sentences.append(
                f"The lead of {entry_name(found.within_noise.plan)} was within noise, "
                "so the default learner wins."
            )
        sentences.append(f"The leaders learned {self._rows(found.stream.rows)}.")
        if found.has_test:
            held_out = summary.held_out_rows(found.leaders[0].test.stream)
            return [*sentences, f"They then only predicted {held_out}."]
        return [*sentences, _LATEST_STRETCHES if found.drifts else _EVERY_FIFTH]

    def headings(self) -> list[str]:
        return ["Learner", "Learning", summary.HELD_OUT, "Retained", "Peak size", "Rows/s"]

    def leader_cells(self) -> Cells:
        metric = self.found.metric
        return [
            run_cells([each.result], self.found.final)
            | {"Learner": entry_name(each.plan), "Learning": metric.shown(metric.of(each.result))}
            | {summary.HELD_OUT: metric.shown(metric.of(each.test))}
            for each in self.found.leaders
        ]

    def baseline_cells(self) -> Cells:
        metric, held_out = self.found.metric, self.found.final.test_baselines
        return [
            {
                "Learner": name,
                "Learning": metric.shown(score),
                summary.HELD_OUT: metric.shown(held_out.get(name, {}).get(metric.name)),
            }
            for name, score in self.found.baselines.items()
        ]

    def key(self) -> str:
        return f"Learning and {summary.HELD_OUT} are {self.found.metric.words}. {retention.KEY}"

    def notes(self) -> list[str]:
        return cautions.notes(self.found)

    def warnings(self) -> list[str]:
        found = self.found
        results = {entry_name(each.plan): each.result for each in found.leaders}
        results |= {"The saved model": found.saved.runs[0]} if found.saved else {}
        refused = {name: (r.rows_refused, r.bytes_for_all_classes) for name, r in results.items()}
        sentences = summary.row_warnings(
            found.stream.unlabelled_rows, refused, window=found.stream.window, task=found.final.task
        )
        if found.has_test and found.leaders:
            sentences += summary.held_out_warnings(found.leaders[0].result)
        return sentences + summary.identifier_warnings(found.stream)

    def curve_title(self, curve: Curve) -> str:
        name = entry_name(self.found.leaders[0].plan)
        return f"{self._rule[0].upper()}{self._rule[1:]}, for {name} by budget"

    def curve_cells(self, curve: Curve) -> Cells:
        """A table, where the curve has no score to plot."""
        return []

    def curve_verdict(self, curve: Curve) -> str:
        smallest, fair = curve.smallest, curve.smallest_for_rare_classes
        sentences = [enough(curve)]
        if fair is not smallest:
            sentences.append(
                f"But it neglects rare classes: balanced accuracy is "
                f"{text.percent(smallest.balanced_accuracy)} there, and "
                f"{text.percent(fair.balanced_accuracy)} in {format_size(fair.budget_bytes)}."
            )
        return " ".join([*sentences, *few_rows(curve, self.found)])

    def next_steps(self) -> list[str]:
        """Sentences that lead up to `export_command`."""
        sentences = self._saved_model()
        if self._is_unusable:
            return [*sentences, self._ways_out()]
        if self.found.chain:
            sentences += chain_sentences(self.found.chain)
        elif self.device and (boards := self.footprints.get(self.found.leaders[0].plan.learner)):
            flash = [board["full_flash_bytes"] for board in boards.values()]
            stack = max(board["stack_bytes"] for board in boards.values())
            sentences.append(
                f"On 32-bit boards its code takes up to {format_size(max(flash))} of flash, "
                f"besides the model's image, and {format_size(stack)} of stack."
            )
        if self.found.saved is None:
            return [*sentences, "To put it in firmware, run again with --save model.rillet, then:"]
        return [*sentences, "To put it in firmware:"]

    def export_command(self) -> str | None:
        path = str(self.model or "model.rillet")
        path = f"./{path}" if path.startswith("-") else path
        command = text.printable(f"rillet export {shlex.quote(path)} --out firmware")
        return None if self._is_unusable else command

    def _room(self) -> list[str]:
        sentences = []
        if self.device:
            share = self.found.budget_bytes / self.device.ram_bytes
            sentences.append(
                f"The model gets {share * 100:.2g}% of the {self.device.name}'s "
                f"{format_size(self.device.ram_bytes)} of RAM."
            )
        if self.found.front_end:
            sentences.append("Each row is a window, and the budget includes the front end.")
        return sentences

    def _failure(self) -> str:
        return cautions.failure(self.found)

    def _ways_out(self) -> str:
        return cautions.ways_out(self.found)

    @property
    def _winner_name(self) -> str:
        name, front_end = entry_name(self.found.leaders[0].plan), self.found.front_end
        return f"{name} on windows of {front_end.window}" if front_end else name

    @property
    def _rule(self) -> str:
        return _RULES[self.found.ranking.by].format(self.found.metric.words)

    @property
    def _is_whole(self) -> bool:
        return self.found.whole_stream and bool(self.found.saved and self.found.saved.complete)

    @property
    def _is_unusable(self) -> bool:
        """Ranking by learning says that labels will keep coming."""
        fails = self.found.works_without_labels is False
        return fails and self.found.ranking.by is not RankBy.LEARNING

    def _rows(self, rows: int) -> str:
        found = self.found
        whole = f"{'the first' if found.is_cut else 'all'} {found.stream_rows:,} rows"
        whole += " that are not held out" * bool(found.leaders[0].test.stream.holdout_by)
        return whole if rows == found.stream_rows else self._some_rows(rows, whole)

    def _some_rows(self, rows: int, whole: str) -> str:
        return f"{rows:,} rows, in stretches from {whole}"

    def _saved_model(self) -> list[str]:
        if (saved := self.found.saved) is None:
            return []
        run, metric = saved.runs[0], self.found.metric
        is_all = saved.complete and not self.found.is_cut
        rows = f"{'all' if is_all else 'the first'} {run.rows:,} rows"
        sentences = [f"The saved model has read {rows}."]
        if run.retained_accuracy is not None:
            sentences[0] += (
                f" With no more labels, it retains {text.percent(run.retained_accuracy)} balanced "
                "accuracy on a sample of them."
            )
        if run.retained_rmse is not None:
            sentences[0] += (
                f" With no more labels, its RMSE on a sample of them is "
                f"{text.quantity(run.retained_rmse)}."
            )
        if run.test and metric.of(run.test) != metric.of(self.found.leaders[0].test):
            score = cautions.named_score(metric, metric.of(run.test))
            sentences.append(f"It scores {score} on {summary.held_out_rows(run.test.stream)}.")
        return sentences


def title(metric: Metric) -> str:
    return metric.words[0].upper() + metric.words[1:]


def margin(metric: Metric) -> str:
    if metric.has_unit:
        return f"{CLOSE_SHARE:.0%}"
    return "a point" if metric.is_percentage else f"{CLOSE_ENOUGH:g}"


def enough(curve: Curve) -> str:
    size = format_size(curve.smallest.budget_bytes)
    return f"The smallest budget within {margin(curve.metric)} of the best is {size}."


def few_rows(curve: Curve, found: Recommendation) -> list[str]:
    is_part = curve.rows < found.stream_rows
    return [f"That is on {curve.rows:,} rows, and more may reward more bytes."] * is_part


def point_remark(curve: Curve, point: Point) -> str:
    if not point.holds_all_classes:
        return "drops classes"
    return ", ".join(name for name, marked in curve.marks.items() if marked is point)


def score_limits(curve: Curve) -> tuple[float, float]:
    """Around the points, far enough apart that noise looks like noise."""
    if curve.metric.has_unit:
        errors = [point.score for point in curve.points]
        return min(errors), max(*errors, (1 + 5 * CLOSE_SHARE) * min(errors)) or 1
    scores = [point.score * 100 for point in curve.points]
    high = max(math.ceil(max(scores)), 5)
    return min(math.floor(min(scores)), high - 5) / 100, high / 100


def limit_text(metric: Metric, limit: float) -> str:
    if metric.has_unit:
        return metric.shown(limit)
    return f"{limit:.0%}" if metric.is_percentage else f"{limit:.2f}"
