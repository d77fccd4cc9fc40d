"""What lies round the learners: starting, reading, generating, and sharing out the cores."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from common import SHARED, print_table

import rillet
from rillet.streams.named import GENERATED
from rillet.streams.stream import reader_of

REPEATS = 7
COVERTYPE = SHARED / "data" / "covertype.csv.gz"
RILLET = Path(sys.executable).with_name("rillet")
READ = "import sys, rillet; sum(map(len, rillet.streams.stream.reader_of(sys.argv[1]).batches()))"

EVALUATE = [RILLET, "evaluate", COVERTYPE, "--learner", "ht"]
FOUR_RUNS = [RILLET, "evaluate", "agr-abrupt", "--max-rows", "300000", "--learner", "braid"]
FOUR_RUNS += ["--learner", "arf", "--budget", "32KiB", "--budget", "128KiB"]
COMMANDS = {
    "`import numpy`": [sys.executable, "-c", "import numpy"],
    "`import rillet`": [sys.executable, "-c", "import rillet"],
    "The same, and make a `Braid`": [sys.executable, "-c", "import rillet; rillet.Braid()"],
    "`rillet --help`": [RILLET, "--help"],
    "Start, and read Covertype": [sys.executable, "-c", READ, COVERTYPE],
    "`rillet evaluate covertype.csv.gz --learner ht`": EVALUATE,
    "The same with `--max-rows 1`": [*EVALUATE, "--max-rows", "1"],
    "The same with `--jobs 1`": [*EVALUATE, "--jobs", "1"],
    "`braid` and `arf` at two budgets, on 300,000 rows": FOUR_RUNS,
    "The same four with `--jobs 1`": [*FOUR_RUNS, "--jobs", "1"],
}


def seconds_of(command: list[str | Path], environment: dict[str, str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - began


def processes() -> list[list[str]]:
    # An installed package has its bytecode, which a clone may lack.
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        rounds = [
            [seconds_of(command, environment) for command in COMMANDS.values()]
            for _ in range(REPEATS + 1)
        ]
    by_command = zip(COMMANDS, zip(*rounds[1:], strict=True), strict=True)
    return [[title, f"{median(seconds):.3f}"] for title, seconds in by_command]


def million_rows_a_second(name: str) -> float:
    began = time.thread_time()
    rows = sum(map(len, reader_of(rillet.open_stream(name, max_rows=2_000_000)).batches()))
    return rows / (time.thread_time() - began) / 1e6


def main() -> None:
    print_table(["Whole process", "Seconds"], processes())
    speeds = (median(million_rows_a_second(name) for _ in range(REPEATS)) for name in GENERATED)
    header = ["", *(f"`{name}`" for name in GENERATED)]
    print_table(header, [["Million rows a second", *(f"{each:.1f}" for each in speeds)]])


if __name__ == "__main__":
    main()
