"""What studies cost: the paper's core-hours, a second worker, and 65,000 runs' bookkeeping."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from statistics import geometric_mean

import pandas as pd
from common import print_table
from distributed import Client

import rillet
from rillet.learners.registry import LEARNERS
from rillet.study.queue import followers
from rillet.study.running import Study
from rillet.study.store import Store

BIN = Path(sys.executable).parent
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
NO_PROFILER = {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}

EQUAL_RUNS = """
streams = [{ source = "agr-abrupt", max_rows = 700_000 }]
learners = ["arf"]
budgets = ["128KiB"]
policies = ["adapt"]
seeds = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
"""

MANY_RUNS = f"""
streams = [{", ".join(f'{{ source = "sea", name = "sea {n}", seed = {n} }}' for n in range(13))}]
learners = ["ht", "hat", "efdt", "plastic", "arf", "srp"]
budgets = ["128KiB", "256KiB", "512KiB", "1MiB", "2MiB", "4MiB", "8MiB", "none"]
seeds = [1, 2, 3]
configurations = 19
options = {{ grace_period = {{ min = 50, max = 500 }}, n_trees = 15 }}
"""
ONE_RUN = 'streams = ["agr-abrupt"]\nlearners = ["ht"]\nbudgets = ["none"]'


def seconds_of(*arguments: object) -> float:
    began = time.perf_counter()
    subprocess.run([BIN / "rillet", "study", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - began


@cache
def relative_cost(learner: str, options: str) -> float:
    def seconds(stream: str) -> float:
        model = LEARNERS[learner](budget=None, **json.loads(options))
        return rillet.evaluate(model, stream, max_rows=5000).seconds

    return geometric_mean(map(seconds, ("agr-abrupt", "led-abrupt", "rbf-moderate")))


def cost(laptop: Path) -> None:
    """A row costs what it did in the laptop study's longest run, scaled to the other options."""
    runs = pd.read_parquet(laptop / "results").query("status == 'finished' and answered_by.isna()")
    runs = runs.query("learner == 'braid' or budget_bytes.isna()").sort_values(["rows", "seconds"])
    longest = {(run.learner, run.stream): run for run in runs.itertuples()}
    certain, possible = Counter[str](), Counter[str]()
    for run, leader in followers(list(Study("paper", None, None).plan().sweeps())):
        name, known = run.learner.name, longest[run.learner.name, run.stream.name]
        hours = run.rows * known.seconds / known.rows / 3600
        if name != "braid":
            hours *= relative_cost(name, run.configuration.options)
            hours /= relative_cost(name, known.options)
        certain[name] += 0 if leader else hours
        possible[name] += hours if leader and run.on_full == "adapt" else 0
    totals = {"Runs that are always made": certain, "`adapt`, if nothing fits": possible}
    print_table(
        ["Core-hours", *(f"`{name}`" for name in certain), "All"],
        ([k, *(f"{h:,.1f}" for h in (*v.values(), v.total()))] for k, v in totals.items()),
    )


@contextmanager
def cluster(folder: Path, workers: int) -> Iterator[str]:
    with ExitStack() as stack:

        def start(*arguments: object) -> None:
            command = [BIN / "dask", *map(str, arguments), *LOOPBACK, "--scheduler-file", contact]
            quiet = {"env": os.environ | NO_PROFILER, "stderr": subprocess.DEVNULL}
            process = stack.enter_context(subprocess.Popen(command, **quiet))
            stack.callback(process.terminate)

        contact = folder / "scheduler.json"
        start("scheduler", "--port", 0)
        for _ in range(workers):
            start("worker", "--nthreads", 1)
        with Client(scheduler_file=contact) as client:
            client.wait_for_workers(workers)
            address = client.scheduler.address
        yield address


def workers(scratch: Path) -> None:
    """The runs' own CPU time shows how much a core slows while the other is busy."""

    def seconds(count: int) -> tuple[float, float]:
        with cluster(folder := Path(tempfile.mkdtemp(dir=scratch)), count) as address:
            clock = seconds_of("run", file, "--out", folder / "out", "--scheduler", address)
        return clock, pd.read_parquet(folder / "out" / "results").cpu_seconds.sum()

    (file := scratch / "study.toml").write_text(EQUAL_RUNS)
    rounds = [(seconds(1), seconds(2)) for _ in range(3)]
    rows = [(one[0], two[0], one[0] / two[0], two[1] / one[1]) for one, two in rounds]
    print_table(
        ["Seconds with one worker", "With two", "Ratio", "CPU time of the runs, two over one"],
        ([f"{each:.2f}" for each in row] for row in rows),
    )


def bookkeeping(scratch: Path) -> None:
    """Each run's result is a copy of one real one, of 10 million rows."""
    (file := scratch / "study.toml").write_text(ONE_RUN)
    seconds_of("run", file, "--out", scratch / "one")
    one = Store(scratch / "one")
    measures = dict(one.read(*one.summaries()))

    file.write_text(MANY_RUNS)
    store = Store(out := scratch / "many")
    with store.held():
        queue = Study(str(file), None, store).queue(retry=False)
        while queue.ready:
            queue.settle(queue.ready.popleft(), measures)
    commands = {
        "`--dry-run`": ("run", file, "--dry-run"),
        "Resume": ("run", file, "--out", out),
        "`report`": ("report", out),
    }
    times = ([title, f"{seconds_of(*command):.1f}"] for title, command in commands.items())
    print_table([f"{queue.forecast.total:,} runs", "Seconds"], times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tables = parser.add_subparsers(dest="table", required=True)
    tables.add_parser("cost").add_argument("laptop", type=Path, help="A finished laptop study.")
    tables.add_parser("workers")
    tables.add_parser("bookkeeping")
    given = parser.parse_args()
    if given.table == "cost":
        cost(given.laptop)
        return
    with tempfile.TemporaryDirectory() as scratch:
        (workers if given.table == "workers" else bookkeeping)(Path(scratch))


if __name__ == "__main__":
    main()
