"""A model's health in words."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rillet import text

Status = Mapping[str, Any]

METRICS = {"accuracy": "accuracy", "rmse": "RMSE", "alarm_rate": "alarm rate"}
BASELINES = {
    "accuracy": "the commonest label",
    "rmse": "the mean",
    "alarm_rate": "normal rows",
}
# Each count that is worth a word, with the words for one and for more.
COUNTS = {
    "drift_alarms": ("drift alarm", "drift alarms"),
    "waiting_rows": ("row waiting", "rows waiting"),
    "skipped_rows": ("row skipped", "rows skipped"),
    "rows_with_missing_values": ("row with a missing value", "rows with missing values"),
    "expired_rows": ("row that gave up waiting", "rows that gave up waiting"),
    "repeated_rows": ("repeated row", "repeated rows"),
    "rows_without_id": ("row without an ID", "rows without an ID"),
    "unknown_labels": ("label for an unknown ID", "labels for unknown IDs"),
    "repeated_labels": ("repeated label", "repeated labels"),
    "late_labels": ("label that came too late", "labels that came too late"),
}


def shown(status: Status, score: float | None) -> str:
    return text.quantity(score) if status["metric"] == "rmse" else text.percent(score)


def recent_score(status: Status) -> str:
    if status["score"] is None:
        return "no score yet"
    metric = status["metric"]
    return (
        f"{METRICS[metric]} {shown(status, status['score'])} on the latest "
        f"{text.counted(status['recent_rows'], 'row' if metric == 'alarm_rate' else 'label')}"
        f", against {shown(status, status['baseline'])} for {BASELINES[metric]}"
    )


def counts(status: Status) -> list[str]:
    return [text.counted(status[key], *words) for key, words in COUNTS.items() if status[key]]


def status_line(status: Status) -> str:
    so_far = f" So far: {', '.join(found)}." if (found := counts(status)) else ""
    return f"Health: {recent_score(status)}.{so_far}"


def health_lines(facts: Status) -> Iterator[str]:
    """For ``inspect``."""
    yield recent_score(facts)
    yield from counts(facts)
    if alarms := [each["end"] for each in facts["history"] if each["drift_alarms"]]:
        yield f"the latest drift alarm came by row {alarms[-1]:,} of {facts['rows']:,}"
    if facts["max_pending"]:
        yield (
            f"up to {facts['max_pending']:,} rows may wait; those and the latest IDs take "
            f"{text.size(facts['waiting_bytes'])} of the file, outside the budget"
        )


def checkpoint_lines(states: Iterable[Status]) -> Iterator[str]:
    """For ``rollback --list``."""
    yield f"{'Learned':>12}{'Read':>12}{'Recent':>10}{'Baseline':>10}"
    for each in states:
        scores = (f"{shown(each, each[key]):>10}" for key in ("score", "baseline"))
        rows = f"{each['rows_learned']:>12}{each['rows_read']:>12}"
        yield f"{rows}{''.join(scores)}  {each['remark']}".rstrip()
