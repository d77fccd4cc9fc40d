"""Progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from rillet.cli import output
from rillet.streams.reader import Reader

if TYPE_CHECKING:
    from rillet.study.queue import Forecast

_LOG_SECONDS = 60


@contextmanager
def progress_bar(reader: Reader | None = None) -> Iterator[Callable[[int], None]]:
    """Give a function of the rows done. Only a terminal sees it, with their share if known."""
    if not sys.stderr.isatty():
        yield lambda rows: None
        return

    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[rows]:,} rows"),
        progress.TimeRemainingColumn(compact=True),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("", total=None, rows=0)

    def show(rows: int) -> None:
        share = reader.share_done(rows) if reader else None
        bar.update(task, rows=rows, completed=share, total=None if share is None else 1)

    with bar:
        yield show


@contextmanager
def study_progress(forecast: "Forecast") -> Iterator[Callable[[int], None]]:
    """Give a function of the cores at work. A terminal gets a bar, and a log a line a minute."""

    def words(cores: int) -> str:
        done, left = f"{forecast.done:,} of {forecast.total:,} runs", forecast.core_seconds_left()
        if not cores:
            return f"{done}, waiting for workers"
        return f"{done}, about {timedelta(seconds=round(left / cores))} left" if left else done

    if not sys.stderr.isatty():
        due = time.monotonic()

        def log(cores: int) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + _LOG_SECONDS
                output.tell(words(cores))

        yield log
        return

    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.TextColumn("{task.description}")
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda cores: bar.update(
            task, description=words(cores), completed=forecast.done, total=forecast.total
        )
