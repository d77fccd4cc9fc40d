"""Long runs: whether a learner keeps adapting when full, and whether it wears out."""

import copy
import pickle
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from statistics import median

import numpy as np
import psutil

import rillet
from benchmarks.data import frame
from benchmarks.peers import ENSEMBLES, TREES, unbounded
from benchmarks.speed import per_row_in_turns
from benchmarks.tables import Row, Scope, percent, table
from rillet.learners.device_images import model_from_image
from rillet.learners.native import NativeLearner
from rillet.learners.registry import DEFAULT_LEARNERS, LEARNERS, NATIVE_LEARNERS
from rillet.streams.stream import reader_of

ROWS = 10_000_000
BUDGET = "32KiB"
CLASSIC = [name for name in LEARNERS if name != "braid"]
GROWING = [name for name in CLASSIC if name != "naive-bayes"]
# Unlike any size or offset, so that the row counters can be found in an image by their value.
FIRST_ROWS = 4_999


@table
def ten_million(scope: Scope) -> Iterator[Row]:
    """Braid in 1 MiB beside the unbounded learners, on generated streams. Over an hour."""
    names = ("agr-abrupt", "agr-gradual", "led-abrupt", "led-gradual", "rbf-fast", "rbf-moderate")
    for learner in scope.learners(("braid", *TREES, *ENSEMBLES)):
        row = {"learner": learner}
        for name in names:
            model = rillet.Braid(budget="1MiB") if learner == "braid" else unbounded(learner)
            row[name] = percent(rillet.evaluate(model, name, max_rows=scope.rows(ROWS)).accuracy)
        yield row


def _tenths(rows: np.ndarray, totals: np.ndarray) -> tuple[float, float]:
    """From running totals: those of the first tenth of the rows, and of the last."""
    first, before_last = np.interp([rows[-1] * 0.1, rows[-1] * 0.9], rows, totals)
    return first, totals[-1] - before_last


def _adapt_or_freeze(learner: str, rows: int) -> Row:
    def note(progress) -> None:
        if progress.row >= rows / 10:
            resident.append(psutil.Process().memory_info().rss / 2**20)

    resident: list[float] = []
    source, build = rillet.open_stream("agr-abrupt", max_rows=rows), LEARNERS[learner]
    adapted = rillet.evaluate(build(budget=BUDGET), source, on_progress=note)
    frozen = rillet.evaluate(build(budget=BUDGET, on_full="freeze"), source)
    trace = adapted.trace
    right = _tenths(trace.rows, trace.accuracy * trace.rows)
    sheddings = _tenths(trace.rows, np.cumsum(trace.budget_events))
    return {
        "learner": learner,
        "adapt": percent(adapted.accuracy),
        "freeze": percent(frozen.accuracy) if frozen.exhausted_at_row else "",
        "first_tenth": percent(right[0] * 10 / rows),
        "last_tenth": percent(right[1] * 10 / rows),
        "first_sheddings": round(sheddings[0]),
        "last_sheddings": round(sheddings[1]),
        "peak_bytes": adapted.peak_bytes,
        "process_growth_mib": f"{resident[-1] - resident[0]:z.1f}",
    }


@table
def adapt_or_freeze(scope: Scope) -> Iterator[Row]:
    """A full model that adapts beside one that stops, over 10 million drifting rows."""
    return (_adapt_or_freeze(learner, scope.rows(ROWS)) for learner in scope.learners(GROWING))


@table
def shrinking(scope: Scope) -> Iterator[Row]:
    """A budget that falls to 16 KiB in mid-stream, and then comes back."""
    X = frame(rillet.open_stream("rbf-moderate", max_rows=3 * scope.rows(100_000)))
    y = X.pop("label").to_numpy()
    thirds = list(zip((1024, 16, 1024), np.split(X.to_numpy(), 3), np.split(y, 3), strict=True))
    for learner in scope.learners(GROWING):
        model = LEARNERS[learner](budget="1MiB")
        for size, rows, labels in thirds:
            model.set_budget(size * 1024)
            assert len(model.state_bytes()) <= size * 1024
            yield {
                "learner": learner,
                "budget_kib": size,
                "accuracy": percent(np.mean(model.test_then_train(rows, labels) == labels)),
                "final_bytes": model.resource_usage().used_bytes,
                "n_trees": model.options.get("n_trees"),
            }


def _with_counters_at(count: int, model: NativeLearner) -> NativeLearner:
    assert model.rows_learned == FIRST_ROWS
    words = np.frombuffer(model.state_bytes(), "<u4").copy()
    counters = np.flatnonzero(words == FIRST_ROWS)
    # The regressor's own count, between the two that all learners have, stops at 2^24.
    words[counters[[0, -1]] if isinstance(model, rillet.BraidRegressor) else counters] = count
    model = model_from_image(words.tobytes(), model)
    assert model.rows_learned == count
    return model


@table
def soak(scope: Scope) -> Iterator[Row]:
    """Whether a tree or forest wears out over up to 100 million rows. Most of an hour."""
    passes = 10
    for learner, stream in product(scope.learners(CLASSIC), ("agr-abrupt", "rbf-moderate")):
        rows = scope.rows(ROWS if learner in ("ht", "hat", "arf") else ROWS // 10)
        model = LEARNERS[learner](budget=BUDGET)
        rillet.evaluate(model, stream, max_rows=FIRST_ROWS)
        model = _with_counters_at(2**32 - rows * passes // 2, model)
        results = []
        for done in range(passes):
            results.append(rillet.evaluate(model, stream, max_rows=rows))
            assert results[-1].compliant
            assert np.isfinite(results[-1].log_loss)
            # Loading refuses an image with a float that is not finite.
            model = pickle.loads(pickle.dumps(model))
            if done == 0:
                young = copy.deepcopy(model)
        assert model.rows_learned == 2**32 + rows * passes // 2
        timed = list(reader_of(rillet.open_stream(stream, max_rows=min(rows, 250_000))).batches())
        times = [per_row_in_turns(((young, timed), (model, timed))) for _ in range(5)]
        scores = [result.accuracy for result in results]
        yield {
            "learner": learner,
            "stream": stream,
            "rows": rows * passes,
            "first_pass": percent(scores[0]),
            "second_pass": percent(scores[1]),
            "last_pass": percent(scores[-1]),
            "worst_pass": percent(min(scores)),
            "slowdown": f"{median(last / first for first, last in times):.2f}",
            "peak_bytes": max(result.peak_bytes for result in results),
        }


def _machine(first: int, rows: int) -> dict[str, np.ndarray]:
    """Rows from eight sensors and a clock. Their rule jumps, and their offset wanders."""
    at, random = np.arange(first, first + rows), np.random.default_rng(first)
    concept = at // 250_000 % 4
    causes = random.normal(size=(rows, 4))
    mixing = np.random.default_rng(0).normal(size=(4, 4, 8))[concept]
    X = np.einsum("rc,rcs->rs", causes, mixing) + 0.3 * random.normal(size=(rows, 8))
    X += 4 * np.sin(2 * np.pi * at / 1_000_000)[:, None]
    is_spike = at % 500 == 0
    X[is_spike, random.integers(8, size=is_spike.sum())] += 8
    a, b, c, d = causes.T
    value = 2 * np.sin(a + b) + c * c + d * (concept - 1.5) + 0.3 * random.normal(size=rows)
    label = np.digitize(value, (-0.5, 1, 2.5))
    return {"X": np.c_[X, 1.7e9 + at], "value": value, "label": label, "is_spike": is_spike}


def _scores(model: NativeLearner, rows: dict[str, np.ndarray], *, learn: bool) -> dict[str, float]:
    X, value, label, is_spike = rows.values()
    if isinstance(model, rillet.AnomalyDetector):
        alarms = model.test_then_train(X) if learn else model.predict_many(X)
        return {"recall": alarms[is_spike].mean(), "false_alarm_rate": alarms[~is_spike].mean()}
    if isinstance(model, rillet.BraidRegressor):
        found = model.test_then_train(X, value) if learn else model.predict_many(X)
        scores = {"r2": 1 - np.mean((found - value) ** 2) / value.var()}
        if not learn:
            low, high = model.predict_interval_many(X).T
            scores["coverage"] = np.mean((low <= value) & (value <= high))
        return scores
    found = model.test_then_train(X, label) if learn else model.predict_many(X)
    return {"accuracy": np.mean(found == label)}


def _soak_default(learner: str, rows: int) -> Iterator[Row]:
    model, block = NATIVE_LEARNERS[learner](budget=BUDGET), min(rows // 10, 100_000)
    _scores(model, _machine(0, FIRST_ROWS), learn=True)
    model = _with_counters_at(2**32 - rows // 2, model)
    scores: defaultdict[tuple[str, bool], list[float]] = defaultdict(list)
    for first in range(FIRST_ROWS, FIRST_ROWS + rows, block):
        for learn, count, start in ((True, block, first), (False, 2_000, first + block)):
            for name, score in _scores(model, _machine(start, count), learn=learn).items():
                scores[name, learn].append(score)
        assert len(model.state_bytes()) <= model.resource_usage().peak_bytes <= 32_768
        # Loading refuses an image with a float that is not finite.
        model = pickle.loads(pickle.dumps(model))
    assert model.rows_learned == 2**32 + rows // 2
    for (name, learn), found in scores.items():
        tenths = [part.mean() for part in np.split(np.array(found), 10)]
        yield {
            "learner": learner,
            "rows": rows,
            "score": name,
            "held_out": not learn,
            "first_tenth": percent(tenths[0]),
            "last_tenth": percent(tenths[-1]),
            "lowest_tenth": percent(min(tenths)),
            "highest_tenth": percent(max(tenths)),
            "peak_bytes": model.resource_usage().peak_bytes,
        }


@table
def soak_defaults(scope: Scope) -> Iterator[Row]:
    """Whether a default learner wears out over 100 million drifting rows. Most of an hour."""
    for learner in scope.learners(DEFAULT_LEARNERS.values()):
        yield from _soak_default(learner, scope.rows(10 * ROWS))
