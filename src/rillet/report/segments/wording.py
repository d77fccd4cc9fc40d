"""The tables and the sentences that the terminal, the HTML report and the export share."""

from collections.abc import Sequence
from dataclasses import astuple, fields

from rillet import text
from rillet.budget import format_size
from rillet.evaluation.segments.candidates import Training
from rillet.evaluation.segments.protocol import LEAST_LAST_ROWS
from rillet.evaluation.segments.result import SegmentComparison, SegmentRun, SegmentScore
from rillet.neural.attenmlp import IDLE_WITHOUT_ATTENTION
from rillet.report import summary
from rillet.report.tables import SPREAD_KEY, Column, Table, cells, how_many, settings, setup_table

Group = Sequence[SegmentRun]

_FINAL = Column("Final", text.percent, of="final_balanced_accuracy")
_ENERGY = Column("Energy", text.joules, "J", lambda run: run.energy["joules"])
_BY_MEAN = (
    Column("Mean", text.percent, of="mean_balanced_accuracy"),
    Column("Median", text.percent, of="median_balanced_accuracy"),
    _FINAL,
    Column("Before", text.percent, of="mean_before_balanced_accuracy"),
    Column("Forgetting", lambda lost: f"{100 * lost:z.1f}", of="mean_forgetting"),
    Column("Log loss", text.decimal, of="mean_log_loss"),
    Column("Seconds", "{:,.2f}".format, of="seconds"),
    _ENERGY,
    Column("Efficiency", text.decimal, of="efficiency"),
)
_BY_FINAL = (
    _FINAL,
    Column("Final loss", text.decimal, of="final_log_loss"),
    _ENERGY,
    Column("Efficiency", text.decimal, of="final_efficiency"),
)
HEADINGS, FINAL_HEADINGS = (
    ["Learner", *(column.heading for column in columns), "Pareto"]
    for columns in (_BY_MEAN, _BY_FINAL)
)
FINAL_TITLE = "By the last segment alone, as in Table 1 of AttenMLP's paper:"
KEY = (
    "Mean, Median and Final are balanced accuracy on each segment's test rows. Before is its mean "
    "on whole segments before training on them. Forgetting is the mean of the points that earlier "
    "segments have since lost. Efficiency and Pareto weigh accuracy against Energy among these "
    "runs: Mean in the first table, and Final in the second."
)


def headline(found: SegmentComparison) -> str:
    if not found.segments:
        return "no segment was scored"
    segments = text.counted(found.segments, "segment")
    return f"{summary.headline(found.stream)}, in {segments} of {found.segment_rows:,} rows"


def labels(found: SegmentComparison) -> list[str]:
    """Each group's name, with whatever sets it apart from others of that learner."""
    runs = [group[0] for group in found.groups]
    return [_label(run, [each for each in runs if each.learner == run.learner]) for run in runs]


def scored(group: Group) -> Group:
    """A mean of only the seeds that did not fail would flatter a learner."""
    return group if all(run.efficiency is not None for run in group) else []


def table(found: SegmentComparison, *, final: bool = False) -> list[dict[str, str]]:
    pairs = zip(labels(found), found.groups, strict=True)
    return [{"Learner": label} | _cells(group, final) for label, group in pairs]


def exported_tables(found: SegmentComparison) -> list[Table]:
    named = list(zip(labels(found), found.groups, strict=True))
    learner, seed = Column("Learner"), Column("Seed", str)

    def summed_up(name: str, columns: Sequence[Column], final: bool) -> Table:
        rows = [
            [n, label, *(each.over(runs) for each in columns), _pareto(runs, final), _kind(runs)]
            for n, (label, group) in enumerate(named, start=1)
            for runs in [scored(group)]
        ]
        first = Column("No.", str), learner
        return Table(name, "", [*first, *columns, Column("Pareto"), Column("Energy is")], rows)

    keys = [each.name for each in fields(SegmentScore)]
    by_segment = [
        [label, number, *astuple(each), _kind([run])]
        for label, group in named
        for number, run in zip(found.seeds, group, strict=True)
        for each in run.segments
    ]
    of_a_segment = [*(Column(key, "{:.6g}".format) for key in keys), Column("Energy is")]
    remarks = notes(found) + failures(found)
    return [
        summed_up("segments-scores", _BY_MEAN, final=False),
        summed_up("segments-final", _BY_FINAL, final=True),
        Table("segments-by-segment", "", [learner, seed, *of_a_segment], by_segment),
        options_table(found),
        setup_table("segments-setup", found.stream.name, headline(found), remarks),
    ]


def options_table(found: SegmentComparison) -> Table:
    seeds = " ".join(map(str, found.seeds))
    rows = [
        [label, format_size(group[0].budget_bytes), seeds, settings(group[0].options)]
        for label, group in zip(labels(found), found.groups, strict=True)
    ]
    columns = [*map(Column, ("Learner", "Budget", "Seeds", "Options"))]
    return Table("segments-options", "Options", columns, rows)


def failures(found: SegmentComparison) -> list[str]:
    sentences = []
    for label, group in zip(labels(found), found.groups, strict=True):
        is_shared = len({run.error for run in group}) == 1
        sentences += [
            f"{label}{f' with seed {seed}' * (not is_shared)}: {text.printable(run.error)}"
            for seed, run in zip(found.seeds, group, strict=True)
            if run.error
        ]
    return list(dict.fromkeys(sentences))


def notes(found: SegmentComparison) -> list[str]:
    sentences = summary.energy_notes([run.energy for run in found.runs if not run.error])
    if found.segments:
        majority, no_change = found.stream.majority_accuracy, found.stream.no_change_accuracy
        sentences.append(
            f"On the rows in their order, the majority class gets {text.percent(majority)} right, "
            f"and no-change {text.percent(no_change)}."
        )
    if (seeds := len(found.seeds)) > 1:
        among = "Efficiency and Pareto compare the runs of one seed."
        sentences.insert(0, f"Figures are means of {seeds} seeds. {SPREAD_KEY} {among}")
    if found.protocol == Training.PAPER:
        sentences.insert(0, "Training follows the paper's protocol, except where --set differs.")
    return sentences


def warnings(found: SegmentComparison) -> list[str]:
    sentences = summary.row_warnings(found.stream.unlabelled_rows, {}, window=found.stream.window)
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


def _cells(group: Group, final: bool) -> dict[str, str]:
    columns = _BY_FINAL if final else _BY_MEAN
    if not (runs := scored(group)):
        return {columns[0].heading: "failed" if any(run.error for run in group) else text.UNDEFINED}
    found = cells(columns, runs)
    return found | {"Energy": f"{found['Energy']} {_kind(runs)}", "Pareto": _pareto(runs, final)}


def _pareto(runs: Group, final: bool) -> str:
    return (
        how_many([run.final_pareto if final else run.pareto for run in runs]) if runs else "failed"
    )


def _kind(runs: Group) -> str | None:
    return next((str(run.energy["kind"]) for run in runs if run.energy), None)
