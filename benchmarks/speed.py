"""How fast the learners are. Cases that are compared take turns, since a machine's pace varies."""

import copy
import subprocess
import sys
from collections.abc import Callable, Iterator
from statistics import fmean, geometric_mean, median
from time import thread_time
from typing import Any

import numpy as np

import rillet
from benchmarks import peers
from benchmarks.data import Preloaded, at_hand, stream
from benchmarks.peers import ENSEMBLES, MEMBERS, TREES, cpu_seconds
from benchmarks.tables import ROOT, Row, Scope, percent, table
from rillet.learners.registry import LEARNERS
from rillet.model.model import Model, runner_of
from rillet.rows.batch import Batch
from rillet.running.runner import Step
from rillet.streams.stream import reader_of

TITLES = ("Electricity", "Weather", "INSECTS", "Covertype", "RBF")
TIMED = ("braid", *TREES, *ENSEMBLES)
ROUNDS = 3

PASSES = {
    "rillet": peers.native,
    "rillet, on dicts": peers.native_on_dicts,
    "MOA": peers.moa,
    "River": peers.river,
    "CapyMOA": peers.capymoa_shrubs,
}

# A learner and its library.
Entrant = tuple[str, str]
Timed = Callable[[], float]


def _entrants(learner: str, *others: str) -> list[Entrant]:
    return [(learner, library) for library in ("rillet", *others)]


# The rows of each stream, and who takes turns on them.
RACES = (
    (100_000, _entrants("ht", "rillet, on dicts", "MOA", "River")),
    *((100_000, _entrants(tree, "MOA")) for tree in ("hat", "efdt", "plastic")),
    (20_000, _entrants("braid") + _entrants("arf", "MOA", "River")),
    (20_000, _entrants("srp", "MOA", "River")),
    (1_000, _entrants("shrubs", "CapyMOA")),
)


def _turn(one_pass: peers.Pass, rows: int) -> peers.Outcome:
    """A quick contender is passed over the stream again, until its turn has lasted a while."""
    outcomes = [one_pass()]
    while sum(rows / each.rows_per_second for each in outcomes) < 0.5:
        outcomes.append(one_pass())
    return outcomes[0]._replace(rows_per_second=median(e.rows_per_second for e in outcomes))


def _race(entrants: list[Entrant], titles: list[str], max_rows: int) -> Iterator[Row]:
    # For each round, the outcome on each stream.
    found: dict[Entrant, list[list[peers.Outcome]]] = {
        each: [[] for _ in range(ROUNDS)] for each in entrants
    }
    for title in titles:
        source = stream(title, max_rows)
        rows = sum(map(len, reader_of(source).batches()))
        for learner, library in entrants:
            if library == "MOA":  # Lets the JVM compile what this stream needs.
                peers.moa(learner, stream(title, max_rows // 4))()
        passes = {each: PASSES[each[1]](each[0], source) for each in entrants}
        for turn in range(ROUNDS):
            for each in entrants:
                found[each][turn].append(_turn(passes[each], rows))
    speeds = {each: np.array(rounds)[..., 0] for each, rounds in found.items()}
    means = {each: np.exp(np.log(by_round).mean(axis=1)) for each, by_round in speeds.items()}
    for each, rounds in found.items():
        row: Row = {"learner": each[0], "library": each[1]}
        row |= dict(zip(titles, map(round, np.median(speeds[each], axis=0)), strict=True))
        row |= _spread("mean", means[each], ".0f")
        row["accuracy"] = percent(fmean(outcome.accuracy for outcome in rounds[0]))
        row["final_kib"] = f"{geometric_mean(o.final_bytes for o in rounds[0]) / 1024:.1f}"
        for peer in entrants:
            if each[1].startswith("rillet") and not peer[1].startswith("rillet"):
                row |= _spread(f"times_{peer[1].lower()}", means[each] / means[peer], ".3g")
        yield row


def _spread(name: str, rounds: np.ndarray, form: str) -> Row:
    summaries = {name: np.median, f"{name}_least": np.min, f"{name}_most": np.max}
    return {key: format(summary(rounds), form) for key, summary in summaries.items()}


@table
def speed(scope: Scope) -> Iterator[Row]:
    """Rows a second in rillet, MOA and River. Needs both, and a quarter of an hour."""
    for rows, entrants in RACES:
        if scope.learners(learner for learner, _ in entrants):
            yield from _race(entrants, at_hand(scope, TITLES), scope.rows(rows))


def _fixed(learner: str, budget: str | None, **options: Any) -> Model:
    """With sizes that do not depend on the budget."""
    sizes = {"n_trees": MEMBERS} if learner in ENSEMBLES else {}
    sizes |= {"window": 32} if learner == "shrubs" else {}
    return LEARNERS[learner](budget=budget, **sizes | options)


def _ratios(first: Timed, *others: Timed) -> list[float]:
    rounds = np.array([[each() for each in (first, *others)] for _ in range(ROUNDS)])
    return list(np.median(rounds[:, 1:] / rounds[:, :1], axis=0))


def per_row_in_turns(spans: tuple[tuple[Model, list[Batch]], ...]) -> list[float]:
    """Seconds for copies of the models, so that the rows can be timed again."""

    def steps(model: Model, batches: list[Batch]) -> Iterator[float]:
        for batch in batches:
            began = thread_time()
            runner_of(model).run(Step(batch, batch))
            yield thread_time() - began

    runs, totals = [steps(copy.deepcopy(m), batches) for m, batches in spans], [0.0] * len(spans)
    for _ in range(max(len(batches) for _, batches in spans)):
        totals = [total + next(run, 0) for total, run in zip(totals, runs, strict=True)]
    return [t / sum(map(len, batches)) for t, (_, batches) in zip(totals, spans, strict=True)]


def _clouds(rows: int, features: int, classes: int) -> Preloaded:
    random = np.random.default_rng(1)
    centres = random.normal(size=(4 * classes, features)) * 3 / np.sqrt(features)
    chosen = random.integers(len(centres), size=rows)
    X = centres[chosen] + random.normal(size=(rows, features))
    return Preloaded(rillet.open_stream((X, chosen % classes)))


@table
def tenfold(scope: Scope) -> Iterator[Row]:
    """The time at ten times the rows, features, classes or budget."""

    def timed(learner: str, rows: Preloaded, budget: str = "128KiB") -> Timed:
        return lambda: cpu_seconds(rillet.evaluate(LEARNERS[learner](budget=budget), rows))

    rows = scope.rows(10_000)
    jobs = [_clouds(*job) for job in ((rows, 10, 5), (10 * rows, 10, 5), (rows, 100, 5))]
    jobs.append(_clouds(rows, 10, 50))
    for learner in scope.learners(TIMED):
        found = _ratios(*(timed(learner, job) for job in jobs), timed(learner, jobs[0], "1280KiB"))
        ratios = zip(("rows", "features", "classes", "budget"), found, strict=True)
        yield {"learner": learner} | {key: f"{ratio:.1f}" for key, ratio in ratios}


def _full_over_unbounded(learner: str, rows: Preloaded) -> str:
    """On the rows after the batch in which the bounded model first runs full."""
    sizes = {"n_trees": 100, "window": 256} if learner == "shrubs" else {}
    bounded, free = _fixed(learner, "128KiB", **sizes), _fixed(learner, None, **sizes)
    rest = [b.slice(i, i + 1000) for b in rows.batches() for i in range(0, len(b), 1000)]
    rest = rest[:5] if sizes else rest
    while rest and not bounded.exhausted_at_row:
        for model in (bounded, free):
            runner_of(model).run(Step(rest[0], rest[0]))
        del rest[0]
    if not (rest := rest[: 200 if learner in TREES else 20]):
        return ""
    times = (per_row_in_turns(((bounded, rest), (free, rest))) for _ in range(ROUNDS))
    return f"{median(full / unbounded for full, unbounded in times):.2f}"


@table
def when_full(scope: Scope) -> Iterator[Row]:
    """A row's time in a full model, over that in an unbounded one."""
    streams = {title: stream(title, scope.max_rows) for title in at_hand(scope, TITLES)}
    streams["agr-abrupt"] = rillet.open_stream("agr-abrupt", max_rows=scope.rows(2_000_000))
    held = {title: Preloaded(each) for title, each in streams.items()}
    for learner in scope.learners(TIMED[1:]):
        yield {"learner": learner} | {k: _full_over_unbounded(learner, v) for k, v in held.items()}


@table
def ageing(scope: Scope) -> Iterator[Row]:
    """A row's time early and late in 10 million rows."""
    rows = scope.rows(10_000_000)
    whole = reader_of(rillet.open_stream("agr-abrupt", max_rows=rows)).batches()
    size = max(rows // 100, 1)
    batches = [b.slice(i, i + size) for b in whole for i in range(0, len(b), size)]
    early, tenth, late = (round(share * len(batches)) for share in (0.02, 0.1, 0.9))
    for learner in scope.learners(TIMED):
        model = LEARNERS[learner](budget="32KiB")
        for index, batch in enumerate(batches[:late]):
            if index == early:
                young = copy.deepcopy(model)
            runner_of(model).run(Step(batch, batch))
        spans = (young, batches[early:tenth]), (model, batches[late:])
        first, last = np.transpose([per_row_in_turns(spans) for _ in range(5)]) * 1e9
        yield {
            "learner": learner,
            "early_ns": round(median(first)),
            "late_ns": round(median(last)),
            "ratio": f"{median(last / first):.2f}",
        }


def seconds_on(titles: list[str], rows: int, learner: str) -> float:
    budget = "128KiB" if learner == "braid" else None
    streams = (Preloaded(stream(title, rows)) for title in titles)
    return geometric_mean(cpu_seconds(rillet.evaluate(_fixed(learner, budget), s)) for s in streams)


@table
def kernels(scope: Scope) -> Iterator[Row]:
    """How many times as fast the AVX2 build is as the baseline."""

    def timed(learner: str, setup: str) -> Timed:
        """The build is chosen at import, so each timing has a process of its own."""
        job = at_hand(scope, TITLES), scope.rows(10_000), learner
        code = f"{setup}from benchmarks.speed import seconds_on; print(seconds_on(*{job!r}))"
        return lambda: float(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT))

    without_avx2 = "import sys; sys.modules['rillet._native.avx2'] = None; "
    for learner in scope.learners(TIMED):
        [ratio] = _ratios(timed(learner, ""), timed(learner, without_avx2))
        yield {"learner": learner, "times_as_fast": f"{ratio:.1f}"}


# Each draws values, given a generator and whether each value comes after the change.
CHANGES: dict[str, Callable[[np.random.Generator, np.ndarray], np.ndarray]] = {
    "Error rate from 10% to 30%": lambda r, late: r.random(len(late)) < np.where(late, 0.3, 0.1),
    "Error rate from 20% to 25%": lambda r, late: r.random(len(late)) < np.where(late, 0.25, 0.2),
    "Normal values move by their standard deviation of 1": lambda r, late: r.normal(late, 1),
    "The same, of 1,000": lambda r, late: r.normal(late, 1) * 1000,
    "The same, of 0.001": lambda r, late: r.normal(late, 1) * 0.001,
    "A loss below 0.05 stops spiking by 1 in 2% of rows": lambda r, late: (
        r.random(len(late)) * 0.05 + (r.random(len(late)) < 0.02) * ~late
    ),
    "Standard normal values stick near 0.15": lambda r, late: r.normal(
        np.where(late, 0.15, 0), np.where(late, 0.01, 1)
    ),
}


@table
def drift(scope: Scope) -> Iterator[Row]:
    """How soon rillet's and River's ADWIN report a change. Needs River."""
    import river.drift

    each_side = scope.rows(5000)
    late = np.arange(2 * each_side) >= each_side
    for change, draw in CHANGES.items():
        for library, build in {"rillet": rillet.ADWIN, "River": river.drift.ADWIN}.items():
            delays, early = [], 0
            for seed in range(30):
                detector = build()
                values = draw(np.random.default_rng(seed), late).astype(float).tolist()
                for since_change, value in enumerate(values, 1 - each_side):
                    detector.update(value)
                    early += detector.drift_detected and since_change <= 0
                    if detector.drift_detected and since_change > 0:
                        delays.append(since_change)
                        break
            yield {
                "change": change,
                "library": library,
                "found_of_30": len(delays),
                "median_delay": round(median(delays)) if delays else "",
                "false_alarms": early,
            }
