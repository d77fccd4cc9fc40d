"""A recommendation's tables and sentences, which the terminal and the HTML report share."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from rillet import text
from rillet.budget import format_size
from rillet.deploy.devices import Device
from rillet.learners.spec import Plan
from rillet.recommendation.result import CLOSE_ENOUGH, Curve, Point, Recommendation
from rillet.report import classes, summary
from rillet.tasks import Metric
from rillet.tasks.classification import ACCURACY

_HEADINGS = ("Accuracy", "Balanced", "Kappa", "Peak size", "Rows/s")

# With fewer rows, an accuracy is uncertain by some three points either way.
_FEW_ROWS = 1_000
# With fewer rows of a class, its recall is uncertain by over fifteen.
_FEW_OF_A_CLASS = 30
_WEIGH_RARE_CLASSES = ("balanced_accuracy", "macro_f1", "roc_auc", "pr_auc")


@dataclass(frozen=True)
class Advice:
    """A recommendation, with the board that it is for and the model that was saved.

    Attributes
    ----------
    footprints
        By learner and emulated board.
    model_rows, model_is_whole
        How far into the stream the saved model got, and whether that is its end.
    """

    found: Recommendation
    device: Device | None
    footprints: Mapping[str, Mapping[str, Mapping[str, int]]]
    model: Path | None = None
    model_rows: int = 0
    model_is_whole: bool = False

    @property
    def complete(self) -> bool:
        return self.found.complete

    def with_model(self, path: Path, rows: int, whole: bool) -> Self:
        return replace(self, model=path, model_rows=rows, model_is_whole=whole)

    def to_dict(self) -> dict[str, Any]:
        saved = {
            "path": str(self.model),
            "rows": self.model_rows,
            "to_the_end": self.model_is_whole,
        }
        return self.found.to_dict() | {
            "device": self.device and self.device.to_dict(),
            "saved": self.model and saved,
        }

    def verdict(self) -> str:
        if not self.found.leaders:
            return "Interrupted before a winner was scored. To use fewer rows, give --max-rows."
        winner, size = self.found.leaders[0], format_size(self.found.budget_bytes)
        ending = "" if self.found.complete else " (interrupted)"
        score = _named_score(self.found.metric, self.found.score)
        return f"In {size}, use {entry_name(winner.plan)}: {score} on unseen rows{ending}"

    def method(self) -> list[str]:
        """What was run on which rows."""
        found, sentences = self.found, []
        if self.device:
            share = found.budget_bytes / self.device.ram_bytes
            sentences.append(
                f"The model gets {share * 100:.2g}% of the {self.device.name}'s "
                f"{format_size(self.device.ram_bytes)} of RAM."
            )
        entries = text.counted(len(found.placings), "entry", "entries")
        learners = text.counted(len({each.plan.learner for each in found.placings}), "learner")
        sentences.append(f"{entries} of {learners} raced on the first {found.race_rows:,} rows.")
        if found.metric is not ACCURACY:
            lower = ", where lower is better" * found.metric.lower_is_better
            sentences.append(f"They were ranked by {found.metric.words}{lower}.")
        positive = found.leaders[0].result.positive_class
        if found.metric.is_for_two_classes and positive is not None:
            sentences.append(f"The positive class is {classes.label_text(positive)}.")
        if found.within_noise:
            sentences.append(
                f"The lead of {entry_name(found.within_noise.plan)} was within noise, "
                "so the default learner wins."
            )
        late = text.counted(found.stream.delay, "row")
        sentences.append(
            f"The scores are for {'the' if found.whole_stream else 'only part of the'} rest, "
            f"rows {found.race_rows + 1:,} to {found.race_rows + found.stream.rows:,}"
            + (f", with labels {late} late." if found.stream.delay else ".")
        )
        return sentences

    def headings(self) -> list[str]:
        """The metric's comes first among the scores."""
        return list(dict.fromkeys(["Learner", self.found.metric.heading, *_HEADINGS]))

    def leader_cells(self) -> list[dict[str, str]]:
        leaders = self.found.leaders
        return [summary.run_cells(e.result) | {"Learner": entry_name(e.plan)} for e in leaders]

    def baseline_cells(self) -> list[dict[str, str]]:
        metric, found = self.found.metric, self.found
        return [
            cells | {metric.heading: metric.shown(found.baselines[cells["Learner"]])}
            for cells in summary.baseline_cells(found.baseline_scores, ACCURACY)
        ]

    def notes(self) -> list[str]:
        """What should be known before the winner is trusted."""
        found, metric, sentences = self.found, self.found.metric, []
        if found.score is None:
            sentences.append(f"These rows have no {metric.words}, which needs {metric.needs}.")
        if found.beaten_by:
            late = "no-change" in found.beaten_by and not found.stream.delay
            sentences.append(
                f"The winner is beaten by {' and '.join(found.beaten_by)}, without any feature."
                + (" If labels come late in use, compare again with --delay." if late else "")
            )
        if best := found.overtaken_by:
            sentences.append(
                f"On these rows {entry_name(best.plan)} did better than the winner, with "
                f"{_named_score(metric, metric.of(best.result))}. To choose it, run again with "
                f"--learner {best.plan.learner}."
            )
        if found.outgrown:
            sentences.append(f"More classes came after the race: {found.outgrown}")
        elif found.complete and not found.curve:
            sentences.append(f"There is no curve by budget: its rows would need {metric.needs}.")
        if found.stream.classes == 1:
            sentences.append("These rows have only one class. Check --target, and their order.")
        if min(found.stream.rows, found.race_rows - found.stream.delay) < _FEW_ROWS:
            sentences.append("So few rows make the scores uncertain, and the choice too.")
        elif metric.name in _WEIGH_RARE_CLASSES:
            rarest = found.leaders[0].result.per_class[-1]
            if rarest.rows < _FEW_OF_A_CLASS:
                sentences.append(
                    f"The class {classes.label_text(rarest.label)} has only "
                    f"{text.counted(rarest.rows, 'row')} here, so {metric.words} is uncertain."
                )
        if metric is ACCURACY and (rare := classes.rare_class(found.leaders[0].result)):
            sentences.append(
                f"Accuracy hides the rare class {classes.label_text(rare.label)}, of which the "
                f"winner finds {text.percent(rare.recall)}. To rank with it in mind, give "
                f"--metric {'pr_auc' if found.stream.classes == 2 else 'macro_f1'}."
            )
        if found.unfit:
            needs = (
                f"{name} ({format_size(why.required_bytes)})" for name, why in found.unfit.items()
            )
            sentences.append(f"Left out, for needing more bytes: {', '.join(needs)}.")
        return sentences

    def warnings(self) -> list[str]:
        refused = {
            entry_name(each.plan): (each.result.rows_refused, each.result.bytes_for_all_classes)
            for each in self.found.leaders
        }
        stream = self.found.stream
        skipped = summary.row_warnings(stream.unlabelled_rows, refused)
        return skipped + summary.identifier_warnings(stream)

    def curve_title(self, curve: Curve) -> str:
        return (
            f"{title(curve.metric)} of {entry_name(self.found.leaders[0].plan)} by budget, "
            f"on rows {curve.first_row:,} to {curve.last_row:,}"
        )

    def curve_verdict(self, curve: Curve) -> str:
        short = curve.last_row < self.found.race_rows + self.found.stream.rows
        smallest, fair = curve.smallest, curve.smallest_for_rare_classes
        size = format_size(smallest.budget_bytes)
        sentences = [f"The smallest budget within {margin(curve.metric)} of the best is {size}."]
        if fair is not smallest:
            sentences.append(
                f"But it neglects rare classes: balanced accuracy is "
                f"{text.percent(smallest.balanced_accuracy)} there, and "
                f"{text.percent(fair.balanced_accuracy)} in {format_size(fair.budget_bytes)}."
            )
        return " ".join(sentences + ["More rows may reward more bytes."] * short)

    def next_steps(self) -> list[str]:
        """Sentences that lead up to `export_command`."""
        sentences = []
        if self.device and (boards := self.footprints.get(self.found.leaders[0].plan.learner)):
            flash = [board["full_flash_bytes"] for board in boards.values()]
            stack = max(board["stack_bytes"] for board in boards.values())
            sentences.append(
                f"On 32-bit boards its code takes up to {format_size(max(flash))} of flash, "
                f"besides the model's image, and {format_size(stack)} of stack."
            )
        if self.model is None:
            return [*sentences, "To put it in firmware, run again with --save model.rillet, then:"]
        rows = f"{'all' if self.model_is_whole else 'the first'} {self.model_rows:,} rows"
        more = "" if self.model_is_whole else " A larger --max-rows trains it further."
        return [*sentences, f"The saved model has read {rows}.{more} To put it in firmware:"]

    def export_command(self) -> str:
        path = str(self.model or "model.rillet")
        path = f"./{path}" if path.startswith("-") else path
        return text.printable(f"rillet export {shlex.quote(path)} --out firmware")


def entry_name(plan: Plan) -> str:
    settings = (f"{name}={value}" for name, value in plan.options.items())
    return text.printable(" ".join([plan.learner, *settings]))


def title(metric: Metric) -> str:
    return metric.words[0].upper() + metric.words[1:]


def margin(metric: Metric) -> str:
    return "a point" if metric.is_percentage else f"{CLOSE_ENOUGH:g}"


def _named_score(metric: Metric, score: float | None) -> str:
    if score is None:
        return f"no {metric.words}"
    return metric.shown(score) if metric is ACCURACY else f"{metric.words} {metric.shown(score)}"


def point_remark(curve: Curve, point: Point) -> str:
    if not point.holds_all_classes:
        return "drops classes"
    marks = {"enough": curve.smallest, "best": curve.best}
    return ", ".join(name for name, marked in marks.items() if marked is point)


def score_limits(curve: Curve) -> tuple[float, float]:
    """Whole hundredths around the points, far enough apart that noise looks like noise."""
    scores = [point.score * 100 for point in curve.points]
    high = max(math.ceil(max(scores)), 5)
    return min(math.floor(min(scores)), high - 5) / 100, high / 100
