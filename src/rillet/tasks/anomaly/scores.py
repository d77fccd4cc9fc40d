"""How well a detector's scores and alarms match the labels that it never saw."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.errors import WrongColumns
from rillet.limits import MAX_ANOMALY_LABELS
from rillet.rows.cells import canonical
from rillet.running.runner import Outcome, Step
from rillet.tasks import Baselines, BaselineScores, count_into
from rillet.tasks.areas import Histograms, areas
from rillet.tasks.spans import Spans

_Ids = NDArray[np.intp]

# The id of a row without a label.
_BLANK = 0


@dataclass(frozen=True, eq=False)
class Timeline:
    """A detector's run, as arrays with one entry for each point: at most 1,024.

    Attributes
    ----------
    rows
        Rows scored up to the point.
    highest_score, mean_score
        Of the rows since the previous point.
    alarms, anomalies
        How many of those raised an alarm, and how many the target marks.
    """

    rows: NDArray[np.int64]
    highest_score: NDArray[np.float64]
    mean_score: NDArray[np.float64]
    alarms: NDArray[np.int64]
    anomalies: NDArray[np.int64]


class TrueAnomalies(Baselines):
    """The commonest label is normal, unless ``normal`` is the canonical text of another.

    Rows without a label are not scored. But where a few rows have one label and the rest none,
    the rest are the normal ones.
    """

    def __init__(self, stream_name: str, normal: str | None) -> None:
        self._stream_name, self._normal = stream_name, normal
        self._ids: dict[str | None, int] = {None: _BLANK}
        self._spellings: list[Hashable] = [None]
        self.support = np.zeros(MAX_ANOMALY_LABELS + 1, np.int64)

    def update(self, step: Step) -> _Ids:
        assert step.tested is not None
        targets = step.tested.targets
        ids = np.zeros(len(targets.classes) + 1, np.intp)
        for code in np.unique(targets.values[targets.known]).tolist():
            ids[code] = self._id_of(targets.classes[code])
        truths: _Ids = ids[targets.values]
        count_into(self.support, truths)
        return truths

    def sides(self) -> tuple[list[int], list[int]]:
        """The ids of the normal rows, and those of the anomalies."""
        texts = list(self._ids)
        # Equals go by their text, because ids depend on where batches end.
        ids = sorted(range(1, len(texts)), key=lambda each: (-self.support[each], texts[each]))
        if self._normal is not None:
            normal = (
                [_BLANK] if self._normal == "" else [i for i in ids if texts[i] == self._normal]
            )
        elif len(ids) == 1 and self.support[_BLANK] > self.support[ids[0]]:
            normal = [_BLANK]
        else:
            normal = ids[:1]
        return normal, [each for each in ids if each not in normal]

    def summary(self) -> dict[str, Any]:
        normal, anomalous = self.sides()
        is_blank = normal == [_BLANK]
        return {
            "classes": len(self._ids) - 1,
            "anomalies": int(self.support[anomalous].sum()) if normal or anomalous else None,
            "normal_label": self._spellings[normal[0]] if normal else None,
            "anomaly_labels": tuple(self._spellings[each] for each in anomalous),
            "unscored_rows": int(self.support[_BLANK])
            if len(self._ids) > 1 and not is_blank
            else 0,
        }

    def scores(self) -> BaselineScores:
        """Random scores find the anomalies in the share that they have."""
        normal, anomalous = (int(self.support[ids].sum()) for ids in self.sides())
        if not (normal and anomalous):
            return {}
        return {"chance": {"roc_auc": 0.5, "pr_auc": anomalous / (normal + anomalous)}}

    scores_without_labels = scores

    def follow(self, earlier: "TrueAnomalies") -> None:
        """A test may well have more anomalies than normal rows."""
        if self._normal is None:
            self._normal = earlier.normal_text()

    def normal_text(self) -> str | None:
        """The normal label's canonical text, which is empty if those rows have none."""
        normal, _ = self.sides()
        return (list(self._ids)[normal[0]] or "") if normal else None

    def _id_of(self, label: Hashable) -> int:
        if (text := canonical(label)) not in self._ids:
            if len(self._ids) > MAX_ANOMALY_LABELS:
                raise WrongColumns(
                    f"{self._stream_name}: the target has more than {MAX_ANOMALY_LABELS} values, "
                    f"such as {label!r:.40}, so it does not tell anomalies from normal rows. Name "
                    "a column that does with --target, or leave that option out."
                )
            self._ids[text] = len(self._ids)
            self._spellings.append(label)
        return self._ids[text]


class AlarmScorer:
    """Running counts for one detector, by label, since the normal one is known only at the end."""

    def __init__(self, truth: TrueAnomalies) -> None:
        self._truth = truth
        self._alarms = np.zeros(MAX_ANOMALY_LABELS + 1, np.int64)
        self._histograms, self._spans = Histograms(), Spans()

    def update(self, truths: _Ids, outcome: Outcome) -> NDArray[np.bool_]:
        scores = np.zeros(len(truths), np.float32) if outcome.scores is None else outcome.scores
        alarms = outcome.predictions.values > 0
        count_into(self._alarms, truths[alarms])
        self._histograms.update(truths, scores)
        self._spans.advance(len(truths))
        self._spans.add("highest", scores, np.maximum)
        self._spans.add("total", scores)
        self._spans.add("alarms", alarms)
        for label in np.flatnonzero(np.bincount(truths)).tolist():
            self._spans.add(label, truths == label)
        return alarms

    def scores(self) -> dict[str, Any]:
        spans, (normal, anomalous) = self._spans, self._truth.sides()
        counts, rows = self._histograms.rising()[:, ::-1], spans.ends()
        marked = sum((spans[label] for label in anomalous), np.zeros(len(rows)))
        return {
            "alarms": (alarms := int(self._alarms.sum())),
            "alarm_rate": alarms / spans.rows,
            "false_alarm_rate": self._share_alarmed(normal),
            "recall": self._share_alarmed(anomalous),
            **areas(counts[anomalous].sum(axis=0), counts[normal].sum(axis=0)),
            "timeline": Timeline(
                rows,
                spans["highest"],
                spans["total"] / np.diff(rows, prepend=0),
                spans["alarms"].astype(np.int64),
                marked.astype(np.int64),
            ),
        }

    def _share_alarmed(self, labels: list[int]) -> float | None:
        rows = int(self._truth.support[labels].sum())
        return int(self._alarms[labels].sum()) / rows if rows else None
