"""``rillet recommend``."""

from functools import cache
from typing import Annotated

import typer

from rillet.budget import parse_budget
from rillet.catalogue import learner_spec
from rillet.cli import flags, output
from rillet.cli.output_files import OutputFiles
from rillet.cli.progress import progress_bar
from rillet.deploy.devices import Device, device_named, footprints
from rillet.errors import BudgetError, OptionError
from rillet.learners.registry import LEARNERS
from rillet.recommendation.stages import Recommender
from rillet.report.advice import Advice
from rillet.running.stopping import Stopped, StopSignals
from rillet.serving.place import note_place
from rillet.tasks.classification import ACCURACY, CLASSIFICATION, METRICS


@flags.with_flag_groups
def recommend(
    source: flags.Source,
    budget: Annotated[
        str | None,
        typer.Option("--budget", metavar="SIZE", help="The model's RAM, such as 8192 or 32KiB."),
    ] = None,
    device_name: Annotated[
        str | None,
        typer.Option(
            "--device",
            metavar="NAME",
            help="A board, such as uno-r4 or pico-2. The model gets a quarter of its RAM.",
        ),
    ] = None,
    learners: Annotated[
        list[str] | None,
        typer.Option(
            "--learner",
            metavar="NAME",
            help=f"Race only these, of {', '.join(LEARNERS)}. Repeatable.  [default: all]",
        ),
    ] = None,
    metric_name: Annotated[
        str,
        typer.Option("--metric", metavar="SCORE", help=f"Rank by one of {', '.join(METRICS)}."),
    ] = ACCURACY.name,
    save: flags.Save = None,
    report: flags.Report = None,
    force: flags.Force = False,
    as_json: flags.AsJson = False,
    settings: flags.Settings = None,
    seed: flags.Seed = 1,
    delay: flags.Delay = 0,
    *,
    stream: flags.StreamFlags,
    max_rows: flags.MaxRows = None,
) -> None:
    """Choose a learner for a stream, given a budget or a board.

    Learners and options race on the first part of the stream. The leaders are then scored on rows
    that played no part in the choice, and the winner is tried in smaller budgets. --save writes it.
    """
    size, device = _room(budget, device_name)
    metric = CLASSIFICATION.metric(metric_name)
    plans = flags.plan_runs(
        learners or list(LEARNERS), [str(size)], flags.Policy.ADAPT, settings, seed
    )
    if foreign := [plan.learner for plan in plans if not learner_spec(plan.learner).is_native]:
        raise OptionError(
            f"--learner {foreign[0]} cannot race, because it does not run on devices. "
            f"Score it with rillet evaluate, or use {', '.join(LEARNERS)}."
        )
    files = OutputFiles([source, stream.schema], report=report, save=save, force=force)

    @cache  # The curve passes over the rows again.
    def finish_winner() -> None:
        if save is not None and recommender.winner is not None:
            recommender.replay.evaluation.learn_waiting_rows()
            note_place(recommender.winner, reader, recommender.replay.evaluation.position)

    stop, trained_to_end = StopSignals(), False
    try:
        with progress_bar() as show_rows, stop.caught():
            recommender = Recommender(plans, source, delay, metric, stop, show_rows)
            with stop.waiting():
                reader = stream.open(source, max_rows, to_resume=save is not None)
            recommender.run(reader)
            trained_to_end = save is not None and recommender.train_winner(max_rows)
            finish_winner()
            recommender.measure_budgets()
    except BudgetError as error:
        if device is None:
            raise
        raise BudgetError(
            f"--device leaves {size} bytes of the {device.name} for the model, and "
            f"--budget in its place can give more. {error}",
            error.required_bytes,
        ) from None
    except Stopped:
        output.tell("Interrupted.")

    advice, winner = Advice(recommender.found, device, footprints()), recommender.winner
    if save is not None and winner is not None:
        advice = advice.with_model(save, recommender.replay.rows_done, trained_to_end)

    def save_model() -> None:
        if save is not None and winner is not None:
            files.write_model(winner, finish_winner)
        elif save is not None:
            output.tell(f"No winner was scored, so {save} is not written.")

    output.conclude(advice, advice.warnings(), as_json=as_json, files=files, save=save_model)


def _room(budget: str | None, device_name: str | None) -> tuple[int, Device | None]:
    if (budget is None) == (device_name is None):
        raise OptionError(
            "Give either --budget or --device, such as --budget 32KiB or --device pico-2."
        )
    if device_name is not None:
        device = device_named(device_name)
        return device.budget_bytes, device
    if (size := parse_budget(budget)) is None:
        raise OptionError("--budget none leaves nothing to fit in. Give a size, such as 8MiB.")
    return size, None
