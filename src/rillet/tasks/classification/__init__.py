"""Predicting one of a few classes."""

import reprlib
from collections.abc import Collection, Hashable
from dataclasses import replace

import numpy as np

from rillet.limits import MAX_NAME_BYTES
from rillet.rows.batch import Targets
from rillet.rows.encoder import BadValues
from rillet.rows.notation import PLAIN, Notation
from rillet.rows.spellings import Spellings
from rillet.rows.table import Column, Table, to_codes
from rillet.schema import is_too_long
from rillet.tasks import Metric, Task
from rillet.tasks.classification.baselines import ClassBaselines
from rillet.tasks.classification.label_checks import LabelChecks
from rillet.tasks.classification.retention import ClassRetention
from rillet.tasks.classification.scores import ClassScorer

ACCURACY = Metric("accuracy", "accuracy", "Accuracy", is_percentage=True, is_in_main_table=True)
METRICS = {
    metric.name: metric
    for metric in (
        ACCURACY,
        replace(ACCURACY, name="balanced_accuracy", words="balanced accuracy", heading="Balanced"),
        Metric("kappa", "kappa", "Kappa", "more than one class", is_in_main_table=True),
        Metric("kappa_temporal", "temporal kappa", "Temporal kappa", "a change of label"),
        Metric("log_loss", "log loss", "Log loss", lower_is_better=True, is_in_main_table=True),
        Metric("macro_f1", "macro F1", "Macro F1"),
        Metric("roc_auc", "ROC AUC", "ROC AUC", "both classes", is_for_two_classes=True),
        Metric("pr_auc", "PR AUC", "PR AUC", "both classes", is_for_two_classes=True),
    )
}


class Classification(Task):
    name, goal, metrics = "classification", "predict classes", METRICS
    keys = (
        *METRICS,
        *("positive_class", "auc_error", "unanswered_rows", "per_class", "confusion"),
        *("retained_accuracy", "forgotten_classes", "failure_aware_accuracy"),
    )
    retained_metric = replace(ACCURACY, name="retained_accuracy", heading="Retained")

    def encode(
        self,
        column: Column,
        *,
        from_text: bool = False,
        classes: Collection[Hashable] = (),
        spellings: Spellings | None = None,
        notation: Notation = PLAIN,
    ) -> Targets:
        return Targets(
            *to_codes(column, from_text=from_text, declared=classes, spellings=spellings)
        )

    def check(self, table: Table, targets: Targets, name: str) -> None:
        labels, classes = targets.values, targets.classes

        def fault(row: int) -> tuple[str, str]:
            shown = reprlib.repr(classes[labels[row]])
            return name, f"the label {shown} is over {MAX_NAME_BYTES:,} bytes. Use shorter labels."

        too_long = [
            j for j, each in enumerate(classes) if isinstance(each, str) and is_too_long(each)
        ]
        if too_long and (rows := np.flatnonzero(np.isin(labels, too_long)).tolist()):
            raise BadValues(table, rows, fault)

    def baselines(
        self, stream_name: str, *, late: bool, positive: str | None = None, learns: bool = True
    ) -> ClassBaselines:
        return ClassBaselines(stream_name, late, positive)

    def scorer(self, baselines: ClassBaselines) -> ClassScorer:
        return ClassScorer(baselines)

    def checks(
        self, stream_name: str, column: str, sample: Targets | None, known: Collection[Hashable]
    ) -> LabelChecks:
        return LabelChecks(stream_name, column, sample, known)

    def retention(self) -> ClassRetention:
        return ClassRetention()


CLASSIFICATION = Classification()
