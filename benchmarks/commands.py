"""Whole commands: reading, serving a feed, and running a study."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, wraps
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
import pandas as pd
import psutil

import rillet
from benchmarks.data import at_hand, stream
from benchmarks.peers import TREES
from benchmarks.tables import ROOT, Benchmark, Row, Scope, table
from rillet.learners.registry import LEARNERS
from rillet.streams.named import GENERATED
from rillet.streams.stream import Stream, reader_of

BIN = Path(sys.executable).parent
RILLET = BIN / "rillet"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def in_scratch(benchmark: Callable[[Scope, Path], Iterator[Row]]) -> Benchmark:
    @wraps(benchmark)
    def run(scope: Scope) -> Iterator[Row]:
        with tempfile.TemporaryDirectory() as folder:
            yield from benchmark(scope, Path(folder))

    return run


def seconds_of(*words: object) -> float:
    began = time.perf_counter()
    subprocess.run(list(map(str, words)), check=True, **QUIET)
    return time.perf_counter() - began


@table
def reading(scope: Scope) -> Iterator[Row]:
    """Rows a second that a file is read, or a stream generated."""

    def speed(opened: Callable[..., Stream], name: str, **limit: int | None) -> float:
        began = time.process_time()
        rows = sum(map(len, reader_of(opened(name, **limit)).batches()))
        return rows / (time.process_time() - began)

    files = dict.fromkeys(at_hand(scope, ("Covertype", "Electricity", "Agrawal")), stream)
    for name, opened in (files | dict.fromkeys(GENERATED, rillet.open_stream)).items():
        speeds = (speed(opened, name, max_rows=scope.rows(2_000_000)) for _ in range(7))
        yield {"stream": name, "rows_per_second": round(round(median(speeds), -3))}


def _written(folder: Path, rows: int) -> Path:
    seconds_of(RILLET, "streams", "write", "agr-abrupt", folder / "rows.csv", "--max-rows", rows)
    return folder / "rows.csv"


def _round_trip(csv: Path, model: Path, learner: str, rows: int) -> float:
    command, pipe = [RILLET, "learn", "-", "--model", model, "--learner", learner], subprocess.PIPE
    taken = []
    with csv.open("rb") as lines, subprocess.Popen(command, 0, stdin=pipe, stdout=pipe) as process:
        process.stdin.write(next(lines) + next(lines))
        process.stdout.readline(), process.stdout.readline()
        for _ in range(rows - 1):
            began = time.perf_counter()
            process.stdin.write(next(lines))
            process.stdout.readline()
            taken.append(time.perf_counter() - began)
        process.stdin.close()
        process.wait()
    return median(taken)


@table
@in_scratch
def feeds(scope: Scope, scratch: Path) -> Iterator[Row]:
    """Rows a second through `rillet learn`, and the wait for one row's answer."""
    rows, model = scope.rows(2_000_000), scratch / "model"
    csv, jsonl = _written(scratch, rows), scratch / "rows.jsonl"
    (written := pd.read_csv(csv)).to_json(jsonl, orient="records", lines=True)
    learn = f"--model {model} --target {written.columns[-1]}"
    ways = {
        "evaluate_file": f"{RILLET} evaluate {csv} --jobs 1",
        "learn_file": f"{RILLET} learn {csv} {learn}",
        "learn_pipe": f"cat {csv} | {RILLET} learn - {learn}",
        "learn_pipe_proba": f"cat {csv} | {RILLET} learn - {learn} --proba",
        "learn_pipe_jsonl": f"cat {jsonl} | {RILLET} learn - {learn}",
    }

    def speed(command: str) -> float:
        model.unlink(missing_ok=True)
        return round(rows / seconds_of("sh", "-c", command), -3)

    for learner in scope.learners(("ht", "braid")):
        row: Row = {"learner": learner}
        for name, way in ways.items():
            row[name] = round(max(speed(f"{way} --learner {learner}") for _ in range(2)))
        wait = _round_trip(csv, scratch / learner, learner, scope.rows(2_000))
        yield row | {"lone_row_ms": f"{wait * 1e3:.1f}"}


@table
@in_scratch
def endless(scope: Scope, scratch: Path) -> Iterator[Row]:
    """Memory while `rillet learn` takes 50 million rows, each with an ID of its own."""
    rows, model, draw = scope.rows(50_000_000), scratch / "model", np.random.default_rng(1)
    block, command = max(rows // 500, 1), [RILLET, "learn", "-", "--model", model]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(b"id,a,b,label\n")
        for count in range(500):
            a, b = draw.integers(1000, size=(2, block))
            labels = (a + b > 1000) ^ (count // 10 % 2 == 1)
            lines = enumerate(zip(a.tolist(), b.tolist(), labels.tolist(), strict=True))
            text = "".join(f"id{count * block + n},{p},{q},{y}\n" for n, (p, q, y) in lines)
            process.stdin.write(text.encode())
            if count + 1 in (10, 100, 250, 500):
                yield {
                    "rows": (count + 1) * block,
                    "resident_mib": round(psutil.Process(process.pid).memory_info().rss / 2**20),
                    "model_file_bytes": model.stat().st_size if model.exists() else "",
                }
    assert rillet.load(model).rows_learned == 500 * block


@table
@in_scratch
def kills(scope: Scope, scratch: Path) -> Iterator[Row]:
    """Whether `rillet learn`, killed 20 times, ends with the model of an unbroken run."""
    rows, draw = scope.rows(1_500_000), random.Random(1)
    command = [RILLET, "learn", _written(scratch, rows), "--checkpoint-every", "1000", "--model"]
    whole, model, saved = scratch / "whole", scratch / "model", [0]
    seconds_of(*command, whole)
    while len(saved) <= 20 and saved[-1] < rows:
        with subprocess.Popen([*command, model], **QUIET) as process:
            while not model.exists() or rillet.load(model).rows_read == saved[-1]:
                time.sleep(0.005)
            time.sleep(draw.random() / 4)
            process.kill()
        saved.append(rillet.load(model).rows_read)
    seconds_of(*command, model)
    yield {"kills": len(saved) - 1, "same_file": model.read_bytes() == whole.read_bytes()}


@cache
def _relative_cost(learner: str, options: str) -> float:
    def seconds(stream: str) -> float:
        model = LEARNERS[learner](budget=None, **json.loads(options))
        return rillet.evaluate(model, stream, max_rows=5000).seconds

    return geometric_mean(map(seconds, ("agr-abrupt", "led-abrupt", "rbf-moderate")))


@table
def study_cost(scope: Scope) -> Iterator[Row]:
    """Core-hours of the `paper` study. It runs or resumes `laptop` in build/laptop, for hours."""
    from rillet.study.queue import followers
    from rillet.study.running import Study

    subprocess.run([RILLET, "study", "run", "laptop", "--out", ROOT / "build/laptop"], check=True)
    runs = pd.read_parquet(ROOT / "build/laptop/results")
    runs = runs.query("status == 'finished' and answered_by.isna()")
    runs = runs.query("learner == 'braid' or budget_bytes.isna()")
    runs = runs.sort_values(["rows", "cpu_seconds"])
    longest = {(run.learner, run.stream): run for run in runs.itertuples()}
    certain, possible = Counter[str](), Counter[str]()
    # A row costs what it did in that study's longest run, scaled to the other options.
    for run, leader in followers(list(Study("paper", None, None).plan().sweeps())):
        name, known = run.learner.name, longest[run.learner.name, run.stream.name]
        hours = run.rows * known.cpu_seconds / known.rows / 3600
        if name != "braid":
            hours *= _relative_cost(name, run.configuration.options)
            hours /= _relative_cost(name, known.options)
        group = "four trees" if name in TREES else name
        certain[group] += 0 if leader else hours
        possible[group] += hours if leader and run.on_full == "adapt" else 0
    for group, hours in certain.items():
        more = f"{possible[group]:.1f}"
        yield {"learners": group, "always": f"{hours:.1f}", "more_if_no_trace_answers": more}


@contextmanager
def _cluster(folder: Path, workers: int) -> Iterator[str]:
    from distributed import Client

    loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    no_profiler = os.environ | {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
    contact = folder / "scheduler.json"
    with ExitStack() as stack:
        for words in [("scheduler", "--port", "0"), *[("worker", "--nthreads", "1")] * workers]:
            command = [BIN / "dask", *words, *loopback, "--scheduler-file", contact]
            process = stack.enter_context(subprocess.Popen(command, env=no_profiler, **QUIET))
            stack.callback(process.terminate)
        with Client(scheduler_file=contact) as client:
            client.wait_for_workers(workers)
            address = client.scheduler.address
        yield address


@table
@in_scratch
def study_workers(scope: Scope, scratch: Path) -> Iterator[Row]:
    """How many times as fast a study is with two workers as with one."""

    def seconds(workers: int) -> float:
        with _cluster(folder := Path(tempfile.mkdtemp(dir=scratch)), workers) as address:
            study = RILLET, "study", "run", file
            return seconds_of(*study, "--out", folder / "out", "--scheduler", address)

    (file := scratch / "study.toml").write_text(f"""
        streams = [{{ source = "agr-abrupt", max_rows = {scope.rows(700_000)} }}]
        learners = ["arf"]
        budgets = ["128KiB"]
        policies = ["adapt"]
        seeds = {list(range(1, 13))}
    """)
    yield {"times_as_fast": f"{median(seconds(1) / seconds(2) for _ in range(3)):.2f}"}


@table
@in_scratch
def study_bookkeeping(scope: Scope, scratch: Path) -> Iterator[Row]:
    """Seconds to list, resume and report a study of 66,690 runs."""
    from rillet.study.running import Study
    from rillet.study.store import Store

    # Each run's result is a copy of this one's.
    (file := scratch / "study.toml").write_text(f"""
        streams = [{{ source = "agr-abrupt", max_rows = {scope.rows(10_000_000)} }}]
        learners = ["ht"]
        budgets = ["none"]
    """)
    seconds_of(RILLET, "study", "run", file, "--out", scratch / "one")
    one = Store(scratch / "one")
    measures = dict(one.read(*one.summaries()))

    streams = (f'{{ source = "sea", name = "sea {n}", seed = {n} }}' for n in range(13))
    file.write_text(f"""
        streams = [{", ".join(streams)}]
        learners = ["ht", "hat", "efdt", "plastic", "arf", "srp"]
        budgets = ["128KiB", "256KiB", "512KiB", "1MiB", "2MiB", "4MiB", "8MiB", "none"]
        seeds = [1, 2, 3]
        configurations = {1 if scope.is_trial else 19}
        options = {{ grace_period = {{ min = 50, max = 500 }}, n_trees = 15 }}
    """)
    store = Store(out := scratch / "many")
    with store.held():
        queue = Study(str(file), None, store).queue(retry=False)
        while queue.ready:
            queue.settle(queue.ready.popleft(), measures)
    steps = {
        "list": ("run", file, "--dry-run"),
        "resume": ("run", file, "--out", out),
        "report": ("report", out),
    }
    times = {name: f"{seconds_of(RILLET, 'study', *words):.1f}" for name, words in steps.items()}
    yield {"runs": queue.forecast.total} | times
