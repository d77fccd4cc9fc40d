"""What an evaluation found."""

from collections.abc import Hashable, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from rillet.budget import OnFull
from rillet.environment import environment
from rillet.evaluation.seeds import grouped, over_seeds
from rillet.evaluation.trace import Latency, Trace, TraceRecorder
from rillet.rows.cells import json_label
from rillet.running.runner import SizeMethod
from rillet.streams.reader import Drift, Reader
from rillet.tasks import Baselines, BaselineScores, Task
from rillet.tasks.anomaly.scores import Timeline
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.classification.confusion import ClassScores, Confusion
from rillet.tasks.classification.retention import Loss
from rillet.tasks.registry import TASKS, of_task
from rillet.tasks.regression.scores import SampledRows
from rillet.text import counted


@dataclass(frozen=True, kw_only=True)
class StreamSummary:
    """The rows that were evaluated, and the baselines on them.

    Attributes
    ----------
    name : str
        The stream's.
    task : str
        ``"classification"``, ``"regression"`` or ``"anomaly"``.
    rows, features, classes : int
        Rows scored, feature columns and distinct labels.
    majority_accuracy : float or None
        The share of the commonest class. With a delay, the accuracy of predicting
        the commonest of the labels that have arrived.
    no_change_accuracy : float or None
        The accuracy of repeating the latest label to arrive, from the second row on.
    labels_in_runs : bool
        Whether the label changes under half as often as it would in shuffled rows.
    anomalies, normal_label
        For anomalies: how many rows the target marks as such, and the label of the others.
    anomaly_labels : tuple
        The labels that mark those anomalies, the commonest first.
    unscored_rows : int
        For anomalies: rows that were learned, but have no label although others do. For
        regression: rows that were answered before any label had arrived. Both are among ``rows``.
    target_mean, target_sd : float or None
        For regression: the mean and standard deviation of the scored targets.
    mean_rmse, last_value_rmse : float or None
        The RMSE of predicting the mean of the labels that have arrived, and the last of them.
    is_learned : bool
        False if the rows were only predicted. The baselines then assume that labels came at once.
    delay : int
        How many rows after its prediction each row was learned.
    label_time : str or None
        The column that said when each label arrived.
    mean_delay : float
        With that column, how many earlier rows waited for their labels at the average prediction.
    holdout_by : str or None
        For held-out rows, the column by which they were chosen.
    held_out_values : tuple or None
        Those of its values that they have, unless the column has over 10,000.
    unlabelled_rows : int
        Rows skipped for lack of a label. Counts and row numbers in results leave them out.
    window, hop : int or None
        If the rows are windows of a signal: their length and their spacing, in samples.
    description : str
        How the columns were read.
    drifts : tuple of Drift
        The ``row`` and ``width`` of each known drift that began within the rows.
    """

    name: str
    task: str = CLASSIFICATION.name
    rows: int = 0
    features: int = 0
    classes: int = 0
    majority_accuracy: float | None = None
    no_change_accuracy: float | None = None
    labels_in_runs: bool = False
    anomalies: int | None = None
    normal_label: Hashable = None
    anomaly_labels: tuple[Hashable, ...] = ()
    unscored_rows: int = 0
    target_mean: float | None = None
    target_sd: float | None = None
    mean_rmse: float | None = None
    last_value_rmse: float | None = None
    is_learned: bool = True
    delay: int = 0
    label_time: str | None = None
    mean_delay: float = 0.0
    holdout_by: str | None = None
    held_out_values: tuple[Hashable, ...] | None = None
    unlabelled_rows: int = 0
    window: int | None = None
    hop: int | None = None
    description: str = ""
    drifts: tuple[Drift, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "normal_label": json_label(self.normal_label),
            "anomaly_labels": list(map(json_label, self.anomaly_labels)),
            "held_out_values": self.held_out_values and list(map(json_label, self.held_out_values)),
            "drifts": [asdict(drift) for drift in self.drifts],
        }


def summary_of(reader: Reader, baselines: Baselines, rows: int) -> StreamSummary:
    """Of the reader's first rows, which the baselines have counted."""
    return StreamSummary(
        name=reader.name,
        task=reader.task.name,
        window=reader.window,
        hop=reader.hop if reader.window else None,
        rows=rows,
        features=len(reader.schema.features),
        unlabelled_rows=reader.tally.unlabelled_rows,
        description=reader.columns.description,
        drifts=tuple(each for each in reader.drifts if each.row - each.width // 2 < rows),
        **baselines.summary(),
    )


@dataclass(frozen=True, kw_only=True)
class Scores:
    """How well one model predicted the rows of ``stream``.

    Scores are fractions and ignore row weights. Whatever is undefined is None.

    Attributes
    ----------
    stream : StreamSummary
        The rows, and the baselines on them.
    rows : int
        How many were scored.
    accuracy : float or None
        The share of rows predicted correctly.
    balanced_accuracy : float or None
        The mean recall of the classes that occurred.
    kappa, kappa_temporal : float or None
        Cohen's kappa, and (accuracy - no_change) / (1 - no_change).
    unanswered_rows : int
        Rows with no prediction. They count as wrong, and are left out of ``log_loss``,
        ``roc_auc`` and ``pr_auc``. Until its first answer, a regressor is given the mean's.
    log_loss : float or None
        Mean of -ln p, where p is the probability given to the true label, at least 1e-15.
    macro_f1 : float or None
        The mean F1 of the classes that occurred.
    roc_auc, pr_auc : float or None
        The area under the ROC curve, and the average precision, for ``positive_class``.
        They need exactly two classes, and probabilities. A detector's are for the anomalies.
    positive_class
        The rarer of the two. In a tie, the one whose text sorts last.
    auc_error : dict or None
        The most by which binning the probabilities may have changed ``roc`` and ``pr``. It is large
        if many rows of both classes have equal probabilities, though nothing is lost then.
    per_class : list
        The ``label``, ``rows``, ``precision``, ``recall`` and ``f1`` of each class that
        occurred, the commonest first. One that was never predicted has no precision.
    confusion : object or None
        ``counts[i][j]`` rows had ``labels[i]`` and were predicted as ``labels[j]``, and
        ``no_prediction[i]`` more had no prediction. Labels past 256 are counted as one, None.
    alarms, alarm_rate : int, float or None
        How many rows a detector raised an alarm on, and their share.
    false_alarm_rate, recall : float or None
        The same share among the rows that the target marks as normal, and as anomalies.
    timeline : Timeline or None
        A detector's scores and alarms along the stream. It is not in the JSON.
    rmse, mae : float or None
        A regressor's root mean squared error and mean absolute error, in the target's unit.
    r2 : float or None
        1 - its mean squared error over the variance of the targets, unless those are all equal.
    coverage, interval_width : float or None
        The share of its finite intervals that held the target, and their mean width.
    diverged_rows : int
        Unanswered rows that came after its first answer. Each has the largest error there can be.
    dominant_row : int or None
        One that makes up over 90% of its squared error. It counts from 1 among all the stream's
        rows, with or without a label.
    sampled_rows : SampledRows or None
        Its answers along the stream, beside the targets. They are not in the JSON.
    """

    accuracy: float | None = None
    balanced_accuracy: float | None = None
    kappa: float | None = None
    kappa_temporal: float | None = None
    log_loss: float | None = None
    macro_f1: float | None = None
    roc_auc: float | None = None
    pr_auc: float | None = None
    positive_class: Hashable = None
    auc_error: dict[str, float] | None = None
    unanswered_rows: int = 0
    per_class: list[ClassScores] = field(default_factory=list, repr=False)
    confusion: Confusion | None = field(default=None, repr=False)
    alarms: int | None = None
    alarm_rate: float | None = None
    false_alarm_rate: float | None = None
    recall: float | None = None
    timeline: Timeline | None = field(default=None, repr=False, compare=False)
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None
    coverage: float | None = None
    interval_width: float | None = None
    diverged_rows: int = 0
    dominant_row: int | None = None
    sampled_rows: SampledRows | None = field(default=None, repr=False, compare=False)
    stream: StreamSummary

    @property
    def rows(self) -> int:
        return self.stream.rows

    def to_dict(self) -> dict[str, Any]:
        """Ready for ``json.dumps``."""
        values = {each.name: getattr(self, each.name) for each in fields(Scores)}
        del values["stream"], values["timeline"], values["sampled_rows"]
        values["positive_class"] = json_label(self.positive_class)
        values["per_class"] = [each.to_dict() for each in self.per_class]
        values["confusion"] = self.confusion and self.confusion.to_dict()
        return {"rows": self.rows} | deepcopy(self._of_its_task(values))

    def _of_its_task(self, values: dict[str, Any]) -> dict[str, Any]:
        return of_task(TASKS[self.stream.task], values)


@dataclass(frozen=True, kw_only=True)
class Result(Scores):
    """One learner at one budget on one stream. It also has all the `Scores`, while it learned.

    Attributes
    ----------
    learner, options, seed, budget_bytes, on_full
        What ran. Options that the budget chose have their final values.
    test : Scores or None
        On the held-out rows, which it only predicted, after its last label.
    retained_accuracy : float or None
        The final model's balanced accuracy on a sample of each class's rows, drawn from all that
        it was taught. That takes up to 5,000 more predictions, which are not timed.
    forgotten_classes : list
        Those that it had learned, and on that sample seldom finds or even predicts.
    retained_rmse, retained_r2, retained_coverage : float or None
        A final regressor's scores, on such a sample drawn evenly.
    compliant : bool
        The model never passed its budget, had room for every class, gave a true account of its
        size, and was still learning at the end.
    reason : str or None
        Why it is not compliant, unless that is its ``error``.
    failure_aware_accuracy : float or None
        The accuracy of a compliant run, otherwise 0.
    error : str or None
        Why the model could not fit. Such a run has no scores.
    initial_bytes, peak_bytes, final_bytes : int or None
        The model's size. For rillet's learners the peak is exact, even within a row.
    exhausted_at_row : int or None
        The row, counted from 1, on which the model first ran full.
    budget_events : int
        How many rows it ran full on.
    rows_refused : int
        Rows not learned because their class did not fit or is outside the schema.
    bytes_for_all_classes : int or None
        The least budget that would hold every class, if some did not fit.
    size_method : str or None
        ``"reported"`` by the model, or from outside ``"pickled"`` or ``"java-graph"``.
    seconds, rows_per_second : float
        For predicting and learning, without reading or scoring.
    latency_ns : dict
        A row's time: ``p50`` and ``p99`` to within 1.6%, and the exact ``max``.
    energy : dict or None
        The ``joules`` of those seconds, their ``kind`` (``"measured"`` or ``"estimated"``),
        their ``source``, and the ``cpu_seconds``, which waiting for a core does not change.
    trace : Trace
        Accuracy, size and time along the stream. It is not in the JSON.
    """

    learner: str
    options: dict[str, Any]
    seed: int | None
    budget_bytes: int | None
    on_full: OnFull
    test: Scores | None = None
    retained_accuracy: float | None = None
    forgotten_classes: list[Hashable] = field(default_factory=list)
    retained_rmse: float | None = None
    retained_r2: float | None = None
    retained_coverage: float | None = None
    compliant: bool = False
    reason: str | None = None
    failure_aware_accuracy: float | None = 0.0
    error: str | None = None
    initial_bytes: int | None = None
    peak_bytes: int | None = None
    final_bytes: int | None = None
    size_method: SizeMethod | None = None
    exhausted_at_row: int | None = None
    budget_events: int = 0
    rows_refused: int = 0
    bytes_for_all_classes: int | None = None
    seconds: float = 0.0
    rows_per_second: float | None = None
    latency_ns: dict[str, int | None] = field(default_factory=lambda: Latency().summary())
    energy: dict[str, Any] | None = None
    trace: Trace = field(default_factory=lambda: TraceRecorder().trace(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the trace, ready for ``json.dumps``."""
        scores = super().to_dict()
        names = [each.name for each in fields(self) if each not in fields(Scores)]
        values = {name: getattr(self, name) for name in names if name != "trace"}
        values["test"] = self.test and self.test.to_dict()
        values["forgotten_classes"] = list(map(json_label, self.forgotten_classes))
        return deepcopy(self._of_its_task(values)) | scores | {"stream": self.stream.to_dict()}


def loss_of(run: Result) -> Loss:
    """Of the rows that it was taught. There is none for a run that learned nothing."""
    before = None if run.retained_accuracy is None else run.balanced_accuracy
    return Loss.of(before, run.retained_accuracy, run.forgotten_classes, run.per_class)


@dataclass(frozen=True)
class Comparison:
    """Several runs over the same rows; ``complete`` unless they were interrupted.

    Each learner at each budget has so many ``seeds``, whose runs follow one another.
    """

    complete: bool
    stream: StreamSummary
    runs: tuple[Result, ...] = ()
    task: Task = CLASSIFICATION
    baselines: BaselineScores = field(default_factory=dict)
    test_stream: StreamSummary | None = None
    test_baselines: BaselineScores = field(default_factory=dict)
    is_saved: bool = False
    seeds: int = 1

    @property
    def groups(self) -> list[Sequence[Result]]:
        return grouped(self.runs, self.seeds)

    def to_dict(self) -> dict[str, Any]:
        runs = [{k: v for k, v in run.to_dict().items() if k != "stream"} for run in self.runs]
        return {
            "complete": self.complete,
            "stream": self.stream.to_dict(),
            "test_stream": self.test_stream and self.test_stream.to_dict(),
            "environment": environment(),
            "runs": runs,
            "over_seeds": over_seeds(runs, self.seeds),
        }


@dataclass(frozen=True)
class Progress:
    """Where a run stands, as the callbacks of `evaluate` are told.

    Attributes
    ----------
    row : int
        The latest row, counted from 1.
    accuracy, used_bytes, budget_bytes
        The accuracy so far, the model's size, and its budget. The first is as in `Trace`.
    """

    row: int
    accuracy: float
    used_bytes: int
    budget_bytes: int | None


def dominant_rows(runs: Sequence[Result]) -> list[str]:
    """A sentence on each row that spoils the RMSE of any of them, while learning or held out."""
    rows = dict.fromkeys(
        (scores.stream.name, scores.dominant_row)
        for run in runs
        for scores in (run, run.test)
        if scores and scores.dominant_row
    )
    return [
        f"Row {row:,} of {name} makes up nearly all of the squared error, so RMSE and R² say "
        "little of the other rows. Check its target."
        for name, row in rows
    ]


def refused_rows(name: str, rows: int, bytes_for_all_classes: int | None) -> str:
    """The sentence on a model's rows whose class it could not take."""
    start = f"{name} did not learn {counted(rows, 'row')} whose class"
    if bytes_for_all_classes is None:
        way_out = "rillet extend adds a class to a saved model's list."
        return f"{start} does not fit in the budget or is outside the schema. {way_out}"
    enough = f"A budget of {bytes_for_all_classes} bytes would hold all the classes."
    return f"{start} does not fit. {enough}"
