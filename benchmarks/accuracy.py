"""Accuracy where a label follows every row: by budget, by delay, and beside MOA's learners."""

import json
import os
import site
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import islice, product
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

import rillet
from benchmarks import peers
from benchmarks.data import STREAMS, at_hand, numbers, stream
from benchmarks.peers import ENSEMBLES, FORESTS, MEMBERS, TREES, unbounded
from benchmarks.tables import ROOT, Row, Scope, percent, read, table
from rillet.learners.native import NativeLearner
from rillet.learners.registry import LEARNERS

SEEDS = (1, 2, 3)
FIRST_ROWS = 100_000
ALL_ROWS = max(rows for _, rows in STREAMS.values())

Pairs = list[tuple[Any, Any]]


class Setting(NamedTuple):
    """A budget of None is unbounded, and so many trees are chosen from the budget."""

    learner: str
    budget_kib: int | None = None
    n_trees: int | None = None
    delay: int = 0

    def model(self, seed: int = 1) -> NativeLearner:
        trees = {"n_trees": self.n_trees} if self.n_trees else {}
        budget = self.budget_kib and self.budget_kib * 1024
        return LEARNERS[self.learner](budget=budget, seed=seed, **trees)


def score(setting: Setting, title: str, rows: int, seed: int) -> float | None:
    """None unless the model fits, with room for every class."""
    is_baseline = setting.learner == "no-change"
    model = rillet.NaiveBayes() if is_baseline else setting.model(seed)
    try:
        result = rillet.evaluate(model, stream(title, rows), delay=setting.delay)
    except rillet.BudgetError:
        return None
    if is_baseline:
        return result.stream.no_change_accuracy
    return result.accuracy if result.compliant else None


def by_stream(
    settings: Sequence[Setting], titles: Sequence[str], rows: int, seeds: Sequence[int]
) -> Iterator[Row]:
    with ProcessPoolExecutor() as pool:
        runs = {
            (each, title): [pool.submit(score, each, title, rows, seed) for seed in seeds]
            for each, title in product(settings, titles)
        }
    for each in settings:
        found = {title: [run.result() for run in runs[each, title]] for title in titles}
        means = {title: fmean(scores) for title, scores in found.items() if None not in scores}
        if len(means) == len(titles):
            means["mean"] = fmean(means.values())
        cells = {key: percent(means[key]) if key in means else "" for key in (*titles, "mean")}
        yield each._asdict() | cells


@table
def budgets(scope: Scope) -> Iterator[Row]:
    """Each learner at each budget. Half an hour of CPU time."""
    settings = []
    for learner in scope.learners(LEARNERS):
        settings += [Setting(learner, size) for size in (8, 32, 128, 1024)]
        if learner in ENSEMBLES:
            settings += [Setting(learner, size, MEMBERS) for size in (128, None)]
        elif learner != "sgbt":  # The table of boosting has it unbounded.
            settings.append(Setting(learner))
    return by_stream([*settings, Setting("no-change")], at_hand(scope), scope.rows(ALL_ROWS), [1])


@table
def delays(scope: Scope) -> Iterator[Row]:
    """Braid and the forests, with prompt labels and with labels 100 rows late."""
    contenders = [
        *(Setting("braid", size) for size in (2, 8, 32, 128, 1024)),
        *(Setting(forest, None, MEMBERS) for forest in FORESTS),
        Setting("no-change"),
    ]
    settings = [
        each._replace(delay=delay)
        for each, delay in product(contenders, (0, 100))
        if scope.learners([each.learner])
    ]
    return by_stream(settings, at_hand(scope), scope.rows(FIRST_ROWS), SEEDS)


@table
def moa(scope: Scope) -> Iterator[Row]:
    """MOA's own trees and forests, without a budget. Needs CapyMOA."""
    for learner, title in product(scope.learners((*TREES, *FORESTS)), at_hand(scope)):
        rows = scope.rows(min(STREAMS[title][1], FIRST_ROWS if learner in FORESTS else ALL_ROWS))
        found = peers.moa(learner, stream(title, rows))()
        scores = {"accuracy": percent(found.accuracy), "final_bytes": found.final_bytes}
        yield {"learner": learner, "stream": title, "rows": rows} | scores


@table
def moa_strongest(scope: Scope) -> Iterator[Row]:
    """MOA's forests of 100 trees, and SAM-kNN. Needs CapyMOA."""
    titles = at_hand(scope, ("Electricity", "Weather", "INSECTS", "Gas Sensor", "HIGGS"))
    for learner, title in product(scope.learners((*FORESTS, "sam-knn")), titles):
        rows = rillet.open_stream(numbers(title, scope.max_rows))
        found = peers.moa(learner, rows, members=100)()
        yield {"learner": learner, "stream": title, "accuracy": percent(found.accuracy)}


@table
def parity(scope: Scope) -> Iterator[Row]:
    """rillet's trees and forests without a budget, beside the table of MOA's."""
    for learner, title in product(scope.learners((*TREES, *FORESTS)), at_hand(scope)):
        [theirs] = read("moa", learner=learner, stream=title)
        ours = rillet.evaluate(unbounded(learner), stream(title, scope.rows(int(theirs["rows"]))))
        yield {
            "learner": learner,
            "stream": title,
            "accuracy": percent(ours.accuracy),
            "lead": f"{100 * ours.accuracy - float(theirs['accuracy']):z.2f}",
            "times_smaller": f"{int(theirs['final_bytes']) / ours.final_bytes:.1f}",
        }


@table
def shrubs(scope: Scope) -> Iterator[Row]:
    """Shrubs beside CapyMOA's, with equal options. Needs CapyMOA."""
    for title in at_hand(scope):
        first = stream(title, scope.rows(2000))
        with peers.in_capymoa(first) as parsed:
            classes, rows = parsed.get_schema().get_num_classes(), list(parsed)
        X, y = np.array([row.x for row in rows]), np.array([row.y_index for row in rows])
        # The gradient is divided by the number of classes, which CapyMOA knows from the start.
        known = rillet.Schema(X.shape[1], classes=range(classes))
        model = rillet.ShrubEnsemble(budget=None, n_trees=MEMBERS, schema=known)
        yield {
            "stream": title,
            "accuracy": percent(rillet.evaluate(model, (X, y)).accuracy),
            "capymoa_accuracy": percent(peers.capymoa_shrubs("shrubs", first)().accuracy),
        }


@table
def boosting(scope: Scope) -> Iterator[Row]:
    """Boosted trees beside CapyMOA's. Needs that, 20 GB of memory and 40 minutes."""

    def timed(one_pass: peers.Pass) -> tuple[peers.Outcome, float, float]:
        """Also the seconds by the clock and of all threads, since CapyMOA's uses every core."""
        began = time.perf_counter(), time.process_time()
        outcome = one_pass()
        return outcome, time.perf_counter() - began[0], time.process_time() - began[1]

    # MOA asks for a full collection of garbage every 1,000 rows, which would take most of its time.
    os.environ.setdefault("CAPYMOA_JVM_ARGS", "-Xmx16g -Xss10M -XX:+DisableExplicitGC")
    for title in at_hand(scope, ("Electricity", "Weather", "RBF")):
        ours, seconds, cpu = timed(peers.native("sgbt", stream(title, scope.max_rows)))
        theirs, their_seconds, their_cpu = timed(peers.moa("sgbt", stream(title, scope.max_rows)))
        yield {
            "stream": title,
            "accuracy": percent(ours.accuracy),
            "capymoa_accuracy": percent(theirs.accuracy),
            "seconds": f"{seconds:.2f}",
            "capymoa_seconds": f"{their_seconds:.1f}",
            "times_as_fast": f"{their_seconds / seconds:.0f}",
            "in_cpu_time": f"{their_cpu / cpu:.0f}",
            "final_mib": f"{ours.final_bytes / 2**20:.1f}",
        }


def _shuffled(rows: Iterable[tuple[Any, Any]]) -> Pairs:
    rows = list(rows)
    return [rows[i] for i in np.random.default_rng(1).permutation(len(rows))]


def _other_streams(scope: Scope) -> Iterator[tuple[str, Iterable[tuple[Any, Any]]]]:
    from river import datasets
    from river.datasets import synth
    from sklearn.datasets import load_digits

    yield from {
        "Hyperplane": synth.Hyperplane(seed=1, n_drift_features=10, mag_change=0.001),
        "SEA": synth.SEA(noise=0.1, seed=1),
        "Random tree": synth.RandomTree(seed_tree=1, seed_sample=1),
        "Waveform": synth.Waveform(seed=1),
        "Sine": synth.Sine(seed=1, has_noise=True),
        "Mixed": synth.Mixed(seed=1),
        "STAGGER": synth.STAGGER(classification_function=1, seed=1),
        "Phishing": datasets.Phishing(),
        "Bananas": datasets.Bananas(),
        "Image segments": datasets.ImageSegments(),
        "Shuttle": datasets.Shuttle(),
        "Digits, shuffled": _shuffled(zip(*load_digits(return_X_y=True), strict=True)),
    }.items()
    X, y = numbers("Covertype", scope.max_rows)
    yield "Covertype, shuffled", _shuffled(zip(X[::11], y[::11], strict=True))


def _calibration_gap(model: NativeLearner, rows: Pairs, bins: int = 10) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence."""
    gaps = np.zeros(bins)
    for x, y in rows:
        if shares := model.predict_proba_one(x):
            guess = max(shares, key=shares.__getitem__)
            gaps[min(int(shares[guess] * bins), bins - 1)] += shares[guess] - (guess == y)
        model.learn_one(x, y)
    return float(np.abs(gaps).sum() / len(rows))


@table
def other_streams(scope: Scope) -> Iterator[Row]:
    """Braid and the forests on the streams of River and scikit-learn. Needs both."""
    braids = {f"braid_{size}_kib": Setting("braid", size) for size in (2, 8, 128, 1024)}
    forests = {forest: Setting(forest, None, MEMBERS) for forest in FORESTS}
    gaps = {"braid_calibration_gap": Setting("braid", 128), "arf_calibration_gap": forests["arf"]}
    for title, source in _other_streams(scope):
        rows = list(islice(source, scope.rows(50_000)))
        found = {
            k: rillet.evaluate(v.model(), rows).accuracy for k, v in (braids | forests).items()
        }
        found |= {key: _calibration_gap(each.model(), rows) for key, each in gaps.items()}
        yield {"stream": title} | {key: percent(share) for key, share in found.items()}


# In the order of their bits in RL_BRAID_WITHOUT.
PARTS = (
    *("Neighbours in the window", "Prior", "Additive model", "Store", "Small trees", "Large trees"),
    *("Counts of terms", "Weights of terms"),
    *("Learned distance", "Alarm", "Merging and skipping rows", "Gate", "Quantiles", "Sleep"),
)


def braids(titles: Sequence[str], rows: int) -> list[Row]:
    settings = [Setting("braid", size) for size in (2, 8, 128, 1024)]
    return list(by_stream(settings, titles, rows, SEEDS))


@table
def braid_parts(scope: Scope) -> Iterator[Row]:
    """Braid without each of its parts. It builds the core for each, and takes an hour."""
    job = at_hand(scope), scope.rows(FIRST_ROWS)
    yield from ({"without": ""} | row for row in braids(*job))
    code = f"import json, benchmarks.accuracy as a; print(json.dumps(a.braids(*{job!r})))"
    for bit, part in enumerate(PARTS):
        if part.endswith("terms"):  # These streams have none.
            continue
        with tempfile.TemporaryDirectory() as folder:
            flags = f"cmake.define.CMAKE_C_FLAGS=-DRL_BRAID_WITHOUT={1 << bit}"
            install = ["install", "--quiet", "--no-deps", "--target", folder, "-C", flags, ROOT]
            subprocess.run([sys.executable, "-m", "pip", *install], check=True)
            # Without -S an editable install would be found first.
            path = {"PYTHONPATH": os.pathsep.join([folder, *site.getsitepackages()])}
            child = [sys.executable, "-S", "-c", code]
            found = json.loads(subprocess.check_output(child, cwd=ROOT, env=os.environ | path))
        yield from ({"without": part} | row for row in found)
