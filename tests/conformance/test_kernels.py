"""The build of the core that this processor runs makes the bytes that the baseline build does."""

import platform
import sys
from functools import partial
from pathlib import Path

import pytest
from awkward import Case, cases, hasty, slacks
from builds import baseline_process, build_in_use, outcome, taught
from exported import run
from hypothesis import given, settings

import rillet

needs_x86_linux = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs Linux on x86-64"
)


@pytest.fixture(scope="session")
def baseline():
    with baseline_process() as process:
        assert process.submit(build_in_use).result() == "baseline"
        yield process


def assert_both_agree(baseline, make_model, case):
    expected = baseline.submit(outcome, make_model, case)
    assert outcome(make_model, case) == expected.result()


@needs_x86_linux
def test_avx2_is_used_where_the_processor_has_it():
    has_avx2 = {"avx2", "bmi1", "bmi2"} <= set(Path("/proc/cpuinfo").read_text().split())
    assert build_in_use() == ("avx2" if has_avx2 else "baseline")


@pytest.mark.slow
@needs_x86_linux
def test_a_processor_without_avx2_gets_the_baseline():
    code = "from rillet._native import core; print(core.__name__)"
    printed = run("qemu-x86_64", "-cpu", "SandyBridge", sys.executable, "-c", code)
    assert printed == b"rillet._native.baseline\n"


@settings(max_examples=10)
@given(case=cases, slack=slacks)
def test_awkward_streams(baseline, learner, case, slack):
    assert_both_agree(baseline, partial(hasty, learner, case, slack), case)


@pytest.mark.parametrize(("numeric", "nominal"), [(4, 0), (8, 1), (11, 9), (21, 0), (1, 13)])
def test_whole_and_half_vectors(baseline, learner, numeric, nominal):
    case = Case(rows=400, numeric=numeric, nominal=nominal, classes=5, categories=2, junk=0.02)
    assert_both_agree(baseline, partial(hasty, learner, case, 60_000), case)


@pytest.mark.parametrize("budget", ["3KiB", "12KiB", "300KiB"])
@pytest.mark.parametrize("classes", [2, 7, 16, 17])
def test_every_part_of_braid(baseline, budget, classes):
    case = Case(rows=2000, numeric=6, nominal=3, classes=classes, categories=9, junk=0.02)
    assert_both_agree(baseline, partial(rillet.Braid, budget=budget, schema=case.schema), case)


def test_braid_with_more_features_than_steps(baseline):
    case = Case(rows=150, numeric=1101, nominal=150)
    assert_both_agree(baseline, partial(rillet.Braid, budget="1MiB", schema=case.schema), case)


def test_a_model_may_move_between_builds(baseline, learner):
    case = Case(rows=300, numeric=6)
    moved, whole = (taught(hasty(learner, case, 9000), case) for _ in range(2))
    moved = taught(baseline.submit(taught, moved, case).result(), case)
    assert moved.state_bytes() == taught(taught(whole, case), case).state_bytes()
