"""The table and the sentences that the terminal and the HTML report share."""

from rillet import text
from rillet.budget import format_size
from rillet.evaluation.segments.protocol import LEAST_LAST_ROWS
from rillet.evaluation.segments.result import SegmentComparison, SegmentRun
from rillet.neural.attenmlp import IDLE_WITHOUT_ATTENTION
from rillet.report import summary

HEADINGS = (
    "Learner",
    "Mean",
    "Median",
    "Final",
    "Before",
    "Forgetting",
    "Log loss",
    "Seconds",
    "Energy",
    "Efficiency",
    "Pareto",
)
KEY = (
    "Mean, Median and Final are balanced accuracy on each segment's test rows. Before is its mean "
    "on whole segments before training on them. Forgetting is the mean of the points that earlier "
    "segments have since lost. Efficiency and Pareto weigh Mean against Energy among these runs."
)


def headline(found: SegmentComparison) -> str:
    if not found.segments:
        return "no segment was scored"
    segments = text.counted(found.segments, "segment")
    return f"{summary.headline(found.stream)}, in {segments} of {found.segment_rows:,} rows"


def labels(found: SegmentComparison) -> list[str]:
    """Each run's name, with whatever sets it apart from others of that learner."""
    return [_label(run, [e for e in found.runs if e.learner == run.learner]) for run in found.runs]


def table(found: SegmentComparison) -> list[dict[str, str]]:
    pairs = zip(labels(found), found.runs, strict=True)
    return [{"Learner": label} | _cells(run) for label, run in pairs]


def failures(found: SegmentComparison) -> list[str]:
    pairs = zip(labels(found), found.runs, strict=True)
    return [f"{label}: {text.printable(run.error)}" for label, run in pairs if run.error]


def notes(found: SegmentComparison) -> list[str]:
    return summary.energy_notes([run.energy for run in found.runs if not run.error])


def warnings(found: SegmentComparison) -> list[str]:
    sentences = summary.row_warnings(found.stream.unlabelled_rows, {})
    if found.skipped_rows and found.segments:
        sentences.append(
            f"Skipped the last {text.counted(found.skipped_rows, 'row')}: a last segment needs "
            f"{min(LEAST_LAST_ROWS, found.segment_rows)}."
        )
    return sentences + summary.identifier_warnings(found.stream)


def _label(run: SegmentRun, namesakes: list[SegmentRun]) -> str:
    def differs(name: str) -> bool:
        return any(each.options.get(name, value) != value for each in namesakes)

    words, plain = [run.learner], run.options.get("attention") is False
    if len({each.budget_bytes for each in namesakes}) > 1:
        words.append(format_size(run.budget_bytes))
        namesakes = [each for each in namesakes if each.budget_bytes == run.budget_bytes]
    for name, value in run.options.items():
        if differs(name) and not (plain and name in IDLE_WITHOUT_ATTENTION):
            if name == "attention":
                words += ["without attention"] * plain
            else:
                words.append(str(value) if name == "strategy" else f"{name}={value}")
    return text.printable(" ".join(words))


def _cells(run: SegmentRun) -> dict[str, str]:
    if run.mean_balanced_accuracy is None:
        return {"Mean": "failed" if run.error else text.UNDEFINED}
    lost = run.mean_forgetting
    return {
        "Mean": text.percent(run.mean_balanced_accuracy),
        "Median": text.percent(run.median_balanced_accuracy),
        "Final": text.percent(run.final_balanced_accuracy),
        "Before": text.percent(run.mean_before_balanced_accuracy),
        "Forgetting": text.UNDEFINED if lost is None else f"{100 * lost:z.1f}",
        "Log loss": text.decimal(run.mean_log_loss),
        "Seconds": f"{run.seconds:,.2f}",
        "Energy": text.energy(run.energy),
        "Efficiency": text.decimal(run.efficiency),
        "Pareto": "yes" if run.pareto else "no",
    }
