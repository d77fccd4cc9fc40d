"""AttenMLP and the batch learners, under the protocol of its paper. All need the baselines extra.

A run takes minutes, so each is kept in build/segments and not repeated.
"""

import json
import math
from collections.abc import Iterator
from itertools import product
from statistics import fmean, stdev
from time import process_time
from timeit import Timer
from typing import Any
from unittest.mock import patch

import numpy as np

import rillet
from benchmarks.data import at_hand, stream
from benchmarks.tables import ROOT, Row, Scope, percent, read, table
from rillet.evaluation.segments.result import efficiencies, pareto_optimal

KEPT = ROOT / "build" / "segments"
TITLES = ("INSECTS", "Electricity")
SEEDS = (1, 2, 3)
VARIANTS = {"prototypes": ("attenmlp", {"memory": "prototypes"})}


def runs(title: str, learner: str, options: dict[str, Any], **protocol: int | None) -> list[Row]:
    """One for each seed."""
    KEPT.mkdir(parents=True, exist_ok=True)
    name = "-".join([title, learner, *(f"{k}={v}" for k, v in (options | protocol).items())])
    paths = {seed: KEPT / f"{name}-{seed}.json" for seed in SEEDS}
    for seed, path in paths.items():
        if not path.exists():
            found = rillet.evaluate_segments(
                [(learner, options)], stream(title), seed=seed, **protocol
            )
            (run,) = found.to_dict()["runs"]
            assert not run["error"], run["error"]
            path.write_text(json.dumps(run))
    return [json.loads(path.read_text()) for path in paths.values()]


def _mean(found: list[Row], key: str) -> float:
    """A trial of one segment has no earlier one to forget."""
    return fmean(math.nan if run[key] is None else run[key] for run in found)


def _cpu_seconds(found: list[Row]) -> float:
    return fmean(run["energy"]["cpu_seconds"] / len(run["segments"]) for run in found)


def _scores(title: str, learner: str, found: list[Row]) -> Row:
    return {
        "stream": title,
        "learner": learner,
        "mean": percent(_mean(found, "mean_balanced_accuracy")),
        "final": percent(_mean(found, "final_balanced_accuracy")),
        "before": percent(_mean(found, "mean_before_balanced_accuracy")),
        "forgetting": percent(_mean(found, "mean_forgetting")),
        "log_loss": f"{_mean(found, 'mean_log_loss'):.2f}",
        "cpu_seconds": f"{_cpu_seconds(found):.3f}",
    }


@table
def segments(scope: Scope) -> Iterator[Row]:
    """Accuracy against energy, as in Table 1 of AttenMLP's paper. Hours."""
    networks = "attenmlp", "prototypes", "mlp-warm", "mlp"
    others = "lightgbm", "xgboost", "catboost", "modernnca", "braid", "arf", "ht"
    for title in at_hand(scope, TITLES):
        # Efficiency is relative to the rivals, so those out of scope take part as they were kept.
        rows: dict[str, Row] = {row["learner"]: row for row in read("segments", stream=title)}
        for name in scope.learners((*networks, *others)):
            found = runs(title, *VARIANTS.get(name, (name, {})), max_rows=scope.max_rows)
            rows[name] = _scores(title, name, found) | {
                "mean_sd": percent(stdev(run["mean_balanced_accuracy"] for run in found)),
                "final_sd": percent(stdev(run["final_balanced_accuracy"] for run in found)),
                "final_log_loss": f"{_mean(found, 'final_log_loss'):.2f}",
            }
        for score in ("mean", "final"):
            rivals = [(float(row[score]) / 100, float(row["cpu_seconds"])) for row in rows.values()]
            ranks = rows.values(), efficiencies(rivals), pareto_optimal(rivals)
            for row, efficiency, optimal in zip(*ranks, strict=True):
                row[f"{score}_efficiency"], row[f"{score}_pareto"] = f"{efficiency:.3f}", optimal
        yield from rows.values()


@table
def two_segments(scope: Scope) -> Iterator[Row]:
    """The slowest networks, on the first two segments alone. An hour."""
    learners = scope.learners(("attenmlp", "mlp", "modernnca", "realmlp", "tabm", "tabr"))
    for title, learner in product(at_hand(scope, TITLES), learners):
        found = runs(title, learner, {}, max_rows=scope.rows(2000))
        half_range = np.ptp([run["mean_balanced_accuracy"] for run in found]) / 2
        yield _scores(title, learner, found) | {"mean_half_range": percent(half_range)}


@table
def ablations(scope: Scope) -> Iterator[Row]:
    """AttenMLP by size and strategy, and without attention. Many hours."""
    from rillet.neural.attenmlp import STRATEGIES

    sizes = [(64, 1), (64, 5), (64, 15), (64, 25), (256, 5), (1024, 5)]
    for title, (hidden, window) in product(at_hand(scope, TITLES), sizes):
        if (title, hidden) == ("Electricity", 1024):
            continue
        ways = {each: {"window": window, "strategy": each} for each in STRATEGIES}
        row: Row = {"stream": title, "hidden": hidden, "window": window}
        for way, own in (ways | {"no_attention": {"attention": False}}).items():
            options = {"hidden": hidden} | own
            found = runs(title, "attenmlp", options, max_rows=scope.max_rows, look_back=0)
            row[way] = percent(_mean(found, "mean_balanced_accuracy"))
        yield row


def _step_times(hidden: int, window: int, rows: int = 256) -> tuple[float, float]:
    import torch
    from torch.nn.functional import cross_entropy, linear

    from rillet.neural import network, training
    from rillet.neural.shape import Shape

    def plain_context(weights, x, memory):
        query = linear(x, weights["query"], weights["query_bias"])
        keys = linear(memory, weights["key"], weights["key_bias"])
        attention = torch.softmax(query[:, None] @ keys.mT / math.sqrt(query.shape[1]), dim=2)
        return (attention @ keys)[:, 0]

    def loss(batch):
        return cross_entropy(network.logits(weights, x[batch], memory[batch]), y[batch])

    torch.set_num_threads(1)
    shape = Shape(hidden, 512, window, rows, "snapshots", columns=33, inputs=33, classes=6)
    weights = network.initial_weights(shape, np.random.default_rng(1), "cpu")
    optimiser = training._AdamW(list(weights.values()), training.FitOptions())
    x, y, memory = (
        torch.randn(rows, 33),
        torch.randint(6, (rows,)),
        torch.randn(rows, window, hidden),
    )
    timer = Timer(lambda: optimiser.step(loss, torch.arange(rows)), timer=process_time)
    ours = plain = math.inf
    for _ in range(15):
        ours = min(ours, timer.timeit(1))
        with patch.object(network, "context", plain_context):
            plain = min(plain, timer.timeit(1))
    return plain, ours


@table
def attention_cost(scope: Scope) -> Iterator[Row]:
    """A training step of AttenMLP, beside the paper's equations as they are written."""
    for hidden, window in [(64, 5), (256, 5), (1024, 1), (1024, 5), (1024, 15)]:
        plain, ours = _step_times(hidden, window, scope.rows(256))
        times = {"plain_ms": 1000 * plain, "rillet_ms": 1000 * ours, "times_as_fast": plain / ours}
        yield {"hidden": hidden, "window": window} | {k: f"{v:.1f}" for k, v in times.items()}


@table
def network_growth(scope: Scope) -> Iterator[Row]:
    """AttenMLP's size and estimated energy along 250,000 rows."""
    rows = scope.rows(250_000)
    (run,) = rillet.evaluate_segments("attenmlp", "rbf-moderate", max_rows=rows, look_back=0).runs
    joules = np.cumsum([each.joules for each in run.segments])
    for share in (0.1, 0.2, 0.4, 0.6, 0.8, 1):
        count = math.ceil(share * len(joules))
        size = run.segments[count - 1].used_bytes
        yield {"segment": count, "used_bytes": size, "joules_so_far": round(joules[count - 1])}
