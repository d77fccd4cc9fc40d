"""What is said differently of each task's runs."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from rillet import text
from rillet.evaluation.result import Comparison, Result, Scores, StreamSummary, loss_of
from rillet.report import anomalies, classes, regression, retention
from rillet.tasks.anomaly import ANOMALY
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.regression import REGRESSION


@dataclass(frozen=True)
class TaskWording:
    """A task's sentences. Those on one run are given its name.

    Attributes
    ----------
    targets
        For the headline.
    score_notes
        Beneath the table, which had no room for the headings that it is given.
    warnings, unanswered
        On the stream, and on the rows for which a run had no answer.
    retained_key, loss
        What the retained score is, and what it means if it is far below that while learning.
    """

    targets: Callable[[StreamSummary], str | None]
    score_notes: Callable[[Comparison, Collection[str]], list[str]]
    warnings: Callable[[Comparison], list[str]] = lambda _: []
    unanswered: Callable[[str, Scores], str | None] = lambda *_: None
    retained_key: str = ""
    loss: Callable[[str, Result], str | None] = lambda *_: None


TASK_WORDINGS = {
    CLASSIFICATION.name: TaskWording(
        targets=lambda stream: text.counted(stream.classes, "class", "classes"),
        score_notes=lambda found, _: classes.unanswered_notes(found.runs),
        retained_key=retention.KEY,
        loss=lambda name, run: retention.meaning(name, loss_of(run)),
    ),
    REGRESSION.name: TaskWording(
        targets=regression.target_words,
        score_notes=regression.score_notes,
        unanswered=regression.unanswered_note,
        retained_key=regression.RETAINED_KEY,
        loss=lambda name, run: regression.meaning(name, vars(run)),
    ),
    ANOMALY.name: TaskWording(
        targets=anomalies.counted,
        score_notes=lambda found, _: anomalies.score_notes(found),
        warnings=anomalies.input_warnings,
    ),
}
