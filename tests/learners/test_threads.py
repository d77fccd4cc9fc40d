"""One model shared by threads, signal handlers and values that call back into it."""

import copy
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest
from awkward import two_blobs
from modelfiles import facts

import rillet

PATIENCE_SECONDS = 60
ROW = {"c": "a", "x": 1.0}


@pytest.fixture
def model():
    return rillet.NaiveBayes(budget="4MiB", schema=rillet.Schema(["c", "x"], nominal=["c"]))


@pytest.fixture(autouse=True)
def frequent_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(before)


class Calling(float):
    """A value that does something while the model reads it."""

    action = None

    def __float__(self):
        self.action()
        return 1.0


def row_that(action):
    value = Calling()
    value.action = action
    return ROW | {"x": value}


@contextmanager
def held_by_a_thread(model):
    inside, done = threading.Event(), threading.Event()
    row = row_that(lambda: (inside.set(), done.wait(PATIENCE_SECONDS)))
    thread = threading.Thread(target=model.learn_one, args=(row, "held"))
    thread.start()
    inside.wait(PATIENCE_SECONDS)
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def handling_alarms(handler, seconds, repeat=0):
    before = signal.signal(signal.SIGALRM, lambda *_: handler())
    signal.setitimer(signal.ITIMER_REAL, seconds, repeat)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def test_threads_that_meet_new_names_lose_and_confuse_none(model, tmp_path):
    names = {prefix: [f"{prefix}{i}" for i in range(40)] for prefix in "abcd"}

    def one_by_one(prefix):
        for name in names[prefix] * 5:
            model.learn_one({"c": name}, name)

    def in_batches(prefix):
        for name in names[prefix]:
            model.learn_many([{"c": name}] * 5, [name] * 5)

    def meddle():
        for turn in range(30):
            model.set_budget(None if turn % 2 else "4MiB")
            model.save(tmp_path / "model")
            rillet.load(tmp_path / "model")
            copy.copy(model)
            model.predict_proba_many([ROW])
            model.predict_proba_one(ROW)
            model.resource_usage()

    jobs = [
        *(partial(one_by_one, p) for p in "ab"),
        *(partial(in_batches, p) for p in "cd"),
        meddle,
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        for future in [pool.submit(job) for job in jobs]:
            future.result(PATIENCE_SECONDS)
    every = [name for prefix in names for name in names[prefix]]
    assert (sorted(model.classes), model.rows_learned) == (sorted(every), 5 * len(every))
    assert model.predict_many([{"c": name} for name in every]).tolist() == every


def test_threads_that_bring_the_first_row_start_one_model():
    def learn(model, start, label):
        start.wait(PATIENCE_SECONDS)
        model.learn_one(ROW, label)

    with ThreadPoolExecutor(4) as pool:
        for _ in range(20):
            model = rillet.NaiveBayes()
            list(pool.map(partial(learn, model, threading.Barrier(4)), range(4)))
            assert (model.rows_learned, sorted(model.classes)) == (4, [0, 1, 2, 3])


def test_a_thread_that_never_rests_does_not_starve_another():
    X, y = two_blobs(20_000)
    model, stop = rillet.HoeffdingTree(), threading.Event()

    def learn():
        while not stop.is_set():
            model.learn_many(X, y)

    with ThreadPoolExecutor(2) as pool:
        learning = pool.submit(learn)
        try:
            counts = pool.submit(lambda: [model.rows_learned for _ in range(20)])
            assert all(count % len(y) == 0 for count in counts.result(PATIENCE_SECONDS))
        finally:
            stop.set()
        learning.result()


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.learn_one({"c": "b"}, "inner"),
        lambda model: model.learn_many([{"c": "b"}], ["inner"]),
        lambda model: model.set_budget(None),
    ],
)
def test_a_change_from_within_a_call_is_refused(model, change):
    before = facts(model)
    with pytest.raises(rillet.RilletError, match="inside one of its own calls"):
        model.learn_one(row_that(lambda: change(model)), "outer")
    assert facts(model) == before
    model.learn_one(ROW, "after")
    assert model.classes == ["after"]


def test_a_label_that_calls_back_cannot_take_anothers_code(model):
    class Label:
        def __str__(self):
            model.learn_one(ROW, "inner")
            return "outer"

    with pytest.raises(rillet.RilletError, match="inside"):
        model.learn_many([ROW], [Label()])
    assert (model.classes, model.rows_learned) == ([], 0)


def test_a_signal_handler_may_copy_and_predict_at_any_moment(model):
    rows = [{"c": f"c{i % 300}", "x": float(i)} for i in range(3000)]
    labels = [i // 30 for i in range(3000)]
    undisturbed, copies = copy.copy(model), []
    undisturbed.learn_many(rows, labels)

    def handle():
        model.predict_one(ROW)
        copies.append(copy.copy(model))
        signal.setitimer(signal.ITIMER_REAL, 0.0005)

    with handling_alarms(handle, 0.0005):
        list(map(model.learn_one, rows[:200], labels[:200]))
        model.learn_many(rows[200:], labels[200:])
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
    middle = copies[len(copies) // 2]
    done = middle.rows_learned
    middle.learn_many(rows[done:], labels[done:])
    assert facts(model) == facts(middle) == facts(undisturbed)


def test_ctrl_c_ends_the_wait_for_a_turn(model):
    def press():
        raise KeyboardInterrupt

    with held_by_a_thread(model), pytest.raises(KeyboardInterrupt), handling_alarms(press, 0.05):
        model.learn_one(ROW, "interrupted")
    model.learn_one(ROW, "after")
    assert model.classes == ["held", "after"]
