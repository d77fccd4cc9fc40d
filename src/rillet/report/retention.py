"""What a model's scores mean once its labels stop, in plain sentences."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from rillet import text
from rillet.evaluation.result import Comparison, Scores, loss_of
from rillet.report import regression
from rillet.report.classes import label_text
from rillet.rows.cells import canonical
from rillet.tasks.classification.retention import Loss

KEY = (
    "Retained is the final model's balanced accuracy, with no more labels, on a sample of all the "
    "rows that it was taught."
)

_FEWEST_TO_TRUST = 30


def is_shown(found: Comparison) -> bool:
    """Where a model will be used, or its score while learning may owe much to the rows' order."""
    metric = found.task.retained_metric
    scored = [run for run in found.runs if metric and metric.of(run) is not None]
    is_wanted = found.is_saved or found.stream.labels_in_runs
    return any(
        is_wanted or loss_of(run).is_ruinous or regression.has_large_loss(run) for run in scored
    )


def meaning(name: str, loss: Loss) -> str | None:
    """If the model has kept far less of its rows than its score while learning suggests."""
    if loss.is_ruinous or (loss.is_large and loss.forgotten):
        outcome = "does not work" if loss.is_ruinous else "is partly blind"
        return (
            f"Once labels stop, {name} {outcome}: it has forgotten "
            f"{named_classes(loss.forgotten)}, and its balanced accuracy {_change(loss)}."
        )
    if not loss.is_large:
        return None
    return (
        f"Once labels stop, {name} fits only the latest rows: its balanced accuracy on all that it "
        f"was taught {_change(loss)}, which is harmless only if the earlier rows are outdated."
    )


def of_saved_model(scores: dict[str, Any]) -> list[str]:
    """From `Retention.scores` for a model that was judged alone."""
    if not scores:
        return []
    if "retained_rmse" in scores:
        figure, rows = regression.of_saved_model(scores), scores["rows"]
        caution = regression.meaning("the model", scores)
    else:
        retained, forgotten = scores["retained_accuracy"], scores["forgotten_classes"]
        loss = Loss.of(scores["balanced_accuracy"], retained, forgotten, scores["per_class"])
        figure = (
            f"With no more labels, the model retains {text.percent(retained)} balanced accuracy on "
            "a sample of the rows just learned."
        )
        rows, caution = sum(each.rows for each in scores["per_class"]), meaning("the model", loss)
    if rows < _FEWEST_TO_TRUST:
        figure += f" With only {text.counted(rows, 'row')}, that says little."
    return [figure, *filter(None, [caution])]


def untaught_warnings(taught: Iterable[Hashable], met: Scores) -> list[str]:
    """A sentence if rows that were only predicted have classes which the model cannot know."""
    known = set(map(canonical, taught))
    if not (others := [each for each in met.per_class if canonical(each.label) not in known]):
        return []
    rows = text.counted(sum(each.rows for each in others), "row")
    way_out = "Check that labels are spelled alike."
    if column := met.stream.holdout_by:
        way_out = f"To be both taught and held out, a class needs two values of {column!r}."
    return [
        f"No model was taught {named_classes([each.label for each in others])}, so {rows} could "
        f"not be predicted rightly. {way_out}"
    ]


def named_classes(labels: Sequence[Hashable], most: int = 5) -> str:
    more = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    noun = "class" if len(labels) == 1 else "classes"
    return f"the {noun} {', '.join(map(label_text, labels[:most]))}{more}"


def _change(loss: Loss) -> str:
    before = f"falls from {text.percent(loss.before)} to" if loss.is_large else "is"
    return f"{before} {text.percent(loss.after)}"
