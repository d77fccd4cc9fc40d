"""The progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar() -> Iterator[Callable[[int, float | None], None]]:
    """Give a function of the rows done and their share, where known. Only a terminal sees it."""
    if not sys.stderr.isatty():
        yield lambda rows, share: None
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

    def show(rows: int, share: float | None) -> None:
        bar.update(task, rows=rows, completed=share, total=None if share is None else 1)

    with bar:
        yield show
