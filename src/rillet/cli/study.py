"""``rillet study``. Its packages are an extra, so they are imported only when it runs."""

import json
import shlex
import sys
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rillet.budget import format_size
from rillet.cli import flags, output
from rillet.cli.flags import AsJson
from rillet.cli.help import Command
from rillet.cli.output import print_json
from rillet.cli.progress import study_progress
from rillet.errors import OptionError, require
from rillet.running.cores import usable_cores
from rillet.text import counted, printable

if TYPE_CHECKING:
    from rillet.study.plan import StudyPlan
    from rillet.study.queue import RunQueue

app = typer.Typer(no_args_is_help=True, help="Run many learners on many streams, and rank them.")

_PACKAGES = ("distributed", "psutil", "pydantic", "scipy")
_FROM_TRACE = {"freeze": "as a rule", "adapt": "if it fits"}


@app.command(cls=Command)
def run(
    name: Annotated[
        str,
        typer.Argument(
            metavar="PRESET|FILE.toml",
            help="A study file, or one of the presets smoke, laptop, moa and paper.",
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="The folder for the results. Only --dry-run needs none."
        ),
    ] = None,
    data: flags.DataFolder = None,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Use this Dask cluster.  [default: start one on this machine]"
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="How many runs work at once on this machine.  [default: one for each core]",
        ),
    ] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Also repeat runs that failed.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the runs.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a study, or go on with one that was stopped.

    A run that has a result is not repeated. A run that fails is recorded with its reason, and the
    study goes on.

    \b
    rillet study run smoke --out smoke
    """
    _require_packages()
    from rillet.study.running import Study
    from rillet.study.store import Store

    if out is None and not dry_run:
        raise OptionError("--out is missing. Name a folder for the results, or pass --dry-run.")
    if scheduler and jobs:
        raise OptionError("--jobs sizes a local cluster, so it cannot go with --scheduler.")
    store = None if dry_run or out is None else Store(out.expanduser())
    with redirect_stdout(sys.stderr):  # Importing a user's learner may print.
        study, complete = Study(name, data, store), True
    if store is None:
        _list_runs(study.plan(), as_json)
        return
    with store.held():
        queue = study.queue(retry)
        try:
            with study_progress(queue.forecast) as show:
                study.run(queue, scheduler, jobs or usable_cores(), show)
        except KeyboardInterrupt:
            complete = False
    _print_outcome(queue, store.folder, complete, as_json)
    if not complete:
        raise typer.Exit(output.INTERRUPTED)


@app.command(cls=Command)
def report(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="The folder of a study's results.")
    ],
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The score to rank by, such as balanced_accuracy or retained_accuracy.  "
            "[default: accuracy, for regression rmse, for anomalies roc_auc]",
            show_default=False,
            callback=flags.none_unless_given,
        ),
    ] = "accuracy",
) -> None:
    """Write a report, figures and tables from the results so far."""
    _require_packages()
    from rillet.report.study.writing import write_report
    from rillet.study.findings import Findings

    found = Findings(folder.expanduser(), metric)
    print(printable(str(write_report(found, folder.expanduser()))))


def _require_packages() -> None:
    from importlib.util import find_spec

    for package in _PACKAGES:
        if find_spec(package) is None:
            require(package, "study", "rillet study")


def _list_runs(plan: "StudyPlan", as_json: bool) -> None:
    from rillet.study.queue import followers

    sweeps = list(plan.sweeps())
    whole = [
        (plan.to_the_end(run), None)
        for each in sweeps
        if each.budget is None and each.is_shortened
        for run in each.entries[0]
    ]
    swept = list(followers(sweeps))
    runs: list[dict[str, Any]] = [
        {
            "stream": run.stream.name,
            "rows": run.rows,
            "partial": run.is_partial,
            "learner": run.learner.name,
            "label": run.learner.label,
            "seed": run.seed,
            "budget_bytes": run.budget,
            "on_full": run.on_full,
            "from_trace": _FROM_TRACE[run.on_full] if leader else "never",
            "options": json.loads(run.configuration.options) if index < len(swept) else None,
        }
        for index, (run, leader) in enumerate([*swept, *whole])
    ]
    if as_json:
        print_json({"runs": runs})
        return
    print(*map(_run_line, runs), sep="\n")
    most, maybe = (sum(e["from_trace"] == w for e in runs) for w in ("as a rule", "if it fits"))
    spared = (
        f" Runs without a budget will stand in for about {most:,} of them, and up to {maybe:,} "
        "more that turn out to fit."
    )
    spared *= bool(most or maybe)
    output.tell(f"{counted(len(runs), 'run')}.{spared} The freeze policy may add some.")


def _run_line(run: dict[str, Any]) -> str:
    options, budget = run["options"], run["budget_bytes"]
    settings = ["(the sweep's best)"] if options is None else [f"{k}={options[k]}" for k in options]
    limit = "unbounded" if budget is None else f"{format_size(budget)} {run['on_full']}"
    rows = f"{'first ' if run['partial'] else ''}{counted(run['rows'], 'row')}"
    learner = " ".join([run["label"], *settings])
    return "\t".join(map(printable, (run["stream"], rows, learner, limit, f"seed {run['seed']}")))


def _print_outcome(queue: "RunQueue", out: Path, complete: bool, as_json: bool) -> None:
    from rillet.study.jobs import FAILURES

    origins, total = Counter(queue.origins.values()), queue.total
    counts = {origin: origins[origin] for origin in ("ran", "answered", "kept")}
    if as_json:
        print_json({"complete": complete, "total": total, **counts, "statuses": queue.statuses})
        return
    hows = "run now", "derived from runs without a budget", "kept from before"
    parts = [f"{count:,} {how}" for count, how in zip(counts.values(), hows, strict=True) if count]
    recorded = f"{sum(counts.values()):,} of {counted(total, 'run')} recorded"
    print(f"{recorded}: {', '.join(parts)}." if parts else f"{recorded}.")
    if failed := [f"{n:,} {status}" for status in FAILURES if (n := queue.statuses[status])]:
        print(f"Failed: {', '.join(failed)}. The report has the reasons, and --retry repeats them.")
    if not complete:
        print("Interrupted. The same command resumes it.")
    print(printable(f"Next: rillet study report {shlex.quote(str(out))}"))
