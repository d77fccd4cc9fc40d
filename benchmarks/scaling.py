"""How a row's time changes with the job. Cases that are compared take turns, as machines vary."""

import argparse
import copy
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean, median
from time import thread_time
from typing import Any

import numpy as np
from common import (
    ENSEMBLES,
    MEMBERS,
    SPEED_STREAMS,
    TREES,
    Preloaded,
    cpu_seconds,
    open_reference,
    print_table,
)

import rillet
from rillet._native import core
from rillet.learners.registry import LEARNERS
from rillet.model.model import Model, runner_of
from rillet.rows.batch import Batch
from rillet.running.runner import Step
from rillet.streams.stream import reader_of

TIMED = ("braid", *TREES, *ENSEMBLES)
Timed = Callable[[], float]


def build(learner: str, budget: str | None, **options: Any) -> Model:
    """With sizes that do not depend on the budget."""
    sizes = {"n_trees": MEMBERS} if learner in ENSEMBLES else {}
    sizes |= {"window": 32} if learner == "shrubs" else {}
    return LEARNERS[learner](budget=budget, **sizes | options)


def ratios(first: Timed, others: list[Timed], repeats: int = 3) -> list[float]:
    rounds = [[each() for each in (first, *others)] for _ in range(repeats)]
    return [median(times[i] / times[0] for times in rounds) for i in range(1, len(others) + 1)]


def seconds_on(model: Model, batches: list[Batch]) -> float:
    """For a copy, so that the rows can be timed again."""
    model, began = copy.deepcopy(model), thread_time()
    for batch in batches:
        runner_of(model).run(Step(batch, batch))
    return thread_time() - began


def clouds(rows: int, features: int, classes: int) -> Preloaded:
    random = np.random.default_rng(1)
    centres = random.normal(size=(4 * classes, features)) * 3 / np.sqrt(features)
    chosen = random.integers(len(centres), size=rows)
    X = centres[chosen] + random.normal(size=(rows, features))
    return Preloaded(rillet.open_stream((X, chosen % classes)))


def tenfold() -> None:
    def row(learner: str) -> list[str]:
        def timed(stream: Preloaded, budget: str = "128KiB") -> Timed:
            return lambda: cpu_seconds(rillet.evaluate(LEARNERS[learner](budget=budget), stream))

        found = ratios(timed(usual), [*map(timed, larger), timed(usual, "1280KiB")])
        return [f"`{learner}`", *(f"{each:.1f}" for each in found)]

    usual = clouds(10_000, 10, 5)
    larger = [clouds(100_000, 10, 5), clouds(10_000, 100, 5), clouds(10_000, 10, 50)]
    print_table(["Time at ten times the", "Rows", "Features", "Classes", "Budget"], map(row, TIMED))


def full() -> None:
    def on(learner: str, stream: Preloaded) -> float | None:
        """Over the rows after the batch in which the bounded model first runs full."""
        sizes = {"n_trees": 100, "window": 256} if learner == "shrubs" else {}
        bounded, free = build(learner, "128KiB", **sizes), build(learner, None, **sizes)
        rest = [
            b.slice(i, i + 1000)
            for b in reader_of(stream).batches()
            for i in range(0, len(b), 1000)
        ]
        rest = rest[:5] if sizes else rest
        while rest and not bounded.exhausted_at_row:
            for model in (bounded, free):
                runner_of(model).run(Step(rest[0], rest[0]))
            del rest[0]
        if not rest:
            return None
        rest = rest[: 200 if learner in TREES else 20]
        return ratios(lambda: seconds_on(free, rest), [lambda: seconds_on(bounded, rest)])[0]

    def row(learner: str) -> list[str]:
        found = [on(learner, stream) for stream in streams]
        known = [each for each in found if each]
        found.append(geometric_mean(known) if known else None)
        return [f"`{learner}`", *(f"{each:.2f}" if each else "" for each in found)]

    streams = [Preloaded(open_reference(title)) for title in SPEED_STREAMS]
    streams.append(Preloaded(rillet.open_stream("agr-abrupt", max_rows=2_000_000)))
    header = ["Full over unbounded", *SPEED_STREAMS, "`agr-abrupt`", "Mean"]
    print_table(header, map(row, TIMED[1:]))


def ageing() -> None:
    def row(learner: str) -> list[str]:
        model, copies = LEARNERS[learner](budget="32KiB"), []
        for index, batch in enumerate(batches[:late]):
            copies += [copy.deepcopy(model)] if index == early else []
            runner_of(model).run(Step(batch, batch))
        spans = (copies[0], batches[early:tenth]), (model, batches[late:])
        found = [per_row_in_turns(spans) for _ in range(5)]
        times = (f"{1e9 * median(each):,.0f}" for each in zip(*found, strict=True))
        return [f"`{learner}`", *times, f"{median(last / first for first, last in found):.2f}"]

    batches = list(reader_of(rillet.open_stream("agr-abrupt")).batches())
    early, tenth, late = (round(share * len(batches)) for share in (0.02, 0.1, 0.9))
    print_table(["Nanoseconds a row", "2% to 10%", "Last 10%", "Ratio"], map(row, TIMED))


def per_row_in_turns(spans: tuple[tuple[Model, list[Batch]], ...]) -> list[float]:
    def steps(model: Model, batches: list[Batch]) -> Iterator[float]:
        for batch in batches:
            began = thread_time()
            runner_of(model).run(Step(batch, batch))
            yield thread_time() - began

    runs, totals = [steps(copy.deepcopy(m), batches) for m, batches in spans], [0.0] * len(spans)
    for _ in range(max(len(batches) for _, batches in spans)):
        totals = [total + next(run, 0) for total, run in zip(totals, runs, strict=True)]
    return [t / sum(map(len, batches)) for t, (_, batches) in zip(totals, spans, strict=True)]


def seconds_on_speed_streams(learner: str) -> float:
    streams = [Preloaded(open_reference(title, 10_000)) for title in SPEED_STREAMS]
    budget = "128KiB" if learner == "braid" else None
    return geometric_mean(
        cpu_seconds(rillet.evaluate(build(learner, budget), each)) for each in streams
    )


def kernels() -> None:
    def timed(learner: str, setup: str) -> Timed:
        """The build is chosen at import, so each timing has a process of its own."""
        code = f"{setup}import scaling; print(scaling.seconds_on_speed_streams({learner!r}))"
        here = Path(__file__).parent
        return lambda: float(subprocess.check_output([sys.executable, "-c", code], cwd=here))

    def row(learner: str) -> list[str]:
        without_avx2 = "import sys; sys.modules['rillet._native.avx2'] = None; "
        [ratio] = ratios(timed(learner, ""), [timed(learner, without_avx2)])
        return [f"`{learner}`", f"{ratio:.1f}"]

    print_table(["Times as fast as the baseline", core.__name__.split(".")[-1]], map(row, TIMED))


def main() -> None:
    tables = {each.__name__: each for each in (tenfold, full, ageing, kernels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    tables[parser.parse_args().table]()


if __name__ == "__main__":
    main()
