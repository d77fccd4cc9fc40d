"""Finding the rows that are unlike the others, with no label to learn from."""

from rillet.errors import OptionError
from rillet.tasks import Metric, Task
from rillet.tasks.anomaly.scores import AlarmScorer, TrueAnomalies
from rillet.tasks.classification import CLASSIFICATION

_BOTH = "a --target that marks some rows as anomalies"
METRICS = {
    metric.name: metric
    for metric in (
        Metric("roc_auc", "ROC AUC", "ROC AUC", _BOTH, is_in_main_table=True),
        Metric("pr_auc", "PR AUC", "PR AUC", _BOTH, is_in_main_table=True),
        Metric("recall", "recall", "Recall", _BOTH, is_percentage=True, is_in_main_table=True),
        Metric(
            "false_alarm_rate",
            "false-alarm rate",
            "False alarms",
            "a --target that marks the normal rows",
            is_percentage=True,
            lower_is_better=True,
            is_in_main_table=True,
        ),
        Metric(
            "alarm_rate",
            "alarm rate",
            "Alarms",
            is_percentage=True,
            lower_is_better=True,
            is_in_main_table=True,
        ),
    )
}


class Anomaly(Task):
    name, goal, metrics = "anomaly", "find anomalies", METRICS
    keys = (*METRICS, "alarms", "auc_error")
    needs_labels = False

    # The labels that score a run are read as classes are.
    encode = staticmethod(CLASSIFICATION.encode)
    check = staticmethod(CLASSIFICATION.check)

    @property
    def traced_metric(self) -> Metric:
        return METRICS["alarm_rate"]

    def baselines(
        self, stream_name: str, *, late: bool, positive: str | None = None, learns: bool = True
    ) -> TrueAnomalies:
        return TrueAnomalies(stream_name, positive)

    def scorer(self, baselines: TrueAnomalies) -> AlarmScorer:
        return AlarmScorer(baselines)


ANOMALY = Anomaly()


def check_normal(task: Task, normal: bool, option: str = "--normal") -> None:
    """Only a detector can be told that its rows are normal."""
    if normal and task is not ANOMALY:
        raise OptionError(
            f"{option} is for an anomaly detector, but the task is to {task.goal}. Leave it out, "
            "or choose the task anomaly."
        )
