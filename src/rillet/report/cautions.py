"""What should be known before a recommendation's winner is trusted."""

import math
import shlex
from collections.abc import Iterator

from rillet import text
from rillet.budget import format_size
from rillet.recommendation.result import Leader, Recommendation
from rillet.report import classes, retention
from rillet.report.summary import entry_name
from rillet.tasks import Metric
from rillet.tasks.classification import ACCURACY

# With fewer rows, an accuracy is uncertain by some three points either way.
_FEW_ROWS = 1_000
# With fewer rows of a class, its recall is uncertain by over fifteen.
_FEW_OF_A_CLASS = 30
_HIDDEN_GAP = 0.1
_WEIGH_RARE_CLASSES = ("balanced_accuracy", "macro_f1", "roc_auc", "pr_auc")
# A stretch differs from the rest by more than both of these.
_LEAST_DIFFERENCE, _STANDARD_ERRORS = 0.05, 3


def notes(found: Recommendation) -> list[str]:
    return [*_on_held_out_rows(found), *_on_rivals(found), *_on_rows(found)]


def failure(found: Recommendation) -> str:
    """Of a winner that does not work without labels."""
    if _knows_nothing(found):
        return "does no better than the commonest class"
    return "does not work once labels stop"


def ways_out(found: Recommendation) -> str:
    if _knows_nothing(found):
        return "Do not deploy it yet. Check --target, or give it more telling features or rows."
    return (
        "Do not deploy it where labels stop. Race every learner, give more bytes, or teach it more "
        "varied rows in a mixed order. If a label will follow every row, give --rank-by learning."
    )


def last_stretch_differs(winner: Leader) -> bool:
    """Whether it is clearly the best or the worst, as after a change in the stream."""
    *earlier, last = winner.stretches or [0.0]
    if not earlier or min(earlier) < last < max(earlier):
        return False
    return abs(last - (winner.test.accuracy or 0)) > _margin(winner)


def named_score(metric: Metric, score: float | None) -> str:
    if score is None:
        return f"no {metric.words}"
    return metric.shown(score) if metric is ACCURACY else f"{metric.words} {metric.shown(score)}"


def _on_held_out_rows(found: Recommendation) -> Iterator[str]:
    winner, metric = found.leaders[0], found.metric
    loss, final = found.loss, found.final_loss
    if found.has_forgotten:
        yield from filter(None, [retention.meaning("the winner", final)])
    elif loss.is_ruinous or (loss.is_large and loss.forgotten):
        yield (
            f"In the held-out rows the winner misses {retention.named_classes(loss.forgotten)}, "
            f"and its balanced accuracy is {text.percent(loss.after)}."
        )
    elif loss.is_large:
        yield "Wherever labels stop, expect the held-out score: the other leans on recent labels."
    if (found.drifts or found.has_test) and (final.is_large or final.is_ruinous):
        lost = f", and there it misses {retention.named_classes(final.forgotten)}"
        yield (
            f"Of all that it was taught, the {'saved model' if found.saved else 'winner'} retains "
            f"only {text.percent(final.after)}{lost * bool(final.forgotten)}. "
            "That matters if the stream's earlier conditions can come back."
        )
    majority = found.final.test_baselines["majority"].get(metric.name)
    if metric.lead(majority, metric.of(winner.test)) > 0:
        yield (
            "On the held-out rows the winner does worse than the baseline majority, which "
            "ignores the features."
        )
    gaps = [abs(each - (winner.test.accuracy or 0)) for each in winner.stretches]
    if max(gaps, default=0) > _margin(winner) and not loss.is_ruinous:
        yield (
            "The held-out stretches differ, with an accuracy of "
            f"{', '.join(f'{each:.0%}' for each in winner.stretches)}. So further rows may score "
            "otherwise. To know, give --test or, if rows come by person or machine, --holdout-by."
        )
    is_worst = winner.stretches[-1:] == sorted(winner.stretches)[:1]
    if found.drifts and is_worst and last_stretch_differs(winner):
        yield "The stream may have changed just before its end. Teach the model later rows too."
    if name := found.grouping_feature:
        yield (
            f"The feature {text.name(name)} has each value for one long run of rows. If it names a "
            f"person or a machine, give --holdout-by {text.printable(shlex.quote(name))}."
        )


def _on_rivals(found: Recommendation) -> Iterator[str]:
    if found.beaten_by:
        late = "no-change" in found.beaten_by and not found.stream.delay
        baselines = " and ".join(found.beaten_by)
        advice = " If labels come late in use, compare again with --delay." * late
        yield (
            f"While it learns, the winner does worse than {baselines}. Such a baseline ignores "
            f"the features.{advice}"
        )
    if best := found.overtaken_by:
        yield (
            f"{entry_name(best.plan)} did better than the winner, but unevenly. To choose it, run "
            f"again with --learner {best.plan.learner}."
        )
    if found.unfit:
        needs = (f"{name} ({format_size(why.required_bytes)})" for name, why in found.unfit.items())
        yield f"Left out, for needing more bytes: {', '.join(needs)}."


def _on_rows(found: Recommendation) -> Iterator[str]:
    winner, metric = found.leaders[0], found.metric
    if not found.whole_stream:
        yield "Only the first rows were read. For more, give a larger --max-rows."
    if found.outgrown:
        yield f"The held-out rows have more classes: {found.outgrown}"
    elif found.complete and not found.curve:
        yield f"There is no curve by budget: its rows would need {metric.needs}."
    if found.stream.classes == 1:
        yield f"These rows have only one class. Check --target{' and --max-rows' * found.is_cut}."
    if min(found.stream.rows - found.stream.delay, winner.test.rows) < _FEW_ROWS:
        yield "So few rows make the scores uncertain, and the choice too."
    elif metric.name in _WEIGH_RARE_CLASSES:
        rarest = winner.test.per_class[-1]
        if rarest.rows < _FEW_OF_A_CLASS:
            yield (
                f"The class {classes.label_text(rarest.label)} has only "
                f"{text.counted(rarest.rows, 'held-out row')}, so {metric.words} is uncertain."
            )
    rare = classes.rare_class(winner.test)
    if metric is ACCURACY and rare and rare.recall < (winner.test.accuracy or 0) - _HIDDEN_GAP:
        yield (
            f"Accuracy hides the rare class {classes.label_text(rare.label)}, of which the winner "
            f"finds {text.percent(rare.recall)} in the held-out rows. To rank with it in mind, "
            f"give --metric {'pr_auc' if found.stream.classes == 2 else 'macro_f1'}."
        )


def _knows_nothing(found: Recommendation) -> bool:
    """With labels or without."""
    return found.is_blind and not (found.loss.is_large or found.loss.is_ruinous)


def _margin(winner: Leader) -> float:
    accuracy, rows = winner.test.accuracy or 0, winner.test.rows / (len(winner.stretches) or 1)
    return max(_LEAST_DIFFERENCE, _STANDARD_ERRORS * math.sqrt(accuracy * (1 - accuracy) / rows))
