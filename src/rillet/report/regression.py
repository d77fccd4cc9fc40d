"""What is said of a regressor's scores: what they assume, and what is left once labels stop."""

from collections.abc import Collection, Mapping
from typing import Any

from rillet import text
from rillet.evaluation.result import Comparison, Result, Scores, StreamSummary

RETAINED_KEY = (
    "Retained is the final model's RMSE, with no more labels, on a sample of all the rows that it "
    "was taught. It may remember those, so a low figure is no promise for new rows."
)

# A smaller rise of the RMSE after the last label is not worth a sentence.
_LARGE_RISE = 1.5
# Below this R², a model is hardly better than the mean.
_LEAST_USEFUL_R2 = 0.1


def target_words(stream: StreamSummary) -> str | None:
    if stream.target_mean is None or stream.target_sd is None:
        return None
    return f"a target of {text.mean_and_spread(stream.target_mean, stream.target_sd)}"


def score_notes(found: Comparison, dropped: Collection[str]) -> list[str]:
    stream, sentences = found.stream, []
    if any(run.coverage is not None for run in found.runs):
        width = ", and Width is their mean width" * ("Width" not in dropped)
        sentences.append(f"Coverage is the share of the intervals that held the target{width}.")
    if not stream.is_learned:
        sentences.append("The baseline mean is that of these rows, which no model could know.")
    elif found.test_stream:
        sentences.append("On held-out rows the baselines keep the answers that they ended with.")
    # The first row goes without saying.
    if stream.unscored_rows > 1:
        sentences.append(
            f"{stream.unscored_rows:,} rows came before any label, and are not scored."
        )
    return sentences


def unanswered_note(name: str, scores: Scores) -> str | None:
    if scores.diverged_rows:
        return (
            f"{name} diverged: it gave no usable number on "
            f"{text.counted(scores.diverged_rows, 'row')}, and each has the largest error there is."
        )
    if not scores.unanswered_rows:
        return None
    if scores.rmse is None:
        return f"{name} gave no usable number on any row, so it has no scores."
    rows = text.counted(scores.unanswered_rows, "row")
    return f"{name} had no answer yet on {rows}, and is given the mean's there."


def has_large_loss(run: Result) -> bool:
    return _is_large(run.rmse, run.retained_rmse)


def meaning(name: str, scores: Mapping[str, Any]) -> str | None:
    """If the model has kept far less of its rows than its score while learning suggests."""
    before, after, r2 = scores["rmse"], scores["retained_rmse"], scores["retained_r2"]
    if not _is_large(before, after):
        return None
    is_useless = r2 is not None and r2 < _LEAST_USEFUL_R2
    return (
        f"Once labels stop, {name} {'does not work' if is_useless else 'is far less accurate'} on "
        f"the rows that it was taught: its RMSE rises from {text.quantity(before)} to "
        f"{text.quantity(after)}. It leans on recent labels, or the earlier rows are outdated."
    )


def of_saved_model(scores: Mapping[str, Any]) -> str:
    parts = [f"an RMSE of {text.quantity(scores['retained_rmse'])}"]
    if (r2 := scores["retained_r2"]) is not None:
        parts.append(f"an R² of {text.decimal(r2)}")
    if (coverage := scores["retained_coverage"]) is not None:
        parts.append(f"{text.percent(coverage)} coverage")
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    sentence = f"With no more labels, the model has {listed} on a sample of the rows just learned."
    if (before := scores["rmse"]) is None or before <= scores["retained_rmse"]:
        return sentence
    return (
        f"{sentence} It may remember those: while each was new, its RMSE was "
        f"{text.quantity(before)}."
    )


def _is_large(before: float | None, after: float | None) -> bool:
    return before is not None and after is not None and after > _LARGE_RISE * before
