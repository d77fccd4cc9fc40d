"""``rillet segments``."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from rillet.budget import DEFAULT_BUDGET, parse_budget
from rillet.catalogue import FORMS, check_segment_task, learner_names, learner_spec
from rillet.cli import flags, output
from rillet.cli.foreign import foreign_learners
from rillet.cli.help import CHOOSING
from rillet.cli.output_files import OutputFiles
from rillet.cli.plans import options_by_learner
from rillet.cli.progress import progress_bar
from rillet.energy import DEFAULT_WATTS
from rillet.errors import OptionError
from rillet.evaluation.result import StreamSummary
from rillet.evaluation.segments.candidates import (
    DEFAULT_NAMES,
    Candidate,
    Training,
    ablated,
    spelled_out,
)
from rillet.evaluation.segments.protocol import Protocol, SegmentEvaluation
from rillet.evaluation.segments.result import SegmentComparison
from rillet.report.segments import wording
from rillet.tasks.classification import CLASSIFICATION

_NAMES = ", ".join(learner_names(CLASSIFICATION, by_segments=True))


@flags.with_flag_groups
def segments(
    source: flags.Source,
    learners: Annotated[
        list[str] | None,
        typer.Option(
            "--learner",
            metavar="NAME",
            help=f"The learner: {_NAMES}. Other people's are named {FORMS}. "
            "paper stands for attenmlp and all its baselines. "
            f"Repeatable.  [default: {', '.join(DEFAULT_NAMES)}]",
            rich_help_panel=CHOOSING,
        ),
    ] = None,
    budgets: Annotated[
        list[str] | None,
        typer.Option(
            "--budget",
            metavar="SIZE",
            help="The most memory that a model may use. Other libraries' batch learners ignore it. "
            "A network may then train on a segment in parts. Repeatable.  "
            f"[default: {DEFAULT_BUDGET} for rillet's C learners, otherwise none]",
            rich_help_panel=CHOOSING,
        ),
    ] = None,
    settings: flags.Settings = None,
    segment_rows: Annotated[
        int,
        typer.Option(
            "--segment-rows", metavar="N", help="The rows in each segment, from 10 to 1,000,000."
        ),
    ] = Protocol.segment_rows,
    seeds: flags.Seeds = flags.ONE_SEED,
    training: Annotated[
        Training,
        typer.Option(
            "--protocol",
            case_sensitive=False,
            help="paper trains as AttenMLP's paper does: for 500 epochs at a rate of 0.001, in "
            "batches of 256, with no early stop.",
        ),
    ] = Training.RILLET,
    look_back: Annotated[
        int,
        typer.Option(
            metavar="N",
            help="To measure forgetting, score up to N earlier segments again after each training.",
        ),
    ] = Protocol.look_back,
    ablate: Annotated[
        bool,
        typer.Option(
            "--ablate", help="Vary attenmlp's hidden, window and strategy, as the paper does."
        ),
    ] = False,
    sweeps: Annotated[
        list[str] | None,
        typer.Option(
            "--sweep",
            metavar="KEY=A,B,...",
            help="As --ablate, with your own values of hidden, window or strategy. Repeatable.",
        ),
    ] = None,
    watts: flags.Watts = DEFAULT_WATTS,
    *,
    stream: flags.StreamFlags,
    max_rows: flags.MaxRows = None,
    report: flags.Report = None,
    export: flags.Export = None,
    force: flags.Force = False,
    as_json: flags.AsJson = False,
) -> None:
    """Compare accuracy and energy, a segment of rows at a time.

    Each learner trains on 85% of a segment and is tested on the rest. --seed draws that split. A
    learner that is missing or fails is listed with the reason. Ctrl-C gives the results of the
    finished segments.

    \b
    rillet segments sea --max-rows 5000 --learner attenmlp --learner lightgbm
    """
    check_segment_task(stream.task_for())
    protocol, ablation = Protocol(segment_rows, tuple(seeds), training, look_back, watts), None
    ablates = ablate or bool(sweeps)
    names = spelled_out(learners or (["attenmlp"] if ablates else DEFAULT_NAMES))
    with foreign_learners():
        candidates = _candidates(names, budgets or [], settings, training)
    if ablates:
        candidates, ablation = ablated(candidates, _sweeps(sweeps or []))
    files = OutputFiles(
        [source, stream.schema], command="segments", report=report, export=export, force=force
    )

    evaluation = None
    with foreign_learners():
        try:
            reader = stream.open(source, max_rows)
            evaluation = SegmentEvaluation(reader, candidates, protocol, ablation)
            with progress_bar(reader) as show_rows:
                evaluation.run(show_rows)
        except KeyboardInterrupt:
            output.tell(f"Interrupted after {evaluation.rows if evaluation else 0:,} rows.")
        nothing = SegmentComparison(
            complete=False, stream=StreamSummary(name=source), segment_rows=segment_rows
        )
        found = evaluation.comparison() if evaluation else nothing
    output.conclude(found, wording.warnings(found), as_json=as_json, files=files)
    if all(run.error for run in found.runs):
        raise OptionError(f"No learner could run. {wording.failures(found)[0]}")


def _candidates(
    names: Sequence[str], budgets: Sequence[str], settings: Sequence[str] | None, training: Training
) -> list[Candidate]:
    specs = {spec.name: spec for spec in (learner_spec(name, by_segments=True) for name in names)}
    sizes: list[Any] = list(dict.fromkeys(map(parse_budget, budgets))) or [...]
    return [
        Candidate.named(specs[name], options, size, training)
        for name, options in options_by_learner(specs, settings).items()
        for size in (sizes[:1] if specs[name].default_budget is None else sizes)
    ]


def _sweeps(texts: Sequence[str]) -> dict[str, list[object]]:
    sweeps: dict[str, list[object]] = {}
    for text in texts:
        key, _, listed = text.partition("=")
        values = [each.strip() for each in listed.split(",")]
        if not all(values):
            raise OptionError(f"--sweep {text} is not KEY=A,B,..., such as hidden=64,256.")
        sweeps.setdefault(key.strip(), []).extend(map(flags.scalar, values))
    return sweeps
