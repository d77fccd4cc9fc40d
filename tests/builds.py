"""Running work on the baseline build of the core, which takes a process of its own."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from awkward import opinions, teach

from rillet._native import core

_WITHOUT_AVX2 = "import sys; sys.modules['rillet._native.avx2'] = None"


def baseline_process():
    """Its initializer is a built-in, since unpickling a function of this file imports rillet."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), exec, (_WITHOUT_AVX2,))


def build_in_use():
    return core.__name__.rpartition(".")[2]


def outcome(make_model, case):
    """All that a new model says and stores, given the case's rows."""
    rows, labels, weights = case.generate()
    model = make_model()
    predictions = teach(model, rows, labels, weights)
    return predictions, opinions(model, rows[:50]).tobytes(), model.state_bytes()


def taught(model, case):
    rows, labels, _ = case.generate()
    teach(model, rows, labels)
    return model
