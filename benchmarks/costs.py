"""What it takes round the learner: whole processes, small models, and all the cores."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import rillet
from benchmarks.commands import RILLET, in_scratch, seconds_of
from benchmarks.data import STREAMS, path_of
from benchmarks.tables import Row, Scope, percent, table
from rillet.learners.registry import LEARNERS
from rillet.running.cores import usable_cores

# A child's peak memory is at least its parent's, so the parent is a bare Python.
_WATCH = """
import os, sys, time
began = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
mib = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(f"\\n{time.perf_counter() - began} {used.ru_utime + used.ru_stime} {mib}")
sys.exit(bool(status))
"""
_MANY_MODELS = """
import gc, sys, numpy, psutil
from rillet.learners.registry import LEARNERS
rows = [dict(zip("abcd", row[: int(sys.argv[2])])) for row in numpy.random.rand(50, 4).tolist()]
def taught():
    model = LEARNERS[sys.argv[1]](budget="1KiB")
    for row in rows:
        model.predict_one(row)
        model.learn_one(row, "high" if row["a"] > 0.5 else "low")
    model.predict_proba_many(rows)
    return model
def resident():
    gc.collect()
    return psutil.Process().memory_info().rss
first, before = taught(), resident()
models = [taught() for _ in range(int(sys.argv[3]))]
print(round((resident() - before) / len(models)))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    resident_mib: float

    def cells(self) -> Row:
        times = {"seconds": f"{self.seconds:.3f}", "cpu_seconds": f"{self.cpu_seconds:.3f}"}
        return times | {"resident_mib": round(self.resident_mib)}


def _in_turns(commands: Sequence[Sequence[object]], scratch: Path) -> list[tuple[Cost, str]]:
    """Each one's medians of seven, and all that it printed."""
    # An installed package has its bytecode, which a clone may lack. The first round writes it.
    cached = os.environ | {"PYTHONPYCACHEPREFIX": str(scratch), "PYTHONDONTWRITEBYTECODE": ""}

    def run(words: Sequence[object]) -> str:
        (scratch / "new.rillet").unlink(missing_ok=True)
        watched = [sys.executable, "-S", "-c", _WATCH, *map(str, words)]
        return subprocess.check_output(watched, stderr=subprocess.STDOUT, env=cached, text=True)

    printed = [*map(run, commands)]
    rounds = [[[*map(float, run(each).split()[-3:])] for each in commands] for _ in range(7)]
    return [*zip(map(Cost._make, np.median(rounds, axis=0)), printed, strict=True)]


def _rbf_file(path: Path, rows: int) -> Path:
    seconds_of(RILLET, "streams", "write", "rbf-moderate", path, "--max-rows", rows)
    return path


@table
@in_scratch
def processes(scope: Scope, scratch: Path) -> Iterator[Row]:
    """Time and memory of whole processes, from an import to four runs side by side."""
    python, few = (sys.executable, "-c"), _rbf_file(scratch / "few.csv", 30)
    evaluate = RILLET, "evaluate", path_of("covertype"), "--learner", "ht"
    whole = *evaluate, "--max-rows", scope.rows(STREAMS["Covertype"][1])
    four = RILLET, "evaluate", "agr-abrupt", "--max-rows", scope.rows(300_000)
    four += ("--learner", "braid", "--learner", "arf", "--budget", "32KiB", "--budget", "128KiB")
    commands = {
        "import numpy": (*python, "import numpy"),
        "import rillet": (*python, "import rillet"),
        "The same, and make a Braid": (*python, "import rillet; rillet.Braid()"),
        "rillet --help": (RILLET, "--help"),
        "rillet learn on 30 rows": (RILLET, "learn", few, "--model", scratch / "new.rillet"),
        "rillet evaluate on Covertype, with ht": whole,
        "The same with --max-rows 1": (*evaluate, "--max-rows", 1),
        "The same with --jobs 1": (*whole, "--jobs", 1),
        "braid and arf at two budgets, on 300,000 rows": four,
        "The same four with --jobs 1": (*four, "--jobs", 1),
    }
    for title, (cost, _) in zip(commands, _in_turns([*commands.values()], scratch), strict=True):
        yield {"process": title} | cost.cells()


def _in_other_formats(csv: Path) -> tuple[Path, Path]:
    """JSON Lines and Vowpal Wabbit's own, with the same digits. Its classes count from 1."""
    jsonl, text = csv.with_suffix(".jsonl"), csv.with_suffix(".vw")
    with csv.open() as lines, jsonl.open("w") as objects, text.open("w") as examples:
        names = next(lines).strip().split(",")
        for line in lines:
            cells = [*zip(names, line.strip().split(","), strict=True)]
            print("{", ",".join(f'"{k}":{v}' for k, v in cells), "}", sep="", file=objects)
            print(int(cells[-1][1]) + 1, "|", *map(":".join, cells[:-1]), file=examples)
    return jsonl, text


@table
@in_scratch
def whole_commands(scope: Scope, scratch: Path) -> Iterator[Row]:
    """All of `rillet evaluate` on a file of a million rows, beside Vowpal Wabbit."""
    csv = _rbf_file(scratch / "rows.csv", scope.rows(1_000_000))
    jsonl, text = _in_other_formats(csv)
    ours = {("ht", "CSV"): csv, ("ht", "JSON Lines"): jsonl, ("braid", "CSV"): csv}
    commands = [
        (RILLET, "evaluate", path, "--target", "class", "--learner", learner)
        for (learner, _), path in ours.items()
    ]
    peer = sys.executable, "-m", "vowpalwabbit", "--data", text, "--oaa", 5
    found = _in_turns([*commands, peer], scratch)
    accuracies = [
        json.loads(subprocess.check_output([*each, "--json"]))["runs"][0]["accuracy"]
        for each in commands
    ]
    accuracies.append(1 - float(re.search(r"average loss = (\S+)", found[-1][1])[1]))
    titles = [*ours, ("vowpalwabbit", "Its own")]
    for (learner, form), (cost, _), accuracy in zip(titles, found, accuracies, strict=True):
        yield {
            "learner": learner,
            "format": form,
            **cost.cells(),
            "times_vowpalwabbit": f"{found[-1][0].cpu_seconds / cost.cpu_seconds:.2f}",
            "accuracy": percent(accuracy),
        }


@table
def small_models(scope: Scope) -> Iterator[Row]:
    """Resident bytes for each of 10,000 models of 1 KiB, after they have learned and predicted."""
    features = {"braid": 2, "ht": 4}
    for name in scope.learners(features):
        arguments = map(str, (name, features[name], scope.rows(10_000)))
        each = int(subprocess.check_output([sys.executable, "-c", _MANY_MODELS, *arguments]))
        yield {"learner": name, "features": features[name], "resident_bytes": each}


@table
@in_scratch
def all_cores(scope: Scope, scratch: Path) -> Iterator[Row]:
    """How many times as fast predicting is on all the cores as on one, by the clock."""
    rows, saved = scope.rows(300_000), scratch / "model"
    csv = _rbf_file(scratch / "rows.csv", rows)
    numbers = np.loadtxt(csv, delimiter=",", skiprows=1)
    X, y = np.ascontiguousarray(numbers[:, :-1]), numbers[:, -1].astype(int)

    def seconds(way: str, cores: int) -> float:
        with patch.dict(os.environ, OMP_NUM_THREADS=str(cores)):
            began = time.perf_counter()
            ways[way]()
            return time.perf_counter() - began

    ways = {
        "predict_many": lambda: model.predict_many(X),
        "rillet predict": lambda: seconds_of(RILLET, "predict", csv, "--model", saved),
        "rillet evaluate --model": lambda: seconds_of(RILLET, "evaluate", csv, "--model", saved),
    }
    schema = rillet.open_stream(csv).schema
    for name in scope.learners(("braid", "arf", "ht")):
        model = LEARNERS[name](schema=schema)
        model.learn_many(X[:50_000], y[:50_000])
        model.save(saved)
        for way in ways:
            turns = [[seconds(way, cores) for cores in (1, usable_cores())] for _ in range(5)]
            one, every = np.min(turns, axis=0)
            yield {
                "learner": name,
                "work": way,
                "cores": usable_cores(),
                "rows_per_second": round(round(rows / every, -3)),
                "times_one_core": f"{one / every:.2f}",
            }
