"""Predicting a batch on several cores gives what one core does."""

import multiprocessing
import os
import signal
import time

import numpy as np
import pytest

from rillet import Braid, Schema
from rillet.learners.registry import ALL_LEARNERS
from rillet.model.arguments import to_batch
from rillet.model.model import runner_of
from rillet.running.cores import predicting_cores
from rillet.running.runner import Step

NATIVE = [name for name, learner in ALL_LEARNERS.items() if learner._runner_class.is_native]
READING = ("predict", "predict_proba", "predict_interval", "novelty", "score", "explain")
X = np.random.default_rng(1).normal(size=(20_000, 6))


@pytest.fixture
def cores(monkeypatch):
    """Sets how many the process seems to have."""
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    return lambda count: monkeypatch.setattr("rillet.running.cores.usable_cores", lambda: count)


def trained(name="braid"):
    model, rows = ALL_LEARNERS[name](budget="64KiB"), X[:400]
    targets = {"classification": [rows.argmax(axis=1)], "regression": [rows.sum(axis=1)]}
    model.learn_many(rows, *targets.get(model.task, []))
    return model


@pytest.mark.parametrize("name", NATIVE)
def test_every_answer_is_that_of_one_core(name, cores):
    model = trained(name)
    methods = [getattr(model, f"{verb}_many", None) for verb in READING]
    rows, before = X[: 20_000 if name in ("ht", "naive-bayes") else 4000], model.state_bytes()
    for method in filter(None, methods):
        cores(1)
        alone = method(rows)
        cores(5)
        np.testing.assert_array_equal(method(rows), alone)
    assert model.state_bytes() == before


def test_words_and_new_categories_are_answered_as_row_by_row(cores):
    rows = [
        {"x": x, "site": f"s{n % 700}", "note": "a note with word " + f"w{n % 11} " * (n % 9)}
        for n, x in enumerate(X[:3000, 0].tolist())
    ]
    model = Braid(schema=Schema(rows[0].keys(), nominal=["site"], text=["note"]))
    model.learn_many(rows[:500], [n % 11 % 3 for n in range(500)])
    cores(4)
    assert model.predict_many(rows).tolist() == [model.predict_one(row) for row in rows]


def test_the_other_threads_time_is_counted():
    runner = runner_of(trained())
    step = Step(to_batch(X), None, cores=lambda: 4)
    before = time.process_time_ns(), time.thread_time_ns()
    outcome = runner.run(step)
    whole, own = time.process_time_ns() - before[0], time.thread_time_ns() - before[1]
    assert own < outcome.cpu_ns <= whole * 1.05
    assert (outcome.nanoseconds > 0).all()


def test_an_interrupt_leaves_the_model_free(cores):
    model, rows = trained(), np.tile(X, (50, 1))
    cores(4)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.novelty_many(rows)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    model.learn_one(X[0], 0)
    assert model.rows_learned == 401


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_predicts_too(cores):
    model = trained()
    cores(4)
    expected = model.predict_many(X[:4000])
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(int((model.predict_many(X[:4000]) != expected).any())), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("command", "most"),
    [
        ("predict rows.csv --model m --proba --novelty", 4),
        ("evaluate rows.csv --model m --json --jobs 3", 3),
        ("evaluate rows.csv --test rows.csv --json --seed 1 --seed 2 --jobs 4", 2),
    ],
)
def test_the_commands_share_the_cores_among_their_models(command, most, rillet, cores, monkeypatch):
    # The cores are counted only for a batch that takes a while.
    rillet("streams", "write", "rbf-moderate", "rows.csv", "--max-rows", "20000")
    rillet("learn", "rows.csv", "--model", "m", "--max-rows", "3000")
    cores(4)
    monkeypatch.setattr("rillet.cli.service.usable_cores", lambda: 4)
    asked = []
    monkeypatch.setattr("rillet.running.loop.predicting_cores", lambda n: asked.append(n) or n)
    assert rillet(*command.split()).status == 0
    assert set(asked) == {most}


@pytest.mark.parametrize(("share", "expected"), [("1", 1), ("64", 8), ("0", 1), ("", 8), ("x", 8)])
def test_a_pool_s_worker_keeps_to_its_share(share, expected, cores, monkeypatch):
    cores(16)
    monkeypatch.setenv("OMP_NUM_THREADS", share)
    assert predicting_cores(8) == expected
