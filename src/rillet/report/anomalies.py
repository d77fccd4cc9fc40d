"""What is said of a detector's rows: which of them are anomalies, and what that lets us know."""

from collections.abc import Hashable

from rillet import text
from rillet.evaluation.result import Comparison, StreamSummary
from rillet.learners.anomaly import AnomalyDetector
from rillet.limits import WARM_UP_ROWS
from rillet.report.classes import label_text
from rillet.rows.cells import canonical

HOW_TO_SCORE = (
    "To score the alarms, name a column that marks the true anomalies with --target. It is then "
    "no feature, and is never learned."
)
CHANCE_KEY = "Chance is what random scores would get."

_RATES_KEY = "Recall and False alarms are the shares of anomalies and of normal rows with an alarm."
_WORDS_FOR_NORMAL = {"0", "false", "no", "none", "normal", "ok", "good", "healthy", "benign"}


def counted(stream: StreamSummary) -> str | None:
    """None if no row has a label."""
    count = stream.anomalies
    return None if count is None else text.counted(count, "anomaly", "anomalies")


def normal_rows(stream: StreamSummary) -> int:
    return 0 if stream.anomalies is None else stream.rows - stream.anomalies - stream.unscored_rows


def label_notes(stream: StreamSummary, *, held_out: bool = False) -> list[str]:
    """How the target was read, if any row has one."""
    if stream.anomalies is None:
        return []
    row = "held-out " * held_out + ("window" if stream.window else "row")
    has_normal, label = normal_rows(stream) > 0, label_text(stream.normal_label)
    normal = _which_are_normal(stream)
    if not has_normal:
        sentences = [f"No {row} is normal, so there is no AUC or false-alarm rate."]
    elif not stream.anomalies:
        sentences = [
            f"No {row} has another label than {label}, which is taken as normal, so there is no "
            "AUC or recall."
        ]
    else:
        share = text.percent(stream.anomalies / (stream.rows - stream.unscored_rows))
        sentences = [
            f"{row.capitalize()}s {normal} are taken as normal, and the {stream.anomalies:,} with "
            f"{'one' if stream.normal_label is None else 'another'} ({share}) as anomalies."
        ]
    if unscored := stream.unscored_rows:
        sentences.append(
            f"Unscored, for lack of a {'single ' * bool(stream.window)}label: "
            f"{text.counted(unscored, row)}. Only the alarm rate includes those."
        )
    return sentences


def score_notes(found: Comparison, *, tells_protocol: bool = True) -> list[str]:
    stream, test = found.stream, found.test_stream
    sentences = label_notes(stream) + (label_notes(test, held_out=True) if test else [])
    if stream.rows and not sentences:
        sentences = ["No row has a label, so it is not known which alarms are true.", HOW_TO_SCORE]
    if found.baselines or found.test_baselines:
        sentences += [_RATES_KEY, CHANCE_KEY]
    if test and stream.is_learned and tells_protocol:
        sentences.append(
            "Held-out rows were only scored, after learning had stopped. The others were each "
            "scored and then learned."
        )
    return sentences


def input_warnings(found: Comparison) -> list[str]:
    stream, test, sentences = found.stream, found.test_stream, []
    is_native = any(run.learner == AnomalyDetector.name for run in found.runs)
    if is_native and found.complete and stream.is_learned and stream.rows <= WARM_UP_ROWS:
        rows = "windows" if stream.window else "rows"
        sentences.append(
            f"{AnomalyDetector.name} raises no alarm until it has learned {WARM_UP_ROWS} {rows}. "
            "Give a longer stream."
        )
    sentences += _turned_labels(test if test and stream.anomalies is None else stream)
    if test and test.name != stream.name and test.anomalies and not normal_rows(test):
        sentences.append(
            f"No row of {text.printable(test.name)} has the label that is normal in "
            f"{text.printable(stream.name)}. Check that labels are spelled alike."
        )
    return sentences


def _which_are_normal(stream: StreamSummary) -> str:
    label = stream.normal_label
    return "without a label" if label is None else f"with the label {label_text(label)}"


def _turned_labels(stream: StreamSummary) -> list[str]:
    """A sentence if a label that sounds normal is outnumbered by one that does not."""
    sound_normal = [each for each in stream.anomaly_labels if _sounds_normal(each)]
    if not sound_normal or _sounds_normal(stream.normal_label):
        return []
    return [
        f"In {text.printable(stream.name)}, the label {label_text(sound_normal[0])} is taken as an "
        f"anomaly, and rows {_which_are_normal(stream)} as normal, since those are commonest. "
        "If that is the wrong way round, give rows that are mostly normal."
    ]


def _sounds_normal(label: Hashable) -> bool:
    return (canonical(label) or "").casefold() in _WORDS_FOR_NORMAL
