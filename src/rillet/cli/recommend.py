"""``rillet recommend``."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from rillet.budget import parse_budget
from rillet.catalogue import learner_spec
from rillet.cli import flags, output
from rillet.cli.evaluate import check_target, finish_model
from rillet.cli.help import CHOOSING
from rillet.cli.output_files import OutputFiles
from rillet.cli.plans import plan_runs
from rillet.cli.progress import progress_bar
from rillet.deploy.devices import DEVICE_NAMES, Device, device_named, footprints
from rillet.errors import BudgetError, OptionError
from rillet.evaluation.held_out import Split, split_of
from rillet.front_end import WINDOWS
from rillet.learners.registry import NATIVE_LEARNERS
from rillet.recommendation.detection import DetectorRecommender
from rillet.recommendation.regression import RegressorRecommender
from rillet.recommendation.result import RankBy, Ranking
from rillet.recommendation.stages import Recommender, row_limit
from rillet.report.advice import Advice
from rillet.report.detector_advice import DetectorAdvice
from rillet.report.regressor_advice import RegressorAdvice
from rillet.running.stopping import Stopped, StopSignals
from rillet.streams.reader import Reader
from rillet.streams.spool import repeatable
from rillet.streams.window_reader import WindowReader
from rillet.tasks import Task
from rillet.tasks.anomaly import ANOMALY, check_normal
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.regression import REGRESSION

_BY_TASK: dict[str, tuple[type[Recommender], type[Advice]]] = {
    CLASSIFICATION.name: (Recommender, Advice),
    REGRESSION.name: (RegressorRecommender, RegressorAdvice),
    ANOMALY.name: (DetectorRecommender, DetectorAdvice),
}


def _ranks_by(task: Task) -> str:
    return ", ".join(name for name, metric in task.metrics.items() if metric.can_rank)


@flags.with_flag_groups
def recommend(
    source: flags.Source,
    budget: Annotated[
        str | None,
        typer.Option(
            "--budget",
            metavar="SIZE",
            help="The RAM that is free for the model, such as 8192 or 32KiB.",
        ),
    ] = None,
    device_name: Annotated[
        str | None,
        typer.Option(
            "--device",
            metavar="NAME",
            help="In place of --budget, give the model a quarter of this board's RAM, up to 8MiB: "
            f"{DEVICE_NAMES}.",
        ),
    ] = None,
    learners: Annotated[
        list[str] | None,
        typer.Option(
            "--learner",
            metavar="NAME",
            help=f"Try only this learner: {', '.join(NATIVE_LEARNERS)}. Repeatable.  [default: "
            "all for the task]",
            rich_help_panel=CHOOSING,
        ),
    ] = None,
    metric_name: Annotated[
        str | None,
        typer.Option(
            "--metric",
            metavar="SCORE",
            help=f"The score to rank by: {', '.join(CLASSIFICATION.metrics)}. For regression: "
            f"{_ranks_by(REGRESSION)}. For anomalies: {_ranks_by(ANOMALY)}.  [default: the first]",
            show_default=False,
            callback=flags.none_unless_given,
        ),
    ] = CLASSIFICATION.main_metric.name,
    rank_by: Annotated[
        RankBy,
        typer.Option(
            case_sensitive=False,
            help="Choose learning if a label will follow every row, held-out if the model will "
            "get no more labels, or both if you cannot tell.",
        ),
    ] = RankBy.BOTH,
    save: flags.Save = None,
    report: flags.Report = None,
    force: flags.Force = False,
    as_json: flags.AsJson = False,
    settings: flags.Settings = None,
    seed: flags.Seed = 1,
    normal: flags.Normal = False,
    *,
    protocol: flags.ProtocolFlags,
    stream: flags.StreamFlags,
    max_rows: flags.MaxRows = None,
) -> None:
    """Find the best learner for a stream and a memory budget.

    It tries each learner with several options, and scores each twice: while it learns, and on rows
    that it never learned. Then it tries the winner in smaller budgets. An option that you --set
    is not varied. --save trains the winner on every row. For raw samples, --window auto chooses
    the window first.

    \b
    rillet recommend pump.csv --budget 32KiB --save pump.rillet
    rillet recommend gestures --label-from file --window auto --budget 32KiB
    rillet recommend load.csv --task regression --budget 32KiB
    rillet recommend pump.csv --task anomaly --target state --budget 8KiB
    """
    size, device = _room(budget, device_name)
    task = stream.task_for(learners)
    check_normal(task, normal)
    metric = task.main_metric if metric_name is None else task.metric(metric_name)
    if not metric.can_rank:
        raise OptionError(
            f"--metric {metric.name} does not tell by itself which model is better. Use one of: "
            f"{_ranks_by(task)}."
        )
    ranking = Ranking(metric, rank_by, is_default=metric_name is None)
    native = [name for name in NATIVE_LEARNERS if learner_spec(name).task is task]
    names = learners or native
    plans = plan_runs(names, [str(size)], flags.Policy.ADAPT, settings, seed, task)
    if foreign := [plan.learner for plan in plans if plan.learner not in native]:
        raise OptionError(
            f"--learner {foreign[0]} cannot be recommended, because it does not run on devices. "
            f"Score it with rillet evaluate, or use {', '.join(native)}."
        )
    files = OutputFiles(
        [source, stream.schema, protocol.test], report=report, save=save, force=force
    )
    protocol.check(source)

    stop, saves = StopSignals(), save is not None
    recommender_class, advice_class = _BY_TASK[task.name]
    try:
        with progress_bar() as show_rows, stop.caught(), ExitStack() as to_close:
            recommender = recommender_class(
                plans, source, protocol.delay, ranking, stop, show_rows, normal=normal
            )

            def limit_of(reader: Reader) -> int | None:
                return None if max_rows else row_limit(opened, reader.hop)

            def split_with(test: str | None, reader: Reader) -> Split:
                reader = reader.limited(limit_of(reader))
                split = split_of(reader, test, seed, to_close, stream.stream_seed)
                if test == protocol.test:
                    check_target(stream.target, opened, split)
                if split.held_out and not split.holdout:
                    held = split.held_out.limited(row_limit(split.held_out))
                    split = replace(split, held_out=repeatable(held, to_close) if saves else held)
                return split

            with stop.waiting():
                reading = (
                    replace(stream, window=str(WINDOWS[-1])) if stream.chooses_window else stream
                )
                opened = reading.open(
                    source,
                    max_rows,
                    task,
                    to_resume=saves,
                    has_test=protocol.test is not None,
                    **protocol.roles(),
                )
                is_read_again = saves or isinstance(opened, WindowReader)
                reader = opened.limited(None if stream.chooses_window else limit_of(opened))
                reader = repeatable(reader, to_close) if is_read_again else reader
            if stream.chooses_window:
                assert isinstance(reader, WindowReader)
                # Standard input can be read only once, so it is kept for the race.
                test = None if protocol.test == "-" else protocol.test
                reader = recommender.choose_window(reader, stream.hop, partial(split_with, test))
            with stop.waiting():
                split = split_with(protocol.test, reader)
            recommender.run(split, limit_of(reader))
            if saves:
                recommender.train_winner()
            recommender.measure()
    except BudgetError as error:
        if device is None:
            raise
        raise BudgetError(
            f"--device leaves {size} bytes of the {device.name} for the model. To allow more, "
            f"give --budget instead. {error}",
            error.required_bytes,
        ) from None
    except Stopped:
        output.tell("Interrupted.")

    found, winner, training = recommender.found, recommender.winner, recommender.training
    if training and training.rows:
        found.saved = training.comparison()
    advice = advice_class(found, device, footprints(), save)

    def save_model() -> None:
        if winner and training and training.rows:
            files.write_model(winner, partial(finish_model, winner, split.whole, training))
        elif saves:
            output.tell(f"No winner was trained, so {save} is not written.")

    warnings = advice.warnings()
    # The text says so itself.
    if as_json and found.leaders and found.works_without_labels is False:
        warnings.append(f"{advice.verdict()}.")
    output.conclude(advice, warnings, as_json=as_json, files=files, save=save_model)


def _room(budget: str | None, device_name: str | None) -> tuple[int, Device | None]:
    if (budget is None) == (device_name is None):
        raise OptionError(
            "Give either --budget or --device, such as --budget 32KiB or --device pico-2."
        )
    if device_name is not None:
        device = device_named(device_name)
        return device.budget_bytes, device
    if (size := parse_budget(budget)) is None:
        raise OptionError(
            "--budget none sets no limit, and recommend needs one. Give a size, such as 8MiB."
        )
    return size, None
